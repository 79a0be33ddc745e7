/// <reference path="../../cl.d.ts" />

import { checkApart, withOutput } from "../../algorithms/internal.ts";
import { checkKeys, integer } from "../../check.ts";
import type { Border } from "../../codegen/index.ts";
import type { DeviceArray } from "../../compute/index.ts";
import { submit } from "../../compute/internal.ts";
import { failure } from "../../errors.ts";
import { checkAxis, type ScalarName } from "../../layout/index.ts";
import {
  defineOperation,
  type Given,
  type Input,
  isSerial,
  type Planner,
  powerOfTwoUpTo,
  type ScalarOperand,
  template,
} from "../../plan/index.ts";
import { planSeparable } from "../filters/separable.ts";
import { BORDER_FILES, borderNumbers } from "../shared/border.ts";
import { areInterleaved, lanesOf, type Types, walkBatch, withLanes } from "../shared/lanes.ts";
import { checkSamples, type ResultOptions, resultType } from "../shared/options.ts";
import { realFor } from "../shared/samples.ts";
import { type Ratio, spansOf, tapsOf, weightsOf } from "./phases.ts";
import source from "./resample.cl" with { type: "text" };

/** Options of `resample`. */
export interface ResampleOptions<Type extends ScalarName> extends ResultOptions<Type> {
  /** The axis of time. The default is the last. */
  readonly axis?: number | undefined;
  /** What comes before and after the signal. The default is 0. */
  readonly border?: Border | undefined;
}

/** The filter has 20 weights for each. */
const MOST_FACTOR = 2 ** 18;
const LONGEST = 2 ** 30;

const commonDivisor = (a: number, b: number): number => (b === 0 ? a : commonDivisor(b, a % b));

/**
 * A signal at `up / down` times its sample rate, without the frequencies that the lower of the rates cannot hold. It is
 * SciPy's `resample_poly`.
 *
 * @example resample(sound, 16_000, 44_100)
 */
export function resample<Element extends ScalarName, Type extends ScalarName = Element>(
  x: DeviceArray<Element>,
  up: number,
  down: number,
  options: ResampleOptions<Type> = {},
): DeviceArray<NoInfer<Type>> {
  const samples = checkSamples("x", x);
  const { gpu, shape } = samples;
  const divisor = commonDivisor(integer("up", up, 1), integer("down", down, 1));
  const ratio = { up: up / divisor, down: down / divisor };
  if (Math.max(ratio.up, ratio.down) > MOST_FACTOR) {
    const problem = `The ratio ${ratio.up}/${ratio.down} has a term above ${MOST_FACTOR}`;
    throw failure("InvalidArgument", `${problem}. Use a simpler ratio that is near it, or resample in two steps.`);
  }
  const { axis: given = -1, border = 0 } = checkKeys("options", options, ["axis", "border", "type", "out"]);
  const [axis, type] = [checkAxis("axis", given, shape), resultType(samples, options, samples.type)];
  const numbers = borderNumbers(border);
  const length = integer("The length of the signal", shape[axis], 0, LONGEST);
  const count = integer("The length of the result", Math.ceil((length * ratio.up) / ratio.down), 0, LONGEST);

  return withOutput(options.out, { gpu, type, shape: shape.with(axis, count) }, (out) => {
    checkApart(out, [x]);
    if (out.length > 0) submit(gpu, RESAMPLE, { axis, ...ratio }, { reads: [x], writes: [out], numbers });
  });
}

type Resampling = Ratio & { readonly axis: number };

const RESAMPLE = defineOperation(
  "resample",
  ({ reads: [x], writes: [out], number }: Given<[ScalarOperand], [ScalarOperand]>, job: Resampling) => {
    const outside = { border: number(), fill: number() };
    return { plan: (planner) => planResample(planner, x, out, job, outside) };
  },
);

/** For a CPU. See resample.cl. */
const [SPREAD, PIECE] = [2048, 1024];
const WARP = 32;

const resampleProgram = template((types: Types, target) =>
  withLanes(types, target, { defines: { SPREAD, PIECE }, files: { ...BORDER_FILES, "resample.cl": source } }),
);

function planResample(
  planner: Planner,
  x: ScalarOperand,
  out: ScalarOperand,
  job: Resampling,
  outside: { border: Input; fill: Input },
): void {
  const { axis, up, down } = job;
  const real = realFor(planner, x.type, out.type);
  if (up === down) {
    planSeparable(planner, { arithmetic: { fold: "sum", type: real }, ...outside, extents: [] }, x, out);
    return;
  }
  const walked = walkBatch(planner, x, out, [axis]);
  const { target, launch } = resampleProgram(planner, { from: x.type, held: real, to: out.type }, walked);
  const [lines, count, lanes] = [walked.rows, out.shape[axis] as number, lanesOf(target)];
  const team = isSerial(target) ? Math.ceil(tapsOf(job) / lanes) * lanes : Math.min(WARP, powerOfTwoUpTo(down / up));
  const tile = Math.min(SPREAD, Math.floor(((SPREAD - 1) * up) / down) + 1);
  const groups = isSerial(target) ? lines * Math.ceil(count / tile) : Math.ceil((lines * count * team) / target.group);
  launch("resample", groups, {
    ...{ lines, length: x.shape[axis], count, up, down, team, tile, ...outside },
    by_line: Number(areInterleaved(x, axis)),
    x_step: x.strides[axis],
    out_step: out.strides[axis],
    spans: planner.table(`resample ${up} ${down}`, () => spansOf(job)),
    weights: planner.table(`resample ${up} ${down} ${team} ${real}`, () => weightsOf(job, team, real)),
  });
}
