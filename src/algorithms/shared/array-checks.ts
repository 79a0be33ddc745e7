import { type ComputeDevice, DeviceArray } from "../../compute/index.ts";
import { overlap } from "../../compute/internal.ts";
import { failure, invalid } from "../../errors.ts";
import { SCALARS, type ScalarName } from "../../layout/index.ts";

export type ScalarArray = DeviceArray<ScalarName>;

export function checkExpression(name: string, given: unknown): string {
  if (typeof given !== "string" || given.trim() === "") throw invalid(name, given, "an expression in OpenCL C");
  return given;
}

/** What an array must have in common with the others in a call. */
export interface Expected {
  readonly gpu?: ComputeDevice | undefined;
  readonly type?: ScalarName | undefined;
  readonly length?: number | undefined;
}

/** A device array of scalars. */
export function checkArray(name: string, given: unknown, { gpu, type, length }: Expected = {}): ScalarArray {
  if (!(given instanceof DeviceArray)) throw invalid(name, given, "a DeviceArray, such as gpu.array(values) gives");
  if (given.disposed) throw invalid(name, given, "an array that is still alive; dispose of it after its last use");
  if (typeof given.type !== "string" || !Object.hasOwn(SCALARS, given.type)) {
    throw invalid(
      `${name}.type`,
      given.type,
      'a scalar type; .as("float") or the like views other elements as scalars',
    );
  }
  if (gpu !== undefined && given.gpu !== gpu) {
    throw failure("InvalidArgument", `${name} is on another opened device; every array of a call must be on one.`);
  }
  if (type !== undefined && given.type !== type) throw invalid(`${name}.type`, given.type, `"${type}"`);
  if (length !== undefined && given.length !== length) throw invalid(`${name}.length`, given.length, `${length}`);
  return given as ScalarArray;
}

export function checkMatrix(name: string, given: unknown, rows: number, columns: number, like?: Expected): ScalarArray {
  const matrix = checkArray(name, given, like);
  if (matrix.length !== rows * columns) {
    throw invalid(`${name}.length`, matrix.length, `${rows * columns}, for ${rows} rows of ${columns}`);
  }
  return matrix;
}

/** Refuses an `out` that a kernel would write while it still needs to read an input there. */
export function checkApart(out: ScalarArray, inputs: readonly ScalarArray[], { inPlace = false } = {}): void {
  for (const input of inputs) {
    if (!overlap(out, input)) continue;
    if (inPlace && out.byteOffset === input.byteOffset && out.byteSize === input.byteSize) continue;
    const expected = inPlace ? "that very array, or one apart from it" : "an array apart from the inputs";
    throw failure("InvalidArgument", `out overlaps an input; expected ${expected}.`);
  }
}

/** Has `fill` write the caller's `out`, or else a new array, which is freed if that fails. */
export function withOutput<Type extends ScalarName>(
  out: unknown,
  expected: { readonly gpu: ComputeDevice; readonly type: ScalarName; readonly length: number },
  fill: (out: ScalarArray) => void,
): DeviceArray<Type> {
  const array =
    out === undefined ? expected.gpu.empty(expected.type, expected.length) : checkArray("out", out, expected);
  try {
    fill(array);
  } catch (error) {
    if (out === undefined) array.dispose();
    throw error;
  }
  return array as DeviceArray<Type>;
}
