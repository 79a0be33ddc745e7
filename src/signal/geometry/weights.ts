// Which elements of an axis make each element of the resized axis, and with what weights. They are Pillow's.

import type { Planner, Storage } from "../../plan/index.ts";

const sinc = (x: number): number => (x === 0 ? 1 : Math.sin(Math.PI * x) / (Math.PI * x));

/** Each is 0 from `radius` on. */
export const FILTERS = {
  nearest: { radius: 0, weight: () => 1 },
  linear: { radius: 1, weight: (x: number) => 1 - x },
  // Keys' cubic with a = -0.5, which is the Catmull-Rom spline.
  cubic: {
    radius: 2,
    weight: (x: number) => (x < 1 ? (1.5 * x - 2.5) * x * x + 1 : ((2.5 - 0.5 * x) * x - 4) * x + 2),
  },
  lanczos: { radius: 3, weight: (x: number) => sinc(x) * sinc(x / 3) },
};

export type FilterName = keyof typeof FILTERS;

export interface Scaling {
  readonly from: number;
  readonly to: number;
  readonly filter: FilterName;
}

/** A filter that shrinks is stretched as far, and so takes out what would alias. An axis that keeps its size is copied. */
function reachOf({ from, to, filter }: Scaling): number {
  return from === to ? 0 : FILTERS[filter].radius * Math.max(1, from / to);
}

/** The most elements that one result takes. */
export function tapsOf(scaling: Scaling): number {
  return Math.min(scaling.from, Math.floor(2 * reachOf(scaling)) + 1);
}

/** For each result, its first element and how many it takes. */
function spansOf(scaling: Scaling): Int32Array {
  const { from, to } = scaling;
  const [step, reach, taps] = [from / to, reachOf(scaling), tapsOf(scaling)];
  const spans = new Int32Array(2 * to);
  // Pillow adds up its steps to find the nearest element, and the rounding of that sum decides the ties.
  for (let at = 0, walked = step / 2; at < to; at++, walked += step) {
    const centre = (at + 0.5) * step;
    const first = reach === 0 ? Math.min(Math.floor(walked), from - 1) : Math.max(0, Math.floor(centre - reach + 0.5));
    spans[2 * at] = first;
    spans[2 * at + 1] = reach === 0 ? 1 : Math.min(taps, Math.min(from, Math.floor(centre + reach + 0.5)) - first);
  }
  return spans;
}

/** Each result's first weight, then each one's second, and so on. A result's weights add up to 1, also at the edges. */
function weightsOf(scaling: Scaling, real: "float" | "double"): Float32Array | Float64Array {
  const { from, to, filter } = scaling;
  const { radius, weight } = FILTERS[filter];
  const [spans, step, own] = [spansOf(scaling), from / to, new Float64Array(tapsOf(scaling))];
  const weights = new (real === "float" ? Float32Array : Float64Array)(own.length * to);
  for (let at = 0; at < to; at++) {
    const [first, count] = [spans[2 * at] as number, spans[2 * at + 1] as number];
    let total = 0;
    for (let tap = 0; tap < count; tap++) {
      const distance = Math.abs(first + tap + 0.5 - (at + 0.5) * step) / Math.max(1, step);
      total += own[tap] = count === 1 ? 1 : distance < radius ? weight(distance) : 0;
    }
    for (let tap = 0; tap < count; tap++) weights[tap * to + at] = (own[tap] as number) / total;
  }
  return weights;
}

export function planWeights(
  planner: Planner,
  scaling: Scaling,
  real: "float" | "double",
): [spans: Storage, weights: Storage] {
  const key = `resize ${scaling.from} ${scaling.to} ${scaling.filter}`;
  return [planner.table(key, () => spansOf(scaling)), planner.table(`${key} ${real}`, () => weightsOf(scaling, real))];
}
