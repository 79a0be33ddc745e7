// Bins floats whose range is not given, or only at one end. The device finds the range, so that nothing waits for it.

import { FAULTS_SOURCE } from "../../codegen/index.ts";
import { runtimeOf } from "../../compute/internal.ts";
import { max, min } from "../reduce/min-max.ts";
import type { ScalarArray } from "../shared/array-checks.ts";
import { type FloatName, wider } from "../shared/scalars.ts";
import { template } from "../shared/template.ts";
import { type Binning, FLOATS } from "./by-edges.ts";
import source from "./from-data.cl" with { type: "text" };

const NOT_FINITE =
  "x in histogram holds NaN or an infinity, so its range is not finite. Pass min and max, which leave those out.";
const CROWDED =
  "The range of x in histogram is too narrow or too wide for its type to divide into that many bins. Pass min and max.";

const EDGES_PER_GROUP = 4096;

const edgesProgram = template((type: FloatName) => ({
  defines: { STORED: type, REAL: wider(type, "float"), IS_HALF: type === "half" },
  files: { "faults.cl": FAULTS_SOURCE, "from-data.cl": source },
}));

/** `x` is not empty. Disposing the result frees its table. */
export function fromData(
  x: ScalarArray,
  bins: number,
  given: readonly [min: number | bigint | undefined, max: number | bigint | undefined],
): Binning & Disposable {
  const { gpu, shape } = x;
  const type = x.type as FloatName;
  const REAL = wider(type, "float");
  using ends = gpu.empty(type, 2);
  for (const [index, find] of [min, max].entries()) {
    const [end, out] = [given[index], ends.at(index)];
    if (end === undefined) find(x, { axis: [...shape.keys()], out });
    else out.fill(Number(end));
  }

  using onFailure = new DisposableStack();
  const edges = onFailure.use(gpu.empty(REAL, bins + 1));
  const { faults } = runtimeOf(gpu);
  edgesProgram(gpu, type).dispatch("find_edges", Math.ceil(bins / EDGES_PER_GROUP), {
    bins,
    ends: ends.buffer,
    edges,
    faults: faults.arm(),
    not_finite: faults.sites([{ message: NOT_FINITE }]),
    crowded: faults.sites([{ message: CROWDED }]),
  });
  onFailure.move();
  const literal = (powerOfTwo: number) => `0x1p${Math.log2(powerOfTwo)}${REAL === "float" ? "f" : ""}`;
  const { epsilon, tiny } = FLOATS[type];
  return {
    defines: { FROM_DATA: true, EDGE: REAL, REAL, "AS_EDGE(x)": "(x)", EPSILON: literal(epsilon), TINY: literal(tiny) },
    named: { edges },
    [Symbol.dispose]: () => edges.dispose(),
  };
}
