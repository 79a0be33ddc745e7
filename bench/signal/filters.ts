import {
  convolve,
  correlate,
  gaussianFilter,
  maximumFilter,
  medianFilter,
  minimumFilter,
  uniformFilter,
} from "bun-opencl/signal";
import { bytes, type Case, LONG, type Shapes, square } from "./case.ts";

type Filter = Omit<Case, "shapes">;

const tolerance = 1e-4;

// PyTorch pads with zeros at no cost, so the cases that it runs have that border.

const gaussian = (sigma: number): Filter => ({
  ours: (x) => gaussianFilter(x, sigma, { border: 0 }),
  scipy: { expression: `ndimage.gaussian_filter(x, ${sigma}, mode="constant")` },
  torch: {
    setup: [
      `bell = torch.exp(-0.5 * (torch.arange(${-4 * sigma}, ${4 * sigma + 1}, device="cuda") / ${sigma}) ** 2)`,
      "down, along = (bell / bell.sum()).view(1, 1, -1, 1), (bell / bell.sum()).view(1, 1, 1, -1)",
    ].join("\n"),
    expression: 'F.conv2d(F.conv2d(image, down, padding="same"), along, padding="same")',
  },
  tolerance,
});

/** Pooling along one axis and then the other, which PyTorch does sooner than a square. */
function pooled(pool: string, size: number): string {
  const half = size >> 1;
  if (size === 3) return `F.${pool}(image, 3, 1, 1)`;
  return `F.${pool}(F.${pool}(image, (${size}, 1), 1, (${half}, 0)), (1, ${size}), 1, (0, ${half}))`;
}

const uniform = (size: number): Filter => ({
  ours: (x) => uniformFilter(x, size, { border: 0 }),
  scipy: { expression: `ndimage.uniform_filter(x, ${size}, mode="constant")` },
  torch: { expression: pooled("avg_pool2d", size) },
  tolerance,
});

/** PyTorch leaves the border out, which for a maximum is the same as reflecting. */
const maximum = (size: number): Filter => ({
  ours: (x) => maximumFilter(x, size),
  scipy: { expression: `ndimage.maximum_filter(x, ${size})` },
  torch: { expression: pooled("max_pool2d", size) },
  tolerance: 0,
});

const median = (size: number): Filter => ({
  ours: (x) => medianFilter(x, size),
  scipy: { expression: `ndimage.median_filter(x, ${size})` },
  tolerance: 0,
});

const correlation = (size: number): Filter => ({
  taps: [size, size],
  ours: (x, taps) => correlate(x, taps, { mode: "same" }),
  scipy: {
    expression:
      size < 16 ? 'ndimage.correlate(x, taps, mode="constant")' : 'signal.fftconvolve(x, taps[::-1, ::-1], "same")',
  },
  ...(size < 16 && { torch: { expression: 'F.conv2d(image, taps[None, None], padding="same")' } }),
  tolerance,
});

const [SMALL, USUAL, LARGE] = [square(256), square(4096, 2048), square(8192, 4096)];
const ODD: Shapes = [
  [1081, 1923],
  [1081, 1923],
];
const COLOUR: Shapes = [
  [2160, 3840, 3],
  [1080, 1920, 3],
];
const IN_EACH_COLOUR = { axes: [0, 1] };

const at = (shapes: Shapes, filter: Filter): Case => ({ ...filter, shapes });

/** A filter at the usual size, at an odd one and at the smallest. */
const atEachSize = (name: string, filter: Filter, usual = USUAL) => ({
  [name]: at(usual, filter),
  [`${name}, odd`]: at(ODD, filter),
  [`${name}, small`]: at(SMALL, filter),
});

export const FILTERS: Record<string, Case> = {
  ...atEachSize("Gaussian 3", gaussian(3)),
  "Gaussian 3, large": at(LARGE, gaussian(3)),
  "Gaussian 1": at(USUAL, gaussian(1)),
  "Gaussian 20": at(USUAL, gaussian(20)),
  "Gaussian 2, colour bytes": {
    shapes: COLOUR,
    input: bytes,
    ours: (x) => gaussianFilter(x, 2, IN_EACH_COLOUR),
    scipy: { expression: "ndimage.gaussian_filter(x, (2, 2, 0))" },
    // The peers drop the fraction after each axis.
    tolerance: 0.02,
  },
  "Gaussian 2, volume": {
    shapes: [
      [256, 256, 256],
      [128, 128, 128],
    ],
    ours: (x) => gaussianFilter(x, 2),
    scipy: { expression: "ndimage.gaussian_filter(x, 2)" },
    tolerance,
  },
  "Gaussian 1, batch of small pictures": {
    shapes: [
      [4096, 64, 64],
      [1024, 64, 64],
    ],
    ours: (x) => gaussianFilter(x, [0, 1, 1]),
    scipy: { expression: "ndimage.gaussian_filter(x, (0, 1, 1))" },
    tolerance,
  },
  ...atEachSize("uniform 15", uniform(15)),
  "uniform 101": at(USUAL, uniform(101)),
  "uniform 501": at(USUAL, uniform(501)),
  "maximum 3": at(USUAL, maximum(3)),
  ...atEachSize("maximum 15", maximum(15)),
  "maximum 101": at(USUAL, maximum(101)),
  "minimum 5, colour bytes": {
    shapes: COLOUR,
    input: bytes,
    ours: (x) => minimumFilter(x, 5, IN_EACH_COLOUR),
    scipy: { expression: "ndimage.minimum_filter(x, (5, 5, 1))" },
    tolerance: 0,
  },
  ...atEachSize("median 3", median(3), square(4096, 1024)),
  "median 5": at(square(4096, 1024), median(5)),
  "median 9": at(square(4096, 512), median(9)),
  "median 15": at(square(1024, 256), median(15)),
  "median 201, signal": at([[10 ** 6], [10 ** 6]], median(201)),
  "correlation 3×3": at(USUAL, correlation(3)),
  ...atEachSize("correlation 7×7", correlation(7)),
  "correlation 63×63": at(USUAL, correlation(63)),
  "convolution, 101 taps": {
    shapes: LONG,
    taps: [101],
    ours: (x, taps) => convolve(x, taps, { mode: "same" }),
    scipy: { expression: 'signal.convolve(x, taps, "same")' },
    torch: { expression: 'F.conv1d(image, taps.flip(0)[None, None], padding="same")' },
    tolerance,
  },
  "convolution, 48,000 taps": {
    shapes: LONG,
    taps: [48_000],
    ours: (x, taps) => convolve(x, taps),
    scipy: { expression: "signal.fftconvolve(x, taps)" },
    tolerance,
  },
};
