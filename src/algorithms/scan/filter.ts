import { checkKeys, flag, isRecord, noMore } from "../../check.ts";
import type { Code, Index } from "../../codegen/index.ts";
import { DeviceArray } from "../../compute/index.ts";
import { asOwner, newArray, overlap } from "../../compute/internal.ts";
import { failure, invalid, show } from "../../errors.ts";
import type { WaitOptions } from "../../index.ts";
import { type ElementType, isScalar, requireBroadcast, type Shape, type ValueOf } from "../../layout/index.ts";
import { appliedOver, defineOperation, type Operand, type Given as Symbols } from "../../plan/index.ts";
import { checkApart, checkElements, checkWritable } from "../shared/array-checks.ts";
import { checkFunctionOptions, type Formula, formula } from "../shared/formula.ts";
import { type Arrays, LOOKUP_KEYS, type LookupOptions } from "../shared/function.ts";
import type { FunctionInputs, Inputs, Seen } from "../shared/inputs.ts";
import { type NameOption, nameIn } from "../shared/name.ts";
import { type DisposableRecord, disposableRecord } from "../shared/results.ts";
import { planCompaction, receiveCount } from "./compact.ts";

/** Arrays of one shape, by name. */
export type Columns = { readonly [name: string]: DeviceArray };

type Nothing = Record<never, never>;

interface CommonOptions<Out, Others, Lookup extends Arrays> extends LookupOptions<Lookup>, WaitOptions, NameOption {
  /** More names for the condition: scalars, and arrays that broadcast to the shape of what is filtered. */
  readonly with?: Others;
  /** Where to write: one axis, with room for every element, apart from the inputs. The result is a view of its start. */
  readonly out?: Out;
}

/** Options of `filter`, for one array. */
export interface FilterOptions<Type extends ElementType, Others = Inputs, Lookup extends Arrays = Nothing>
  extends CommonOptions<DeviceArray<Type>, Others, Lookup> {
  readonly indices?: false;
}

/** Options of `filter`, for several columns. */
export interface FilterColumnsOptions<Given extends Columns, Others = Inputs, Lookup extends Arrays = Nothing>
  extends CommonOptions<Given, Others, Lookup> {
  readonly indices?: false;
}

/** Options of `filter`, for indices. */
export interface FilterIndicesOptions<Others = Inputs, Lookup extends Arrays = Nothing>
  extends CommonOptions<DeviceArray<"uint">, Others, Lookup> {
  /** Gives where the condition holds, as indices in row-major order, and not the elements there. */
  readonly indices: true;
}

/** An expression in OpenCL C, or a function, whose parameters depend on what it is given. */
type Condition<Given, Others, Lookup extends Arrays> =
  | string
  | ([Given] extends [DeviceArray<infer Type>]
      ? keyof (Others & Lookup) extends never
        ? (x: ValueOf<Type>, i: Index) => unknown
        : (x: ValueOf<Type>, others: Seen<Others, Lookup>, i: Index) => unknown
      : (row: Seen<Given & Others, Lookup>, i: Index) => unknown);

type Options = CommonOptions<unknown, object, Arrays> & { readonly indices?: boolean };
type NamedArray = readonly [name: string, array: DeviceArray];

/** A result that fills less of its array than this moves to one of its own size. */
const LEAST_FILL = 1 / 4;
const MOST_INDICES = 2 ** 32;

const KEYS = ["with", "indices", "out", "signal", "name", ...LOOKUP_KEYS] as const;

/**
 * The elements for which a condition holds, in row-major order. An expression names the element `x` and its index `i`.
 *
 * @example await filter(x, (x) => x > 0.5)
 * @example await filter(ids, (id, { score, least }) => score > least, { with: { score, least: 0.5 } })
 */
export function filter<
  Type extends ElementType,
  Others extends FunctionInputs = Nothing,
  Lookup extends Arrays = Nothing,
>(
  x: DeviceArray<Type>,
  condition: NoInfer<Condition<DeviceArray<Type>, Others, Lookup>>,
  options?: FilterOptions<NoInfer<Type>, Others, Lookup>,
): Promise<DeviceArray<Type>>;
/**
 * The rows of several columns for which a condition holds. The condition names the columns.
 *
 * @example using cheap = await filter({ id, price }, ({ price }) => price < 10)
 */
export function filter<Given extends Columns, Others extends FunctionInputs = Nothing, Lookup extends Arrays = Nothing>(
  columns: Given,
  condition: NoInfer<Condition<Given, Others, Lookup>>,
  options?: FilterColumnsOptions<NoInfer<Given>, Others, Lookup>,
): Promise<Given & DisposableRecord>;
/**
 * The indices at which a condition holds.
 *
 * @example await filter(x, (x) => Number.isNaN(x), { indices: true })
 */
export function filter<
  Given extends DeviceArray | Columns,
  Others extends FunctionInputs = Nothing,
  Lookup extends Arrays = Nothing,
