// What all reductions share: folding a formula with an operator, over everything or along some axes.

import { flag } from "../../check.ts";
import { expressionFunction } from "../../codegen/index.ts";
import type { DeviceArray } from "../../compute/index.ts";
import { viewOf } from "../../compute/internal.ts";
import { invalid } from "../../errors.ts";
import type { WaitOptions } from "../../index.ts";
import type { NumericName, ScalarName, TypedArray } from "../../layout/index.ts";
import { broadcastStrides, checkAxes, lengthOf, rowMajorStrides, type Shape } from "../../layout/index.ts";
import { checkApart, type ScalarArray, withOutput } from "../shared/array-checks.ts";
import type { Formula } from "../shared/formula.ts";
import type { CheckedInputs } from "../shared/inputs.ts";
import type { Operator } from "../shared/operator.ts";
import readback from "../shared/readback.cl" with { type: "text" };
import { receive } from "../shared/readback.ts";
import { type ComplexName, valueType } from "../shared/scalars.ts";
import { isSerial } from "../shared/target.ts";
import { template } from "../shared/template.ts";
import { type Walked, walk } from "../shared/walk.ts";
import { planColumns, planRows, WIDEST, widthFor } from "./plan.ts";
import source from "./reduce.cl" with { type: "text" };

/** Options that make a reduction work along some axes. It then gives an array, and waits for nothing. */
export interface AlongAxes<Type extends NumericName> {
  /** The axis, or axes, to reduce. A negative one counts from the last. */
  readonly axis: number | readonly number[];
  /** Keeps those axes with a size of 1, so that the result broadcasts against the input. */
  readonly keepDims?: boolean | undefined;
  /** Where to write: an array apart from the inputs. */
  readonly out?: DeviceArray<Type> | undefined;
}

export type FoldOptions = Partial<AlongAxes<ScalarName>> & WaitOptions;

export const FOLD_KEYS = ["axis", "keepDims", "out", "signal"] as const;

export interface Folding {
  readonly inputs: CheckedInputs;
  readonly formula: Formula;
  readonly operator: Operator;
}

/** How a total becomes an element of the result. */
export interface Conclusion {
  readonly type: ScalarName | ComplexName;
  /** In terms of `total`, and of the number of elements in it, `count`. By default it is the total. */
  readonly expression?: string;
  /** The formula's index counts the elements of each total from 0, and not those of the whole array. */
  readonly countsAlongAxes?: boolean;
}

interface Variant {
  readonly type: NumericName;
  readonly byColumn: boolean;
  readonly pack: number;
  /** Without one, the total goes to the host. */
  readonly conclusion?: readonly [type: NumericName, expression: string];
}

const foldProgram = template(({ type, byColumn, pack, conclusion }: Variant) => ({
  functions: conclusion && [expressionFunction(conclusion[0], "conclude", `${type} total, ulong count`, conclusion[1])],
  // UNROLL is the loads that a work-item of a GPU has in flight.
  defines: { T: type, BY_COLUMN: byColumn, TO_HOST: !conclusion, WIDEST, UNROLL: pack === 1 ? 8 : 4 },
  files: { "readback.cl": conclusion ? "" : readback, "reduce.cl": source },
}));

function launch(
  { inputs: { gpu }, operator }: Folding,
  walked: Walked,
  variant: Omit<Variant, "type" | "pack">,
  output: object,
): void {
  const { type, identity } = operator;
  const { rows, columns, pack } = walked;
  const { target, dispatch } = foldProgram(gpu, { type, pack, ...variant }, walked);
  const room = { group: target.group, computeUnits: gpu.info.maxComputeUnits };
  const { width, parts, run, blocks } = (variant.byColumn ? planColumns : planRows)(walked, room);
  const results = variant.byColumn ? columns : rows;
  using scratch = parts > 1 ? gpu.empty(type, parts * results) : undefined;
  const partials = scratch?.buffer ?? null;
  dispatch("reduce", blocks * parts, { rows, columns, parts, run, width, identity, partials, ...output });
  if (parts === 1) return;
  const across = widthFor(results, parts, target.group);
  dispatch("finish", Math.ceil(results / across), { results, parts, width: across, identity, partials, ...output });
}

