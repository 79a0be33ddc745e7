import { checkKeys } from "../../check.ts";
import { DeviceArray } from "../../compute/index.ts";
import type { WaitOptions } from "../../index.ts";
import type { ScalarName, ValueOf } from "../../layout/index.ts";
import { checkArray } from "../shared/array-checks.ts";
import { formula } from "../shared/formula.ts";
import { checkInputs, type Inputs, type WidestOf } from "../shared/inputs.ts";
import { operator } from "../shared/operator.ts";
import { promised } from "../shared/results.ts";
import { type AlongAxes, FOLD_KEYS, type Folding, type FoldOptions, foldAll, foldAlong, hasAxis } from "./fold.ts";

/** Options of `reduce`. */
export interface ReduceOptions<Type extends ScalarName> extends WaitOptions {
  /** An associative and commutative expression in `a` and `b`, such as `"max(a, b)"`. */
  readonly op: string;
  /** The value that `op` leaves the other operand unchanged by. For integers, `±Infinity` is the end of the range. */
  readonly identity: number | bigint;
  /** An expression to reduce in place of the elements, as in `map`. A lone array is named `x`. */
  readonly map?: string;
  /** The type of `a`, `b` and the result. The default is that of the widest array. */
  readonly type?: Type;
}

export function reduce<Element extends ScalarName, Type extends ScalarName = Element>(
  x: DeviceArray<Element>,
  options: ReduceOptions<Type> & AlongAxes<Type>,
): DeviceArray<NoInfer<Type>>;
export function reduce<Given extends Inputs, Type extends ScalarName = WidestOf<Given>>(
  inputs: Given,
  options: ReduceOptions<Type> & AlongAxes<Type> & { readonly map: string },
): DeviceArray<NoInfer<Type>>;
/**
 * Folds an array, or an expression over several, with your own operator. An empty array gives the identity.
 *
 * @example await reduce({ x, y }, { map: "fabs(x - y)", op: "max(a, b)", identity: 0 })
 */
export function reduce<Element extends ScalarName, Type extends ScalarName = Element>(
  x: DeviceArray<Element>,
  options: ReduceOptions<Type>,
): Promise<ValueOf<NoInfer<Type>>>;
export function reduce<Given extends Inputs, Type extends ScalarName = WidestOf<Given>>(
  inputs: Given,
  options: ReduceOptions<Type> & { readonly map: string },
): Promise<ValueOf<NoInfer<Type>>>;
export function reduce(given: unknown, options: ReduceOptions<ScalarName> & FoldOptions): unknown {
  if (!hasAxis(options)) return promised(async () => (await foldAll(foldingOf(given, options)[0], options))[0]);
  const [folding, type] = foldingOf(given, options);
  return foldAlong(folding, { type }, options);
}

function foldingOf(given: unknown, options: ReduceOptions<ScalarName> & FoldOptions): [Folding, ScalarName] {
  const { map, out } = checkKeys("options", options, ["op", "identity", "map", "type", ...FOLD_KEYS]);
  const isAlone = given instanceof DeviceArray || ArrayBuffer.isView(given);
  const inputs = checkInputs(isAlone ? { x: given } : given);
  const asked = options.type ?? (out === undefined ? undefined : checkArray("out", out).type);
  const mapping = formula(inputs, map ?? (isAlone ? "x" : undefined), { name: "map", type: asked });
  return [{ inputs, formula: mapping, operator: operator(inputs.gpu, mapping.type, options) }, mapping.type];
}
