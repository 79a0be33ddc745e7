import { map, random } from "bun-opencl/algorithms";
import type { ComputeDevice, DeviceArray } from "bun-opencl/compute";
import type { Python } from "../arrays/race.ts";

export type Samples = DeviceArray<"float" | "uchar">;
export type Sizes = readonly number[];
export type Shapes = readonly [gpu: Sizes, elsewhere: Sizes];
type Result = DeviceArray<"float" | "uchar" | "int">;

export interface Case {
  readonly shapes: Shapes;
  /** The default is `noise`. */
  readonly input?: (gpu: ComputeDevice, shape: Sizes) => Samples;
  /** The shape of a second input, of noise. */
  readonly taps?: Sizes;
  readonly ours: (x: Samples, taps: DeviceArray<"float">) => Result | Promise<Result>;
  /** SciPy's and CuPy's. It may use `ndimage`, `signal`, and `xp` for the arrays' module. */
  readonly scipy?: Python;
  /** Over `picture`. */
  readonly pillow?: string;
  /** It may use `F`, and `image`, which is `x` with the two leading axes that PyTorch wants. */
  readonly torch?: Python;
  readonly tolerance: number;
}

export const noise = (gpu: ComputeDevice, shape: Sizes) => random(gpu, "float", shape, { seed: 1 });

/** Pillow clamps between its two passes, so these keep clear of the ends. */
export const bytes = (gpu: ComputeDevice, shape: Sizes) =>
  map({ x: noise(gpu, shape) }, "80 + 96 * x", { type: "uchar" });

export const square = (gpu: number, elsewhere = gpu): Shapes => [
  [gpu, gpu],
  [elsewhere, elsewhere],
];

export const LONG: Shapes = [[10_000_000], [4_000_000]];