>(
  x: Given,
  condition: NoInfer<Condition<Given, Others, Lookup>>,
  options: FilterIndicesOptions<Others, Lookup>,
): Promise<DeviceArray<"uint">>;
export function filter(
  given: unknown,
  condition: unknown,
  options: Options = {},
  ...extra: unknown[]
): Promise<unknown> {
  return Promise.try(async () => {
    noMore("filter", extra, "Give all options in one object");
    const isLone = !isRecord(given);
    const columns = isLone ? [["x", checkElements("x", given)] as const] : checkColumns(given as object);
    checkKeys("options", options, KEYS);
    checkFunctionOptions(options, condition);
    const { gpu, shape, length } = (columns[0] as NamedArray)[1];
    const test = conditionOf(columns, isLone, condition, options);
    const givesIndices = flag("indices", options.indices);
    if (givesIndices && length > MOST_INDICES) {
      throw invalid("The number of elements", length, "at most 2^32, so that the indices fit a uint");
    }

    const sources = givesIndices ? [undefined] : columns.map(([, array]) => array);
    const names = isLone || givesIndices ? undefined : columns.map(([name]) => name);
    const outs = options.out === undefined ? undefined : outsOf(options.out, names);
    using made = new DisposableStack();
    const writes = sources.map((from, k) => {
      const type = from?.type ?? "uint";
      if (outs === undefined) return made.use(newArray(gpu, type, [length]));
      const [name, out] = outs[k] as [string, unknown];
      return checkWritable(name, out, { gpu, type, shape: [length] }, "the longest possible result");
    });
    if (outs) checkOutsApart(writes, [...columns.map(([, array]) => array), ...test.reads]);

    const reads = [...sources, ...test.reads, ...(outs ? writes : [])];
    const call = { reads, writes, writesSome: outs !== undefined, numbers: test.numbers, name: nameIn(options) };
    const kept = await receiveCount(FILTER, { shape, code: test.code }, call, options.signal);
    const views = writes.map((array) => array.slice(0, kept));
    const results = outs ? views : kept < length * LEAST_FILL ? copyAll(views) : handOver(views, made);
    if (names === undefined) return results[0];
    return disposableRecord(Object.fromEntries(names.map((name, k) => [name, results[k] as DeviceArray])));
  });
}

/** It reads a column for each array that it writes, and then the condition's arrays. */
const FILTER = defineOperation(
  "filter",
  (given: Symbols<(Operand | undefined)[], Operand[]>, { shape, code }: { shape: Shape; code: Code }) => {
    const { reads, writes } = given;
    const delivery = { slots: given.number(), slot: given.number() };
    const condition = appliedOver(code, reads.slice(writes.length) as Operand[], shape, given);
    const moves = writes.map((to, k) => ({ from: reads[k], to }));
    return { plan: (planner) => planCompaction(planner, { shape, condition, moves, delivery }), hasEffects: true };
  },
);

function checkColumns(given: object): NamedArray[] {
  const entries = Object.entries(given);
  if (entries[0] === undefined) throw invalid("columns", given, "an object with a DeviceArray in it, such as { x }");
  const [like, first] = entries[0];
  const { gpu, shape } = checkElements(like, first);
  return entries.map(([name, value]) => {
    if (typeof value === "number")
      throw invalid(name, value, "a DeviceArray; a scalar for the condition goes in `with`");
    return [name, checkElements(name, value, { gpu, shape }, like)];
  });
}

function conditionOf(columns: readonly NamedArray[], isLone: boolean, condition: unknown, options: Options): Formula {
  const { with: others = {} } = options;
  const taken = isRecord(others) ? columns.find(([name]) => Object.hasOwn(others, name)) : columns[0];
  if (taken) throw invalid("with", others, `an object of names other than ${show(taken[0])}`);
  const [like, { gpu, shape, type }] = columns[0] as NamedArray;

  // A column that an expression does not name is only moved, so it may have any name and type, and has no say in the
  // type of a plain number. A lone array of scalars always has.
  const words = typeof condition === "string" ? new Set(condition.match(/\w+/g)) : undefined;
  const isSeen = ([name]: NamedArray) => words?.has(name) !== false || (isLone && isScalar(type));
  const entries = [...columns.filter(isSeen), ...Object.entries(others)];
  const arrays = entries.flatMap(([name, value]) => {
    if (!(value instanceof DeviceArray || ArrayBuffer.isView(value) || Array.isArray(value))) return [];
    const array = checkElements(name, value, { gpu });
    requireBroadcast([name, array.shape], [like, shape]);
    return array;
  });
  const parameters = isLone ? "element" : "record";
  return formula({ gpu, shape, entries, arrays }, condition, {
    name: "condition",
    returns: "bool",
    parameters,
    options,
  });
}

/** The caller's outputs, unchecked, with what errors call them. */
function outsOf(out: unknown, names: readonly string[] | undefined): [name: string, out: unknown][] {
  if (names === undefined) return [["out", out]];
  const record = checkKeys("out", out as Record<string, unknown>, names);
  return names.map((name) => [`out.${name}`, record[name]]);
}

function checkOutsApart(outs: readonly DeviceArray[], inputs: readonly DeviceArray[]): void {
  for (const [k, out] of outs.entries()) {
    checkApart(out, inputs);
    if (outs.slice(0, k).some((earlier) => overlap(earlier, out))) {
      throw failure("InvalidArgument", "Two arrays of out overlap; expected each to have memory of its own.");
    }
  }
}

/** Makes each view the owner of the array in `made` that it is part of. */
function handOver(views: readonly DeviceArray[], made: DisposableStack): DeviceArray[] {
  made.move();
  return views.map(asOwner);
}

function copyAll(arrays: readonly DeviceArray[]): DeviceArray[] {
  using onFailure = new DisposableStack();
  const copies = arrays.map((array) => onFailure.use(array.copy()));
  onFailure.move();
  return copies;
}
