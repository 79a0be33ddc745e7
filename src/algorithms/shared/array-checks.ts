import { type ComputeDevice, DeviceArray } from "../../compute/index.ts";
import { newArray, notAnArray, overlap, sameType, viewOf } from "../../compute/internal.ts";
import { failure, invalid, show } from "../../errors.ts";
import {
  type ElementType,
  isScalar,
  repeatsElements,
  requireShape,
  type ScalarName,
  type Shape,
  sameView,
} from "../../layout/index.ts";
import { castAdvice, partAdvice } from "./advice.ts";
import { arithmeticType, type ComplexName, type FloatName, isFloat } from "./scalars.ts";

export type ScalarArray = DeviceArray<ScalarName>;

/** What an array must have in common with the others in a call. */
export interface Expected {
  readonly gpu?: ComputeDevice | undefined;
  readonly type?: ElementType | undefined;
  readonly shape?: Shape | undefined;
}

/** Converting an array that is to be written would have the call write to a copy. */
const isOut = (name: string): boolean => /^out\b/.test(name);

/** A live device array of any element type. `like` names the array that `expected` was taken from. */
export function checkElements(name: string, given: unknown, expected: Expected = {}, like = "the result"): DeviceArray {
  const { gpu, type, shape } = expected;
  if (!(given instanceof DeviceArray)) throw notAnArray(name, given);
  if (given.disposed) throw invalid(name, given, "an array that is still alive; dispose of it after its last use");
  if (gpu !== undefined && given.gpu !== gpu) {
    throw failure("InvalidArgument", `${name} is on another opened device; every array of a call must be on one.`);
  }
  if (type !== undefined && !sameType(given.type, type)) {
    const advice = isOut(name) ? "" : castAdvice(given.gpu, given.type, type);
    throw invalid(`${name}.type`, given.type, `${show(type)}, as ${like} has${advice}`);
  }
  if (shape !== undefined) requireShape([name, viewOf(given).shape], [like, shape]);
  return given;
}

/** `checkElements`, for an array of scalars. */
export function checkArray(name: string, given: unknown, expected?: Expected, like?: string): ScalarArray {
  const { type } = checkElements(name, given, expected, like);
  if (isScalar(type)) return given as ScalarArray;
  throw invalid(`${name}.type`, type, `a scalar type${isOut(name) ? "" : partAdvice(type)}`);
}

export function isComplex(x: unknown): x is DeviceArray<ComplexName> {
  return x instanceof DeviceArray && (x.type === "float2" || x.type === "double2");
}

/** The floating type that some options name for a result, directly or through `out`, or else the usual one. */
export function floatingResult(
  gpu: ComputeDevice,
  { type, out }: { readonly type?: unknown; readonly out?: unknown },
  usual: FloatName,
): FloatName {
  const result = arithmeticType(gpu, "type", type ?? (out === undefined ? usual : checkArray("out", out).type));
  if (isFloat(result)) return result;
  throw invalid("type", result, '"half", "float" or "double"');
}

/** `checkElements`, for an array that will be written. */
export function checkWritable(name: string, given: unknown, expected?: Expected, like?: string): DeviceArray {
  const array = checkElements(name, given, expected, like);
  if (array.isContiguous || !repeatsElements(viewOf(array))) return array;
  throw failure(
    "InvalidArgument",
    `${name} is broadcast, or has windows that overlap, so it cannot be written. Pass a copy() of it.`,
  );
}

/** Refuses an `out` that a kernel would write while it still needs to read an input there. */
export function checkApart(out: DeviceArray, inputs: readonly DeviceArray[], { inPlace = false } = {}): void {
  for (let at = 0; at < inputs.length; at++) {
    const input = inputs[at] as DeviceArray;
    if (!overlap(out, input) || (inPlace && sameView(viewOf(out), viewOf(input)))) continue;
    const expected = inPlace ? "that very array, or one apart from it" : "an array apart from the inputs";
    throw failure("InvalidArgument", `out overlaps an input; expected ${expected}.`);
  }
}

/** Has `fill` write the caller's `out`, which may be any view, or else a new array, which is freed if that fails. */
export function withOutput<Type extends ElementType>(
  out: unknown,
  expected: { readonly gpu: ComputeDevice; readonly type: ElementType; readonly shape: Shape },
  fill: (out: ScalarArray) => void,
): DeviceArray<Type> {
  const array =
    out === undefined ? newArray(expected.gpu, expected.type, expected.shape) : checkWritable("out", out, expected);
  try {
    fill(array as ScalarArray);
  } catch (error) {
    if (out === undefined) array.dispose();
    throw error;
  }
  return array as DeviceArray<Type>;
}
