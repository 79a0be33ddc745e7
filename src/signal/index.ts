// Filters of signals and images, with SciPy's meanings.

export { type ConvolveOptions, convolve, correlate, type Taps } from "./filters/convolve.ts";
export { maximumFilter, medianFilter, minimumFilter } from "./filters/order.ts";
export { gaussianFilter, type SmoothingOptions, uniformFilter } from "./filters/smooth.ts";
export type { WindowOptions } from "./filters/window.ts";
export { type AffineTransformOptions, affineTransform } from "./geometry/affine.ts";
export { type ResizeOptions, resize } from "./geometry/resize.ts";
export { type ButterOptions, butter } from "./iir/butter.ts";
export type { Section } from "./iir/sections.ts";
export { type SosFilterOptions, sosFilter } from "./iir/sos-filter.ts";
export { type Labelled, type LabelOptions, label } from "./label/label.ts";
export { type ResampleOptions, resample } from "./resample/resample.ts";
export type { ResultOptions } from "./shared/options.ts";
