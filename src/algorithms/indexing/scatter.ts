import { checkKeys } from "../../check.ts";
import { DeviceArray } from "../../compute/index.ts";
import { elementOf, overlap, viewOf } from "../../compute/internal.ts";
import { choices, failure, invalid } from "../../errors.ts";
import { type ElementType, type InputOf, lengthOf, requireBroadcast, type ScalarName } from "../../layout/index.ts";
import { checkArray, checkElements, checkWritable, type ScalarArray } from "../shared/array-checks.ts";
import { arithmeticType } from "../shared/scalars.ts";
import { isSerial } from "../shared/target.ts";
import { accumulateAtomically } from "./accumulate-atomic.ts";
import { accumulateSerially } from "./accumulate-serial.ts";
import { addHalves } from "./add-halves.ts";
import { move } from "./move.ts";
import { isOperation, OPERATIONS, type Operation } from "./operations.ts";
import { type IndexName, type Selection, select } from "./selection.ts";
import { hasAtomicsFor } from "./table.ts";

/** Options of `scatter`. */
export interface ScatterOptions<Type extends ElementType> {
  /**
   * What a value does to its element. The default is `"set"`, under which one of the values of a repeated index stays,
   * and it is not fixed which. Under the others, which are for scalars, every value counts.
   */
  readonly op?: "set" | (Type extends ScalarName ? Operation : never);
  /** The axis that the indices count along. Without it, they count through all the elements in row-major order. */
  readonly axis?: number | undefined;
}

/**
 * Writes `values` to the elements of `target` that `take` would read, and gives `target`. The values broadcast. A
 * negative index counts from the end. One that is out of range is skipped, and is an error at the next wait.
 *
 * @example scatter(totals, labels, weights, { op: "add" })
 */
export function scatter<Type extends ElementType>(
  target: DeviceArray<Type>,
  indices: DeviceArray<IndexName>,
  values: DeviceArray<NoInfer<Type>> | InputOf<NoInfer<Type>>,
  options: ScatterOptions<NoInfer<Type>> = {},
): DeviceArray<Type> {
  const { gpu, type } = checkWritable("target", target);
  const { op = "set", axis } = checkKeys("options", options as ScatterOptions<ScalarName>, ["op", "axis"]);
  if (op !== "set") {
    if (!isOperation(op)) throw invalid("op", op, `one of ${choices(["set", ...Object.keys(OPERATIONS)])}`);
    arithmeticType(gpu, "target.type", checkArray("target", target).type);
  }
  const selection = select("scatter", "target", target, indices, axis);

  using single = isOneValue(values, type) ? onDevice(target, values) : undefined;
  const given = single ?? checkElements("values", values, { gpu, type }, "target");
  requireBroadcast(
    ["values", viewOf(given).shape],
    ["the part of target that indices select", selection.geometry.shape],
  );
  for (const [name, input] of [
    ["indices", indices],
    ["values", given],
  ] as const) {
    if (overlap(target, input)) throw failure("InvalidArgument", `${name} overlaps target. Pass a copy() of ${name}.`);
  }

  if (op === "set") move(selection, "set", given);
  else if (lengthOf(selection.geometry.shape) === 0) return target;
  else if (op === "add" && type === "half")
    addHalves(selection, axis, (floats) => accumulate(floats, op, given as ScalarArray));
  else accumulate(selection, op, given as ScalarArray);
  return target;
}

function accumulate(selection: Selection, operation: Operation, values: ScalarArray): void {
  const { gpu, type } = selection.array as ScalarArray;
  const operator = OPERATIONS[operation](gpu, type);
  if (isSerial(gpu) || !hasAtomicsFor(gpu, type)) accumulateSerially(selection, operator, values);
  else accumulateAtomically(selection, operator, values, operation === "add");
}

/** A list is one value only for a vector type. Otherwise it is an array that the caller forgot to upload. */
function isOneValue(values: unknown, type: ElementType): boolean {
  const isList = Array.isArray(values) || ArrayBuffer.isView(values);
  return isList ? elementOf(type).width > 1 : !(values instanceof DeviceArray);
}

/** A value as an array of the shape `[]`. */
function onDevice({ gpu, type }: DeviceArray, value: unknown): DeviceArray {
  using onFailure = new DisposableStack();
  const array = onFailure.use(gpu.empty(type, [])).fill(value as never);
  onFailure.move();
  return array;
}
