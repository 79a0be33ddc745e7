// `unique` and `reduceByKey`. One pass over the rows combines as many as it can (combine-pairs.ts). The pairs that it
// leaves are sorted, each run of equal keys is scanned, and the last pair of each run is kept.

import { checkKeys, flag } from "../../check.ts";
import type { DeviceArray } from "../../compute/index.ts";
import { choices, invalid } from "../../errors.ts";
import type { WaitOptions } from "../../index.ts";
import type { ScalarName } from "../../layout/index.ts";
import { filter } from "../scan/filter.ts";
import { scanInto } from "../scan/plan.ts";
import { checkArray, type ScalarArray } from "../shared/array-checks.ts";
import { checkFunctionOptions } from "../shared/formula.ts";
import { FUNCTION_KEYS, type FunctionOptions } from "../shared/function.ts";
import { addition, type Op, type Operator, operator } from "../shared/operator.ts";
import { disposableRecord, promised } from "../shared/results.ts";
import { arithmeticType, bitsOf, type SumType, sumType } from "../shared/scalars.ts";
import { type Pairs, sort, sortByKey } from "../sort/sort.ts";
import { combinePairs, type Rows } from "./combine-pairs.ts";
import { isOperation, OPERATIONS } from "./operations.ts";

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

/** The distinct elements in rising order. -0 counts as 0, and all NaNs as one, which comes last. */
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
    const { gpu } = checkRows("x", x);
    const { counts, signal } = checkKeys("options", options, ["counts", "signal"]);
    const rows = { keys: x, operator: addition(gpu, "uint"), isSum: true };
    const { keys, values } = await groupBy(rows, flag("counts", counts) ? "uint" : undefined, { signal });
    return values ? disposableRecord({ values: keys, counts: values }) : keys;
  });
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
    const rows = { keys, values, operator: operatorFor(keys, type, { ...options, op }), isSum: op === "add" };
    return disposableRecord((await groupBy(rows, type, { signal })) as Record<keyof Groups, ScalarArray>);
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

/** The groups' values have the type `type`; without one, there are none. The rows are read before the first wait. */
async function groupBy(rows: Rows, type: ScalarName | undefined, { signal }: WaitOptions): Promise<Groups> {
  const { gpu, type: keyType, length: room } = rows.keys;
  // One more, so that the last key has a next one to be compared with.
  using allKeys = gpu.empty(keyType, room + 1);
  using allValues = type && gpu.empty(type, room);
  using length = gpu.zeros("uint", 1);
  if (room > 0) combinePairs(rows, { keys: allKeys, values: allValues, length });
  const [count = 0] = await length.read({ signal });

  const [keys, values] = [allKeys.slice(0, count), allValues?.slice(0, count)];
  const bits = allKeys.as(bitsOf(keyType));
  if (values === undefined) sort(keys, { out: keys });
  else {
    sortByKey(keys, values, { out: { keys, values } });
    scanInto(values, values, rows.operator, { keys: bits.slice(0, count) });
  }
  const neighbours = { key: bits.slice(0, count), next: bits.slice(1, count + 1), last: { long: count - 1 } };
  return await filter({ keys, ...(values && { values }) }, "key != next || i == last", { with: neighbours, signal });
}
