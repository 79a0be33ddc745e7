import { checkKeys, integer, listOf } from "../../check.ts";
import { type Border, checkBorder } from "../../codegen/index.ts";
import type { DeviceArray } from "../../compute/index.ts";
import { elementOf } from "../../compute/internal.ts";
import { failure, invalid } from "../../errors.ts";
import { checkShape, type ElementType, type InputOf, showShape } from "../../layout/index.ts";
import { checkApart, checkElements, withOutput } from "../shared/array-checks.ts";

type Widths = readonly [before: number, after: number];
type NamedBorder = Exclude<Border, number>;

/** Options of `pad`. */
export interface PadOptions<Type extends ElementType> {
  /** What the new elements are: one value, which is zero by default, or the array's own by a border's name. */
  readonly border?: NamedBorder | InputOf<Type> | undefined;
  /** Where to write, apart from the input. */
  readonly out?: DeviceArray<Type>;
}

/**
 * An array with more elements around it. `widths` is one number or one pair `[before, after]` for all the axes, or a
 * list of a pair for each.
 *
 * @example pad(image, [[2, 2], [2, 2], [0, 0]], { border: "nearest" })
 */
export function pad<Type extends ElementType>(
  x: DeviceArray<Type>,
  widths: number | Widths | readonly Widths[],
  options: PadOptions<NoInfer<Type>> = {},
): DeviceArray<Type> {
  const { gpu, type, shape: inner } = checkElements("x", x);
  const { border = zeroOf(type), out } = checkKeys("options", options, ["border", "out"]);
  const pairs = pairsFor(inner.length, widths);
  const shape = checkShape(
    "The padded shape",
    pairs.map(([before, after], axis) => before + (inner[axis] as number) + after),
  );
  if (typeof border !== "string") elementOf(type).encodeOne("border", border);
  else if (checkBorder(border) && x.length === 0 && !shape.includes(0)) {
    const problem = `x has the shape ${showShape(inner)}, so it has no elements for the border "${border}" to repeat`;
    throw failure("InvalidArgument", `${problem}. Use a number as border.`);
  }

  return withOutput(out, { gpu, type, shape }, (out: DeviceArray) => {
    checkApart(out, [x]);
    if (out.length === 0) return;
    // Each is whole along one axis fewer than the one before it, down to the place of `x`.
    const nested = [out];
    for (const [axis, [before]] of pairs.entries())
      nested.push((nested[axis] as DeviceArray).slice(before, before + (inner[axis] as number), { axis }));
    (x as DeviceArray).copyTo(nested.pop() as DeviceArray);
    for (const [axis, part] of [...nested.entries()].reverse()) {
      const [[before, after], size] = [pairs[axis] as Widths, inner[axis] as number];
      if (after > 0) extend(part.slice(before, undefined, { axis }), axis, size, border);
      if (before > 0) extend(part.slice(-after - 1, undefined, { axis, step: -1 }), axis, size, border);
    }
  });
}

function zeroOf(type: ElementType): unknown {
  const { storage, byteSize, decode, valuesOf } = elementOf(type);
  return valuesOf(decode(new storage.array(byteSize / storage.byteSize)))[0];
}

function pairsFor(rank: number, widths: unknown): Widths[] {
  const pair = (given: unknown, name: string): Widths => {
    if (!Array.isArray(given)) return [integer(name, given), given as number];
    if (given.length === 2) return listOf(name, given, (width, name) => integer(name, width)) as never;
    throw invalid(name, given, "a pair [before, after], or a list of such pairs with one for each axis");
  };
  if (!Array.isArray(widths) || !widths.some(Array.isArray)) return Array(rank).fill(pair(widths, "widths"));
  if (widths.length === rank) return listOf("widths", widths, pair);
  throw invalid("widths", widths, `a pair [before, after] for each of the ${rank} axes`);
}

/** Writes the rest of an axis from its first `size` elements. Each copy doubles what there is to copy from. */
function extend(part: DeviceArray, axis: number, size: number, border: unknown): void {
  const end = part.shape[axis] as number;
  const between = (start: number, stop: number) => part.slice(start, stop, { axis });
  if (typeof border !== "string") between(size, end).fill(border as never);
  else if (border === "nearest" || size === 1) {
    const rest = between(size, end);
    between(size - 1, size)
      .broadcastTo(rest.shape)
      .copyTo(rest);
  } else {
    for (let done = size; done < end; ) {
      const turn = border === "mirror" ? done - 1 : done;
      const count = Math.min(turn, end - done);
      const from =
        border === "wrap" ? between(0, count) : between(turn - count, turn).slice(-1, undefined, { axis, step: -1 });
      from.copyTo(between(done, done + count));
      done += count;
    }
  }
}
