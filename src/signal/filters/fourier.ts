/// <reference path="../../cl.d.ts" />

// A correlation by Fourier transforms, in blocks that overlap (the method of overlap-save). The size of a block follows
// from the taps, so a longer input needs only more of them.

import { ownCode, planTransform } from "../../algorithms/internal.ts";
import { lengthOf, type Shape } from "../../layout/index.ts";
import {
  applied,
  load,
  type Operand,
  type Planner,
  placed,
  planCalculation,
  planCopy,
  powerOfTwoFrom,
  type ScalarOperand,
} from "../../plan/index.ts";
import type { Real } from "../shared/samples.ts";
import { planDirect, planExtension } from "./direct.ts";
import source from "./kernels/blocks.cl" with { type: "text" };
import { CPU_LANES, filterTemplate, launchSpans, type Pass, type Triple } from "./pass.ts";
import { sizesOf } from "./volumes.ts";

const joinKernels = filterTemplate<object>({ rows: () => 8, recipe: () => ({ files: { "blocks.cl": source } }) });

/** How one axis is cut up. A block of `length` samples gives `step` results. */
interface Cut {
  readonly length: number;
  readonly step: number;
  readonly blocks: number;
}

/** A step is a multiple of `unit`. A block is at least `times` as long as the taps, unless the result is shorter. */
function cutFor(taps: number, results: number, unit: number, times: number): Cut {
  const enough = Math.ceil(results / unit) * unit + taps - 1;
  const length = taps === 1 ? 1 : powerOfTwoFrom(Math.min(Math.max(times * taps, 4 * unit), enough));
  const step = Math.floor((length - taps + 1) / unit) * unit;
  return { length, step, blocks: Math.ceil(results / step) };
}

/** The taps' axes are depth, height and width. */
export function planFourier(planner: Planner, pass: Pass, taps: ScalarOperand): void {
  const real = pass.arithmetic.type as Real;
  const { batch, channels } = sizesOf(pass.to);
  // Longer blocks overlap less. But many pictures would fit in one, and each size of those has programs of its own.
  const times = pass.window[1] === 1 ? 8 : 4;
  const cuts = pass.window.map((size, axis) =>
    cutFor(size, pass.to.shape[axis + 1] as number, axis === 2 ? CPU_LANES : 1, times),
  );
  const [lengths, steps, counts] = (["length", "step", "blocks"] as const).map((key) =>
    cuts.map((cut) => cut[key]),
  ) as [number[], number[], number[]];

  const extended = planner.allocate(real, [
    batch,
    ...cuts.map(({ length, step, blocks }) => (blocks - 1) * step + length),
    channels,
  ]);
  planExtension(planner, { ...pass, to: extended });
  const [perVolume = 0, ...within] = extended.strides;
  const blocks = extended.with({
    ...extended.view,
    shape: [batch, ...counts, ...lengths, channels],
    strides: [perVolume, ...steps.map((step, axis) => step * (within[axis] as number)), ...within],
  });

  const spectra = planSpectrum(planner, blocks, pass.window);
  const gains = planSpectrum(planner, planPadded(planner, taps, lengths), pass.window);
  const [complex, { shape }] = [`${real}2`, spectra];
  const timesConjugate = ownCode(
    { a: complex, b: complex },
    complex,
    `(${complex})(a.x * b.x + a.y * b.y, a.y * b.x - a.x * b.y)`,
  );
  const product = applied(timesConjugate, [load(spectra, shape), load(gains, shape)]);
  planCalculation(planner, { shape, results: [product], outputs: [placed(spectra, shape)] });
  const results = planner.allocate(real, blocks.shape);
  const inverse = { kind: "irfft", ...transformOf(results, pass.window), scale: 1 / lengthOf(lengths) } as const;
  planTransform(planner, inverse, spectra, results);

  const isSpoiled = planner.filled("int", 1).storage;
  const joining = { ...pass, from: results.reshape([-1, ...lengths, channels]) };
  const named = { blocks: [...counts.toReversed(), 0], step: [...steps.toReversed(), 0], is_spoiled: isSpoiled };
  launchSpans(joinKernels(planner, joining, {}), "join_blocks", joining, named);
  planDirect(planner, { ...pass, taps, isNeeded: isSpoiled });
}

/** For reals whose last axes are a block's depth, height, width and channels. */
function transformOf({ type, shape }: ScalarOperand, window: Triple) {
  const axes = [0, 1, 2].filter((axis) => window[axis] !== 1).map((axis) => shape.length - 4 + axis);
  return { precision: type as Real, axes, length: shape.at(-2) as number };
}

function planSpectrum(planner: Planner, reals: ScalarOperand, window: Triple): Operand {
  const transform = transformOf(reals, window);
  const spectrum = planner.allocate(`${transform.precision}2`, reals.shape.with(-2, transform.length / 2 + 1));
  planTransform(planner, { kind: "rfft", ...transform, scale: 1 }, reals, spectrum);
  return spectrum;
}

/** The taps in the corner of a block of zeros, with one channel. */
function planPadded(planner: Planner, taps: ScalarOperand, lengths: Shape): ScalarOperand {
  const block = planner.filled(taps.type, lengths);
  planCopy(
    planner,
    taps,
    taps.shape.reduce((corner, size, axis) => corner.slice(0, size, { axis }), block),
  );
  return block.reshape([...lengths, 1]);
}
