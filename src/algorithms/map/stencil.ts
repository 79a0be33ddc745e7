// A map whose function reads its arrays at offsets from the index. They are lookups, and the index counts in their shape.

import { callable } from "../../check.ts";
import type { Code, Footprint, Index, Neighbours } from "../../codegen/index.ts";
import { DeviceArray } from "../../compute/index.ts";
import { leaseOf, newArray, overlap, submit, viewOf, withView } from "../../compute/internal.ts";
import { failure } from "../../errors.ts";
import {
  type ElementType,
  rowMajorStrides,
  type Shape,
  sameShape,
  sameView,
  showShape,
  type View,
} from "../../layout/index.ts";
import { type Applied, appliedOver, defineOperation, rewritten } from "../../plan/index.ts";
import { type Formula, formula } from "../shared/formula.ts";
import type { Arrays } from "../shared/function.ts";
import { type CheckedInputs, checkInputs, type FunctionInputs, type Seen } from "../shared/inputs.ts";
import { nameIn } from "../shared/name.ts";
import { disposableRecord } from "../shared/results.ts";
import { askedTypes, type Operands, type Options, storing, withOutputs } from "./outputs.ts";
import type { Asked, MapFunctionOptions, Mapped, NoArrays, Returned } from "./types.ts";

type Around<Given> = {
  readonly [Name in keyof Given]: Given[Name] extends DeviceArray<infer Type> ? Neighbours<Type> : Seen<Given>[Name];
};

/**
 * A `map` whose function calls each array with offsets, to get the elements around the index. Without `border` it goes
 * over the interior, where all of those exist. An `out` of the inputs' shape then keeps its edges.
 *
 * @example stencil({ u, dt }, ({ u, dt }) => u(0) + dt * (u(-1) - 2 * u(0) + u(1)), { out: u })
 */
export function stencil<
  Given extends FunctionInputs,
  Result extends Returned,
  const Type extends Asked | undefined = undefined,
  Out extends DeviceArray | Arrays | undefined = undefined,
  Lookup extends Arrays = NoArrays,
>(
  inputs: Given,
  calculate: (values: Around<Given> & Seen<unknown, Lookup>, i: Index) => Result,
  options?: MapFunctionOptions<Type, Out, Lookup>,
): NoInfer<Mapped<Result, Type, Out, Given & Lookup>>;
/**
 * A stencil of one array. With `lookup`, those arrays come before the index.
 *
 * @example stencil(image, (p) => p(0, 1) - p(0, -1), { border: "nearest" })
 */
export function stencil<
  Element extends ElementType,
  Result extends Returned,
  const Type extends Asked | undefined = undefined,
  Out extends DeviceArray | Arrays | undefined = undefined,
  Lookup extends Arrays = NoArrays,
>(
  x: DeviceArray<Element>,
  calculate: (
    x: Neighbours<Element>,
    indexOrLookup: [keyof Lookup] extends [never] ? Index : Seen<unknown, Lookup>,
    i: [keyof Lookup] extends [never] ? never : Index,
  ) => Result,
  options?: MapFunctionOptions<Type, Out, Lookup>,
): NoInfer<Mapped<Result, Type, Out, { x: DeviceArray<Element> } & Lookup>>;
export function stencil(given: unknown, calculate: unknown, asked: object = {}): unknown {
  const options: Options = asked;
  const isAlone = given instanceof DeviceArray || ArrayBuffer.isView(given);
  const inputs = stretched(checkInputs(isAlone ? { x: given } : given));
  const mapping = formula(inputs, callable("The function after the inputs", calculate), {
    name: "stencil's function",
    type: askedTypes(options, calculate),
    parameters: isAlone ? "element" : "record",
    anyResult: true,
    isStencil: true,
    options,
  });
  const { gpu, shape: whole } = inputs;
  const { code, reads, numbers, outputs } = mapping;
  const interior = new Interior(whole, mapping.footprint as Footprint);
  const { out } = options;
  const isOne = out === undefined || out instanceof DeviceArray;
  const inside = isOne
    ? out && interior.of("out", out)
    : Object.fromEntries(Object.entries(out).map(([name, array]) => [name, interior.of(`out.${name}`, array)]));

  const result = withOutputs({ gpu, shape: interior.shape }, outputs, inside, (arrays, areSeveral) => {
    const attributes = { code, areSeveral, whole, starts: interior.starts };
    const write = (writes: DeviceArray[]) =>
      submit(gpu, STENCIL, attributes, { reads, writes, numbers, name: nameIn(options) });
    if (!arrays.some((array) => wouldRace(array, mapping, interior))) return write(arrays);
    gpu.scope(() => {
      const results = arrays.map(({ type }) => newArray(gpu, type, interior.shape));
      write(results);
      for (const [at, array] of arrays.entries()) results[at]?.copyTo(array);
    });
  });
  return isOne ? (out ?? result) : disposableRecord({ ...(result as Arrays), ...out });
}

