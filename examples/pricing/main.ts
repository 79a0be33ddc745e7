// Prices call options by Monte Carlo, without writing a kernel, and checks them against the closed form.
//   bun examples/pricing/main.ts [PATHS]
import { open } from "bun-opencl/compute";
import { estimate } from "./monte-carlo.ts";
import { closedForm } from "./plain.ts";

const paths = Number(process.argv[2] ?? 2 ** 24);
if (!(paths >= 1000)) throw new Error("PATHS must be at least 1000, for the standard error to mean something.");

using gpu = open();
console.log(`${paths} paths on ${gpu.info.name}`);

for (const strike of [80, 100, 120]) {
  const call = { spot: 100, strike, rate: 0.05, volatility: 0.2, years: 1 };
  const { price, error } = await estimate(gpu, call, paths);
  const exact = closedForm(call);
  console.log(`strike ${strike}: ${price.toFixed(4)} ± ${error.toFixed(4)}, closed form ${exact.toFixed(4)}`);
  if (!(Math.abs(price - exact) <= 4 * error)) throw new Error("That is more than four standard errors away.");
}
