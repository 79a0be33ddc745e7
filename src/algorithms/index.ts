export { einsum } from "./einsum/einsum.ts";
export { type FftOptions, fft, ifft, irfft, rfft } from "./fft/fft.ts";
export { type HistogramOptions, histogram } from "./histogram/histogram.ts";
export { type CastOptions, cast } from "./indexing/cast.ts";
export { type ConcatOptions, concat, stack } from "./indexing/concat.ts";
export { type Counted, type ReduceByKeyOptions, reduceByKey, type UniqueOptions, unique } from "./indexing/group-by.ts";
export { type PadOptions, pad } from "./indexing/pad.ts";
export { type ArangeOptions, arange, type LinspaceOptions, linspace } from "./indexing/ranges.ts";
export { type ScatterOptions, scatter } from "./indexing/scatter.ts";
export { type SearchSortedOptions, searchSorted } from "./indexing/search-sorted.ts";
export { type TakeAlongAxisOptions, type TakeOptions, take, takeAlongAxis } from "./indexing/take.ts";
export { type MapOptions, map } from "./map/map.ts";
export type { MapFunctionOptions } from "./map/types.ts";
export { matmul } from "./matrix/matmul.ts";
export { type TransposeOptions, transpose } from "./matrix/transpose.ts";
export type { ProductOptions } from "./matrix/types.ts";
export { type RandomOptions, random } from "./random/random.ts";
export type { AlongAxes, ReductionOptions } from "./reduce/fold.ts";
export { mean } from "./reduce/mean.ts";
export { argmax, argmin, max, min } from "./reduce/min-max.ts";
export { type ReduceOptions, reduce } from "./reduce/reduce.ts";
export { dot, type SumOptions, sum } from "./reduce/sum.ts";
export {
  type Columns,
  type FilterColumnsOptions,
  type FilterIndicesOptions,
  type FilterOptions,
  filter,
} from "./scan/filter.ts";
export { type ScanOptions, scan } from "./scan/scan.ts";
export type { Inputs, TypedScalar } from "./shared/inputs.ts";
export { argsort, type Pairs, type SortOptions, sort, sortByKey } from "./sort/sort.ts";
export { type TopK, type TopKOptions, topK } from "./sort/top-k.ts";
export { type CorrelationOptions, type CovarianceOptions, correlation, covariance } from "./statistics/covariance.ts";
export { median, type QuantileOptions, quantile } from "./statistics/quantile.ts";
export { std, type VarianceOptions, variance } from "./statistics/variance.ts";