/** How far apart in memory the neighbours along each axis are, in the largest input. It decides what is fast. */
function spacingOf({ arrays, shape }: CheckedInputs): number[] {
  const largest = arrays.reduce((a, b) => (b.byteSize > a.byteSize ? b : a));
  const strides = broadcastStrides(viewOf(largest), shape);
  return strides.map((stride, axis) => (shape[axis] === 1 || stride === 0 ? Number.MAX_VALUE : Math.abs(stride)));
}

/** Operators commute, so the axes can be taken in the order that they have in memory. */
function inMemoryOrder(axes: readonly number[], spacing: readonly number[]): number[] {
  return axes.toSorted((a, b) => (spacing[b] as number) - (spacing[a] as number) || a - b);
}

/** Folds all the elements, and gives the components of the total. */
export function foldAll(folding: Folding, options: FoldOptions): Promise<TypedArray> {
  for (const key of ["keepDims", "out"] as const) {
    if (options[key] !== undefined)
      throw invalid(key, options[key], "none without axis, as the result is then a number");
  }
  const { inputs, formula, operator } = folding;
  const { gpu, shape } = inputs;
  const columnAxes = shape.length > 1 ? inMemoryOrder([...shape.keys()], spacingOf(inputs)) : undefined;
  const walked = walk({ gpu, shape, formula, operator, columnAxes });
  const enqueue = (slots: unknown, slot: number) => launch(folding, walked, { byColumn: false }, { slots, slot });
  return receive(gpu, operator.type, enqueue, options.signal);
}

/** The axes that `options` name, in rising order. */
export function axesOf({ axis, signal }: FoldOptions, shape: Shape): number[] {
  if (signal !== undefined) throw invalid("signal", signal, "none with axis, as nothing is then waited for");
  return checkAxes("axis", axis, shape).sort((a, b) => a - b);
}

/** Folds along some axes, into an array. */
export function foldAlong(folding: Folding, conclusion: Conclusion, options: FoldOptions): ScalarArray {
  const { inputs, formula, operator } = folding;
  const { gpu, shape } = inputs;
  const axes = axesOf(options, shape);
  const kept = [...shape.keys()].filter((axis) => !axes.includes(axis));
  const withOnes = shape.map((size, axis) => (axes.includes(axis) ? 1 : size));
  const resultShape = flag("keepDims", options.keepDims) ? withOnes : kept.map((axis) => shape[axis] as number);
  const folded = shape.map((size, axis) => (axes.includes(axis) ? size : 1));

  return withOutput(options.out, { gpu, type: conclusion.type, shape: resultShape }, (out) => {
    checkApart(out, [...inputs.arrays, ...formula.lookups]);
    if (out.length === 0) return;
    const spacing = spacingOf(inputs);
    const nearest = (some: number[]) => Math.min(...some.map((axis) => spacing[axis] as number));
    const byColumn = out.length > 1 && nearest(kept) < nearest(axes);
    const [along, across] = [inMemoryOrder(axes, spacing), inMemoryOrder(kept, spacing)];
    const request = {
      gpu,
      shape,
      formula,
      operator,
      rowAxes: byColumn ? along : across,
      columnAxes: byColumn ? across : along,
      arrays: [{ name: "out", array: out.reshape(withOnes), role: "write", oneByOne: true }] as const,
      indexStrides: conclusion.countsAlongAxes
        ? rowMajorStrides(folded).map((stride, axis) => (axes.includes(axis) ? stride : 0))
        : undefined,
    };
    let walked = walk(request);
    if (byColumn && !isSerial(gpu) && walked.columns % walked.pack !== 0) walked = walk({ ...request, oneByOne: true });
    const result = [
      conclusion.type === "half" ? valueType(gpu, "half") : conclusion.type,
      conclusion.expression ?? "total",
    ] as const;
    launch(folding, walked, { byColumn, conclusion: result }, { divisor: lengthOf(folded) });
  });
}

/** Whether a call's options, which may be anything, ask for a reduction along axes. */
export function hasAxis(options: unknown): boolean {
  return (options as FoldOptions | null | undefined)?.axis !== undefined;
}
