import { checkKeys, flag, isRecord, noMore } from "../../check.ts";
import { DeviceArray } from "../../compute/index.ts";
import { asOwner, overlap } from "../../compute/internal.ts";
import { failure, invalid, show } from "../../errors.ts";
import { type ElementType, requireBroadcast, SCALARS } from "../../layout/index.ts";
import { checkApart, checkElements, checkWritable } from "../shared/array-checks.ts";
import { type Formula, formula } from "../shared/formula.ts";
import type { Inputs } from "../shared/inputs.ts";
import { disposableRecord, promised } from "../shared/results.ts";
import { compact, type Move } from "./compact.ts";

/** Arrays of one shape, by name. */
export type Columns = { readonly [name: string]: DeviceArray };

interface CommonOptions<Out> {
  /** More names for the condition: scalars, and arrays that broadcast to the shape of what is filtered. */
  readonly with?: Inputs;
  /** Where to write: one axis, with room for every element, and apart from the inputs. The result is a view of its start. */
  readonly out?: Out;
  /** Ends the wait for the result. */
  readonly signal?: AbortSignal;
}

/** Options of `filter`, for one array. */
export interface FilterOptions<Type extends ElementType> extends CommonOptions<DeviceArray<Type>> {
  readonly indices?: false;
}

/** Options of `filter`, for several columns. */
export interface FilterColumnsOptions<Given extends Columns> extends CommonOptions<Given> {
  readonly indices?: false;
}

/** Options of `filter`, for indices. */
export interface FilterIndicesOptions extends CommonOptions<DeviceArray<"uint">> {
  /** Gives where the condition holds, as indices in row-major order, and not the elements there. */
  readonly indices: true;
}

type Options = CommonOptions<unknown> & { readonly indices?: boolean };
type NamedArray = readonly [name: string, array: DeviceArray];

/** A result that fills less of its array than this moves to one of its own size. */
const LEAST_FILL = 1 / 4;
const MOST_INDICES = 2 ** 32;

/**
 * The elements for which a condition holds, in row-major order. The condition names the element `x` and its index `i`.
 *
 * @example await filter(x, "x > least", { with: { least: 0.5 } })
 */
export function filter<Type extends ElementType>(
  x: DeviceArray<Type>,
  condition: string,
  options?: FilterOptions<NoInfer<Type>>,
): Promise<DeviceArray<Type>>;
/**
 * The rows of several columns for which a condition holds. The condition names the columns.
 *
 * @example using cheap = await filter({ id, price }, "price < 10")
 */
export function filter<Given extends Columns>(
  columns: Given,
  condition: string,
  options?: FilterColumnsOptions<NoInfer<Given>>,
): Promise<Given & Disposable>;
/**
 * The indices at which a condition holds.
 *
 * @example await filter(x, "isnan(x)", { indices: true })
 */
export function filter(
  x: DeviceArray | Columns,
  condition: string,
  options: FilterIndicesOptions,
): Promise<DeviceArray<"uint">>;
export function filter(
  given: unknown,
  condition: unknown,
  options: Options = {},
  ...extra: unknown[]
): Promise<unknown> {
  return promised(async () => {
    noMore("filter", extra, "Give all options in one object");
    const isLone = !isRecord(given);
    const columns = isLone ? [["x", checkElements("x", given)] as const] : checkColumns(given as object);
    checkKeys("options", options, ["with", "indices", "out", "signal"]);
    const { gpu, shape, length } = (columns[0] as NamedArray)[1];
    const test = conditionOf(columns, isLone, condition, options);
    const givesIndices = flag("indices", options.indices);
    if (givesIndices && length > MOST_INDICES) {
      throw invalid("The number of elements", length, "at most 2^32, so that the indices fit a uint");
    }

    const sources = givesIndices ? [undefined] : columns.map(([, array]) => array);
    const names = isLone || givesIndices ? undefined : columns.map(([name]) => name);
    const outs = options.out === undefined ? undefined : outsOf(options.out, names);
    using rooms = new DisposableStack();
    const moves = sources.map((from, k): Move => {
      const [type, [name, out] = []] = [from?.type ?? "uint", outs?.[k]];
      const expected = { gpu, type, shape: [length] };
      return {
        from,
        to: name ? checkWritable(name, out, expected, "its input, flattened,") : rooms.use(gpu.empty(type, length)),
      };
    });
    if (outs) checkOutsApart(moves, [...columns.map(([, array]) => array), ...test.arrays.map(({ array }) => array)]);

    const kept = await compact({ gpu, shape, condition: test, moves, signal: options.signal });
    let results = moves.map(({ to }) => to.slice(0, kept));
    if (!outs && kept < length * LEAST_FILL) results = copyAll(results);
    else if (!outs) {
      rooms.move();
      results.forEach(asOwner);
    }
    return names
      ? disposableRecord(Object.fromEntries(names.map((name, k) => [name, results[k] as DeviceArray])))
      : results[0];
  });
}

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
  const isSeen = ([name]: NamedArray) =>
    words?.has(name) !== false || (isLone && Object.hasOwn(SCALARS, type as string));
  const entries = [...columns.filter(isSeen), ...Object.entries(others)];
  const arrays = entries.flatMap(([name, value]) => {
    if (!(value instanceof DeviceArray || ArrayBuffer.isView(value) || Array.isArray(value))) return [];
    const array = checkElements(name, value, { gpu });
    requireBroadcast([name, array.shape], [like, shape]);
    return array;
  });
  return formula({ gpu, shape, entries, arrays }, condition, { name: "condition", returns: "bool" });
}

/** The caller's outputs, unchecked, with what errors call them. */
function outsOf(out: unknown, names: readonly string[] | undefined): [name: string, out: unknown][] {
  if (names === undefined) return [["out", out]];
  const record = checkKeys("out", out as Record<string, unknown>, names);
  return names.map((name) => [`out.${name}`, record[name]]);
}

function checkOutsApart(moves: readonly Move[], inputs: readonly DeviceArray[]): void {
  for (const [k, { to }] of moves.entries()) {
    checkApart(to, inputs);
    if (moves.slice(0, k).some((earlier) => overlap(earlier.to, to))) {
      throw failure("InvalidArgument", "Two arrays of out overlap; expected each to have memory of its own.");
    }
  }
}

function copyAll(arrays: readonly DeviceArray[]): DeviceArray[] {
  using onFailure = new DisposableStack();
  const copies = arrays.map((array) => onFailure.use(array.copy()));
  onFailure.move();
  return copies;
}
