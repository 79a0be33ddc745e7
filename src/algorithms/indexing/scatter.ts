import { checkKeys } from "../../check.ts";
import { DeviceArray } from "../../compute/index.ts";
import { elementOf, leaseOf, newArray, overlap, submit, viewOf } from "../../compute/internal.ts";
import { choices, failure, invalid } from "../../errors.ts";
import { type ElementType, type InputOf, lengthOf, requireBroadcast, type ScalarName } from "../../layout/index.ts";
import {
  defineOperation,
  type Given,
  isSerial,
  type Operand,
  type Planner,
  type ScalarOperand,
} from "../../plan/index.ts";
import { checkArray, checkElements, checkWritable } from "../shared/array-checks.ts";
import { arithmeticType, sizeOf } from "../shared/scalars.ts";
import { planAtomicAccumulation } from "./accumulate-atomic.ts";
import { planSerialAccumulation } from "./accumulate-serial.ts";
import { planAddingHalves, planAddingShortIntegers } from "./add-narrow.ts";
import { planMove } from "./move.ts";
import { isOperatorName, OPERATORS, type OperatorName } from "./operators.ts";
import { checkSelection, type IndexName, type Selection, select, straySite } from "./selection.ts";
import { hasAtomicsFor } from "./table.ts";

/** Options of `scatter`. */
export interface ScatterOptions<Type extends ElementType> {
  /**
   * What a value does to its element. The default is `"set"`, under which one of the values of a repeated index stays,
   * and it is not fixed which. Under the others, which are for scalars, every value counts.
   */
  readonly op?: "set" | (Type extends ScalarName ? OperatorName : never);
  /** The axis that the indices count along. Without it, they count through all the elements in row-major order. */
  readonly axis?: number | undefined;
}

/**
 * Writes `values` to the elements of `target` that `take` would read, and gives `target`. The values broadcast. A
 * negative index counts from the end. One that is out of range is an error, when `target` is read.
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
  const { op = "set", axis: along } = checkKeys("options", options as ScatterOptions<ScalarName>, ["op", "axis"]);
  if (op !== "set") {
    if (!isOperatorName(op)) throw invalid("op", op, `one of ${choices(["set", ...Object.keys(OPERATORS)])}`);
    arithmeticType(gpu, "target.type", checkArray("target", target).type);
  }
  const { axis, shape } = checkSelection("target", target, indices, along);

  using single = isOneValue(values, type) ? onDevice(target, values) : undefined;
  const given = single ?? checkElements("values", values, { gpu, type }, "target");
  requireBroadcast(["values", viewOf(given).shape], ["the part of target that indices select", shape]);
  for (const [name, input] of [
    ["indices", indices],
    ["values", given],
  ] as const) {
    if (overlap(target, input)) throw failure("InvalidArgument", `${name} overlaps target. Pass a copy() of ${name}.`);
  }

  // The pool rounds most sizes up. To find out, a target that ends within a word takes its memory now.
  const lease = leaseOf(target);
  const hasWholeWords = op === "set" || lease.byteSize % 4 === 0 || lease.buffer.size % 4 === 0;
  submit(gpu, SCATTER, { op, axis, hasWholeWords }, { reads: [target, indices, given], writes: [target] });
  return target;
}

interface Attributes {
  readonly op: "set" | OperatorName;
  readonly axis: number | undefined;
  readonly hasWholeWords: boolean;
}

type Operands = Given<[target: Operand, indices: ScalarOperand, values: Operand], [Operand]>;

const SCATTER = defineOperation(
  "scatter",
  ({ reads: [target, indices, values], check }: Operands, attributes: Attributes) => {
    const selection = select(
      target,
      indices,
      attributes.axis,
      check([straySite("target in scatter", attributes.axis)]),
    );
    return { plan: (planner) => planScatter(planner, selection, values, attributes) };
  },
);

function planScatter(planner: Planner, selection: Selection, values: Operand, { op, hasWholeWords }: Attributes): void {
  if (op === "set") {
    planMove(planner, selection, op, values);
    return;
  }
  if (lengthOf(selection.shape) === 0) return;
  const accumulate = (into: Selection): void => {
    const type = into.array.type as ScalarName;
    const operator = OPERATORS[op](planner, type);
    if (isSerial(planner.target) || !hasAtomicsFor(planner, type))
      planSerialAccumulation(planner, into, operator, values);
    else planAtomicAccumulation(planner, into, operator, values, { isSum: op === "add", hasWholeWords });
  };
  const type = selection.array.type as ScalarName;
  if (op === "add" && type === "half") planAddingHalves(planner, selection, accumulate);
  else if (op === "add" && sizeOf(type) < 4 && !isSerial(planner.target))
    planAddingShortIntegers(planner, selection, accumulate);
  else accumulate(selection);
}

/** A list is one value only for a vector type. Otherwise it is an array that the caller forgot to upload. */
function isOneValue(values: unknown, type: ElementType): boolean {
  const isList = Array.isArray(values) || ArrayBuffer.isView(values);
  return isList ? elementOf(type).width > 1 : !(values instanceof DeviceArray);
}

/** A value as an array of the shape `[]`. */
function onDevice({ gpu, type }: DeviceArray, value: unknown): DeviceArray {
  using onFailure = new DisposableStack();
  const array = onFailure.use(newArray(gpu, type, [])).fill(value as never);
  onFailure.move();
  return array;
}
