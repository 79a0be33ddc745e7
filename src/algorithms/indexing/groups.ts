// The work under `unique` and `reduceByKey`. One pass over the rows combines as many as it can (combine-pairs.ts). The
// pairs that it leaves are sorted, each run of equal keys is scanned, and the last pair of each run is kept.

import { asOwner, newArray, runtimeOf, submit } from "../../compute/internal.ts";
import type { ScalarName } from "../../layout/index.ts";
import {
  type Argument,
  applied,
  argument,
  combining,
  counter,
  defineOperation,
  type Given,
  isSerial,
  load,
  type Operator,
  type Planner,
  placed,
  planCalculation,
  powerOfTwoUpTo,
  type ScalarOperand,
  type Value,
} from "../../plan/index.ts";
import { map } from "../map/map.ts";
import { type Compaction, type Move, planCompaction, receiveCount } from "../scan/compact.ts";
import { overflowSite, planScan, type Scanning } from "../scan/plan.ts";
import type { ScalarArray } from "../shared/array-checks.ts";
import { ownCode } from "../shared/own-code.ts";
import { bitsOf, sizeOf } from "../shared/scalars.ts";
import { planSort } from "../sort/plan.ts";
import type { Source } from "../sort/rows.ts";
import { canonical, planPairs, type Rows } from "./combine-pairs.ts";

/** How the values of a key are combined. */
interface Combination extends Pick<Rows, "isSum" | "isChecked"> {
  readonly operator: Operator;
  /** For a list of unsigned keys that seldom repeat, which are sorted as they are: the bytes that are not all zeros. */
  readonly keyBytes?: number | undefined;
}

export interface Grouping extends Combination {
  readonly name: string;
  readonly keys: ScalarArray;
  /** Without these, each row's value is 1. */
  readonly values?: ScalarArray;
  /** The operator's. */
  readonly numbers: readonly unknown[];
  /** Of the groups' values. Without it, there are none. */
  readonly type: ScalarName | undefined;
  readonly signal: AbortSignal | undefined;
}

export interface Groups {
  readonly keys: ScalarArray;
  readonly values?: ScalarArray | undefined;
}

/** A GPU sorts this many bytes of keys sooner than the host would learn what combining them left. */
const FEW_KEY_BYTES = 2 ** 24;
/** Copying the distinct keys out of their scratch array takes a command, which is worth it only to free more than this. */
const MOST_WASTED_BYTES = 2 ** 17;

/**
 * On a GPU a long list's length varies from call to call, and planning for a new one takes longer than sorting it. So it
 * is padded to a multiple of this.
 */
const granuleFor = (pairs: number): number => (pairs < 2 ** 13 ? 1 : Math.min(powerOfTwoUpTo(pairs / 8), 2 ** 17));

/** The rows are read before the first wait. */
export async function groupBy(grouping: Grouping): Promise<Groups> {
  const { name, operator, isSum, isChecked, keyBytes, numbers, type, signal } = grouping;
  const { gpu, type: keyType, length: rows, byteSize } = grouping.keys;
  using ownKeys = new DisposableStack();
  const keys = ownKeys.use(newArray(gpu, keyType, [rows]));
  // One more, for `runLengths`.
  using values = type && newArray(gpu, type, [rows + 1]);

  const onCpu = isSerial(runtimeOf(gpu).target);
  const isListed = rows > 0 && !keyBytes && (onCpu || byteSize > FEW_KEY_BYTES);
  let [reads, count] = [[grouping.keys, grouping.values], rows];
  if (isListed) {
    using length = newArray(gpu, "uint", [1]);
    const call = { reads, writes: [keys, values, length], numbers: [...numbers], name };
    submit(gpu, PAIRS, { operator, isSum, isChecked }, call);
    count = (await length.read({ signal }))[0] as number;
  }
  // If no two rows were combined, each counts 1. A key's count is then the length of its run.
  const countsRuns = values !== undefined && grouping.values === undefined && count === rows;
  const granule = onCpu || count === rows ? 1 : granuleFor(count);
  const padded = Math.min(Math.ceil(count / granule) * granule, rows);
  const writes = [keys.slice(0, padded), countsRuns ? values.slice(1) : values?.slice(0, padded)];
  if (isListed) reads = countsRuns ? writes.slice(0, 1) : writes;
  const call = { reads, writes, numbers: [...numbers, padded - count], name };
  const groups = await receiveCount(GROUPS, { operator, isSum, isChecked, keyBytes, isListed, granule }, call, signal);

  using onFailure = new DisposableStack();
  const wastesLittle = byteSize - groups * sizeOf(keyType) <= MOST_WASTED_BYTES;
  const distinct = onFailure.use(wastesLittle ? asOwner(keys.slice(0, groups)) : keys.slice(0, groups).copy());
  if (wastesLittle) ownKeys.move();
  const ofGroups = countsRuns ? runLengths(values, groups, name) : values?.slice(0, groups).copy();
  onFailure.move();
  return { keys: distinct, values: ofGroups };
}

