// On a GPU, a filter should be twice as fast as the faster of cupyx and PyTorch, or else within 0.8× of one pass over the
// memory, and 4× as fast in the geometric mean. Elsewhere it should beat SciPy.

import { map, random } from "bun-opencl/algorithms";
import type { ComputeDevice, DeviceArray } from "bun-opencl/compute";
import {
  convolve,
  correlate,
  gaussianFilter,
  maximumFilter,
  medianFilter,
  minimumFilter,
  uniformFilter,
} from "bun-opencl/signal";
import { arrayRace, arraySuite } from "../arrays/race.ts";

type Samples = DeviceArray<"float" | "uchar">;
/** The shape on a GPU, and the one elsewhere. */
type Shapes = readonly [gpu: number[], cpu: number[]];

interface Filter {
  readonly ours: (x: Samples, taps: DeviceArray<"float">) => Samples;
  /** SciPy's and cupyx's, over `x`, `taps`, `ndimage` and `signal`. */
  readonly scipy: string;
  /** It may use `F`, and `image`, which is `x` with the two leading axes that PyTorch wants. */
  readonly torch?: string;
  readonly taps?: number[];
  readonly isBytes?: boolean;
  readonly tolerance?: number;
}

const TORCH_SETUP = `
import torch.nn.functional as F
torch.backends.cudnn.allow_tf32 = False
torch.backends.cudnn.benchmark = True
image = x[None, None]
def bell(sigma):
    weights = torch.exp(-0.5 * (torch.arange(-4 * sigma, 4 * sigma + 1, device="cuda") / sigma) ** 2)
    return weights / weights.sum()
bells = {sigma: (bell(sigma).view(1, 1, -1, 1), bell(sigma).view(1, 1, 1, -1)) for sigma in (1, 3, 20)}`;

function samples(gpu: ComputeDevice, shape: number[], isBytes = false): Samples {
  const x = random(gpu, "float", shape, { seed: 1 });
  return isBytes ? map({ x }, "x * 256", { type: "uchar" }) : x;
}

function race({ ours, scipy, torch, taps = [1], isBytes, tolerance = 1e-4 }: Filter, shapes: Shapes) {
  return arrayRace({
    inputs: (gpu, pick) => ({
      x: samples(gpu, pick(...shapes), isBytes),
      taps: random(gpu, "float", taps, { seed: 2 }),
    }),
    ours: ({ x, taps }) => ours(x, taps),
    numpy: { expression: scipy, setup: "from scipy import ndimage, signal", target: 1 },
    cupy: { expression: scipy, setup: "from cupyx.scipy import ndimage, signal", target: 2 },
    ...(torch && { torch: { expression: torch, setup: TORCH_SETUP, target: 2 } }),
    onePass: { run: ({ x }) => map({ x }, "x"), target: 0.8 },
    tolerance,
    repeats: 5,
  });
}

// PyTorch pads with zeros at no cost, so the cases that it runs have that border.

const gaussian = (sigma: number): Filter => ({
  ours: (x) => gaussianFilter(x, sigma, { border: 0 }),
  scipy: `ndimage.gaussian_filter(x, ${sigma}, mode="constant")`,
  torch: `F.conv2d(F.conv2d(image, bells[${sigma}][0], padding="same"), bells[${sigma}][1], padding="same")`,
});

/** Pooling along one axis and then the other, which PyTorch does sooner than a square. */
function pooled(pool: string, size: number): string {
  const half = size >> 1;
  if (size === 3) return `F.${pool}(image, 3, 1, 1)`;
  return `F.${pool}(F.${pool}(image, (${size}, 1), 1, (${half}, 0)), (1, ${size}), 1, (0, ${half}))`;
}

const uniform = (size: number): Filter => ({
  ours: (x) => uniformFilter(x, size, { border: 0 }),
  scipy: `ndimage.uniform_filter(x, ${size}, mode="constant")`,
  torch: pooled("avg_pool2d", size),
});

/** PyTorch leaves the border out, which for a maximum is the same as reflecting. */
const maximum = (size: number): Filter => ({
  ours: (x) => maximumFilter(x, size),
  scipy: `ndimage.maximum_filter(x, ${size})`,
  torch: pooled("max_pool2d", size),
  tolerance: 0,
});

