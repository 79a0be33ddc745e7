// Writes the butterflies: transforms of 1 to 16 points, as straight-line OpenCL C with its constants worked out.

import { primeFactors, range, rootOfUnity } from "../numbers.ts";
import type { Precision } from "../steps/step.ts";

export function literal(value: number, precision: Precision): string {
  return precision === "float" ? `${value.toExponential(8)}f` : value.toExponential();
}

/** `butterfly_N(points, step)` transforms, in place, the N points that are `step` apart. */
export function butterflySource(radix: number, precision: Precision): string {
  const body: string[] = [];
  const named = (expression: string): string => {
    body.push(`const complex z${body.length} = ${expression};`);
    return `z${body.length - 1}`;
  };

  const rotated = (z: string, power: number, order: number): string => {
    if (power === 0) return z;
    if (4 * power === order) return named(`times_minus_i(${z})`);
    const parts = rootOfUnity(power, order).map((part) => literal(part, precision));
    return named(`times(${z}, (real2)(${parts.join(", ")}))`);
  };

  /** Points j and n - j meet the same cosines and opposite sines, which halves the products. */
  const ofOddPrime = (points: readonly string[]): string[] => {
    const { length } = points;
    const half = range((length - 1) / 2).map((j) => j + 1);
    const paired = (sign: string) => half.map((j) => named(`${points[j]} ${sign} ${points[length - j]}`));
    const [sums, differences] = [paired("+"), paired("-")];
    const results = [named([points[0], ...sums].join(" + "))];
    for (const k of half) {
      const roots = half.map((j) => rootOfUnity((j * k) % length, length));
      const even = named([points[0], ...roots.map(([re], j) => `${sums[j]} * ${literal(re, precision)}`)].join(" + "));
      const sines = roots.map(([, im], j) => `${differences[j]} * ${literal(-im, precision)}`);
      const odd = named(`times_minus_i(${sines.join(" + ")})`);
      results[k] = named(`${even} + ${odd}`);
      results[length - k] = named(`${even} - ${odd}`);
    }
    return results;
  };

  /** Cooley and Tukey's split: down the columns of the points laid out in rows, and then along the rows. */
  const transformed = (points: readonly string[]): readonly string[] => {
    const { length } = points;
    if (length === 1) return points;
    if (length === 2) return [named(points.join(" + ")), named(points.join(" - "))];
    const height = length > 4 && length % 4 === 0 ? 4 : (primeFactors(length)[0] as number);
    if (height === length) return ofOddPrime(points);
    const width = length / height;
    const columns = range(width).map((column) => transformed(points.filter((_, j) => j % width === column)));
    const rows = range(height).map((row) =>
      transformed(columns.map((column, at) => rotated(column[row] as string, row * at, length))),
    );
    return range(length).map((k) => rows[k % height]?.[Math.floor(k / height)] as string);
  };

  const results = transformed(range(radix).map((j) => named(`points[${j} * step]`)));
  const lines = [...body, ...results.map((z, k) => `points[${k} * step] = ${z};`)];
  return `INLINE void butterfly_${radix}(complex* points, uint step) {\n  ${lines.join("\n  ")}\n}\n`;
}
