import { expect, test } from "bun:test";
import { closedForm } from "../../examples/pricing/plain.ts";
import { scratch } from "./run.ts";

test("the closed form gives the textbook price, and the limits far from the strike", () => {
  const call = { spot: 42, strike: 40, rate: 0.1, volatility: 0.2, years: 0.5 };
  expect(closedForm(call)).toBeCloseTo(4.7594, 4);
  expect(closedForm({ ...call, strike: 1 })).toBeCloseTo(42 - Math.exp(-0.05), 10);
  expect(closedForm({ ...call, strike: 1000 })).toBe(0);
});

test("each estimate is near the closed form, with an error that fits the number of paths", () => {
  using place = scratch();
  const rows = [...place.run("pricing/main.ts", 10_001).matchAll(/: (\S+) ± (\S+), closed form (\S+)/g)];
  expect(rows).toHaveLength(3);
  for (const [price, error, exact] of rows.map((row) => row.slice(1).map(Number))) {
    expect(error).toBeWithin(0.07, 0.21);
    expect(Math.abs(price - exact)).toBeLessThan(4 * error);
  }
});
