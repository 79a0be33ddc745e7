// An array on the device by its axes: `shape`, `get`, `set` and `sample`, and a stencil's neighbours.

import type { Node } from "acorn";
import { quote, refusal } from "../refusal.ts";
import { elementType, kindOfScalar, partsOf } from "../stored.ts";
import { type Axes, constant, type Expression, type Footprint, operation, type Place, type Stored } from "../tree.ts";
import type { Context } from "./context.ts";
import { choose } from "./control.ts";
import { hold, holdValue } from "./hold.ts";
import { BOOLEAN, select, toNumber, toWhole, WHOLE } from "./kinds.ts";
import { mathMember } from "./math.ts";
import { binary } from "./operators.ts";
import { elementAt, store, unpack, valueAt } from "./places.ts";
import { type Builtin, isCompound, mapParts, NOTHING, object, scalar, tuple, type Value } from "./values.ts";
import { fresh } from "./variables.ts";

/** A number for every part of an element. */
function filledWith(fill: number, type: Stored): Value {
  if (type.is === "scalar")
    return constant(kindOfScalar(type.name) === "bigint" && Number.isInteger(fill) ? BigInt(fill) : fill);
  const parts = partsOf(type).map(([key, part]) => [key, filledWith(fill, part)] as const);
  return type.is === "struct" ? object(parts) : tuple(parts.map(([, part]) => part));
}

class ByAxes {
  readonly #context: Context;
  readonly #array: Place;
  readonly #axes: Axes;
  readonly #node: Node;

