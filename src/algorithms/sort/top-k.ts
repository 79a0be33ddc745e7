// The first k of each sorted row, without sorting the row. Cut it into chunks, and order those by their best keys, the
// earlier of equals first. A key outside the first k chunks has a key before it in each of them, so only those k chunks
// need sorting. That reads the row once, and takes the same time whatever the keys are. Where it would leave too much,
// a GPU selects by the keys' digits.

import { checkKeys, flag, noMore } from "../../check.ts";
import type { DeviceArray } from "../../compute/index.ts";
import { newArray, submit } from "../../compute/internal.ts";
import { invalid } from "../../errors.ts";
import { type ScalarName, showShape } from "../../layout/index.ts";
import {
  defineOperation,
  type Given,
  type Planner,
  powerOfTwoUpTo,
  type ScalarOperand,
  type Target,
  template,
} from "../../plan/index.ts";
import { disposableRecord } from "../shared/results.ts";
import { bitsOf } from "../shared/scalars.ts";
import { planSort } from "./plan.ts";
import { planRadixSelect } from "./radix-select.ts";
import {
  allocateRows,
  asRows,
  checkSortAxis,
  type Destination,
  liesAcross,
  type Order,
  type Ordering,
  orderingCode,
  rowLength,
  type Source,
  walkRows,
} from "./rows.ts";
import { mostInGroup, piecesOf, planShortRows } from "./short-rows.ts";
import source from "./top-k.cl" with { type: "text" };

/** Options of `topK`. */
export interface TopKOptions {
  /** The axis to choose along. The default is the last. */
  readonly axis?: number;
  /** Gives the smallest elements, the least first. */
  readonly smallest?: boolean;
}

/** What `topK` gives. Disposing it disposes both arrays. */
export interface TopK<Type extends ScalarName> extends Disposable {
  readonly values: DeviceArray<Type>;
  /** Where the values are along the axis. */
  readonly indices: DeviceArray<"uint">;
}

/**
 * The `k` greatest elements along an axis, the greatest first, and of equal ones the earlier. NaN comes after every
 * number, with `smallest` too, so it is chosen only when there are fewer than `k` numbers.
 */
export function topK<Type extends ScalarName>(
  x: DeviceArray<Type>,
  k: number,
  options: TopKOptions = {},
  ...extra: []
): TopK<Type> {
  checkKeys("options", options, ["axis", "smallest"]);
  noMore("topK", extra, "Give every option in one object, as in { axis: 0, smallest: true }");
  const axis = checkSortAxis("x", x, options.axis);
  const descending = !flag("smallest", options.smallest);
  const { gpu, shape } = x;
  if (!Number.isInteger(k) || k < 0 || k > (shape[axis] as number)) {
    throw invalid(
      "k",
      k,
      `an integer from 0 to ${shape[axis]}, the size of axis ${axis} of the shape ${showShape(shape)}`,
    );
  }
  using onFailure = new DisposableStack();
  const values = onFailure.use(newArray(gpu, x.type, shape.with(axis, k)));
  const indices = onFailure.use(newArray(gpu, "uint", shape.with(axis, k)));
  if (values.length > 0) submit(gpu, TOP_K, { axis, descending }, { reads: [x], writes: [values, indices] });
  onFailure.move();
  return disposableRecord({ values, indices });
}

type Operands = Given<[x: ScalarOperand], [values: ScalarOperand, indices: ScalarOperand]>;

const TOP_K = defineOperation(
  "topK",
  ({ reads: [x], writes: [values, indices] }: Operands, { axis, descending }: Order) => {
    const to = { keys: asRows(values, axis), values: asRows(indices, axis) };
    return { plan: (planner) => selectFirst(planner, { keys: asRows(x, axis) }, to, rowLength(to.keys), descending) };
  },
);

/** A chunk is a whole number of packs, which have up to 16 keys. */
const [SHORTEST_CHUNK, LONGEST_CHUNK] = [16, 1024];
/** Up to this many keys in short rows, one launch that sorts them beats the five that narrow them down first. */
const FEW_KEYS = 2 ** 21;
/** The serial target finds up to this many of a short row in one sweep (short-rows.cl). */
const FEW_KEPT = 16;
/** Sorting pieces is worth a launch if there are so few keys, and it leaves one in this many. */
const [FEW_IN_PIECES, LEAST_NARROWING] = [2 ** 16, 8];
/**
 * A radix selection ends with one work-group for each row, so a large k needs many rows to keep the device busy. It
 * reads a row several times, where chunks read one that has many keys for each kept little more than once.
 */
const RADIX_SELECT = { shortestRow: 2048, keptPerRow: 128, fewRows: 8, mostPerKept: 64 };

/** Writes the first `k` of what `planSort` would. */
function selectFirst(planner: Planner, from: Source, to: Destination, k: number, descending: boolean): void {
  const { type, length } = from.keys;
  const n = rowLength(from.keys);
  const ordering = { key: type, descending };
  const { target } = planner;
  const isQuickToSort =
    n <= mostInGroup(ordering, target) && (target.group === 1 ? k <= FEW_KEPT || length === n : length <= FEW_KEYS);
  if (isQuickToSort) planSort(planner, from, to, descending);
  else if (target.group > 1 && length <= FEW_IN_PIECES && selectByPieces(planner, from, to, k, ordering)) return;
  else if (suitsRadixSelect(target, from.keys, k))
    planSort(planner, planRadixSelect(planner, from, k, descending), to, descending);
  else if (n < 3 * k * SHORTEST_CHUNK || (target.group > 1 && length <= FEW_KEYS))
    planSort(planner, from, to, descending);
  else selectFirst(planner, inFirstChunks(planner, from, k, ordering), to, k, descending);
}

