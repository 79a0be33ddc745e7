// Sorts rows of any length, with one pass over them for each byte of a key. radix.cl tells how a pass works.

import { expressionFunction } from "../../codegen/index.ts";
import type { Buffer } from "../../index.ts";
import { scan } from "../scan/scan.ts";
import type { ScalarArray } from "../shared/array-checks.ts";
import { sizeOf } from "../shared/scalars.ts";
import { share, type Target } from "../shared/target.ts";
import { template } from "../shared/template.ts";
import words from "../shared/words.cl" with { type: "text" };
import workGroup from "../shared/work-group.cl" with { type: "text" };
import lookBack from "./look-back.cl" with { type: "text" };
import source from "./radix.cl" with { type: "text" };
import { type Destination, type Ordering, orderingCode, rowLength, type Source, walkRows } from "./rows.ts";
import runsSource from "./runs.cl" with { type: "text" };

const RADIX = 256;
/** A post of look-back.cl counts in 30 bits, and the last tile's padding counts too. */
const MOST_TO_POST = 2 ** 30 - 2 ** 16;

interface Variant extends Ordering {
  readonly canPost: boolean;
}

const looksBack = ({ canPost }: Variant, { maxSpins }: Target): boolean => canPost && maxSpins !== undefined;

/** Keys for each work-item in a tile, as far as registers and local memory go. */
function itemsFor({ key, value }: Ordering, { group, ptx }: Target): number {
  if (group === 1) return 16384;
  const isWide = Math.max(sizeOf(key), sizeOf(value ?? key)) === 8;
  if (!ptx) return isWide ? 6 : 12;
  return isWide ? 18 : value === undefined ? 36 : 22;
}

const radixProgram = template((variant: Variant, target) => {
  const { functions, defines } = orderingCode(variant);
  const LOOK_BACK = looksBack(variant, target);
  return {
    functions: [...functions, expressionFunction("ulong", "combine", "ulong a, ulong b", "a + b")],
    defines: {
      ...defines,
      ITEMS: itemsFor(variant, target),
      LOOK_BACK,
      MAX_SPINS: target.maxSpins ?? 0,
      T: "ulong",
    },
    files: {
      "words.cl": words,
      "work-group.cl": workGroup,
      "runs.cl": runsSource,
      "look-back.cl": LOOK_BACK ? lookBack : "",
      "radix.cl": source,
    },
  };
});

/** The rows of `to` are whole. With more than one pass it may overlap `from`, since the first leaves that behind. */
export function radixSort(from: Source, to: Destination, ordering: Ordering): void {
  const { gpu, length } = from.keys;
  const n = rowLength(from.keys);
  const [rows, passes] = [length / n, sizeOf(ordering.key)];
  const variant = { canPost: n <= MOST_TO_POST, ...ordering };
  const { target, dispatch } = radixProgram(gpu, variant, walkRows(from, to));

  using scratch = new DisposableStack();
  const keyStops = stopsBetween(from.keys, to.keys, passes, scratch);
  const valueStops = to.values ? stopsBetween(to.values, to.values, passes, scratch) : [];
  const launch = (kernel: string, pass: number, { groups, run }: Runs, table: ScalarArray): void =>
    dispatch(kernel, rows * groups, {
      n,
      rows,
      runs: groups,
      run_length: run,
      pass,
      makes_indices: Number(pass === 0 && !from.values),
      drops_keys: Number(pass === passes - 1 && !to.keys),
      table,
      keys_in: keyStops[pass - 1] ?? null,
      values_in: valueStops[pass - 1] ?? null,
      keys_out: keyStops[pass] ?? null,
      values_out: valueStops[pass] ?? null,
    });

  const tile = target.group * itemsFor(ordering, target);
  const runsFor = (groupsPerUnit: number) =>
    share(n, tile, Math.ceil((gpu.info.maxComputeUnits * groupsPerUnit) / rows));
  if (looksBack(variant, target)) {
    const tiles = { groups: Math.ceil(n / tile), run: tile };
    using table = gpu.zeros("uint", rows * (passes + tiles.groups) * RADIX);
    launch("count_digits", 0, runsFor(8), table);
    for (let pass = 0; pass < passes; pass++) launch("scatter", pass, tiles, table);
    return;
  }
  const runs = runsFor(target.group === 1 ? 8 : 64);
  using counts = gpu.empty("uint", rows * runs.groups * RADIX);
  using starts = gpu.empty("uint", counts.length);
  for (let pass = 0; pass < passes; pass++) {
    launch("count_digits", pass, runs, counts);
    scan(counts, { exclusive: true, out: starts });
    launch("scatter", pass, runs, starts);
  }
}

/** How a row is cut: into `groups` runs of `run` keys. */
type Runs = ReturnType<typeof share>;

/**
 * Where the keys, or the values, are after each pass but the last. They go back and forth between a spare array and
 * their destination, or a second spare one if that is not a plain array.
 */
function stopsBetween(
  like: ScalarArray,
  to: ScalarArray | undefined,
  passes: number,
  scratch: DisposableStack,
): Buffer[] {
  const stops: Buffer[] = [];
  for (let pass = 0; pass < passes - 1; pass++) {
    const plain = pass === 1 && to?.isContiguous && to.byteOffset === 0 ? to : undefined;
    stops.push(stops[pass - 2] ?? (plain ?? scratch.use(like.gpu.empty(like.type, like.length))).buffer);
  }
  return stops;
}