/** The inputs, with every array in the shape that they broadcast to. */
function stretched(inputs: CheckedInputs): CheckedInputs {
  const { shape, entries, arrays } = inputs;
  if (shape.length === 0)
    throw failure("InvalidArgument", "The arrays of a stencil have no axes, and so no neighbours. Use map.");
  if (arrays.every((array) => sameShape(viewOf(array).shape, shape))) return inputs;
  const stretch = (value: unknown) => (value instanceof DeviceArray ? value.broadcastTo(shape) : value);
  return checkInputs(Object.fromEntries(entries.map(([name, value]) => [name, stretch(value)])));
}

/** The indices at which every read of a stencil is within the arrays. */
class Interior {
  readonly starts: readonly number[];
  readonly shape: Shape;
  readonly #whole: Shape;

  constructor(whole: Shape, { offsets }: Footprint) {
    this.#whole = whole;
    this.starts = offsets.map(([least]) => Math.abs(least));
    this.shape = offsets.map(([least, most], axis) => Math.max(0, (whole[axis] as number) - (most - least)));
  }

  /** That part of a view of the inputs' shape. */
  within({ strides, byteOffset, elementBytes }: View): View {
    const skipped = this.shape.includes(0) ? 0 : distance(this.starts, strides);
    return { shape: this.shape, strides, byteOffset: byteOffset + skipped * elementBytes, elementBytes };
  }

  /** That part of a caller's array, which may also have the interior's own shape. */
  of(name: string, array: DeviceArray): DeviceArray {
    const view = viewOf(array);
    if (sameShape(view.shape, this.shape)) return array;
    if (sameShape(view.shape, this.#whole)) return withView(array, this.within(view));
    const orInterior = sameShape(this.shape, this.#whole) ? "" : `, or ${showShape(this.shape)}, as their interior has`;
    const expected = `${showShape(this.#whole)}, as the inputs have${orInterior}`;
    throw failure("InvalidArgument", `${name} has the shape ${showShape(view.shape)}; expected ${expected}.`);
  }
}

const distance = (steps: readonly number[], strides: readonly number[]): number =>
  steps.reduce((sum, step, axis) => sum + step * (strides[axis] as number), 0);

/** Whether one work-item could read what another writes to `out`. */
function wouldRace(out: DeviceArray, { reads, footprint, lookups }: Formula, interior: Interior): boolean {
  return reads.some((array, at) => {
    const isCentred = at < reads.length - lookups.length && footprint?.isShifted[at] === false;
    if (leaseOf(array) !== leaseOf(out)) return false;
    return !(isCentred && sameView(interior.within(viewOf(array)), viewOf(out))) && overlap(array, out);
  });
}

interface Attributes {
  readonly code: Code;
  readonly areSeveral: boolean;
  readonly whole: Shape;
  readonly starts: readonly number[];
}

const STENCIL = defineOperation("stencil", (given: Operands, { code, areSeveral, whole, starts }: Attributes) => {
  const fromZero = appliedOver(code, given.reads, given.writes[0].shape, given, rowMajorStrides(whole));
  const [value] = rewritten([fromZero], (each) =>
    each.is === "counter" ? { ...each, start: distance(starts, each.strides) } : each,
  );
  return storing(value as Applied, given, areSeveral);
});
