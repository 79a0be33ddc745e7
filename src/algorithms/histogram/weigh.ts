// Plans a histogram with weights. Groups add into tables of their own, and a reduction then adds up the tables.

import { ATOMICS_SOURCE, type Defines } from "../../codegen/index.ts";
import {
  hasDoubles,
  isSerial,
  localBytesOf,
  type Planner,
  planCalculation,
  powerOfTwoUpTo,
  type ScalarOperand,
  share,
  template,
  valueType,
  type WalkedArray,
  walk,
} from "../../plan/index.ts";
import { foldCalculation } from "../reduce/fold.ts";
import { addition } from "../shared/operator.ts";
import { ownCode } from "../shared/own-code.ts";
import { bitsOf, isFloat, sizeOf } from "../shared/scalars.ts";
import { axesInMemoryOrder, BINNINGS, type Binning } from "./binning.ts";
import source from "./weigh.cl" with { type: "text" };

const weighProgram = template(
  ({ by, defines, isSerial }: { by: Binning["by"]; defines: Defines; isSerial: boolean }) => ({
    ...(isSerial && { group: 1 }),
    defines,
    files: { ...BINNINGS[by], "atomics.cl": ATOMICS_SOURCE, "weigh.cl": source },
  }),
);

/** The elements that a work-item of a GPU loads at a time. */
const ITEMS = 8;
/** A table is worth clearing and adding up for this many elements in each bin, and a group worth starting for `LEAST_RUN`. */
const [LEAST_PER_BIN, LEAST_RUN] = [8, 2 ** 14];
/** Where sums are floats, a longer run would lose the later weights of a full bin. */
const LONGEST_FLOAT_RUN = 2 ** 16;
const GROUPS_PER_UNIT = 8;
/** One for each work-item of a warp. */
const MOST_COPIES = 32;

export function planWeighing(
  planner: Planner,
  x: ScalarOperand,
  weights: ScalarOperand,
  out: ScalarOperand,
  { by, ...binning }: Binning,
): void {
  const { target: usual, info } = planner;
  const [{ shape, length: count }, bins] = [x, out.length];
  const canAddDoubles = isSerial(usual) || info.extensions.includes("cl_khr_int64_base_atomics");
  const type = out.type === "float" && hasDoubles(planner) && canAddDoubles ? "double" : out.type;
  const arrays: WalkedArray[] = [
    { name: "x", array: x, role: "read" },
    { name: "weights", array: weights, role: "read" },
  ];
  const walked = walk(planner, { shape, columnAxes: axesInMemoryOrder(x), arrays, oneByOne: true });
  // Drivers keep a little local memory for themselves.
  const cells = (localBytesOf(usual) - 1024) / sizeOf(type);
  const defines = {
    ...binning.defines,
    VALUE: valueType(planner, x.type),
    SUM: type,
    WORD: bitsOf(type),
    ADDS_INTEGERS: !isFloat(type),
    ITEMS,
    CELLS: bins <= cells ? cells : 0,
  };
  const options = { by, defines, isSerial: type === "double" && !canAddDoubles };
  const { target, launch } = weighProgram(planner, options, walked);

  const wanted = Math.max(GROUPS_PER_UNIT * info.maxComputeUnits, type === "float" ? count / LONGEST_FLOAT_RUN : 0);
  const mostTables = Math.max(1, Math.floor(Math.min(wanted, count / (LEAST_PER_BIN * bins))));
  // Groups that add straight to global memory do so with atomics, and so can share a table.
  const shareTables = !isSerial(target) && bins > cells;
  const { groups, run } = share(count, LEAST_RUN, shareTables ? Math.floor(wanted) : mostTables);
  const tables = !shareTables ? groups : type === "float" ? Math.min(groups, mostTables) : 1;
  const sums = shareTables ? planner.filled(type, [tables, bins]) : planner.allocate(type, [tables, bins]);
  const copies = Math.min(MOST_COPIES, powerOfTwoUpTo(cells / bins));
  launch("weigh", groups, { count, run, bins, tables, copies, sums: sums.storage, ...binning.named });
  const fold = {
    shape: sums.shape,
    axes: [0],
    code: ownCode({ x: type }, type, "x"),
    operator: addition(planner, type),
  };
  planCalculation(planner, foldCalculation(fold, [sums], out));
}
