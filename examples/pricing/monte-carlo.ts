import { map, mean, random, std } from "bun-opencl/algorithms";
import type { ComputeDevice } from "bun-opencl/compute";

/** A European call: the right to buy at `strike`, in `years`, what costs `spot` today. */
export interface Call {
  spot: number;
  strike: number;
  rate: number;
  volatility: number;
  years: number;
}

/** The mean discounted payoff over random futures, and its standard error. Only two numbers leave the device. */
export async function estimate(gpu: ComputeDevice, { spot, strike, rate, volatility, years }: Call, paths: number) {
  const drift = (rate - volatility ** 2 / 2) * years;
  const spread = volatility * Math.sqrt(years);
  const discount = Math.exp(-rate * years);

  using z = random(gpu, "float", paths, { distribution: "normal", seed: 1 });
  // The numbers are kernel arguments, so another option compiles nothing.
  using payoff = map(
    { z, spot, strike, drift, spread, discount },
    ({ z, spot, strike, drift, spread, discount }) =>
      discount * Math.max(spot * Math.exp(drift + spread * z) - strike, 0),
  );
  const [price, deviation] = await Promise.all([mean(payoff), std(payoff)]);
  return { price, error: deviation / Math.sqrt(paths) };
}
