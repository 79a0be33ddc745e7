// What all reductions share: folding a formula with an operator, over everything or along some axes.

import { flag } from "../../check.ts";
import type { Code } from "../../codegen/index.ts";
import type { DeviceArray } from "../../compute/index.ts";
import { receive, submit } from "../../compute/internal.ts";
import { invalid } from "../../errors.ts";
import type { WaitOptions } from "../../index.ts";
import {
  checkAxes,
  type ElementType,
  lengthOf,
  rowMajorStrides,
  type ScalarName,
  type Shape,
  type TypedArray,
} from "../../layout/index.ts";
import {
  applied,
  appliedOver,
  argument,
  type Calculation,
  combining,
  defineOperation,
  type Given,
  type Operand,
  type Operator,
  placed,
  type Total,
} from "../../plan/index.ts";
import { checkApart, type ScalarArray, withOutput } from "../shared/array-checks.ts";
import type { Formula } from "../shared/formula.ts";
import type { CheckedInputs } from "../shared/inputs.ts";
import { planTotals } from "./plan.ts";
import type { NaNOption } from "./skip-nan.ts";

/** Options of every reduction that is awaited. */
export interface ReductionOptions extends WaitOptions, NaNOption {}

/** Options that make a reduction work along some axes. It then gives an array, and waits for nothing. */
export interface AlongAxes<Type extends ElementType> extends NaNOption {
  /** The axis, or axes, to reduce. A negative one counts from the last. */
  readonly axis: number | readonly number[];
  /** Keeps those axes with a size of 1, so that the result broadcasts against the input. */
  readonly keepDims?: boolean | undefined;
  /** Where to write: an array apart from the inputs. */
  readonly out?: DeviceArray<Type> | undefined;
}

export type FoldOptions = Partial<AlongAxes<ScalarName>> & WaitOptions;

export const FOLD_KEYS = ["axis", "keepDims", "out", "signal", "skipNaN"] as const;

/** How a total is made. */
export interface Accumulator {
  readonly operator: Operator;
  /** Makes a term of the formula's value, if that is none yet. */
  readonly term?: Code | undefined;
}

/** One call's reduction. */
export interface Folding extends Accumulator {
  /** For profiles. */
  readonly name: string;
  readonly inputs: CheckedInputs;
  /** The numbers of the operator, and then of the epilogue, follow its own. */
  readonly formula: Pick<Formula, "code" | "reads" | "numbers">;
}

/** How a total becomes an element of the result. */
export interface Epilogue {
  readonly type: ElementType;
  /** Takes the total, and then the number of elements in it if it wants. Without it, the result is the total. */
  readonly code?: Code | undefined;
  /** The formula's index counts the elements of each total from 0, and not those of the whole array. */
  readonly countsAlongAxes?: boolean | undefined;
}

export interface Fold extends Accumulator {
  readonly shape: Shape;
  readonly axes: readonly number[];
  readonly code: Code;
  readonly epilogue?: Code | undefined;
  readonly countsAlongAxes?: boolean | undefined;
}

/** Without `out`, the total goes to the host. A planner can give this to `planCalculation`. */
export function foldCalculation(
  fold: Fold,
  reads: readonly Operand[],
  out: Operand | undefined,
  given?: Given<unknown, unknown>,
): Calculation {
  const { shape, axes, code, term, operator, epilogue, countsAlongAxes } = fold;
  const delivery = out || !given ? undefined : { slots: given.number(), slot: given.number() };
  const along = shape.map((size, axis) => (axes.includes(axis) ? size : 1));
  const counting = countsAlongAxes
    ? rowMajorStrides(along).map((stride, axis) => (axes.includes(axis) ? stride : 0))
    : undefined;
  const value = appliedOver(code, reads, shape, given, counting);
  const operands = [term ? applied(term, [value], given) : value] as const;
  const total: Total = { is: "total", operands, axes, operator: combining(operator, given), plan: planTotals };
  const result = epilogue ? applied(epilogue, [total, argument("ulong", lengthOf(along))], given) : total;
  const withOnes = shape.map((size, axis) => (axes.includes(axis) ? 1 : size));
  const strides =
    out && placed(out.reshape(withOnes), withOnes).strides.map((stride, axis) => (axes.includes(axis) ? 0 : stride));
  return { shape, results: [result], outputs: out && strides ? [{ array: out, strides }] : [], delivery };
}

const FOLD = defineOperation("reduce", (given: Given<Operand[], Operand[]>, fold: Fold) => ({
  calculation: foldCalculation(fold, given.reads, given.writes[0], given),
  hasEffects: given.writes.length === 0 || fold.code.prints || fold.operator.code.prints,
}));

/** Folds all the elements, and gives the components of the total. */
export function foldAll(folding: Folding, options: FoldOptions): Promise<TypedArray> {
  checkAwaited(options);
  const { name, inputs, formula, term, operator } = folding;
  const [{ gpu, shape }, { code, reads, numbers }] = [inputs, formula];
  const fold = { shape, axes: shape.map((_, axis) => axis), code, term, operator };
  return receive(
    gpu,
    FOLD,
    fold,
    { reads, writes: [], numbers, name },
    { type: operator.element, signal: options.signal },
  );
}

/** Refuses the options that are only for a result that is an array. */
export function checkAwaited(options: FoldOptions): void {
  for (const key of ["keepDims", "out"] as const) {
    if (options[key] !== undefined)
      throw invalid(key, options[key], "none without axis, as the result is then a number");
  }
}

/** The axes that `options` name. */
export function axesOf({ axis, signal }: FoldOptions, shape: Shape): number[] {
  if (signal !== undefined) throw invalid("signal", signal, "none with axis, as nothing is then waited for");
  return checkAxes("axis", axis, shape);
}

/** How many elements each total has. */
export function countOf(options: FoldOptions, shape: Shape): number {
  return lengthOf(hasAxis(options) ? axesOf(options, shape).map((axis) => shape[axis] as number) : shape);
}

/** What is left of a shape when some of its axes have been reduced. */
export function shapeWithout(axes: readonly number[], shape: Shape, { keepDims }: FoldOptions): Shape {
  return flag("keepDims", keepDims)
    ? shape.map((size, axis) => (axes.includes(axis) ? 1 : size))
    : shape.filter((_, axis) => !axes.includes(axis));
}

/** Folds along some axes, into an array. */
export function foldAlong(
  folding: Folding,
  { type, code: epilogue, countsAlongAxes }: Epilogue,
  options: FoldOptions,
): ScalarArray {
  const { name, inputs, formula, term, operator } = folding;
  const [{ gpu, shape }, { code, reads, numbers }] = [inputs, formula];
  const axes = axesOf(options, shape);
  return withOutput(options.out, { gpu, type, shape: shapeWithout(axes, shape, options) }, (out) => {
    checkApart(out, reads);
    submit(
      gpu,
      FOLD,
      { shape, axes, code, term, operator, epilogue, countsAlongAxes },
      { reads, writes: [out], numbers, name },
    );
  });
}

/** Whether a call's options, which may be anything, ask for a reduction along axes. */
export function hasAxis(options: unknown): boolean {
  return (options as FoldOptions | null | undefined)?.axis !== undefined;
}
