import { checkKeys, flag } from "../../check.ts";
import type { DeviceArray } from "../../compute/index.ts";
import { choices, invalid } from "../../errors.ts";
import type { WaitOptions } from "../../index.ts";
import type { ScalarName } from "../../layout/index.ts";
import type { Operator } from "../../plan/index.ts";
import { histogram } from "../histogram/histogram.ts";
import { filter } from "../scan/filter.ts";
import { checkArray, type ScalarArray } from "../shared/array-checks.ts";
import { checkFunctionOptions } from "../shared/formula.ts";
import { FUNCTION_KEYS, type FunctionOptions } from "../shared/function.ts";
import { addition, type Op, operator } from "../shared/operator.ts";
import { disposableRecord } from "../shared/results.ts";
import { arithmeticType, isFloat, isSigned, type SumType, sizeOf, sumType, workingType } from "../shared/scalars.ts";
import type { Pairs } from "../sort/sort.ts";
import { cast } from "./cast.ts";
import { type Groups, groupBy } from "./groups.ts";
import { isOperatorName, OPERATORS } from "./operators.ts";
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
  return Promise.try(async () => {
    const { gpu, type } = checkRows("x", x);
    const { counts, signal } = checkKeys("options", options, ["counts", "signal"]);
    const withCounts = flag("counts", counts);
    if (sizeOf(type) === 1) return uniqueBytes(x, withCounts, { signal });
    const { keys, values } = await groupBy({
      name: "unique",
      keys: x,
      operator: addition(gpu, "uint"),
      numbers: [],
      isSum: true,
      isChecked: false,
      type: withCounts ? "uint" : undefined,
      signal,
    });
    return values ? disposableRecord({ values: keys, counts: values }) : keys;
  });
}

/** A byte has so few values that a count of each takes the place of the sort. */
async function uniqueBytes(x: ScalarArray, withCounts: boolean, { signal }: WaitOptions): Promise<unknown> {
  const min = isSigned(x.type) ? -128 : 0;
  using counts = histogram(x, { bins: 256, min });
  using values = arange(x.gpu, x.type, min, min + 256);
  return await (withCounts
    ? filter({ values, counts }, "counts > 0", { signal, name: "unique" })
    : filter(values, "counts > 0", { with: { counts }, signal, name: "unique" }));
}

/** Options of `reduceByKey`. */
export interface ReduceByKeyOptions<Type extends ScalarName> extends WaitOptions, FunctionOptions {
  /** `"add"`, which is the default, `"min"`, `"max"`, or your own associative and commutative one, as in `reduce`. */
  readonly op?: Op<NoInfer<Type>>;
  /** Needed with your own `op`: the value that it leaves the other operand unchanged by. */
  readonly identity?: number | bigint;
  /** The type to work in, and of the result. Integers wrap in it. The default is the one that `sum` adds in, or else that of `values`. */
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
  return Promise.try(async () => {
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
    const [operator, numbers] = operatorFor(keys, working, { ...options, op });
    const isSum = op === "add";
    // Narrower integers are too few to overflow 64 bits.
    const isChecked = isSum && options.type === undefined && sizeOf(element) === 8 && !isFloat(element);
    const grouping = { name: "reduceByKey", keys, values, operator, numbers, isSum, isChecked, type: working, signal };
    const groups = (await groupBy(grouping)) as Record<keyof Groups, ScalarArray>;
    if (working === type) return disposableRecord(groups);
    using totals = groups.values;
    using onFailure = new DisposableStack();
    const rounded = { keys: onFailure.use(groups.keys), values: cast(totals, type) };
    onFailure.move();
    return disposableRecord(rounded);
  });
}

function operatorFor(
  { gpu }: ScalarArray,
  type: ScalarName,
  given: ReduceByKeyOptions<ScalarName>,
): [Operator, numbers: unknown[]] {
  const { op, identity } = given;
  if (isOperatorName(op)) {
    if (identity !== undefined) throw invalid("identity", identity, `none, since "${op}" has its own`);
    return [OPERATORS[op](gpu, type), []];
  }
  if (identity !== undefined) return operator(gpu, type, given);
  throw invalid("op", op, `one of ${choices(Object.keys(OPERATORS))}, or your own with an identity`);
}

/** So that the counts fit a uint. */
const MOST_ROWS = 2 ** 32 - 1;

function checkRows(name: string, given: unknown): ScalarArray {
  const keys = checkArray(name, given);
  if (keys.length <= MOST_ROWS) return keys;
  throw invalid(`${name}.length`, keys.length, `at most ${MOST_ROWS}; group it in parts`);
}
