// The sums of the products of each pair of a matrix's columns, which is its Gram matrix.

import type { ScalarName } from "../../layout/index.ts";
import {
  isSerial,
  type Load,
  type Operand,
  type Planner,
  placed,
  planCalculation,
  share,
  type Target,
  template,
  type Value,
  valueType,
  walk,
} from "../../plan/index.ts";
import { productOf, realArithmetic } from "../matrix/product.ts";
import { foldCalculation } from "../reduce/fold.ts";
import { addition } from "../shared/operator.ts";
import { ownCode } from "../shared/own-code.ts";
import { sizeOf } from "../shared/scalars.ts";
import source from "./gram.cl" with { type: "text" };
import type { Real } from "./moments.ts";

/** A matrix that is not stored: each `value` comes from one `element` of an array, and from numbers of its column. */
export interface Derived {
  readonly element: Load;
  readonly value: Value;
}

export function planGram(planner: Planner, matrix: Derived, out: Operand<Real>): void {
  if (!isSerial(planner.target) && planInOnePass(planner, matrix, out)) return;
  const { shape } = matrix.element.array;
  const stored = planner.allocate(out.type, shape);
  planCalculation(planner, { shape, results: [matrix.value], outputs: [placed(stored, shape)] });
  const product = productOf(stored.permute([1, 0]), stored, out, realArithmetic(out.type, out.type, out.type));
  planCalculation(planner, { shape: out.shape, results: [product], outputs: [placed(out, out.shape)] });
}

interface GramKernel {
  readonly type: Real;
  readonly element: ScalarName;
  /** The columns in a block, and how many blocks there are. */
  readonly side: number;
  readonly blocks: number;
}

const PANEL_BYTES = 2 ** 14;
const GROUPS_PER_UNIT = 4;
/** A running sum of more products than this starts to lose the later ones. */
const LONGEST_CHAIN = 4096;

/** See gram.cl. There are no teams if a group is too small for one. */
function layoutOf({ type, side, blocks }: GramKernel, { group }: Target) {
  const pairs = (blocks * (blocks + 1)) / 2;
  const teams = side * blocks > group ? 0 : Math.floor(group / pairs);
  const steps = Math.max(1, Math.floor(PANEL_BYTES / sizeOf(type) / (side * blocks * teams)));
  return { PAIRS: pairs, TEAMS: teams, STEPS: steps };
}

const gramProgram = template((kernel: GramKernel, target) => ({
  defines: {
    T: kernel.type,
    ELEMENT: kernel.element,
    SIDE: kernel.side,
    BLOCKS: kernel.blocks,
    ...layoutOf(kernel, target),
  },
  files: { "gram.cl": source },
}));

/** With few columns, storing the matrix for `matmul` would take longer than the product. It gives false for more. */
function planInOnePass(planner: Planner, { element, value }: Derived, out: Operand<Real>): boolean {
  const [{ type }, { shape, type: stored }] = [out, element.array];
  const [rows, columns] = shape as [number, number];
  const side = type === "float" && columns > 16 ? 8 : 4;
  const kernel = { type, element: valueType(planner, stored as ScalarName), side, blocks: Math.ceil(columns / side) };
  if (layoutOf(kernel, planner.target).TEAMS === 0) return false;
  const walked = walk(planner, {
    shape,
    rowAxes: [0],
    columnAxes: [1],
    formula: element,
    assignment: { shape, results: [value], outputs: [] },
    given: element,
    oneByOne: true,
  });
  const { target, launch } = gramProgram(planner, kernel, walked);
  const { TEAMS, STEPS } = layoutOf(kernel, target);
  if (TEAMS === 0) return false;

  const wanted = Math.max(GROUPS_PER_UNIT * planner.info.maxComputeUnits, Math.ceil(rows / TEAMS / LONGEST_CHAIN));
  const { groups, run } = share(rows, TEAMS * STEPS, wanted);
  const partials = planner.allocate(type, [groups, columns, columns]);
  launch("gram", groups, { rows, columns, run, partials: partials.storage });
  const fold = {
    shape: partials.shape,
    axes: [0],
    code: ownCode({ x: type }, type, "x"),
    operator: addition(planner, type),
  };
  planCalculation(planner, foldCalculation(fold, [partials], out));
  return true;
}