function suitsRadixSelect({ group }: Target, keys: ScalarOperand, k: number): boolean {
  const n = rowLength(keys);
  const { shortestRow, keptPerRow, fewRows, mostPerKept } = RADIX_SELECT;
  if (group === 1 || n < Math.max(shortestRow, 2 * k) || k > keptPerRow * Math.max(keys.length / n, fewRows))
    return false;
  return keys.length <= FEW_KEYS || (n < mostPerKept * k && !liesAcross(keys));
}

/** The candidates that the `k` best chunks of each row hold, and its tail. */
function inFirstChunks(planner: Planner, from: Source, k: number, ordering: Ordering): Source {
  const { type, length } = from.keys;
  const n = rowLength(from.keys);
  // This length leaves about as many chunks to choose among as keys in the chosen ones.
  const chunkLength = Math.min(Math.max(powerOfTwoUpTo(Math.sqrt((2 * n) / k)), SHORTEST_CHUNK), LONGEST_CHUNK);
  const chunking = { rows: length / n, chunks: Math.floor(n / chunkLength), chunk_length: chunkLength };
  const best = allocateRows(planner, from.keys, bitsOf(type), chunking.chunks);
  findBest(planner, from.keys, best, ordering, chunking);

  const chosen = firstChunks(planner, best, k);
  const kept = k * chunkLength + (n % chunkLength);
  const keys = allocateRows(planner, best, type, kept);
  const values = allocateRows(planner, best, "uint", kept);
  const walked = walkRows(planner, { keys: from.keys, values: from.values ?? from.keys });
  const gathering = topKProgram(planner, { key: bitsOf(type), descending: false, findsBest: false }, walked);
  gathering.launch("gather", Math.ceil(keys.length / tasksFor(gathering.target)), {
    ...chunking,
    k,
    kept,
    makes_indices: Number(!from.values),
    chosen: chosen.storage,
    kept_keys: keys.storage,
    kept_values: values.storage,
  });
  return { keys, values };
}

/** Which `k` chunks have the best keys. The candidates must keep the row's order, which settles ties, so these rise. */
function firstChunks(planner: Planner, best: ScalarOperand, k: number): ScalarOperand {
  if (suitsRadixSelect(planner.target, best, k)) return planRadixSelect(planner, { keys: best }, k, false).values;
  const [byRank, rising] = [allocateRows(planner, best, "uint", k), allocateRows(planner, best, "uint", k)];
  selectFirst(planner, { keys: best }, { values: byRank }, k, false);
  planSort(planner, { keys: byRank }, { keys: rising });
  return rising;
}

/** With few keys, launches are what takes time. So this sorts short pieces of each row, and then their first k. */
function selectByPieces(planner: Planner, from: Source, to: Destination, k: number, ordering: Ordering): boolean {
  const pieces = piecesOf(from.keys, ordering, planner.target);
  const n = rowLength(from.keys);
  const lastPiece = n - (pieces - 1) * Math.ceil(n / pieces);
  if (lastPiece < LEAST_NARROWING * k) return false;
  const keys = allocateRows(planner, from.keys, from.keys.type, pieces * k);
  const values = allocateRows(planner, from.keys, "uint", pieces * k);
  if (!planShortRows(planner, from, { keys, values }, { ...ordering, value: "uint" }, pieces)) return false;
  selectFirst(planner, { keys, values }, to, k, ordering.descending);
  return true;
}

/** The chunks, or the candidates, for each work-item and for each work-group. */
const itemsFor = ({ group }: Target): number => (group === 1 ? 256 : 1);
const tasksFor = (target: Target): number => target.group * itemsFor(target);

const topKProgram = template((options: Ordering & { findsBest: boolean }, target) => {
  const { functions, defines } = orderingCode(options);
  return {
    functions,
    defines: { ...defines, ITEMS: itemsFor(target), FINDS_BEST: options.findsBest },
    files: { "top-k.cl": source },
  };
});

/** The work-items that share a chunk each load at least this many packs of it, and are at most a warp. */
const [LEAST_PACKS, LARGEST_TEAM] = [4, 32];

function findBest(
  planner: Planner,
  keys: ScalarOperand,
  best: ScalarOperand,
  ordering: Ordering,
  chunking: { rows: number; chunks: number; chunk_length: number },
): void {
  const walked = walkRows(planner, { keys }, {}, { inPacks: true });
  const { target, launch } = topKProgram(planner, { ...ordering, findsBest: true }, walked);
  const isAcross = liesAcross(keys);
  const shares = powerOfTwoUpTo(chunking.chunk_length / walked.pack / LEAST_PACKS);
  const team = isAcross ? 1 : Math.min(shares, LARGEST_TEAM, target.group);
  const groups = Math.ceil((best.length * team) / tasksFor(target));
  launch("find_best", groups, { ...chunking, team, is_across: Number(isAcross), best: best.storage });
}
