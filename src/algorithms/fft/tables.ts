// The tables that kernels read, worked out in doubles on the host. lines.cl knows their layout.

import { type Complex, range, rootOfUnity } from "./numbers.ts";
import type { LineAxis, Pass, Precision } from "./steps/step.ts";

/** A stage's factor for a leg and a butterfly is at `leg * span + butterfly`, so neighbours read neighbours. */
function twiddleFactors(radices: readonly number[]): Complex[] {
  const factors: Complex[] = [[1, 0]];
  for (const radix of radices) {
    const span = factors.length;
    for (let leg = 1; leg < radix; leg++) factors.push(...range(span).map((k) => rootOfUnity(leg * k, span * radix)));
  }
  return factors;
}

/** For a length that is a power of two. */
function transformed(points: readonly Complex[]): readonly Complex[] {
  const { length } = points;
  if (length === 1) return points;
  const halves = [0, 1].map((parity) => transformed(points.filter((_, j) => j % 2 === parity)));
  return range(length).map((k) => {
    const [[evenRe, evenIm], [re, im]] = halves.map((half) => half[k % half.length]) as [Complex, Complex];
    const [rootRe, rootIm] = rootOfUnity(k, length);
    return [evenRe + (re * rootRe - im * rootIm), evenIm + (re * rootIm + im * rootRe)];
  });
}

/** Bluestein's chirp, and then the spectrum of the filter that is its conjugate, with the inverse's scale in it. */
function chirpAndFilter(points: number, size: number): Complex[] {
  const chirp = range(points).map((j) => rootOfUnity((j * j) % (2 * points), 2 * points));
  const filter = range(size).map((j): Complex => {
    const [re, im] = chirp[Math.min(j, size - j)] ?? [0, 0];
    return [re / size, -im / size];
  });
  return [...chirp, ...transformed(filter)];
}

export function passTable(
  { points, size }: Pass,
  radices: readonly number[],
  precision: Precision,
): Float32Array | Float64Array {
  const realRoots = range(points + 1).map((k) => rootOfUnity(k, 2 * points));
  const parts = [twiddleFactors(radices), realRoots, points < size ? chirpAndFilter(points, size) : []].flat(2);
  return precision === "float" ? new Float32Array(parts) : new Float64Array(parts);
}

/** A buffer cannot be empty, so an axis of one line comes last. */
export function axesTable(axes: readonly LineAxis[]): BigInt64Array {
  const numbers = axes.flatMap(({ size, input, output, first = 0 }) => [size, input, output, first]);
  return BigInt64Array.from([...numbers, 1, 0, 0, 0], BigInt);
}
