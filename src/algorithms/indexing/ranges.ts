import { checkKeys, flag, integer, isRecord } from "../../check.ts";
import type { DeviceArray } from "../../compute/index.ts";
import { type ComputeDevice, checkDevice } from "../../compute/internal.ts";
import { invalid } from "../../errors.ts";
import type { ScalarName } from "../../layout/index.ts";
import { type ScalarArray, withOutput } from "../shared/array-checks.ts";
import { arithmeticType, type FloatName, hasDoubles, isFloat, scalarValue } from "../shared/scalars.ts";
import { template } from "../shared/template.ts";
import { walk } from "../shared/walk.ts";
import source from "./ranges.cl" with { type: "text" };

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
  checkDeviceAndType(gpu, type);
  if (!isFloat(type)) throw invalid("type", type, '"half", "float" or "double"; arange() gives integers');
  const { endpoint = true, out } = checkKeys("options", options, ["endpoint", "out"]);
  const steps = integer("count", count) - Number(flag("endpoint", endpoint));
  const distance = finite("stop", stop) - finite("start", start);
  const step = steps > 0 ? distance / steps : 0;
  const last = endpoint && count > 1 ? stop : start + (count - 1) * step;
  return withOutput(out, { gpu, type, shape: [count] }, (out) => fillReals(out, start, step, last));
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
  launch(out, "ulong", { first: BigInt.asUintN(64, first), step: BigInt.asUintN(64, step) });
}

function fillReals(out: ScalarArray, first: number, step: number, last: number): void {
  const { type, length } = out;
  if (length === 0) return;
  checkEnds(type, first, last);
  const inDoubles = type === "double" || (type === "half" && hasDoubles(out.gpu));
  const [real, round] = inDoubles ? (["double", Number] as const) : (["float", Math.fround] as const);
  if (!Number.isFinite(round(step))) throw invalid("The step", step, `one that a ${real} can hold`);
  const middle = Math.min(Math.max(Math.round(-first / step) || 0, 0), length - 1);
  const base = first + middle * step;
  const ends = type === "half" ? { first: Math.f16round(first), last: Math.f16round(last) } : { first, last };
  launch(out, real, { ...ends, step, middle, base, base_rest: base - round(base), step_rest: step - round(step) });
}

function checkEnds(type: ScalarName, first: Bound, last: Bound): void {
  scalarValue("The first element", first, type);
  scalarValue("The last element", last, type);
}

/** Elements for each work-item. */
const itemsFor = (group: number): number => (group === 1 ? 16384 : 8);

const rangeProgram = template((number: ScalarName, { group }) => ({
  defines: { NUMBER: number, IS_REAL: isFloat(number), ITEMS: itemsFor(group) },
  files: { "ranges.cl": source },
}));

/** `number` is the type to calculate in. */
function launch(out: ScalarArray, number: ScalarName, range: Readonly<Record<string, Bound>>): void {
  const { gpu, shape, length: count } = out;
  const walked = walk({ gpu, shape, arrays: [{ name: "out", array: out, role: "write" }], oneByOne: true });
  const { target, dispatch } = rangeProgram(gpu, number, walked);
  dispatch("range", Math.ceil(count / (target.group * itemsFor(target.group))), { count, ...range });
}