/** From its second element on, `ends` has the index of the last row of each run. */
function runLengths(ends: ScalarArray, runs: number, name: string): ScalarArray {
  const inputs = { end: ends.slice(1, runs + 1), before: ends.slice(0, runs) };
  return map(inputs, "i == 0 ? end + 1 : end - before", { type: "uint", name });
}

type Columns = [keys: ScalarOperand, values: ScalarOperand | undefined];

function rowsOf(given: Given<Columns, unknown>, { operator, isSum, isChecked }: Combination): Rows {
  const [keys, values] = given.reads;
  return { keys, values, operator: combining(operator, given), isSum, isChecked };
}

/** Writes a list of pairs, and its length. */
export const PAIRS = defineOperation(
  "pairs",
  (given: Given<Columns, [...Columns, ScalarOperand]>, combination: Combination) => {
    const [rows, [keys, values, length]] = [rowsOf(given, combination), given.writes];
    return {
      plan: (planner) => planPairs(planner, rows, { keys, values, length }),
      hasEffects: combination.operator.code.prints,
    };
  },
);

/**
 * Writes each distinct key, with its total, or if there are no values to read, with the index of its last row. It
 * reads the caller's rows, or if they are `isListed`, the list that PAIRS wrote.
 */
const GROUPS = defineOperation(
  "groups",
  (given: Given<Columns, Columns>, combination: Combination & { isListed: boolean; granule: number }) => {
    const delivery = { slots: given.number(), slot: given.number() };
    const [rows, [keys, values]] = [rowsOf(given, combination), given.writes];
    const padding = given.number();
    const overflow = rows.isChecked
      ? given.check([overflowSite(given.target, "reduceByKey", rows.operator.type as ScalarName)])
      : undefined;
    const plan = (planner: Planner): void => {
      const list = { keys, values: rows.values && values };
      const { isListed, keyBytes } = combination;
      const isReady = isListed || keyBytes !== undefined || (rows.values === undefined && rows.keys.isContiguous);
      if (!isReady) planPairs(planner, rows, list);
      if (combination.granule > 1) planPadding(planner, rows, combination.granule, padding);
      const pairs = isReady ? { ...rows, keys: rows.keys.reshape(keys.length) } : { ...rows, ...list };
      planGroups(planner, { ...pairs, keyBytes }, [keys, values], { overflow, delivery });
    };
    return { plan, hasEffects: true };
  },
);

/** Makes the last `padding` pairs, which are fewer than `most`, into the first key with the operator's identity. */
function planPadding(planner: Planner, { keys, values, operator }: Rows, most: number, padding: Argument): void {
  const shape = [most];
  const endOf = (column: ScalarOperand) => column.slice(column.length - most, column.length);
  const padded = (column: ScalarOperand, type: ScalarName, filler: Value): Value =>
    applied(
      ownCode(
        { x: type, filler: type, i: "long", padding: "long", most: "long" },
        type,
        "i < most - padding ? x : filler",
      ),
      [load(endOf(column), shape), filler, counter([1]), argument("long", padding), argument("long", most)],
    );
  const [bits, type] = [keys.as(bitsOf(keys.type)), operator.type as ScalarName];
  const results = [padded(bits, bits.type, load(bits.slice(0, 1), shape))];
  if (values) results.push(padded(values, type, argument(type, operator.identity)));
  const outputs = [bits, ...(values ? [values] : [])].map((column) => placed(endOf(column), shape));
  planCalculation(planner, { shape, results, outputs });
}

function planGroups(
  planner: Planner,
  pairs: Rows & Source,
  [keys, values]: Columns,
  { overflow, delivery }: Pick<Scanning, "overflow"> & Pick<Compaction, "delivery">,
): void {
  const { type, shape, length } = keys;
  // One more, so that the last key has a next one to be compared with.
  const padded = planner.allocate(type, length + 1);
  const sorted = padded.slice(0, length);
  const terms = pairs.values && planner.allocate(pairs.values.type, length);
  const totals = terms && overflow ? planner.allocate(terms.type, length) : terms;
  planSort(planner, pairs, { keys: sorted, values: terms });
  if (terms && totals) planScan(planner, terms, totals, pairs.operator, { keys: sorted.as(bitsOf(type)), overflow });
  const moves: Move[] = [{ from: sorted, to: keys }, ...(values ? [{ from: totals, to: values }] : [])];
  planCompaction(planner, { shape, condition: endOfRun(sorted, padded.slice(1)), moves, delivery });
}

/** Whether a key is the last of its run. The sort has put both zeros side by side, and all NaNs. */
function endOfRun(keys: ScalarOperand, next: ScalarOperand): Value {
  const { type, shape, length } = keys;
  const bits = bitsOf(type);
  const text = `(${canonical(type, "key")}) != (${canonical(type, "next")}) || i == last`;
  const code = ownCode({ key: bits, next: bits, i: "long", last: "long" }, "bool", text);
  return applied(code, [
    load(keys.as(bits), shape),
    load(next.as(bits), shape),
    counter([1]),
    argument("long", length - 1),
  ]);
}
