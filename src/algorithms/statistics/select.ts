// Plans quantiles. The axes that they are taken along make the columns of a walk, and the others its rows.

import type { Defines } from "../../codegen/index.ts";
import type { ScalarName } from "../../layout/index.ts";
import {
  applied,
  defineOperation,
  type Given,
  hasDoubles,
  isSerial,
  type Launch,
  load,
  localBytesOf,
  type Operand,
  type Planner,
  planCopy,
  powerOfTwoFrom,
  powerOfTwoUpTo,
  type ScalarOperand,
  type Split,
  share,
  splitAxes,
  template,
  type Walked,
  type WalkRequest,
  walk,
} from "../../plan/index.ts";
import { rowShareFor } from "../reduce/rows.ts";
import { SERIAL_WORK } from "../reduce/sharing.ts";
import { ownCode } from "../shared/own-code.ts";
import { radixKeyOf } from "../shared/radix-key.ts";
import { bitsOf, type FloatName, isFloat, isSigned, sizeOf } from "../shared/scalars.ts";
import workGroup from "../shared/work-group.cl" with { type: "text" };
import { planSort } from "../sort/plan.ts";
import { realFor } from "./moments.ts";
import common from "./quantile.cl" with { type: "text" };
import longSource from "./select-long.cl" with { type: "text" };
import shortSource from "./select-short.cl" with { type: "text" };
import sortedSource from "./select-sorted.cl" with { type: "text" };

/** Each quantile adds to the time of a selection. With more than these, of long rows and of short, one sort is quicker. */
export const MOST_SELECTED = 10;
const MOST_BISECTED = 4;
export const MOST_SORTED = 2 ** 32 - 1;
const RADIX = 256;

interface Attributes {
  readonly axes: readonly number[];
  readonly skipsNaN: boolean;
  readonly isMedian: boolean;
}

interface Job extends Split {
  readonly x: ScalarOperand;
  /** Its first axis has the levels, and the others broadcast against `x`. */
  readonly out: Operand;
  readonly levels: number;
  /** The macros and the arguments of quantile.cl. */
  readonly defines: Defines;
  readonly named: Launch["named"];
}

/** Neither array is empty. The one number is the table of levels. An `out` of `ulong4` is for the host. */
export const QUANTILES = defineOperation(
  "quantile",
  (given: Given<[ScalarOperand], [Operand]>, attributes: Attributes) => {
    const [[x], [result], table] = [given.reads, given.writes, given.number()];
    const { shape, type } = x;
    const split = splitAxes({ shape, results: [load(x, shape)], outputs: [] }, attributes.axes);
    const levels = result.length / split.results;
    const out = result.reshape([levels, ...shape.map((size, axis) => (attributes.axes.includes(axis) ? 1 : size))]);
    const TO_HOST = out.type === "ulong4";
    const defines = {
      BITS: bitsOf(type),
      KEY: keyType(type),
      KEY_BITS: 8 * sizeOf(type),
      IS_FLOAT: isFloat(type),
      IS_SIGNED: isSigned(type),
      "FROM_BITS(bits)": type === "half" ? "vload_half(0, (const half*)&bits)" : `as_${type}(bits)`,
      REAL: realFor(given.target, type, TO_HOST ? "float" : (out.type as FloatName)),
      HAS_DOUBLES: hasDoubles(given.target),
      TO_HOST,
    };
    return {
      plan(planner) {
        const named = {
          rows: split.results,
          columns: split.count,
          levels: planner.inputTable(table),
          level_count: levels,
          level_stride: out.strides[0],
          skips_nan: Number(attributes.skipsNaN),
          is_median: Number(attributes.isMedian),
        };
        const job = { ...split, x, out, levels, defines, named };
        const canSort = x.length <= MOST_SORTED;
        if ((levels <= MOST_BISECTED || !canSort) && planShort(planner, job)) return;
        // Radix selection should not have more counters than keys.
        const isLong = levels <= MOST_SELECTED && (2 * levels * RADIX <= split.count || !canSort);
        (isLong ? planLong : planSorted)(planner, job);
      },
    };
  },
);

const keyType = (type: ScalarName) => (sizeOf(type) === 8 ? "ulong" : "uint");

function walkKeys(planner: Planner, { x, out, kept, folded }: Job, packing: Partial<WalkRequest>): Walked {
  const { shape, type } = x;
  const bits = bitsOf(type);
  const code = ownCode({ x: bits }, keyType(type), `(${bits})(${radixKeyOf(type, false).rank})`);
  const formula = applied(code, [load(x.as(bits), shape)]);
  const arrays = [{ name: "out", array: out.at(0), role: "write", oneByOne: true }] as const;
  return walk(planner, { shape, rowAxes: kept, columnAxes: folded, formula, arrays, ...packing });
}

/** The keys that a work-item of a GPU has registers for, and the longest row whose vectors stay in a CPU's cache. */
const MOST_HELD = { parallel: 32, serial: 4096 };
/** The rows that a work-item of a CPU takes at a time, as in select-short.cl. */
const LANES = 16;

const SHARED_TYPES = `typedef uint T_0;
typedef KEY T_1;
INLINE T_0 combine_0(T_0 a, T_0 b PARAMETERS) { return a + b; }
INLINE T_1 combine_1(T_1 a, T_1 b PARAMETERS) { return min(a, b); }`;

