import { butter, resample, sosFilter } from "bun-opencl/signal";
import { type Case, LONG, type Shapes } from "./case.ts";

const SECTIONS = butter(8, 0.2);

const recursive = (shapes: Shapes, axis = -1): Case => ({
  shapes,
  ours: (x) => sosFilter(x, SECTIONS, { axis }),
  scipy: {
    setup: `sections = xp.array(${JSON.stringify(SECTIONS)}, xp.float32)`,
    expression: `signal.sosfilt(sections, x, ${axis})`,
  },
  tolerance: 1e-3,
});

const resampled = (shapes: Shapes, up: number, down: number, axis = -1): Case => ({
  shapes,
  ours: (x) => resample(x, up, down, { axis }),
  scipy: { expression: `signal.resample_poly(x, ${up}, ${down}, ${axis})` },
  tolerance: 1e-3,
});

const STEREO: Shapes = [
  [5_000_001, 2],
  [2_000_001, 2],
];

export const SOUNDS: Record<string, Case> = {
  "sosFilter, one long signal": recursive(LONG),
  "sosFilter, one short signal": recursive([[65_536], [65_536]]),
  "sosFilter, a batch": recursive([
    [1024, 16_001],
    [256, 16_001],
  ]),
  "sosFilter, interleaved stereo": recursive(STEREO, 0),
  "resample by 160/441": resampled(LONG, 160, 441),
  "resample by 1/48": resampled(LONG, 1, 48),
  "resample by 3, a batch": resampled(
    [
      [256, 16_001],
      [64, 16_001],
    ],
    3,
    1,
  ),
  "resample by 147/160, interleaved stereo": resampled(STEREO, 147, 160, 0),
};
