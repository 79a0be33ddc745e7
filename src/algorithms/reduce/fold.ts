// What all reductions share: folding a formula with an operator, over everything or along some axes.

import { flag } from "../../check.ts";
import { expressionFunction } from "../../codegen/index.ts";
import type { DeviceArray } from "../../compute/index.ts";
import { viewOf } from "../../compute/internal.ts";
import { invalid } from "../../errors.ts";
import type { WaitOptions } from "../../index.ts";
import {
  checkAxes,
  type NumericName,
  reshaped,
  type ScalarName,
  type Shape,
  type TypedArray,
} from "../../layout/index.ts";
import { checkApart, type ScalarArray, withOutput } from "../shared/array-checks.ts";
import type { Formula } from "../shared/formula.ts";
import type { CheckedInputs } from "../shared/inputs.ts";
import type { Operator } from "../shared/operator.ts";
import readback from "../shared/readback.cl" with { type: "text" };
import { receive } from "../shared/readback.ts";
import type { ComplexName } from "../shared/scalars.ts";
import { isSerial } from "../shared/target.ts";
import { template } from "../shared/template.ts";
import { type Walked, walk } from "../shared/walk.ts";
import words from "../shared/words.cl" with { type: "text" };
import { arrivalsOf } from "./arrivals.ts";
import { splitAxes } from "./axes.ts";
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
  readonly pack: number;
  readonly byColumn: boolean;
  /** The type of the result and the expression that makes it. Without them, the total goes to the host. */
  readonly resultType?: NumericName | undefined;
  readonly conclusion?: string | undefined;
}

const foldProgram = template(({ type, pack, byColumn, resultType, conclusion = "total" }: Variant) => ({
  functions: resultType && [expressionFunction(resultType, "conclude", `${type} total, ulong count`, conclusion)],
  // BATCH is the loads that a work-item of a GPU has in flight.
  defines: { T: type, BY_COLUMN: byColumn, TO_HOST: !resultType, WIDEST, BATCH: pack === 1 ? 4 : 2 },
  files: { "readback.cl": resultType ? "" : readback, "words.cl": words, "reduce.cl": source },
}));

/** Where the results go: `slots` and `slot` for the host, and otherwise the walk's array, after `divisor` is applied. */
type Destination = { readonly slots?: unknown; readonly slot?: number; readonly divisor?: number };

function launch({ inputs: { gpu }, operator }: Folding, walked: Walked, variant: Variant, to: Destination): void {
  const { type, identity } = operator;
  const { rows, columns } = walked;
  const { slots, slot, divisor } = to;
  const { target, dispatch } = foldProgram(gpu, variant, walked);
  const room = { group: target.group, computeUnits: gpu.info.maxComputeUnits };
  const { width, parts, run, blocks } = (variant.byColumn ? planColumns : planRows)(walked, room);
  const results = variant.byColumn ? columns : rows;
  using scratch = parts > 1 ? gpu.empty(type, parts * results) : undefined;
  const partials = scratch?.buffer ?? null;
  const across = widthFor(results, parts, target.group);
  const finishers = parts > 1 ? Math.ceil(results / across) : 0;
  const arrivals = finishers === 1 && target.ptx && target.group > 1 ? arrivalsOf(gpu) : null;
  // biome-ignore format: the kernel's parameters
  dispatch("reduce", blocks * parts, {
    rows, columns, parts, run, width, identity, partials, arrivals, finish_width: across, slots, slot, divisor,
  });
  if (finishers === 0 || arrivals) return;
  dispatch("finish", finishers, { results, parts, width: across, identity, partials, slots, slot, divisor });
}

/** Folds all the elements, and gives the components of the total. */
export function foldAll(folding: Folding, options: FoldOptions): Promise<TypedArray> {
  for (const key of ["keepDims", "out"] as const) {
    if (options[key] !== undefined)
      throw invalid(key, options[key], "none without axis, as the result is then a number");
  }
  const { inputs, formula, operator } = folding;
  const { gpu, shape } = inputs;
  const walked = walk({ gpu, shape, formula, operator, columnAxes: splitAxes(inputs).folded });
  const variant = { type: operator.type, pack: walked.pack, byColumn: false };
  const enqueue = (slots: unknown, slot: number) => launch(folding, walked, variant, { slots, slot });
  return receive(gpu, operator.type, enqueue, options.signal);
}

/** The axes that `options` name. */
export function axesOf({ axis, signal }: FoldOptions, shape: Shape): number[] {
  if (signal !== undefined) throw invalid("signal", signal, "none with axis, as nothing is then waited for");
  return checkAxes("axis", axis, shape);
}

/** Folds along some axes, into an array. */
export function foldAlong(folding: Folding, conclusion: Conclusion, options: FoldOptions): ScalarArray {
  const { inputs, formula, operator } = folding;
  const { gpu, shape } = inputs;
  const { byColumn, folded, kept, withOnes, without, count, counting } = splitAxes(inputs, axesOf(options, shape));
  const { type } = conclusion;

  return withOutput(
    options.out,
    { gpu, type, shape: flag("keepDims", options.keepDims) ? withOnes : without },
    (out) => {
      checkApart(out, inputs.arrays);
      checkApart(out, formula.lookups);
      if (out.length === 0) return;
      const seenAs = { view: reshaped(viewOf(out), withOnes), type };
      const request = {
        gpu,
        shape,
        formula,
        operator,
        rowAxes: byColumn ? folded : kept,
        columnAxes: byColumn ? kept : folded,
        arrays: [{ name: "out", array: out, role: "write", oneByOne: true, seenAs }] as const,
        indexStrides: conclusion.countsAlongAxes ? counting : undefined,
      };
      let walked = walk(request);
      if (byColumn && !isSerial(gpu) && walked.columns % walked.pack !== 0)
        walked = walk({ ...request, oneByOne: true });
      const resultType = type !== "half" ? type : operator.type === "double" ? "double" : "float";
      const variant = {
        type: operator.type,
        pack: walked.pack,
        byColumn,
        resultType,
        conclusion: conclusion.expression,
      };
      launch(folding, walked, variant, { divisor: count });
    },
  );
}

/** Whether a call's options, which may be anything, ask for a reduction along axes. */
export function hasAxis(options: unknown): boolean {
  return (options as FoldOptions | null | undefined)?.axis !== undefined;
}
