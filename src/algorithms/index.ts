// Each algorithm but `map` is loaded on its first call, so a program starts no slower for those that it leaves alone.
// An editor shows the comments here where a name is imported, and the function's own where it is called.

import { lazy } from "../lazy.ts";

export type { FftOptions } from "./fft/fft.ts";
export type { HistogramOptions } from "./histogram/histogram.ts";
export type { CastOptions } from "./indexing/cast.ts";
export type { ConcatOptions } from "./indexing/concat.ts";
export type { Counted, ReduceByKeyOptions, UniqueOptions } from "./indexing/group-by.ts";
export type { PadOptions } from "./indexing/pad.ts";
export type { ArangeOptions, LinspaceOptions } from "./indexing/ranges.ts";
export type { ScatterOptions } from "./indexing/scatter.ts";
export type { SearchSortedOptions } from "./indexing/search-sorted.ts";
export type { TakeAlongAxisOptions, TakeOptions } from "./indexing/take.ts";
export { type MapOptions, map } from "./map/map.ts";
export type { MapFunctionOptions } from "./map/types.ts";
export type { TransposeOptions } from "./matrix/transpose.ts";
export type { ProductOptions } from "./matrix/types.ts";
export type { RandomOptions } from "./random/random.ts";
export type { AlongAxes, ReductionOptions } from "./reduce/fold.ts";
export type { ReduceOptions } from "./reduce/reduce.ts";
export type { SumOptions } from "./reduce/sum.ts";
export type { Columns, FilterColumnsOptions, FilterIndicesOptions, FilterOptions } from "./scan/filter.ts";
export type { ScanOptions } from "./scan/scan.ts";
export type { Inputs, TypedScalar } from "./shared/inputs.ts";
export type { Pairs, SortOptions } from "./sort/sort.ts";
export type { TopK, TopKOptions } from "./sort/top-k.ts";
export type { CorrelationOptions, CovarianceOptions } from "./statistics/covariance.ts";
export type { QuantileOptions } from "./statistics/quantile.ts";
export type { VarianceOptions } from "./statistics/variance.ts";

const einsums = (): typeof import("./einsum/einsum.ts") => require("./einsum/einsum.ts");
/** Sums of products, in NumPy's notation. */
export const einsum = /* @__PURE__ */ lazy(einsums, "einsum");

const transforms = (): typeof import("./fft/fft.ts") => require("./fft/fft.ts");
/** The discrete Fourier transform of complex numbers. */
export const fft = /* @__PURE__ */ lazy(transforms, "fft");
/** The inverse of `fft`. */
export const ifft = /* @__PURE__ */ lazy(transforms, "ifft");
/** The Fourier transform of reals. */
export const rfft = /* @__PURE__ */ lazy(transforms, "rfft");
/** The inverse of `rfft`. */
export const irfft = /* @__PURE__ */ lazy(transforms, "irfft");

const histograms = (): typeof import("./histogram/histogram.ts") => require("./histogram/histogram.ts");
/** Counts the elements in each bin. */
export const histogram = /* @__PURE__ */ lazy(histograms, "histogram");

const casts = (): typeof import("./indexing/cast.ts") => require("./indexing/cast.ts");
/** The elements as another type. */
export const cast = /* @__PURE__ */ lazy(casts, "cast");

const joins = (): typeof import("./indexing/concat.ts") => require("./indexing/concat.ts");
/** Arrays joined along an axis. */
export const concat = /* @__PURE__ */ lazy(joins, "concat");
/** Arrays joined along a new axis. */
export const stack = /* @__PURE__ */ lazy(joins, "stack");

const groupings = (): typeof import("./indexing/group-by.ts") => require("./indexing/group-by.ts");
/** The distinct keys, and the total of each one's values. */
export const reduceByKey = /* @__PURE__ */ lazy(groupings, "reduceByKey");
/** The distinct elements, in rising order. */
export const unique = /* @__PURE__ */ lazy(groupings, "unique");

const padding = (): typeof import("./indexing/pad.ts") => require("./indexing/pad.ts");
/** An array with more elements around it. */
export const pad = /* @__PURE__ */ lazy(padding, "pad");

const ranges = (): typeof import("./indexing/ranges.ts") => require("./indexing/ranges.ts");
/** Numbers that are a step apart. */
export const arange = /* @__PURE__ */ lazy(ranges, "arange");
/** A count of evenly spaced numbers. */
export const linspace = /* @__PURE__ */ lazy(ranges, "linspace");

const scatters = (): typeof import("./indexing/scatter.ts") => require("./indexing/scatter.ts");
/** Writes values at some indices. */
export const scatter = /* @__PURE__ */ lazy(scatters, "scatter");

