// `unique` and `reduceByKey`. One pass over the rows combines as many as it can (combine-pairs.ts). The pairs that it
// leaves are sorted, each run of equal keys is scanned, and the last pair of each run is kept.

import { checkKeys, flag } from "../../check.ts";
import type { DeviceArray } from "../../compute/index.ts";
import { asOwner } from "../../compute/internal.ts";
import { choices, invalid } from "../../errors.ts";
import type { WaitOptions } from "../../index.ts";
import type { ScalarName } from "../../layout/index.ts";
import { remember } from "../../memo.ts";
import { histogram } from "../histogram/histogram.ts";
import { map } from "../map/map.ts";
import { compact, type Move } from "../scan/compact.ts";
import { filter } from "../scan/filter.ts";
import { scanInto } from "../scan/plan.ts";
import { checkArray, type ScalarArray } from "../shared/array-checks.ts";
import { checkFunctionOptions, formula } from "../shared/formula.ts";
import { FUNCTION_KEYS, type FunctionOptions } from "../shared/function.ts";
import { checkInputs } from "../shared/inputs.ts";
import { addition, type Op, type Operator, operator } from "../shared/operator.ts";
import { disposableRecord, promised } from "../shared/results.ts";
import { arithmeticType, bitsOf, isSigned, type SumType, sizeOf, sumType, workingType } from "../shared/scalars.ts";
import { isSerial } from "../shared/target.ts";
import type { Pairs } from "../sort/sort.ts";
import { sortRows } from "../sort/sort-rows.ts";
import { cast } from "./cast.ts";
import { canonical, combinePairs, type Rows } from "./combine-pairs.ts";
import { isOperation, OPERATIONS } from "./operations.ts";
import { arange } from "./ranges.ts";

/** Options of `unique`. */
export interface UniqueOptions extends WaitOptions {
  /** Gives `{ values, counts }` in place of the values alone. */
  readonly counts?: boolean;
}

/** Distinct values, and how often each occurs. */
export interface Counted<Type extends ScalarName> extends Disposable {
  readonly values: DeviceArray<Type>;
  readonly counts: DeviceArray<"uint">;
}

/** The distinct elements in rising order. -0 and 0 count as one, and so do all NaNs, which come last. */
export function unique<Type extends ScalarName>(
  x: DeviceArray<Type>,
  options: UniqueOptions & { readonly counts: true },
): Promise<Counted<Type>>;
export function unique<Type extends ScalarName>(
  x: DeviceArray<Type>,
  options?: UniqueOptions & { readonly counts?: false },
): Promise<DeviceArray<Type>>;
export function unique<Type extends ScalarName>(
  x: DeviceArray<Type>,
  options: UniqueOptions,
): Promise<DeviceArray<Type> | Counted<Type>>;
export function unique(x: ScalarArray, options: UniqueOptions = {}): Promise<unknown> {
  return promised(async () => {
    const { gpu, type } = checkRows("x", x);
    const { counts, signal } = checkKeys("options", options, ["counts", "signal"]);
    const withCounts = flag("counts", counts);
    if (sizeOf(type) === 1) return uniqueBytes(x, withCounts, { signal });
    const rows = { keys: x, operator: addition(gpu, "uint"), isSum: true };
    const { keys, values } = await groupBy(rows, withCounts ? "uint" : undefined, { signal });
    return values ? disposableRecord({ values: keys, counts: values }) : keys;
  });
}

/** A byte has so few values that a count of each takes the place of the sort. */
async function uniqueBytes(x: ScalarArray, withCounts: boolean, { signal }: WaitOptions): Promise<unknown> {
  const min = isSigned(x.type) ? -128 : 0;
  using counts = histogram(x, { bins: 256, min });
  using values = arange(x.gpu, x.type, min, min + 256);
  return await (withCounts
    ? filter({ values, counts }, "counts > 0", { signal })
    : filter(values, "counts > 0", { with: { counts }, signal }));
}

/** Options of `reduceByKey`. */
export interface ReduceByKeyOptions<Type extends ScalarName> extends WaitOptions, FunctionOptions {
  /** `"add"`, which is the default, `"min"`, `"max"`, or your own associative and commutative one, as in `reduce`. */
  readonly op?: Op<NoInfer<Type>>;
  /** Needed with your own `op`: the value that it leaves the other operand unchanged by. */
  readonly identity?: number | bigint;
  /** The type to work in, and of the result. The default is the one that `sum` adds in, or else that of `values`. */
  readonly type?: Type;
}

/**
 * Groups `values` by `keys`, which may be in any order. It gives the distinct keys as `unique` does, and for each the
 * sum of its values, or what `op` makes of them.
 *
 * @example using totals = await reduceByKey(customers, amounts)
 */
