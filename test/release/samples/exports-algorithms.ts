// tsc finds each of these names, and running this finds each that is a value.
export {
  type FilterOptions, type HistogramOptions, type Inputs, type MapOptions, type MatmulOptions, type Pairs,
  type RandomOptions, type ReduceOptions, type ScanOptions, type SortOptions, type SumOptions, type TransposeOptions,
  type TypedScalar, argmax, argmin, argsort, dot, filter, histogram, map, matmul, max, min, random, reduce, scan,
  sort, sortByKey, sum, transpose,
} from "bun-opencl/algorithms";
