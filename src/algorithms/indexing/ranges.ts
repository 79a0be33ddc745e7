import { checkKeys, flag, integer, isRecord } from "../../check.ts";
import type { DeviceArray } from "../../compute/index.ts";
import { type ComputeDevice, checkDevice, submit } from "../../compute/internal.ts";
import { invalid } from "../../errors.ts";
import type { ScalarName } from "../../layout/index.ts";
import {
  applied,
  argument,
  counter,
  defineOperation,
  type Given,
  hasDoubles,
  placed,
  type ScalarOperand,
} from "../../plan/index.ts";
import { type ScalarArray, withOutput } from "../shared/array-checks.ts";
import { ownCode } from "../shared/own-code.ts";
import { arithmeticType, type FloatName, isFloat, scalarValue, sizeOf } from "../shared/scalars.ts";

/** Options of `arange`. */
export interface ArangeOptions<Type extends ScalarName> {
  /** Where to write. */
  readonly out?: DeviceArray<Type>;
}

/** Options of `linspace`. */
export interface LinspaceOptions<Type extends FloatName> extends ArangeOptions<Type> {
  /** Whether `stop` is the last element. The default is true. */
  readonly endpoint?: boolean;
}

type Bound = number | bigint;

/**
 * The numbers from `start`, which is 0 by default, up to but not including `stop`, `step` apart.
 *
 * @example arange(gpu, "int", 5) // 0, 1, 2, 3, 4
 * @example arange(gpu, "float", 1, 0, -0.25) // 1, 0.75, 0.5, 0.25
 */
export function arange<Type extends ScalarName>(
  gpu: ComputeDevice,
  type: Type,
  ...range:
    | [stop: Bound, options?: ArangeOptions<NoInfer<Type>>]
    | [start: Bound, stop: Bound, options?: ArangeOptions<NoInfer<Type>>]
    | [start: Bound, stop: Bound, step: Bound, options?: ArangeOptions<NoInfer<Type>>]
): DeviceArray<Type> {
  checkDeviceAndType(gpu, type);
  const bounds: unknown[] = range.slice(0, range.findLastIndex((given) => given !== undefined) + 1);
  const options = bounds.length > 3 || isRecord(bounds.at(-1)) ? bounds.pop() : {};
  const { out } = checkKeys("options", options as ArangeOptions<Type>, ["out"]);
  if (bounds.length > 3) throw invalid("The range", bounds, "at most a start, a stop and a step");
  const [start, stop, step = 1] = bounds.length < 2 ? [0, ...bounds] : bounds;
  if (Number(step) === 0) throw invalid("step", step, "a number other than 0");

  if (isFloat(type)) {
    const [first, apart] = [finite("start", start), finite("step", step)];
    const length = checkLength(Math.ceil((finite("stop", stop) - first) / apart));
    return withOutput(out, { gpu, type, shape: [length] }, (out) =>
      fillReals("arange", out, first, apart, first + (length - 1) * apart),
    );
  }
  const [first, apart] = [whole("start", start), whole("step", step)];
  const length = checkLength(Number((whole("stop", stop) - first + apart - (apart > 0n ? 1n : -1n)) / apart));
  return withOutput(out, { gpu, type, shape: [length] }, (out) => fillIntegers(out, first, apart));
}

/** `count` numbers that are evenly spaced from `start` to `stop`. */
export function linspace<Type extends FloatName>(
  gpu: ComputeDevice,
  type: Type,
  start: number,
  stop: number,
  count: number,
  options: LinspaceOptions<NoInfer<Type>> = {},
): DeviceArray<Type> {
  checkDeviceAndType(gpu, type);
  if (!isFloat(type)) throw invalid("type", type, '"half", "float" or "double"; arange() gives integers');
  const { endpoint = true, out } = checkKeys("options", options, ["endpoint", "out"]);
  const steps = integer("count", count) - Number(flag("endpoint", endpoint));
  const distance = finite("stop", stop) - finite("start", start);
  const step = steps > 0 ? distance / steps : 0;
  const last = endpoint && count > 1 ? stop : start + (count - 1) * step;
  return withOutput(out, { gpu, type, shape: [count] }, (out) => fillReals("linspace", out, start, step, last));
}