export function reduceByKey<Key extends ScalarName, Value extends ScalarName, Type extends ScalarName = SumType<Value>>(
  keys: DeviceArray<Key>,
  values: DeviceArray<Value>,
  options?: ReduceByKeyOptions<Type> & { readonly op?: "add" },
): Promise<Pairs<Key, NoInfer<Type>> & Disposable>;
export function reduceByKey<Key extends ScalarName, Value extends ScalarName, Type extends ScalarName = Value>(
  keys: DeviceArray<Key>,
  values: DeviceArray<Value>,
  options: ReduceByKeyOptions<Type>,
): Promise<Pairs<Key, NoInfer<Type>> & Disposable>;
export function reduceByKey(
  keys: ScalarArray,
  values: ScalarArray,
  options: ReduceByKeyOptions<ScalarName> = {},
): Promise<unknown> {
  return promised(async () => {
    const { gpu, shape } = checkRows("keys", keys);
    const { type: element } = checkArray("values", values, { gpu, shape }, "keys");
    const { op = "add", signal } = checkKeys("options", options, [
      "op",
      "identity",
      "type",
      "signal",
      ...FUNCTION_KEYS,
    ]);
    checkFunctionOptions(options, op);
    arithmeticType(gpu, "values.type", element);
    const type = arithmeticType(gpu, "type", options.type ?? (op === "add" ? sumType(element) : element));
    // Partial totals are stored between passes, which rounds nothing only if each is one of the values.
    const working = element === type && (op === "min" || op === "max") ? type : workingType(type, element);
    const rows = { keys, values, operator: operatorFor(keys, working, { ...options, op }), isSum: op === "add" };
    const groups = (await groupBy(rows, working, { signal })) as Record<keyof Groups, ScalarArray>;
    if (working === type) return disposableRecord(groups);
    using totals = groups.values;
    using onFailure = new DisposableStack();
    const rounded = { keys: onFailure.use(groups.keys), values: cast(totals, type) };
    onFailure.move();
    return disposableRecord(rounded);
  });
}

function operatorFor({ gpu }: ScalarArray, type: ScalarName, given: ReduceByKeyOptions<ScalarName>): Operator {
  const { op, identity } = given;
  if (isOperation(op)) {
    if (identity !== undefined) throw invalid("identity", identity, `none, since "${op}" has its own`);
    return OPERATIONS[op](gpu, type);
  }
  if (identity !== undefined) return operator(gpu, type, given);
  throw invalid("op", op, `one of ${choices(Object.keys(OPERATIONS))}, or your own with an identity`);
}

/** So that the counts fit a uint. */
const MOST_ROWS = 2 ** 32 - 1;

function checkRows(name: string, given: unknown): ScalarArray {
  const keys = checkArray(name, given);
  if (keys.length <= MOST_ROWS) return keys;
  throw invalid(`${name}.length`, keys.length, `at most ${MOST_ROWS}; group it in parts`);
}

interface Groups {
  readonly keys: ScalarArray;
  readonly values?: ScalarArray | undefined;
}

/** A GPU sorts this many bytes of keys sooner than the host would learn what combining them left. */
const FEW_KEY_BYTES = 2 ** 24;
/** Copying the distinct keys out of their scratch array takes a command, which is worth it only to free more than this. */
const MOST_WASTED_BYTES = 2 ** 17;

/** The groups' values have the type `type`; without one, there are none. The rows are read before the first wait. */
async function groupBy(rows: Rows, type: ScalarName | undefined, { signal }: WaitOptions): Promise<Groups> {
  const { gpu, type: keyType, length: room, byteSize, isContiguous } = rows.keys;
  using ownKeys = new DisposableStack();
  const keys = ownKeys.use(gpu.empty(keyType, room));
  using values = type && gpu.empty(type, room);
  using length = isSerial(gpu) || byteSize > FEW_KEY_BYTES ? gpu.zeros("uint", 1) : undefined;
  const needsList = length !== undefined || rows.values !== undefined || !isContiguous;
  if (needsList && room > 0) combinePairs(rows, { keys, values, length });
  const [count = 0] = length ? await length.read({ signal }) : [room];
  const listed = keys.slice(0, count);
  const unsorted = needsList ? listed : rows.keys.reshape(count);

  // If no two rows were combined, each counts 1. A key's count is then the length of its run.
  const countsRuns = values !== undefined && rows.values === undefined && count === room;
  // One more, so that the last key has a next one to be compared with.
  using padded = gpu.empty(keyType, count + 1);
  using totals = values && gpu.empty(values.type, count + 1);
  const [sorted, bits] = [padded.slice(0, count), bitsOf(keyType)];
  const moves: Move[] = [{ from: sorted, to: listed }];
  const neighbours = { key: sorted.as(bits), next: padded.slice(1).as(bits), last: { long: count - 1 } };
  if (values && totals && !countsRuns) {
    const [terms, sums] = [values.slice(0, count), totals.slice(0, count)];
    sortRows({ keys: unsorted, values: terms }, { keys: sorted, values: sums }, false);
    scanInto(sums, sums, rows.operator, { keys: neighbours.key });
    moves.push({ from: sums, to: terms });
  } else {
    sortRows({ keys: unsorted }, { keys: sorted }, false);
    if (totals) moves.push({ to: totals.slice(1) });
  }
  const condition = formula(checkInputs(neighbours), endOfRun(keyType), { name: "ends", returns: "bool" });
  const groups = await compact({ gpu, shape: [count], condition, moves, signal });

  using onFailure = new DisposableStack();
  const wastesLittle = byteSize - groups * sizeOf(keyType) <= MOST_WASTED_BYTES;
  const distinct = onFailure.use(wastesLittle ? asOwner(keys.slice(0, groups)) : keys.slice(0, groups).copy());
  if (wastesLittle) ownKeys.move();
  const ofGroups = countsRuns ? runLengths(totals as ScalarArray, groups) : values?.slice(0, groups).copy();
  onFailure.move();
  return { keys: distinct, values: ofGroups };
}

const runEnds = new Map<ScalarName, string>();

/** Whether the bits `key` are the last of their run. The sort has put both zeros side by side, and all NaNs. */
function endOfRun(type: ScalarName): string {
  return remember(runEnds, type, () => `(${canonical(type, "key")}) != (${canonical(type, "next")}) || i == last`);
}

/** From its second element on, `ends` has the index of the last row of each run. */
function runLengths(ends: ScalarArray, runs: number): ScalarArray {
  return map({ end: ends.slice(1, runs + 1), before: ends.slice(0, runs) }, "i == 0 ? end + 1 : end - before");
}
