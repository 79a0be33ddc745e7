/// <reference path="../../cl.d.ts" />

// For kernels that go along some axes by strides of their own, and leave the others to a walk.

import type { Recipe } from "../../codegen/index.ts";
import type { ScalarName } from "../../layout/index.ts";
import { isSerial, type Planner, type ScalarOperand, type Target, type Walked, walk } from "../../plan/index.ts";
import source from "./lanes.cl" with { type: "text" };
import { type Real, rounded } from "./samples.ts";

/** The types of `x` and of `out`, and the one in between, which is a real unless the elements are merely copied. */
export interface Types {
  readonly from: ScalarName;
  readonly held: ScalarName;
  readonly to: ScalarName;
}

export const lanesOf = (target: Target): number => (isSerial(target) ? 16 : 1);

/** A recipe, after what lanes.cl gives. */
export function withLanes({ from, held, to }: Types, target: Target, { defines, files }: Recipe): Recipe {
  const stored = (lanes: number) => (held === to ? "x" : rounded("x", held as Real, to, lanes));
  const loaded = from === "half" ? "vload_half16(0, (global const half*)at)" : "vload16(0, at)";
  const own = {
    T: held,
    LANES: lanesOf(target),
    // A walk rounds a half by itself.
    "ROUNDED(x)": to === "half" ? "x" : stored(1),
    "LOAD_LANES(at)": `convert_${held}16(${loaded})`,
    "STORE_LANES(x, at)": to === "half" ? "vstore_half16(x, 0, (global half*)at)" : `vstore16(${stored(16)}, 0, at)`,
  };
  return { defines: { ...own, ...defines }, files: { "lanes.cl": source, ...files } };
}

/** A walk whose rows are the indices of all axes but the kernel's `own`. Its code is the same for no batch as for one. */
export function walkBatch(planner: Planner, x: ScalarOperand, out: ScalarOperand, own: readonly number[]): Walked {
  const ofBatch = (values: readonly number[]) => [1, ...values.filter((_, axis) => !own.includes(axis))];
  const shape = ofBatch(out.shape);
  return walk(planner, {
    shape,
    rowAxes: [...shape.keys()],
    columnAxes: [],
    arrays: [
      { name: "x", array: x, role: "read", strides: ofBatch(x.strides) },
      { name: "out", array: out, role: "write", strides: ofBatch(out.strides) },
    ],
    oneByOne: true,
  });
}

/** Whether the lines along an axis lie closer to each other than their own elements do, as interleaved channels do. */
export function areInterleaved({ shape, strides }: ScalarOperand, axis: number): boolean {
  const step = Math.abs(strides[axis] as number);
  return strides.some((stride, other) => (shape[other] as number) > 1 && Math.abs(stride) < step);
}
