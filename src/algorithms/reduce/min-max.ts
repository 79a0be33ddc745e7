import { checkKeys } from "../../check.ts";
import type { Code } from "../../codegen/index.ts";
import type { DeviceArray } from "../../compute/index.ts";
import { failure, invalid } from "../../errors.ts";
import { type ScalarName, showShape, type ValueOf } from "../../layout/index.ts";
import { remember } from "../../memo.ts";
import { isCalculable } from "../../plan/index.ts";
import { checkArray, type ScalarArray } from "../shared/array-checks.ts";
import { onlyInput } from "../shared/inputs.ts";
import { type End, expressionOperator, extreme } from "../shared/operator.ts";
import { ownCode } from "../shared/own-code.ts";
import { radixKeyOf } from "../shared/radix-key.ts";
import { arithmeticType, bitsOf, isFloat, sizeOf } from "../shared/scalars.ts";
import {
  type AlongAxes,
  axesOf,
  countOf,
  FOLD_KEYS,
  type Folding,
  type FoldOptions,
  foldAll,
  foldAlong,
  hasAxis,
  type ReductionOptions,
} from "./fold.ts";
import { skipsNaN } from "./skip-nan.ts";

/** The least elements along some axes. */
export function min<Type extends ScalarName>(
  x: DeviceArray<Type>,
  options: AlongAxes<NoInfer<Type>>,
): DeviceArray<Type>;
export function min<Type extends ScalarName>(x: DeviceArray<Type>, options: ReductionOptions): Promise<ValueOf<Type>>;
/** The least element. As in `Math.min`, any NaN gives NaN, and -0 is less than 0. An empty array is an error. */
export function min<Type extends ScalarName>(x: DeviceArray<Type>): Promise<ValueOf<Type>>;
export function min(x: ScalarArray, ...rest: unknown[]): unknown {
  return findExtreme(x, "min", optionsIn(rest));
}

/** The greatest elements along some axes. */
export function max<Type extends ScalarName>(
  x: DeviceArray<Type>,
  options: AlongAxes<NoInfer<Type>>,
): DeviceArray<Type>;
export function max<Type extends ScalarName>(x: DeviceArray<Type>, options: ReductionOptions): Promise<ValueOf<Type>>;
/** The greatest element. As in `Math.max`, any NaN gives NaN, and 0 is more than -0. An empty array is an error. */
export function max<Type extends ScalarName>(x: DeviceArray<Type>): Promise<ValueOf<Type>>;
export function max(x: ScalarArray, ...rest: unknown[]): unknown {
  return findExtreme(x, "max", optionsIn(rest));
}

/** The first indices along some axes at which `min` is found. Over several axes they count in row-major order. */
export function argmin(x: DeviceArray<ScalarName>, options: AlongAxes<"uint">): DeviceArray<"uint">;
export function argmin(x: DeviceArray<ScalarName>, options: ReductionOptions): Promise<number>;
/** The first index, in row-major order, at which `min` is found. */
export function argmin(x: DeviceArray<ScalarName>): Promise<number>;
export function argmin(x: ScalarArray, ...rest: unknown[]): unknown {
  return findIndex(x, "min", optionsIn(rest));
}

/** The first indices along some axes at which `max` is found. Over several axes they count in row-major order. */
export function argmax(x: DeviceArray<ScalarName>, options: AlongAxes<"uint">): DeviceArray<"uint">;
export function argmax(x: DeviceArray<ScalarName>, options: ReductionOptions): Promise<number>;
/** The first index, in row-major order, at which `max` is found. */
export function argmax(x: DeviceArray<ScalarName>): Promise<number>;
export function argmax(x: ScalarArray, ...rest: unknown[]): unknown {
  return findIndex(x, "max", optionsIn(rest));
}

/** `arrays.map(max)` passes an index and the list, which are no options. */
function optionsIn([options = {}, list]: unknown[]): FoldOptions {
  return typeof options === "number" && Array.isArray(list) ? {} : (options as FoldOptions);
}

/** How many elements each result is chosen from, which must be some. */
function countCandidates(x: ScalarArray, name: string, options: FoldOptions): number {
  const { shape } = checkArray("x", x);
  const count = countOf(checkKeys("options", options, FOLD_KEYS), shape);
  if (count > 0) return count;
  const axes = hasAxis(options) ? axesOf(options, shape) : undefined;
  const where = axes
    ? `x has the shape ${showShape(shape)}, whose axis ${axes.find((axis) => shape[axis] === 0)}`
    : "x";
  throw failure("InvalidArgument", `${where} is empty, so it has no ${name}; check its length first.`);
}

