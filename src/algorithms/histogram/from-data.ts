// Bins floats whose range is not given, or only at one end. The device finds the range, so that nothing waits for it.

import { FAULTS_SOURCE } from "../../codegen/index.ts";
import { submit } from "../../compute/internal.ts";
import { numericArray, numericType, rowMajorView } from "../../layout/index.ts";
import {
  defineOperation,
  type Planner,
  planCalculation,
  planFill,
  type ScalarOperand,
  template,
} from "../../plan/index.ts";
import { foldCalculation } from "../reduce/fold.ts";
import { expressionOperator } from "../shared/operator.ts";
import { ownCode } from "../shared/own-code.ts";
import { type FloatName, wider } from "../shared/scalars.ts";
import { FLOATS } from "./by-edges.ts";
import { type Counted, type Counting, planCount } from "./count.ts";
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

/** `ends` are the least and the greatest value that count, where the caller gave them. */
export function countInOwnRange({ counts, x, weights }: Counted, ends: readonly (number | bigint | undefined)[]): void {
  const type = numericType("x.type", x.type);
  const numbers = ends.map((end) => (end === undefined ? null : numericArray(type, "The end", [Number(end)])));
  submit(x.gpu, IN_OWN_RANGE, { areGiven: numbers.map(Boolean) }, { reads: [x, weights], writes: [counts], numbers });
}

/** The least and the greatest element in one pass. A NaN stays. */
function planEnds(planner: Planner, x: ScalarOperand, ends: ScalarOperand): void {
  const [{ shape }, real] = [x, wider(x.type, "float") as "float" | "double"];
  const pair = `${real}2` as const;
  const op = `(${pair})(a.x < b.x || a.x != a.x ? a.x : b.x, a.y > b.y || a.y != a.y ? a.y : b.y)`;
  const operator = expressionOperator(pair, op, [Infinity, -Infinity]);
  const code = ownCode({ x: real }, pair, `(${pair})(x, x)`);
  const out = ends.with(rowMajorView([], 2 * ends.view.elementBytes), `${x.type as FloatName}2`);
  planCalculation(planner, foldCalculation({ shape, axes: [...shape.keys()], code, operator }, [x], out));
}

const IN_OWN_RANGE = defineOperation("histogram", (given: Counting, { areGiven }: { areGiven: boolean[] }) => {
  const [[x], [{ length: bins }]] = [given.reads, given.writes];
  const type = x.type as FloatName;
  const REAL = wider(type, "float");
  const values = { min: given.number(), max: given.number() };
  const { record: faults, site: notFinite } = given.check([{ message: NOT_FINITE }]);
  const { site: crowded } = given.check([{ message: CROWDED }]);
  const literal = (powerOfTwo: number) => `0x1p${Math.log2(powerOfTwo)}${REAL === "float" ? "f" : ""}`;
  const { epsilon, tiny } = FLOATS[type];
  const defines = {
    FROM_DATA: true,
    EDGE: REAL,
    REAL,
    "AS_EDGE(x)": "(x)",
    EPSILON: literal(epsilon),
    TINY: literal(tiny),
  };
  return {
    plan(planner) {
      const [ends, edges] = [planner.allocate(type, 2), planner.allocate(REAL, bins + 1).storage];
      planEnds(planner, x, ends);
      for (const [index, end] of (["min", "max"] as const).entries())
        if (areGiven[index]) planFill(planner, ends.at(index), values[end]);
      const named = { bins, ends: ends.storage, edges, faults, not_finite: notFinite, crowded };
      edgesProgram(planner, type).launch("find_edges", Math.ceil(bins / EDGES_PER_GROUP), named);
      planCount(planner, given, { by: "edges", defines, named: { edges } });
    },
  };
});
