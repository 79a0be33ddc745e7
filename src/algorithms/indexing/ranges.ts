// Evenly spaced numbers. Each is a `map` over the new array that uses only the index.

import { checkKeys, flag, integer, isRecord } from "../../check.ts";
import type { DeviceArray } from "../../compute/index.ts";
import { ComputeDevice } from "../../compute/internal.ts";
import { invalid } from "../../errors.ts";
import type { ScalarName } from "../../layout/index.ts";
import { map } from "../map/map.ts";
import { type ScalarArray, withOutput } from "../shared/array-checks.ts";
import { arithmeticType, bitsOf, type FloatName, isFloat, scalarValue } from "../shared/scalars.ts";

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
  checkDevice(gpu, type);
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
      fillReals(out, first, apart, first + (length - 1) * apart),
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
  checkDevice(gpu, type);
  if (!isFloat(type)) throw invalid("type", type, '"half", "float" or "double"; arange() gives integers');
  const { endpoint = true, out } = checkKeys("options", options, ["endpoint", "out"]);
  const steps = integer("count", count) - Number(flag("endpoint", endpoint));
  const distance = finite("stop", stop) - finite("start", start);
  const step = steps > 0 ? distance / steps : 0;
  const last = endpoint && count > 1 ? stop : start + (count - 1) * step;
  return withOutput(out, { gpu, type, shape: [count] }, (out) => fillReals(out, start, step, last));
}

function checkDevice(gpu: ComputeDevice, type: ScalarName): void {
  if (!(gpu instanceof ComputeDevice)) throw invalid("gpu", gpu, "a device from open()");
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
  const { type, length } = out;
  if (length === 0) return;
  scalarValue("The first element", first, type);
  scalarValue("The last element", first + BigInt(length - 1) * step, type);
  // Unsigned arithmetic wraps, and so is right for a negative start or step too.
  const wrapped = (value: bigint) => ({ ulong: BigInt.asUintN(64, value) });
  const inputs = { out, first: wrapped(first), step: wrapped(step) };
  map(inputs, `as_${type}((${bitsOf(type)})(first + i * step))`, { out });
}

/**
 * `first + i * step` would lose the digits of the elements near zero, where its two terms cancel. So the steps are
 * counted from the element that is nearest zero, and that and the step each come with what rounding took off them.
 */
function fillReals(out: ScalarArray, first: number, step: number, last: number): void {
  const { type, length } = out;
  if (length === 0) return;
  const real = type === "double" ? "double" : "float";
  const round = type === "double" ? Number : Math.fround;
  scalarValue("The first element", first, type);
  scalarValue("The last element", last, type);
  if (!Number.isFinite(round(step))) throw invalid("The step", step, `one that a ${real} can hold`);
  const middle = Math.min(Math.max(Math.round(-first / step) || 0, 0), length - 1);
  const base = first + middle * step;
  const reals = { first, last, base, step, base_rest: base - round(base), step_rest: step - round(step) };
  const inputs = { out, ...reals, middle: { long: middle }, end: { long: length - 1 } };
  const steps = `(${real})(i - middle)`;
  const between = `fma(${steps}, step, base + fma(${steps}, step_rest, base_rest))`;
  map(inputs, `i == 0 ? first : i == end ? last : ${between}`, { out });
}
