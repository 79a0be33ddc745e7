// Formulas: what a kernel calculates at each index of a shape, its *domain*. A formula is a graph of values. Its leaves
// are loads, counters and arguments, and the first two say how they move with each axis of the domain. So fusing two
// operations is putting one's formula in place of the other's load.

import { argumentFor, type Code, parameterType, takesNumber, UNNAMED } from "../codegen/index.ts";
import { failure } from "../errors.ts";
import { broadcastStrides, type ElementType, rowMajorStrides, type Shape } from "../layout/index.ts";
import type { Argument, Input, Operand } from "./operand.ts";
import type { Given } from "./operation.ts";
import type { Planner } from "./planner.ts";

/** An array over a domain. An axis that has no stride here leaves it where it is. */
export interface Placed {
  readonly array: Operand;
  readonly strides: readonly number[];
}

export interface Load extends Placed {
  readonly is: "load";
}

export interface Counter {
  readonly is: "counter";
  readonly start: number;
  readonly strides: readonly number[];
}

export interface Applied {
  readonly is: "applied";
  readonly code: Code;
  /** One for each of the code's parameters. */
  readonly operands: readonly Value[];
  /** The arrays that it reads at indices of its own. */
  readonly lookups: readonly Operand[];
  readonly check: { readonly record: Input; readonly site: Input } | undefined;
}

/** An associative operator with its arguments. `combine` is a formula of LEFT and RIGHT. */
export interface BoundOperator {
  readonly element: ElementType;
  readonly type: string;
  readonly combine: Value;
  readonly identity: Argument;
}

/** Its one operand, folded over some axes of the domain. */
export interface Total {
  readonly is: "total";
  readonly operands: readonly [Value];
  readonly axes: readonly number[];
  readonly operator: BoundOperator;
  /** It is short, and is folded by a loop wherever it is needed. Its axes are then no part of the kernel's walk. */
  readonly isInner?: boolean;
  /** Plans a calculation that has this in it. */
  readonly plan: (planner: Planner, calculation: Calculation) => void;
}

/** An element of a matrix product, which only its own kernels can make. What is done with it is their epilogue. */
export interface Product {
  readonly is: "product";
  /** The C type of the sums. */
  readonly type: string;
  readonly lookups: readonly Operand[];
  readonly plan: (planner: Planner, calculation: Calculation) => void;
}

export type Value =
  | Load
  | Counter
  | Applied
  | Total
  | Product
  | { readonly is: "argument"; readonly type: string; readonly argument: Argument }
  /** One of several outputs. */
  | { readonly is: "part"; readonly operands: readonly [Value]; readonly field: string; readonly type: string }
  /** An operator's operand. */
  | { readonly is: "side"; readonly name: "a" | "b" };

export const LEFT: Value = { is: "side", name: "a" };
export const RIGHT: Value = { is: "side", name: "b" };

/** At each index of `shape`, each output gets its result. */
export interface Calculation {
  readonly shape: Shape;
  readonly results: readonly Value[];
  readonly outputs: readonly Placed[];
  /** In place of outputs, the one result goes to the host. These are the arguments of deliver(). */
  readonly delivery?: { readonly slots: Input; readonly slot: Input } | undefined;
}

/** An array that stretches to `shape`. */
export function placed(array: Operand, shape: Shape): Placed {
  return { array, strides: broadcastStrides(array.view, shape) };
}

export function load(array: Operand, shape: Shape): Load {
  return { is: "load", ...placed(array, shape) };
}

export function counter(strides: readonly number[]): Counter {
  return { is: "counter", start: 0, strides };
}

export function argument(type: string, value: Argument): Value {
  return { is: "argument", type, argument: value };
}

export function partOf(whole: Value, field: string, type: string): Value {
  return { is: "part", operands: [whole], field, type };
}

function axisOf({ strides }: Counter, axis: number): Counter {
  if (axis < strides.length) return counter(strides.map((_, each) => Number(each === axis)));
  const problem = `The function's index names ${axis + 1} axes or more, but there are ${strides.length}`;
  throw failure("InvalidArgument", `${problem}. Name one for each axis, or reshape() the inputs.`);
}