const shortProgram = template((defines: Defines) => ({
  defines,
  files: {
    "quantile.cl": common,
    "<totals>": SHARED_TYPES,
    "row-share.cl, for counts": rowShareFor(0),
    "row-share.cl, for keys": rowShareFor(1),
    "select-short.cl": shortSource,
  },
}));

/** Gives false, and does nothing, if the rows are too long to hold. */
function planShort(planner: Planner, job: Job): boolean {
  const { results: rows, count: columns, byColumn, x, named } = job;
  const { group, info } = planner.target;
  // Where rows lie side by side, a group that had only one would use too little of what it loads.
  const widest = byColumn ? Math.ceil(group / 2) : group;
  if (columns > (group === 1 ? MOST_HELD.serial : MOST_HELD.parallel * widest)) return false;

  const walked = walkKeys(planner, job, { widestPack: 4, oneByOne: group === 1 || columns % 4 !== 0 });
  const toFillDevice = Math.min(columns / 4, (info.maxComputeUnits * group) / rows);
  const width = Math.min(widest, powerOfTwoFrom(Math.max(columns / MOST_HELD.parallel, toFillDevice)));
  // In fours, so that fewer lengths need a program of their own.
  const HELD = group === 1 ? 0 : (4 * Math.ceil(columns / width / 4)) / walked.pack;
  const defines = { ...job.defines, HELD, WIDTH: width, SPACING: byColumn ? "(GROUP / WIDTH)" : 1 };
  const { target, launch } = shortProgram(planner, defines, walked);
  if (!isSerial(target)) {
    if (width <= target.group) launch("select_short", Math.ceil((rows * width) / target.group), named);
    return width <= target.group;
  }
  const { groups, run } = share(rows, LANES * Math.ceil(SERIAL_WORK / LANES / columns), 8 * info.maxComputeUnits);
  const scratch = planner.allocate(keyType(x.type), groups * columns * LANES).storage;
  launch("select_short", groups, { run, scratch, ...named });
  return true;
}

/** As in select-long.cl: the bytes of a search's counts, and of all of it. */
const [COUNTS_BYTES, SEARCH_BYTES] = [4 * RADIX, 4 * RADIX + 16];
/** The most rows for a group, which fill a line of the cache. */
const MOST_ACROSS = 16;
/** A group is worth clearing and adding up a row's counts for this many of its keys. */
const LEAST_RUN = 4096;
const GROUPS_PER_UNIT = 8;

const longProgram = template((defines: Defines) => ({
  defines: { ...defines, T: "uint", "combine(a, b)": "((a) + (b))" },
  files: { "quantile.cl": common, "work-group.cl": workGroup, "select-long.cl": longSource },
}));

function planLong(planner: Planner, job: Job): void {
  const { results: rows, count: columns, levels, byColumn, x, named } = job;
  const { info, target: usual } = planner;
  const SEARCHES = 2 * levels;
  // NVIDIA has room for a little more than the portable target may take.
  const room = (usual.ptx || isSerial(usual) ? 2 ** 15 : localBytesOf(usual) - 1024) / (SEARCHES * COUNTS_BYTES);
  const ACROSS = byColumn ? Math.min(MOST_ACROSS, powerOfTwoFrom(rows), powerOfTwoUpTo(room)) : 1;
  const { launch } = longProgram(planner, { ...job.defines, SEARCHES, ACROSS }, walkKeys(planner, job, {}));

  const tiles = Math.ceil(rows / ACROSS);
  const { groups: parts, run } = share(columns, LEAST_RUN, Math.ceil((GROUPS_PER_UNIT * info.maxComputeUnits) / tiles));
  const searches = planner.filled("uint", (rows * SEARCHES * SEARCH_BYTES) / 4).storage;
  for (let shift = 8 * (sizeOf(x.type) - 1); shift >= 0; shift -= 8) {
    launch("tally", tiles * parts, { run, shift, searches, ...named });
    launch("narrow", rows * levels, { shift, searches, ...named });
  }
}

const sortedProgram = template((defines: Defines) => ({
  defines,
  files: { "quantile.cl": common, "select-sorted.cl": sortedSource },
}));

function planSorted(planner: Planner, job: Job): void {
  const { results: rows, count: columns, levels, x, kept, folded, defines, named } = job;
  const order = [...kept, ...folded];
  const asRows = x.permute(order);
  const sorted = planner.allocate(x.type, asRows.shape);
  const keys = sorted.reshape([rows, columns]);
  if (folded.length === 1) planSort(planner, { keys: asRows }, { keys: sorted });
  else {
    planCopy(planner, asRows, sorted);
    planSort(planner, { keys }, { keys });
  }
  const inOwnOrder = sorted.permute(order.map((_, axis) => order.indexOf(axis)));
  const { target, launch } = sortedProgram(
    planner,
    defines,
    walkKeys(planner, { ...job, x: inOwnOrder }, { oneByOne: true }),
  );
  const run = isSerial(target) ? 1024 : 1;
  launch("select_sorted", Math.ceil((rows * levels) / (run * target.group)), { run, ...named });
}