function checkDeviceAndType(gpu: ComputeDevice, type: ScalarName): void {
  checkDevice(gpu);
  arithmeticType(gpu, "type", type);
}

function finite(name: string, given: unknown): number {
  if (Number.isFinite(given)) return given as number;
  throw invalid(name, given, "a finite number");
}

function whole(name: string, given: unknown): bigint {
  if (typeof given === "bigint" || Number.isSafeInteger(given)) return BigInt(given as Bound);
  throw invalid(name, given, "an integer, or a bigint past 2^53, since the type is an integer one");
}

function checkLength(length: number): number {
  return integer("The length of the range", Math.max(length, 0));
}

function fillIntegers(out: ScalarArray, first: bigint, step: bigint): void {
  if (out.length === 0) return;
  checkEnds(out.type, first, first + BigInt(out.length - 1) * step);
  const numbers = [BigInt.asUintN(64, first), BigInt.asUintN(64, step)];
  submit(out.gpu, INTEGERS, {}, { reads: [], writes: [out], numbers });
}

function fillReals(name: string, out: ScalarArray, first: number, step: number, last: number): void {
  const { type, length } = out;
  if (length === 0) return;
  checkEnds(type, first, last);
  const inDoubles = type === "double" || (type === "half" && hasDoubles(out.gpu));
  const [real, round] = inDoubles ? (["double", Number] as const) : (["float", Math.fround] as const);
  if (!Number.isFinite(round(step))) throw invalid("The step", step, `one that a ${real} can hold`);
  const middle = Math.min(Math.max(Math.round(-first / step) || 0, 0), length - 1);
  const base = first + middle * step;
  const ends = type === "half" ? [Math.f16round(first), Math.f16round(last)] : [first, last];
  const numbers = [middle, ...ends, base, base - round(base), step, step - round(step)];
  submit(out.gpu, REALS, { real }, { reads: [], writes: [out], numbers, name });
}

function checkEnds(type: ScalarName, first: Bound, last: Bound): void {
  scalarValue("The first element", first, type);
  scalarValue("The last element", last, type);
}

/** The product wraps, and so is right for negative numbers too. */
const INTEGERS = defineOperation("arange", ({ writes: [out], number }: Given<[], [ScalarOperand]>) => {
  const word = sizeOf(out.type) === 8 ? "ulong" : "uint";
  const code = ownCode({ i: word, first: word, step: word }, out.type, "first + i * step");
  const value = applied(code, [counter([1]), argument("ulong", number()), argument("ulong", number())]);
  return { calculation: { shape: out.shape, results: [value], outputs: [placed(out, out.shape)] } };
});

/**
 * `first + i * step` would lose the digits of the elements near zero, where its two terms cancel. So steps are counted
 * from `base`, the element at `middle`, which is nearest zero. A `_rest` is what rounding to the type took off.
 */
const REALS = defineOperation(
  "linspace",
  ({ writes: [out], number }: Given<[], [ScalarOperand]>, { real }: { real: FloatName }) => {
    const index = out.length < 2 ** 31 ? "int" : "long";
    const [i, middle] = [counter([1]), argument(index, number())];
    const [first, last, ...parts] = Array.from({ length: 6 }, () => argument(real, number()));
    const steps = applied(ownCode({ i: index, middle: index }, real, "i - middle"), [i, middle]);
    const stepping = ownCode(
      { steps: real, base: real, base_rest: real, step: real, step_rest: real },
      real,
      "fma(steps, step, base + fma(steps, step_rest, base_rest))",
    );
    const ending = ownCode(
      { i: index, start: index, end: index, first: real, last: real, between: real },
      real,
      "i <= start ? first : i >= end ? last : between",
    );
    const value = applied(ending, [
      i,
      argument(index, 0),
      argument(index, out.length - 1),
      first,
      last,
      applied(stepping, [steps, ...parts]),
    ]);
    return { calculation: { shape: out.shape, results: [value], outputs: [placed(out, out.shape)] } };
  },
);