/** A call of a code. `inputs` has a value for each element or index, an operand for each lookup, and a gap for a scalar. */
export function applied(
  code: Code,
  inputs: readonly (Value | Operand | undefined)[],
  given?: Pick<Given, "number" | "check">,
): Applied {
  const lookups = inputs.filter((_, at) => code.roles[at] === "lookup") as Operand[];
  const arrays = inputs.map((input, at) => {
    if (code.roles[at] !== "lookup") return undefined;
    const { storage, length, shape, strides } = input as Operand;
    return { buffer: storage, byteOffset: (input as Operand).offset(), length, shape, strides };
  });
  const operands = code.parameters.map((parameter): Value => {
    if (takesNumber(code, parameter)) return argument(parameterType(parameter), given?.number() as Input);
    const { source } = parameter;
    if (source.is === "value") return inputs[source.input] as Value;
    if (source.is === "axis") return axisOf(inputs[source.input] as Counter, source.axis);
    return argument(parameterType(parameter), argumentFor(parameter, arrays) as Argument);
  });
  return {
    is: "applied",
    code,
    operands,
    lookups,
    check: code.sites.length > 0 ? given?.check(code.sites) : undefined,
  };
}

/** A code at each index of a shape. `reads` has its elements and then its lookups, and its index moves by `counting`. */
export function appliedOver(
  code: Code,
  reads: readonly Operand[],
  shape: Shape,
  given?: Pick<Given, "number" | "check">,
  counting: readonly number[] = rowMajorStrides(shape),
): Applied {
  let next = 0;
  const inputs = code.roles.map((role) => {
    if (role === "element") return load(reads[next++] as Operand, shape);
    return role === "lookup" ? reads[next++] : role === "index" ? counter(counting) : undefined;
  });
  return applied(code, inputs, given);
}

export function operandsOf(value: Value): readonly Value[] {
  return "operands" in value ? value.operands : [];
}

/** Each value once, after its operands. It does not look into those for which `stops` holds. */
export function valuesIn(roots: readonly Value[], stops?: (value: Value) => boolean): Value[] {
  const seen = new Set<Value>();
  const visit = (value: Value): void => {
    if (seen.has(value)) return;
    if (!stops?.(value)) operandsOf(value).forEach(visit);
    seen.add(value);
  };
  roots.forEach(visit);
  return [...seen];
}

/** The formula with other values in place of some. `change` sees each value after its operands have been changed. */
export function rewritten(roots: readonly Value[], change: (value: Value, original: Value) => Value): Value[] {
  const changed = new Map<Value, Value>();
  for (const value of valuesIn(roots)) {
    const operands = operandsOf(value).map((operand) => changed.get(operand) as Value);
    const isSame = operands.every((operand, at) => operand === operandsOf(value)[at]);
    changed.set(value, change(isSame ? value : ({ ...value, operands } as Value), value));
  }
  return roots.map((root) => changed.get(root) as Value);
}

export function loadsIn(roots: readonly Value[]): Load[] {
  return valuesIn(roots).filter((value) => value.is === "load");
}

/** The totals that a kernel folds across its columns, each after those that it needs. */
export function totalsIn(roots: readonly Value[]): Total[] {
  return valuesIn(roots).filter((value): value is Total => value.is === "total" && !value.isInner);
}

/** Whether a value may differ along any of some axes. */
export function variesAlong(value: Value, axes: readonly number[]): boolean {
  const isFolded = (each: Value) => each.is === "total" && axes.every((axis) => each.axes.includes(axis));
  return valuesIn([value], isFolded).some((each) => "strides" in each && axes.some((axis) => each.strides[axis]));
}

/** The axes that inner totals fold, and the others. */
export function walkedAxes({ shape, results }: Calculation): number[] {
  const inner = valuesIn(results).flatMap((value) => (value.is === "total" && value.isInner ? value.axes : []));
  return [...shape.keys()].filter((axis) => !inner.includes(axis));
}

/** The C type of a code's result, under the name that a kernel has given it. */
export function resultTypeOf({ resultType }: Code, name: string): string {
  return resultType.replace(UNNAMED, name);
}

/** Whether it has OpenCL C of the caller's, in which there may be a mistake. */
export function mayNotBuild({ results }: Calculation): boolean {
  const operators = valuesIn(results).flatMap((value) => (value.is === "total" ? value.operator.combine : []));
  return valuesIn([...results, ...operators]).some((value) => value.is === "applied" && value.code.isUntrusted);
}
