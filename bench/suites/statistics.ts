// On a GPU, a statistic should be twice as fast as CuPy and PyTorch, or else within 0.85× of one pass over its input.
// Each case has the target that can be met: where the peers take one pass too, it is the second. Elsewhere it should beat NumPy.

import {
  correlation,
  covariance,
  histogram,
  map,
  mean,
  median,
  quantile,
  random,
  std,
  sum,
  variance,
} from "bun-opencl/algorithms";
import type { ComputeDevice, DeviceArray } from "bun-opencl/compute";
import { arrayRace, arraySuite, type Outcome } from "../arrays/race.ts";

type Floats = DeviceArray<"float">;
type Pick = <T>(gpu: T, cpu: T) => T;

/** Rows of this many columns, or without `columns` one axis. */
function normal(gpu: ComputeDevice, pick: Pick, columns?: number): Floats {
  const length = pick(2 ** 26, 2 ** 24);
  return random(gpu, "float", columns ? [Math.floor(length / columns), columns] : length, {
    seed: 1,
    distribution: "normal",
    mean: 1,
  });
}

interface Statistic {
  readonly columns?: number;
  readonly ours: (x: Floats) => Outcome | Promise<Outcome>;
  /** NumPy's and CuPy's, with `xp` for either. */
  readonly numpy: string;
  readonly torch?: string;
  /** CuPy takes a second or more. */
  readonly skipsCupy?: boolean;
  /** The sum that reads the same memory, if the target is against that. */
  readonly onePass?: Statistic["ours"];
  /** The data has only a few distinct values. */
  readonly isCoarse?: boolean;
}

function race({ columns, ours, numpy, torch, skipsCupy, onePass, isCoarse }: Statistic) {
  const peer = (expression: string) => ({ expression, ...(!onePass && { target: 2 }) });
  return arrayRace({
    inputs: (gpu, pick) => ({ x: map({ x: normal(gpu, pick, columns) }, isCoarse ? "floor(x)" : "x") }),
    ours: ({ x }) => ours(x),
    numpy: { expression: numpy.replace("xp", "np"), target: 1 },
    ...(!skipsCupy && { cupy: peer(numpy.replace("xp", "cupy")) }),
    ...(torch && { torch: peer(torch) }),
    ...(onePass && { onePass: { run: ({ x }: { x: Floats }) => onePass(x), target: 0.85 } }),
    // NumPy adds floats down a column one by one. PyTorch's median is the lower of the middle two, so short rows are odd.
    tolerance: 1e-2,
    repeats: onePass ? 20 : 3,
  });
}

const medianAlong = (axis: number, columns: number, isCoarse = false) =>
  race({
    columns,
    isCoarse,
    ours: (x) => median(x, { axis }),
    numpy: `xp.median(x, ${axis})`,
    torch: `x.median(${axis}).values`,
  });

const LEVELS = [0.1, 0.5, 0.9];

export default arraySuite({
  "variance of all": race({
    ours: (x) => variance(x),
    numpy: "float(xp.var(x))",
    torch: "x.var(correction=0).item()",
    onePass: (x) => sum(x),
  }),
  "std of long columns": race({
    columns: 64,
    ours: (x) => std(x, { axis: 0 }),
    numpy: "xp.std(x, 0)",
    torch: "x.std(0, correction=0)",
  }),
  "std of short rows": race({
    columns: 64,
    ours: (x) => std(x, { axis: 1 }),
    numpy: "xp.std(x, 1)",
    torch: "x.std(1, correction=0)",
  }),
  "std of long rows": race({
    columns: 4096,
    ours: (x) => std(x, { axis: 1 }),
    numpy: "xp.std(x, 1)",
    torch: "x.std(1, correction=0)",
    onePass: (x) => sum(x, { axis: 1 }),
  }),
  "mean with skipNaN": race({
    ours: (x) => mean(x, { skipNaN: true }),
    numpy: "float(xp.nanmean(x))",
    torch: "x.nanmean().item()",
    onePass: (x) => sum(x),
  }),
  "median of all": race({ ours: (x) => median(x), numpy: "float(xp.median(x))", torch: "x.median().item()" }),
  "median of all, with few distinct values": race({
    isCoarse: true,
    ours: (x) => median(x),
    numpy: "float(xp.median(x))",
    torch: "x.median().item()",
  }),
  "median of long columns": medianAlong(0, 64),
  "median of short rows": medianAlong(1, 63),
  "median of long rows": medianAlong(1, 4095),
  "median of long rows, with few distinct values": medianAlong(1, 4095, true),
  "three quantiles of all": race({
    ours: (x) => quantile(x, LEVELS, { axis: 0 }),
    numpy: `xp.quantile(x, [${LEVELS}])`,
  }),
  covariance: race({
    columns: 64,
    ours: (x) => covariance(x),
    numpy: "xp.cov(x, rowvar=False)",
    torch: "torch.cov(x.T)",
  }),
  "correlation of few columns": race({
    columns: 8,
    ours: (x) => correlation(x),
    numpy: "xp.corrcoef(x, rowvar=False)",
    torch: "torch.corrcoef(x.T)",
    skipsCupy: true,
  }),
  "histogram with weights": race({
    ours: (x) => histogram(x, { bins: 256, min: -8, max: 8, weights: x }),
    numpy: "xp.histogram(x, 256, (-8, 8), weights=x)[0]",
    torch: "torch.bincount(((x + 8) * 16).long(), x, 256)",
  }),
});
