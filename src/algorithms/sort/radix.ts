// Sorts rows of any length, with one pass over them for each byte of a key. radix.cl tells how a pass works.

import { expressionFunction } from "../../codegen/index.ts";
import {
  combining,
  type Operand,
  type Planner,
  type ScalarOperand,
  type Storage,
  share,
  type Target,
  template,
} from "../../plan/index.ts";
import { planScan } from "../scan/plan.ts";
import { LOOK_BACK_FILES } from "../shared/look-back.ts";
import { addition } from "../shared/operator.ts";
import { sizeOf } from "../shared/scalars.ts";
import workGroup from "../shared/work-group.cl" with { type: "text" };
import onesweep from "./onesweep.cl" with { type: "text" };
import source from "./radix.cl" with { type: "text" };
import { type Destination, type Ordering, orderingCode, rowLength, type Source, walkRows } from "./rows.ts";
import runsSource from "./runs.cl" with { type: "text" };

const RADIX = 256;
/** A status of onesweep.cl counts in 30 bits, and the last tile's padding counts too. */
const MOST_IN_STATUS = 2 ** 30 - 2 ** 16;

interface RadixKernel extends Ordering {
  readonly fitsStatus: boolean;
  readonly passes: number;
}

const looksBack = ({ fitsStatus }: RadixKernel, { maxSpins }: Target): boolean => fitsStatus && maxSpins !== undefined;

/** Keys for each work-item in a tile, as far as registers and local memory go. */
function itemsFor({ key, value }: Ordering, { group, ptx }: Target): number {
  if (group === 1) return 16384;
  const isWide = Math.max(sizeOf(key), sizeOf(value ?? key)) === 8;
  if (!ptx) return isWide ? 6 : 12;
  return isWide ? 18 : value === undefined ? 36 : 22;
}

const radixProgram = template((options: RadixKernel, target) => {
  const { functions, defines } = orderingCode(options);
  const LOOK_BACK = looksBack(options, target);
  return {
    functions: [...functions, expressionFunction("ulong", "combine", "ulong a, ulong b", "a + b")],
    defines: {
      ...defines,
      ITEMS: itemsFor(options, target),
      PASSES: `${options.passes}u`,
      LOOK_BACK,
      MAX_SPINS: target.maxSpins ?? 0,
      STATUS: "uint",
      T: "ulong",
    },
    files: {
      "work-group.cl": workGroup,
      "runs.cl": runsSource,
      ...(LOOK_BACK && { ...LOOK_BACK_FILES, "onesweep.cl": onesweep }),
      "radix.cl": source,
    },
  };
});

/** The rows of `to` are whole. With more than one pass it may overlap `from`, since the first leaves that behind. */
export function planRadixSort(planner: Planner, from: Source, to: Destination, ordering: Ordering): void {
  const { length } = from.keys;
  const n = rowLength(from.keys);
  // The keys go there and back, so passes are left out in pairs.
  const [rows, passes] = [length / n, from.keyBytes ? 2 * Math.ceil(from.keyBytes / 2) : sizeOf(ordering.key)];
  const options = { fitsStatus: n <= MOST_IN_STATUS, passes, ...ordering };
  const program = radixProgram(planner, options, walkRows(planner, from, to));
  const { target } = program;

  const keyStops = stopsBetween(planner, from.keys, to.keys, passes);
  const valueStops = to.values ? stopsBetween(planner, to.values, to.values, passes) : [];
  const launch = (kernel: string, pass: number, { groups, run }: Runs, table: Operand): void =>
    program.launch(kernel, rows * groups, {
      n,
      rows,
      runs: groups,
      run_length: run,
      pass,
      makes_indices: Number(pass === 0 && !from.values),
      drops_keys: Number(pass === passes - 1 && !to.keys),
      table: table.storage,
      keys_in: keyStops[pass - 1] ?? null,
      values_in: valueStops[pass - 1] ?? null,
      keys_out: keyStops[pass] ?? null,
      values_out: valueStops[pass] ?? null,
    });

  const tile = target.group * itemsFor(ordering, target);
  const runsFor = (groupsPerUnit: number) =>
    share(n, tile, Math.ceil((planner.info.maxComputeUnits * groupsPerUnit) / rows));
  if (looksBack(options, target)) {
    const tiles = { groups: Math.ceil(n / tile), run: tile };
    const table = planner.filled("uint", rows * (passes + tiles.groups) * RADIX);
    launch("count_digits", 0, runsFor(8), table);
    for (let pass = 0; pass < passes; pass++) launch("scatter", pass, tiles, table);
    return;
  }
  const runs = runsFor(target.group === 1 ? 8 : 64);
  const counts = planner.allocate("uint", rows * runs.groups * RADIX);
  const starts = planner.allocate("uint", counts.length);
  for (let pass = 0; pass < passes; pass++) {
    launch("count_digits", pass, runs, counts);
    planScan(planner, counts, starts, combining(addition(planner, "uint")), { exclusive: true });
    launch("scatter", pass, runs, starts);
  }
}

/** How a row is cut: into `groups` runs of `run` keys. */
type Runs = ReturnType<typeof share>;

/**
 * Where the keys, or the values, are after each pass but the last. They go back and forth between a spare array and
 * their destination, or a second spare one if that is not a plain array.
 */
function stopsBetween(planner: Planner, like: ScalarOperand, to: ScalarOperand | undefined, passes: number): Storage[] {
  const stops: Storage[] = [];
  for (let pass = 0; pass < passes - 1; pass++) {
    const plain = pass === 1 && to?.isContiguous && to.view.byteOffset === 0 ? to : undefined;
    stops.push(stops[pass - 2] ?? (plain ?? planner.allocate(like.type, like.length)).storage);
  }
  return stops;
}
