import { checkKeys } from "../../check.ts";
import type { DeviceArray } from "../../compute/index.ts";
import type { ElementType } from "../../layout/index.ts";
import { checkApart, checkElements, withOutput } from "../shared/array-checks.ts";
import { move } from "./move.ts";
import { type IndexName, select } from "./selection.ts";

/** Options of `take`. */
export interface TakeOptions<Type extends ElementType> {
  /** The axis that the indices count along. Without it, they count through all the elements in row-major order. */
  readonly axis?: number | undefined;
  /** Where to write, apart from the inputs. */
  readonly out?: DeviceArray<Type>;
}

/**
 * The elements of `x` at `indices`, whose shape takes the place of the axis. A negative index counts from the end. One
 * that is out of range is skipped, and is an error at the next wait.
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
  const selection = select("take", "x", x, indices, options.axis);
  return withOutput(options.out, { gpu, type, shape: selection.geometry.shape }, (out) => {
    checkApart(out, [x, indices]);
    move(selection, "take", out);
  });
}
