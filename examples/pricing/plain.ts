// The closed form to check against, and the simulation in plain Bun to time against.
import type { Call } from "./monte-carlo.ts";

/** The formula of Black and Scholes. */
export function closedForm({ spot, strike, rate, volatility, years }: Call): number {
  const spread = volatility * Math.sqrt(years);
  const d = (Math.log(spot / strike) + rate * years) / spread + spread / 2;
  return spot * normalBelow(d) - strike * Math.exp(-rate * years) * normalBelow(d - spread);
}

/** The normal distribution function, from the series x + x³/3 + x⁵/(3·5) + ... */
function normalBelow(x: number): number {
  if (Math.abs(x) > 8) return x > 0 ? 1 : 0;
  let series = 0;
  for (let term = x, odd = 3; Math.abs(term) > 1e-17; term *= (x * x) / odd, odd += 2) series += term;
  return 0.5 + (series * Math.exp((-x * x) / 2)) / Math.sqrt(2 * Math.PI);
}

/** `paths` is even, since the polar method gives normal numbers in pairs. */
export function plainEstimate({ spot, strike, rate, volatility, years }: Call, paths: number) {
  const drift = (rate - volatility ** 2 / 2) * years;
  const spread = volatility * Math.sqrt(years);
  const discount = Math.exp(-rate * years);
  let total = 0;
  let squares = 0;
  for (let done = 0; done < paths; ) {
    const u = 2 * Math.random() - 1;
    const v = 2 * Math.random() - 1;
    const square = u * u + v * v;
    if (square >= 1 || square === 0) continue;
    const scale = spread * Math.sqrt((-2 * Math.log(square)) / square);
    const first = discount * Math.max(spot * Math.exp(drift + scale * u) - strike, 0);
    const second = discount * Math.max(spot * Math.exp(drift + scale * v) - strike, 0);
    total += first + second;
    squares += first * first + second * second;
    done += 2;
  }
  const price = total / paths;
  return { price, error: Math.sqrt((squares / paths - price ** 2) / paths) };
}