  constructor(context: Context, array: Place, rank: number, node: Node) {
    this.#context = context;
    this.#array = array;
    this.#axes = array.memory.axes as Axes;
    this.#node = node;
    if (rank < 1) throw refusal(node, `${quote(node)} has no index. Give it one for each axis.`);
    if (!this.#axes.fixRank(rank))
      throw refusal(
        node,
        `${quote(node)} has another number of indices than an earlier call. Give each call one for each axis.`,
      );
  }

  get(given: readonly Value[]): Value {
    const [context, { border }, indices] = [this.#context, this.#context, this.#indices(given)];
    if (border === undefined) return valueAt(context, this.#checked(indices));
    const onAxis = (op: "border" | "inside") => (index: Expression, axis: number) =>
      operation(op, op === "inside" ? BOOLEAN : WHOLE, [fresh(context, index) as Expression, this.#axes.size(axis)]);
    if (typeof border === "string") return valueAt(context, elementAt(this.#array, indices.map(onAxis("border")), []));
    const isInside = indices.map(onAxis("inside")).reduce((a, b) => operation("&&", BOOLEAN, [a, b]));
    const element = () => unpack(context, valueAt(context, elementAt(this.#array, indices, [])), this.#node);
    return choose(context, isInside, this.#node, [
      element,
      () => filledWith(border, elementType(this.#array.type) as Stored),
    ]);
  }

  /** For indices that are known to be within their axes. */
  getInside(given: readonly Value[]): Value {
    return valueAt(this.#context, elementAt(this.#array, this.#indices(given), []));
  }

  set(given: readonly Value[], value: Value): void {
    store(this.#context, this.#checked(this.#indices(given)), value, this.#node);
  }

  /** Interpolates along one axis after another. A whole coordinate reads only its own element. */
  sample(given: readonly Value[]): Value {
    const [context, node, element] = [this.#context, this.#node, elementType(this.#array.type)];
    if (element?.is === "scalar" && kindOfScalar(element.name) === "bigint")
      throw refusal(
        node,
        `${quote(node)} cannot interpolate bigints. Look up cast(array, "float"), or the same with "double".`,
      );
    const sides = given.map((value) => {
      const at = hold(context, toNumber(scalar(value, node), node), "at");
      const floor = hold(
        context,
        (mathMember(context, "floor") as Builtin).call([this.#again(at)], node) as Expression,
        "floor",
      );
      const [below] = this.#indices([this.#again(floor)]) as [Expression];
      const share = hold(context, this.#of("-", at, floor), "share");
      const step = select(this.#of(">", share, constant(0)), constant(1), constant(0), node);
      return { below, above: hold(context, this.#of("+", below, step), "above"), share };
    });
    const from = (indices: readonly Expression[]): Value => {
      const side = sides[indices.length];
      if (side === undefined)
        return holdValue(
          context,
          unpack(context, this.get(indices.map((index) => this.#again(index))), node),
          "corner",
          node,
        );
      return this.#between(from([...indices, side.below]), from([...indices, side.above]), side.share);
    };
    return from([]);
  }

  #between(a: Value, b: Value, share: Expression): Value {
    const [context, node] = [this.#context, this.#node];
    if (isCompound(a) && isCompound(b))
      return mapParts({ is: a.is, parts: a.parts }, (part, key) =>
        this.#between(part, b.parts.get(key) as Value, share),
      );
    const [first, second] = [scalar(a, node), scalar(b, node)];
    const mixed = this.#of("+", this.#of("*", first, this.#of("-", constant(1), share)), this.#of("*", second, share));
    // An infinity times a share of 0 would be NaN.
    return hold(context, select(this.#of("===", first, second), this.#again(first), mixed, node), "between");
  }

  #of(op: string, left: Expression, right: Expression): Expression {
    return binary(this.#context, op, this.#again(left), this.#again(right), this.#node);
  }

  #again(value: Expression): Expression {
    return fresh(this.#context, value) as Expression;
  }

  #indices(given: readonly Value[]): Expression[] {
    return given.map((value) =>
      hold(this.#context, toWhole(this.#context, scalar(value, this.#node), this.#node), "index"),
    );
  }

  #checked(indices: readonly Expression[]): Place {
    const checks = indices.map((index, axis) => ({ index: this.#again(index), length: this.#axes.size(axis) }));
    return elementAt(this.#array, indices, checks);
  }
}

function shapeOf(axes: Axes): Builtin {
  const call: Builtin["call"] = (_args, node) => {
    throw refusal(node, "shape is a list, and no function. Write shape[0] for the size of the first axis.");
  };
  return {
    is: "builtin",
    call,
    member: (name) => (name === "length" ? axes.rank() : /^[0-7]$/.test(name) ? axes.size(Number(name)) : undefined),
  };
}

/** Undefined if `array` is no whole array on the device, or has no such member. */
export function axesMember(context: Context, array: Place, name: string | undefined): Value | undefined {
  const { axes } = array.memory;
  if (axes === undefined || array.path.length > 0) return undefined;
  if (name === "shape") return shapeOf(axes);
  if (name !== "get" && name !== "sample" && name !== "set") return undefined;
  const call: Builtin["call"] = (args, node) => {
    if (name !== "set") return new ByAxes(context, array, args.length, node)[name](args);
    new ByAxes(context, array, args.length - 1, node).set(args.slice(0, -1), args.at(-1) as Value);
    return NOTHING;
  };
  return { is: "builtin", call };
}

function fixedOffset(offset: Expression, node: Node): number {
  // Adding 0 makes a whole number of -0.
  if (offset.op === "constant" && Number.isSafeInteger(offset.value)) return (offset.value as number) + 0;
  const problem = `${quote(node)} has an offset that is no constant whole number, so the stencil's interior is unknown`;
  throw refusal(node, `${problem}. Write each offset out, or pass the option border.`);
}

/** An array as a function of offsets from the index. Each read adds to the footprint. */
export function neighbours(
  context: Context,
  array: Place,
  footprint: Footprint,
  indexOn: (axis: number) => Expression,
): Builtin {
  const [rank, position] = [footprint.offsets.length, footprint.isShifted.push(false) - 1];
  const call: Builtin["call"] = (args, node) => {
    if (args.length !== rank)
      throw refusal(
        node,
        `${quote(node)} needs an offset for each axis, and the arrays have ${rank}. Give it ${rank}.`,
      );
    const offsets = args.map((value) => scalar(value, node));
    if (offsets.some((offset) => offset.op !== "constant" || offset.value !== 0)) footprint.isShifted[position] = true;
    const byAxes = new ByAxes(context, array, rank, node);
    const at = (offset: Expression, axis: number) => binary(context, "+", indexOn(axis), offset, node);
    if (context.border !== undefined) return byAxes.get(offsets.map(at));
    const indices = footprint.offsets.map(([least, most], axis) => {
      const offset = fixedOffset(toWhole(context, offsets[axis] as Expression, node), node);
      footprint.offsets[axis] = [Math.min(least, offset), Math.max(most, offset)];
      return at(constant(offset), axis);
    });
    return byAxes.getInside(indices);
  };
  return { is: "builtin", call, advice: "Call a stencil's array with an offset for each axis, or pass it in lookup." };
}
