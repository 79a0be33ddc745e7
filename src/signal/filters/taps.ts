// Weights that the host has: reading them, finding whether they are separable, and bringing them to the kernels.

import { sizeOf } from "../../algorithms/internal.ts";
import { elementOf, flatten } from "../../compute/internal.ts";
import { invalid } from "../../errors.ts";
import {
  numericArray,
  numericType,
  rowMajorStrides,
  rowMajorView,
  type Shape,
  scalarOfArray,
} from "../../layout/index.ts";
import { type HostTable, Operand, type ScalarOperand, type Storage } from "../../plan/index.ts";
import type { Real } from "../shared/samples.ts";

type Reals = Float32Array | Float64Array;

export interface HostTaps {
  readonly shape: Shape;
  /** In row-major order. They are a copy, since a call in a scope runs later. */
  readonly values: Reals;
}

export function hostTaps(given: unknown, real: Real, isReversed: boolean): HostTaps {
  if (!Array.isArray(given) && !scalarOfArray(given))
    throw invalid("taps", given, "a device array, a typed array, or lists of numbers");
  const list = given as ArrayLike<unknown>;
  const [shape, flat] = flatten("taps", list, elementOf(real)) ?? [[list.length], list];
  const isReal = scalarOfArray(flat)?.name === real;
  const values = numericArray(numericType("type", real), "taps", isReal ? (flat as Reals).slice() : Array.from(flat));
  return { shape, values: (isReversed ? values.reverse() : values) as Reals };
}

/** A list of taps for each axis, whose products are the taps to within their rounding, if there are such lists. */
export function factorsOf({ shape, values }: HostTaps): number[][] | undefined {
  // Dividing by the smallest keeps whole numbers whole, in such taps as the binomial ones.
  let smallest = -1;
  for (const [at, value] of values.entries())
    if (value !== 0 && !(Math.abs(value) >= Math.abs(values[smallest] as number))) smallest = at;
  const pivot = values[smallest];
  if (pivot === undefined) return undefined;

  const strides = rowMajorStrides(shape);
  const indexOf = (at: number, axis: number) => Math.floor(at / (strides[axis] as number)) % (shape[axis] as number);
  let gain = pivot;
  const factors = shape.map((length, axis) => {
    const place = (index: number) => smallest + (index - indexOf(smallest, axis)) * (strides[axis] as number);
    const line = Array.from({ length }, (_, index) => (values[place(index)] as number) / pivot);
    // A factor near 1 cannot overflow between the passes.
    const size = 2 ** Math.floor(Math.log2(line.reduce((most, tap) => Math.max(most, Math.abs(tap)), 0)));
    gain *= size;
    return line.map((tap) => tap / size);
  });

  const tolerance = 4 * (values instanceof Float32Array ? 2 ** -23 : Number.EPSILON);
  const isProduct = values.every((value, at) => {
    const product = factors.reduce((product, line, axis) => product * (line[indexOf(at, axis)] as number), gain);
    return Number.isFinite(value) && Math.abs(product - value) <= tolerance * Math.abs(value);
  });
  return isProduct ? factors.map((line, axis) => (axis === 0 ? line.map((tap) => tap * gain) : line)) : undefined;
}

export function tableOf(values: Reals): HostTable {
  return { key: `taps ${Bun.SHA256.hash(values, "base64")}`, contents: () => values };
}

export function tableOperand(table: Storage, type: Real, shape: Shape): ScalarOperand {
  return new Operand(table, type, rowMajorView(shape, sizeOf(type)));
}