function findExtreme(x: ScalarArray, end: End, options: FoldOptions): unknown {
  const prepare = (): Folding => {
    countCandidates(x, end, options);
    const operator = extreme(x.gpu, arithmeticType(x.gpu, "type", x.type), end, skipsNaN(options));
    const formula = { code: ownCode({ x: operator.type }, operator.type, "x"), reads: [x], numbers: [] };
    return { name: end, inputs: onlyInput(x), formula, operator };
  };
  if (hasAxis(options)) return foldAlong(prepare(), { type: x.type }, options);
  return Promise.try(async () => (await foldAll(prepare(), options))[0]);
}

const MOST_INDICES = 2 ** 32;

const ranksNaNLast = (x: ScalarArray, options: FoldOptions): boolean => skipsNaN(options) && isFloat(x.type);

const onlyNaN = (end: End): string =>
  `arg${end} with skipNaN found only NaN to choose from. Replace NaN with a number first, or leave skipNaN out.`;

function findIndex(x: ScalarArray, end: End, options: FoldOptions): unknown {
  if (!hasAxis(options)) {
    return Promise.try(async () => {
      const folding = pairFolding(x, end, countCandidates(x, `arg${end}`, options), options);
      const pair = (await foldAll(folding, options)) as BigUint64Array;
      const isLast = pair.length > 1 ? pair[0] === MOST : (pair[0] as bigint) >> 32n === MOST >> 32n;
      if (isLast && ranksNaNLast(x, options)) throw failure("InvalidArgument", onlyNaN(end));
      return Number(pair[1] ?? BigInt.asUintN(32, pair[0] as bigint));
    });
  }
  const count = countCandidates(x, `arg${end}`, options);
  if (count > MOST_INDICES) throw invalid("The size of the axes", count, "at most 2^32, so that an index fits a uint");
  const folding = pairFolding(x, end, count, options);
  const { type } = folding.operator;
  const [isNumber, index] = type === "ulong" ? ["total >> 32 < UINT_MAX", "total"] : ["total.x < ULONG_MAX", "total.y"];
  const code = ranksNaNLast(x, options)
    ? ownCode({ total: type }, "uint", `js_check(${isNumber}, js_checked, 0), ${index}`, [{ message: onlyNaN(end) }])
    : ownCode({ total: type }, "uint", index);
  return foldAlong(folding, { type: "uint", code, countsAlongAxes: true }, options);
}

const MOST = 2n ** 64n - 1n;
const pairs = new Map<string, Pick<Folding, "operator"> & { readonly code: Code }>();

/** Finds the least pair of rank and index, from an element's bits. Where they fit, the pair is packed in one integer. */
function pairFolding(given: ScalarArray, end: End, count: number, options: FoldOptions): Folding {
  // Viewing the bits would keep the call that makes `given` from being fused, so only a device without doubles does.
  const x = isCalculable(given.gpu, given.type) ? given : given.as("ulong");
  const type = given.type === "half" ? "float" : given.type;
  const held = x === given ? type : "ulong";
  const isPacked = sizeOf(type) <= 4 && count <= MOST_INDICES;
  const isNaNFirst = isFloat(type) && !skipsNaN(options);
  const { operator, code } = remember(pairs, `${end} ${type} ${held} ${isPacked} ${isNaNFirst}`, () => {
    const bits = bitsOf(type);
    const { rank: ofBits, ofNumber } = radixKeyOf(type, end === "max", `as_${bits}(x)`);
    // Adding one wraps NaN round from the highest rank to the lowest.
    const ofFloat = `x != x ? ${isNaNFirst ? 0 : "UINT_MAX"} : ${ofNumber}`;
    const rank = `(${bits})(${held === "float" ? ofFloat : `(${ofBits}) + ${Number(isNaNFirst)}`})`;
    const operator = isPacked
      ? expressionOperator("ulong", "min(a, b)", MOST)
      : expressionOperator("ulong2", "a.x < b.x || (a.x == b.x && a.y < b.y) ? a : b", [MOST, MOST]);
    const pair = isPacked ? `(ulong)${rank} << 32 | (uint)i` : `(ulong2)(${rank}, i)`;
    return { operator, code: ownCode({ x: held, i: "long" }, operator.type, pair) };
  });
  return { name: `arg${end}`, inputs: onlyInput(x), formula: { code, reads: [x], numbers: [] }, operator };
}