const median = (size: number): Filter => ({
  ours: (x) => medianFilter(x, size),
  scipy: `ndimage.median_filter(x, ${size})`,
  tolerance: 0,
});

const square = (size: number): Filter => ({
  taps: [size, size],
  ours: (x, taps) => correlate(x, taps, { mode: "same" }),
  scipy: size < 16 ? 'ndimage.correlate(x, taps, mode="constant")' : 'signal.fftconvolve(x, taps[::-1, ::-1], "same")',
  ...(size < 16 && { torch: 'F.conv2d(image, taps[None, None], padding="same")' }),
});

const picture = (gpu: number, cpu = 2048): Shapes => [
  [gpu, gpu],
  [cpu, cpu],
];
const [SMALL, USUAL, LARGE] = [picture(256, 256), picture(4096), picture(8192, 4096)];
const ODD: Shapes = [
  [1081, 1923],
  [1081, 1923],
];
const COLOUR: Shapes = [
  [2160, 3840, 3],
  [1080, 1920, 3],
];
const SIGNAL: Shapes = [[10 ** 7], [4 * 10 ** 6]];
const IN_EACH_COLOUR = { axes: [0, 1] };

/** A filter at the smallest size, at an odd one and at the usual one. */
const atEachSize = (name: string, filter: Filter, usual = USUAL) => ({
  [`${name}, small`]: race(filter, SMALL),
  [`${name}, odd`]: race(filter, ODD),
  [`${name}, usual`]: race(filter, usual),
});

export default arraySuite({
  ...atEachSize("Gaussian 3", gaussian(3)),
  "Gaussian 3, large": race(gaussian(3), LARGE),
  "Gaussian 1": race(gaussian(1), USUAL),
  "Gaussian 20": race(gaussian(20), USUAL),
  "Gaussian 2, colour bytes": race(
    {
      isBytes: true,
      ours: (x) => gaussianFilter(x, 2, IN_EACH_COLOUR),
      scipy: "ndimage.gaussian_filter(x, (2, 2, 0))",
      // The peers drop the fraction after each axis.
      tolerance: 0.02,
    },
    COLOUR,
  ),
  "Gaussian 2, volume": race({ ours: (x) => gaussianFilter(x, 2), scipy: "ndimage.gaussian_filter(x, 2)" }, [
    [256, 256, 256],
    [128, 128, 128],
  ]),
  "Gaussian 1, batch of small pictures": race(
    { ours: (x) => gaussianFilter(x, [0, 1, 1]), scipy: "ndimage.gaussian_filter(x, (0, 1, 1))" },
    [
      [4096, 64, 64],
      [1024, 64, 64],
    ],
  ),
  ...atEachSize("uniform 15", uniform(15)),
  "uniform 101": race(uniform(101), USUAL),
  "uniform 501": race(uniform(501), USUAL),
  "maximum 3": race(maximum(3), USUAL),
  ...atEachSize("maximum 15", maximum(15)),
  "maximum 101": race(maximum(101), USUAL),
  "minimum 5, colour bytes": race(
    {
      isBytes: true,
      ours: (x) => minimumFilter(x, 5, IN_EACH_COLOUR),
      scipy: "ndimage.minimum_filter(x, (5, 5, 1))",
      tolerance: 0,
    },
    COLOUR,
  ),
  ...atEachSize("median 3", median(3), picture(4096, 1024)),
  "median 5": race(median(5), picture(4096, 1024)),
  "median 9": race(median(9), picture(4096, 512)),
  "median 15": race(median(15), picture(1024, 256)),
  "median 201, signal": race(median(201), [[10 ** 6], [10 ** 6]]),
  "correlation 3×3": race(square(3), USUAL),
  ...atEachSize("correlation 7×7", square(7)),
  "correlation 63×63": race(square(63), USUAL),
  "convolution, 101 taps": race(
    {
      taps: [101],
      ours: (x, taps) => convolve(x, taps, { mode: "same" }),
      scipy: 'signal.convolve(x, taps, "same")',
      torch: 'F.conv1d(image, taps.flip(0)[None, None], padding="same")',
    },
    SIGNAL,
  ),
  "convolution, 48,000 taps": race(
    { taps: [48_000], ours: (x, taps) => convolve(x, taps), scipy: "signal.fftconvolve(x, taps)" },
    SIGNAL,
  ),
});
