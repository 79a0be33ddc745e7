import { checkKeys } from "../../check.ts";
import type { Site } from "../../codegen/index.ts";
import type { DeviceArray } from "../../compute/index.ts";
import { submit, viewOf } from "../../compute/internal.ts";
import { checkAxis, type ElementType, type ScalarName, type Shape, shapeError } from "../../layout/index.ts";
import {
  applied,
  argument,
  counter,
  type Description,
  defineOperation,
  type Given,
  isCalculable,
  isSerial,
  type Operand,
  placed,
  type ScalarOperand,
  type Target,
  type Value,
} from "../../plan/index.ts";
import { checkApart, checkElements, withOutput } from "../shared/array-checks.ts";
import { ownCode } from "../shared/own-code.ts";
import { planMove } from "./move.ts";
import {
  checkIndices,
  checkSelection,
  type IndexName,
  type Selection,
  select,
  selectAlong,
  straySite,
} from "./selection.ts";

/** Options of `take`. */
export interface TakeOptions<Type extends ElementType> {
  /** The axis that the indices count along. Without it, they count through all the elements in row-major order. */
  readonly axis?: number | undefined;
  /** Where to write, apart from the inputs. */
  readonly out?: DeviceArray<Type>;
}

/**
 * The elements of `x` at `indices`, whose shape takes the place of the axis. A negative index counts from the end. One
 * that is out of range is an error, when the result is read.
 *
 * @example take(embeddings, tokens, { axis: 0 })
 */
export function take<Type extends ElementType>(
  x: DeviceArray<Type>,
  indices: DeviceArray<IndexName>,
  options: TakeOptions<NoInfer<Type>> = {},
): DeviceArray<Type> {
  const { gpu, type } = checkElements("x", x);
  checkKeys("options", options, ["axis", "out"]);
  const { axis, shape } = checkSelection("x", x, indices, options.axis);
  return withOutput(options.out, { gpu, type, shape }, (out) => {
    checkApart(out, [x, indices]);
    submit(gpu, TAKE, { axis }, { reads: [x, indices], writes: [out] });
  });
}

/** Options of `takeAlongAxis`. */
export interface TakeAlongAxisOptions<Type extends ElementType> {
  /** The axis that the indices count along. The default is the last. */
  readonly axis?: number | undefined;
  /** Where to write, apart from the inputs. */
  readonly out?: DeviceArray<Type>;
}

/**
 * `take`, with indices of its own for each line of `x` along the axis. `indices` has as many axes as `x`, and the two
 * broadcast along the others.
 *
 * @example takeAlongAxis(names, argsort(scores))
 */
export function takeAlongAxis<Type extends ElementType>(
  x: DeviceArray<Type>,
  indices: DeviceArray<IndexName>,
  options: TakeAlongAxisOptions<NoInfer<Type>> = {},
): DeviceArray<Type> {
  const { gpu, type, shape } = checkElements("x", x);
  const { axis: given = -1 } = checkKeys("options", options, ["axis", "out"]);
  const axis = checkAxis("axis", given, shape);
  const result = shapeAlong(axis, shape, viewOf(checkIndices(x, indices)).shape);
  return withOutput(options.out, { gpu, type, shape: result }, (out) => {
    checkApart(out, [x, indices]);
    submit(gpu, TAKE_ALONG_AXIS, { axis }, { reads: [x, indices], writes: [out] });
  });
}

function shapeAlong(axis: number, shape: Shape, indexShape: Shape): Shape {
  const mismatch = (problem: string) => shapeError(["x", shape], ["indices", indexShape], problem);
  if (indexShape.length !== shape.length) {
    throw mismatch("they must have the same number of axes. reshape() the indices, or reduce with keepDims");
  }
  return indexShape.map((size, at) => {
    const own = shape[at] as number;
    if (at === axis || own === size || own === 1) return size;
    if (size === 1) return own;
    throw mismatch(`on axis ${at} the sizes are ${own} and ${size}. They must be equal, or one must be 1`);
  });
}

type Operands = Given<[x: Operand, indices: ScalarOperand], [Operand]>;

const TAKE = defineOperation("take", (given: Operands, { axis }: Pick<Selection, "axis">) => {
  const sites = [straySite("x in take", axis)];
  return taking(given, select(...given.reads, axis, given.check(sites)), sites);
});

const TAKE_ALONG_AXIS = defineOperation("takeAlongAxis", (given: Operands, { axis }: { axis: number }) => {
  const sites = [straySite("x in takeAlongAxis", axis)];
  return taking(given, selectAlong(...given.reads, axis, given.writes[0].shape, given.check(sites)), sites);
});

function taking(
  { target, reads: [x], writes: [out] }: Operands,
  selection: Selection,
  sites: readonly Site[],
): Description {
  const { shape } = selection;
  return {
    calculation:
      isCalculable(target, x.type) && selection.length > 0
        ? { shape, results: [selected(target, selection, x.type, sites)], outputs: [placed(out, shape)] }
        : undefined,
    plan: (planner) => planMove(planner, selection, "take", out),
  };
}

/**
 * An element of the selection, as a formula. A stray index loads the first element and then drops it, since a branch
 * would keep a CPU from using its vector instructions, and a GPU from having several loads in flight.
 */
function selected(target: Target, selection: Selection, type: ScalarName, sites: readonly Site[]): Value {
  const { indices, indexStrides, check, length } = selection;
  const [index, end] = [{ is: "load", array: indices, strides: indexStrides } as const, argument("long", length)];
  const position = applied(ownCode({ index: indices.type, end: "long" }, "ulong", "index < 0 ? index + end : index"), [
    index,
    end,
  ]);
  const inside = applied(ownCode({ at: "ulong", end: "long" }, "long", "at < end ? at : 0"), [position, end]);
  const held = type === "half" ? "float" : type;
  const text = "js_check_position(at, end, js_checked) ? x : 0";
  const code = ownCode({ at: "ulong", end: "long", x: held }, held, text, sites);
  return { ...applied(code, [position, end, elementAt(target, inside, selection, held)]), check };
}

/** The element at a position that is in range, as `offset_of` in selection.cl finds it. */
function elementAt(target: Target, position: Value, selection: Selection, held: ScalarName): Value {
  const { array, shape, originStrides, indexStrides, sizes, strides } = selection;
  const [types, inputs] = [{ x: "uchar*", origin: "long", at: "long" }, [array, counter(originStrides), position]];
  const named = (name: string, value: number): string => {
    Object.assign(types, { [name]: "long" });
    inputs.push(argument("long", value));
    return name;
  };
  let [offset, rest] = ["origin", "at"];
  for (const [axis, stride] of [...strides.entries()].reverse()) {
    const size = axis > 0 && named(`size${axis}`, sizes[axis] as number);
    offset += ` + ${rest}${size ? ` % ${size}` : ""}${stride === 1 ? "" : ` * ${named(`stride${axis}`, stride)}`}`;
    rest += ` / ${size}`;
  }
  // A CPU's instruction that gathers can take twice as long as the single loads that `volatile` keeps.
  const isGather = isSerial(target) && indexStrides[shape.findLastIndex((size) => size > 1)] !== 0;
  const pointer = `(${isGather ? "volatile " : ""}global const ${array.type === "half" ? "ushort" : held}*)(x + x_offset) + ${offset}`;
  const text = array.type === "half" ? `vload_half(0, (global const half*)(${pointer}))` : `*(${pointer})`;
  return applied(ownCode(types, held, text), inputs);
}