const searches = (): typeof import("./indexing/search-sorted.ts") => require("./indexing/search-sorted.ts");
/** Where each element would go in a sorted array. */
export const searchSorted = /* @__PURE__ */ lazy(searches, "searchSorted");

const takes = (): typeof import("./indexing/take.ts") => require("./indexing/take.ts");
/** The elements at some indices. */
export const take = /* @__PURE__ */ lazy(takes, "take");
/** `take`, with indices of its own for each line. */
export const takeAlongAxis = /* @__PURE__ */ lazy(takes, "takeAlongAxis");

const stencils = (): typeof import("./map/stencil.ts") => require("./map/stencil.ts");
/** A `map` whose function reads the elements around each index. */
export const stencil = /* @__PURE__ */ lazy(stencils, "stencil");

const products = (): typeof import("./matrix/matmul.ts") => require("./matrix/matmul.ts");
/** The matrix product, as NumPy's `a @ b`. */
export const matmul = /* @__PURE__ */ lazy(products, "matmul");

const transposes = (): typeof import("./matrix/transpose.ts") => require("./matrix/transpose.ts");
/** The transpose of a matrix, as a new array. */
export const transpose = /* @__PURE__ */ lazy(transposes, "transpose");

const draws = (): typeof import("./random/random.ts") => require("./random/random.ts");
/** An array of random numbers. */
export const random = /* @__PURE__ */ lazy(draws, "random");

const means = (): typeof import("./reduce/mean.ts") => require("./reduce/mean.ts");
/** The mean, of all the elements or along some axes. */
export const mean = /* @__PURE__ */ lazy(means, "mean");

const extremes = (): typeof import("./reduce/min-max.ts") => require("./reduce/min-max.ts");
/** The least element, of all or along some axes. */
export const min = /* @__PURE__ */ lazy(extremes, "min");
/** The greatest element, of all or along some axes. */
export const max = /* @__PURE__ */ lazy(extremes, "max");
/** The first index at which `min` is found. */
export const argmin = /* @__PURE__ */ lazy(extremes, "argmin");
/** The first index at which `max` is found. */
export const argmax = /* @__PURE__ */ lazy(extremes, "argmax");

const reductions = (): typeof import("./reduce/reduce.ts") => require("./reduce/reduce.ts");
/** Folds a formula's values with an operator. */
export const reduce = /* @__PURE__ */ lazy(reductions, "reduce");

const sums = (): typeof import("./reduce/sum.ts") => require("./reduce/sum.ts");
/** The sum, of all the elements or along some axes. */
export const sum = /* @__PURE__ */ lazy(sums, "sum");
/** The sum of the products of two arrays' elements. */
export const dot = /* @__PURE__ */ lazy(sums, "dot");

const filters = (): typeof import("./scan/filter.ts") => require("./scan/filter.ts");
/** The elements for which a condition holds. */
export const filter = /* @__PURE__ */ lazy(filters, "filter");

const scans = (): typeof import("./scan/scan.ts") => require("./scan/scan.ts");
/** Running totals. */
export const scan = /* @__PURE__ */ lazy(scans, "scan");

const sorts = (): typeof import("./sort/sort.ts") => require("./sort/sort.ts");
/** The elements in rising order along an axis. */
export const sort = /* @__PURE__ */ lazy(sorts, "sort");
/** The indices in the order that `sort` gives. */
export const argsort = /* @__PURE__ */ lazy(sorts, "argsort");
/** Sorts keys, and moves each value with its key. */
export const sortByKey = /* @__PURE__ */ lazy(sorts, "sortByKey");

const selections = (): typeof import("./sort/top-k.ts") => require("./sort/top-k.ts");
/** The `k` greatest elements along an axis. */
export const topK = /* @__PURE__ */ lazy(selections, "topK");

const covariances = (): typeof import("./statistics/covariance.ts") => require("./statistics/covariance.ts");
/** The covariance of each pair of columns. */
export const covariance = /* @__PURE__ */ lazy(covariances, "covariance");
/** Pearson's correlation of each pair of columns. */
export const correlation = /* @__PURE__ */ lazy(covariances, "correlation");

const quantiles = (): typeof import("./statistics/quantile.ts") => require("./statistics/quantile.ts");
/** The middle element in sorted order. */
export const median = /* @__PURE__ */ lazy(quantiles, "median");
/** The value that lies a share of the way through the sorted elements. */
export const quantile = /* @__PURE__ */ lazy(quantiles, "quantile");

const variances = (): typeof import("./statistics/variance.ts") => require("./statistics/variance.ts");
/** The mean of the squared deviations from the mean. */
export const variance = /* @__PURE__ */ lazy(variances, "variance");
/** The standard deviation. */
export const std = /* @__PURE__ */ lazy(variances, "std");
