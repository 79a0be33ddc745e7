// The first k of each sorted row, without sorting the row. Cut it into chunks, and order those by their best keys, the
// earlier of equals first. A key outside the first k chunks has a key before it in each of them, so only those k chunks
// need sorting. That reads the row once, and takes the same time whatever the keys are.

import { checkKeys, flag, noMore } from "../../check.ts";
import type { DeviceArray } from "../../compute/index.ts";
import { invalid } from "../../errors.ts";
import { type ScalarName, showShape } from "../../layout/index.ts";
import type { ScalarArray } from "../shared/array-checks.ts";
import { disposableRecord } from "../shared/results.ts";
import { bitsOf } from "../shared/scalars.ts";
import { powerOfTwoUpTo, type Target, targetOf } from "../shared/target.ts";
import { template } from "../shared/template.ts";
import {
  asRows,
  checkSortAxis,
  type Destination,
  emptyRows,
  liesAcross,
  type Ordering,
  orderingCode,
  rowLength,
  type Source,
  walkRows,
} from "./rows.ts";
import { mostInGroup, piecesOf, sortShortRows } from "./short-rows.ts";
import { sortRows } from "./sort-rows.ts";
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
  const values = onFailure.use(gpu.empty(x.type, shape.with(axis, k)));
  const indices = onFailure.use(gpu.empty("uint", shape.with(axis, k)));
  if (values.length > 0) {
    selectFirst(
      { keys: asRows(x, axis) },
      { keys: asRows(values, axis), values: asRows(indices, axis) },
      k,
      descending,
    );
  }
  onFailure.move();
  return disposableRecord({ values, indices });
}

/** A chunk is a whole number of packs, which have up to 16 keys. */
const [SHORTEST_CHUNK, LONGEST_CHUNK] = [16, 1024];
/** Up to this many keys in short rows, one launch that sorts them beats the five that narrow them down first. */
const FEW_KEYS = 2 ** 21;
/** The serial target finds up to this many of a short row in one sweep (short-rows.cl). */
const FEW_KEPT = 16;
/** Sorting pieces is worth a launch if it leaves one key in this many. */
const LEAST_NARROWING = 8;

/** Writes the first `k` of what `sortRows` would. */
function selectFirst(from: Source, to: Destination, k: number, descending: boolean): void {
  const { gpu, type, length } = from.keys;
  const n = rowLength(from.keys);
  const ordering = { key: type, descending };
  const target = targetOf(gpu);
  const isQuickToSort =
    n <= mostInGroup(ordering, target) && (target.group === 1 ? k <= FEW_KEPT || length === n : length <= FEW_KEYS);
  if (isQuickToSort || n < 3 * k * SHORTEST_CHUNK) {
    sortRows(from, to, descending);
    return;
  }
  if (target.group > 1 && length <= FEW_KEYS && selectByPieces(from, to, k, ordering, target)) return;

  // This length leaves about as many chunks to choose among as keys in the chosen ones.
  const chunkLength = Math.min(Math.max(powerOfTwoUpTo(Math.sqrt((2 * n) / k)), SHORTEST_CHUNK), LONGEST_CHUNK);
  const chunking = { rows: length / n, chunks: Math.floor(n / chunkLength), chunk_length: chunkLength };
  using best = emptyRows(from.keys, bitsOf(type), chunking.chunks);
  findBest(from.keys, best, ordering, chunking);

  using byRank = emptyRows(best, "uint", k);
  selectFirst({ keys: best }, { values: byRank }, k, false);
  // The candidates must keep the row's order, which settles ties.
  using chosen = emptyRows(best, "uint", k);
  sortRows({ keys: byRank }, { keys: chosen }, false);

  const kept = k * chunkLength + (n % chunkLength);
  using keys = emptyRows(best, type, kept);
  using values = emptyRows(best, "uint", kept);
  const walked = walkRows({ keys: from.keys, values: from.values ?? from.keys });
  const gathering = topKProgram(gpu, { key: bitsOf(type), descending: false, findsBest: false }, walked);
  gathering.dispatch("gather", Math.ceil(keys.length / tasksFor(gathering.target)), {
    ...chunking,
    k,
    kept,
    makes_indices: Number(!from.values),
    chosen,
    kept_keys: keys.as(bitsOf(type)),
    kept_values: values,
  });
  selectFirst({ keys, values }, to, k, descending);
}

/** With few keys, launches are what takes time. So this sorts short pieces of each row, and then their first k. */
function selectByPieces(from: Source, to: Destination, k: number, ordering: Ordering, target: Target): boolean {
  const pieces = piecesOf(from.keys, ordering, target);
  const n = rowLength(from.keys);
  const lastPiece = n - (pieces - 1) * Math.ceil(n / pieces);
  if (lastPiece < LEAST_NARROWING * k) return false;
  using keys = emptyRows(from.keys, from.keys.type, pieces * k);
  using values = emptyRows(from.keys, "uint", pieces * k);
  if (!sortShortRows(from, { keys, values }, { ...ordering, value: "uint" }, target, pieces)) return false;
  selectFirst({ keys, values }, to, k, ordering.descending);
  return true;
}

/** The chunks, or the candidates, for each work-item and for each work-group. */
const itemsFor = ({ group }: Target): number => (group === 1 ? 256 : 1);
const tasksFor = (target: Target): number => target.group * itemsFor(target);

const topKProgram = template((variant: Ordering & { findsBest: boolean }, target) => {
  const { functions, defines } = orderingCode(variant);
  return {
    functions,
    defines: { ...defines, ITEMS: itemsFor(target), FINDS_BEST: variant.findsBest },
    files: { "top-k.cl": source },
  };
});

/** The work-items that share a chunk each load at least this many packs of it, and are at most a warp. */
const [LEAST_PACKS, LARGEST_TEAM] = [4, 32];

function findBest(
  keys: ScalarArray,
  best: ScalarArray,
  ordering: Ordering,
  chunking: { rows: number; chunks: number; chunk_length: number },
): void {
  const walked = walkRows({ keys }, {}, { inPacks: true });
  const { target, dispatch } = topKProgram(keys.gpu, { ...ordering, findsBest: true }, walked);
  const isAcross = liesAcross(keys);
  const shares = powerOfTwoUpTo(chunking.chunk_length / walked.pack / LEAST_PACKS);
  const team = isAcross ? 1 : Math.min(shares, LARGEST_TEAM, target.group);
  const groups = Math.ceil((best.length * team) / tasksFor(target));
  dispatch("find_best", groups, { ...chunking, team, is_across: Number(isAcross), best });
}
