import { checkApart, withOutput } from "../../algorithms/internal.ts";
import { checkKeys, choice } from "../../check.ts";
import type { DeviceArray } from "../../compute/index.ts";
import { submit } from "../../compute/internal.ts";
import { invalid } from "../../errors.ts";
import { checkAxes, type ScalarName } from "../../layout/index.ts";
import { defineOperation, type Given, type ScalarOperand } from "../../plan/index.ts";
import { checkSamples, type ResultOptions, resultType } from "../shared/options.ts";
import { requireElements, resultShape } from "./pictures.ts";
import { planResize } from "./resize-plan.ts";
import { FILTERS, type FilterName } from "./weights.ts";

/** Options of `resize`. */
export interface ResizeOptions<Type extends ScalarName> extends ResultOptions<Type> {
  /** How elements are weighed. The default is `"cubic"`, as in Pillow. */
  readonly filter?: "nearest" | "linear" | "cubic" | "lanczos" | undefined;
  /** The axes that `shape` has the sizes of. By default they are the first ones, so channels that come last stay. */
  readonly axes?: number | readonly number[] | undefined;
}

/**
 * An array stretched or shrunk to new sizes, as Pillow resizes a picture. Every filter but `"nearest"` averages as it
 * shrinks, so fine detail does not alias.
 *
 * @example resize(photo, [224, 224], { filter: "lanczos" }) // from [height, width, 3] to [224, 224, 3]
 */
export function resize<Element extends ScalarName, Type extends ScalarName = Element>(
  m: DeviceArray<Element>,
  shape: readonly number[],
  options: ResizeOptions<Type> = {},
): DeviceArray<NoInfer<Type>> {
  const samples = checkSamples("m", m);
  const { gpu, shape: from } = samples;
  const { filter = "cubic", axes } = checkKeys("options", options, ["filter", "axes", "type", "out"]);
  choice("filter", filter, FILTERS);
  if (!Array.isArray(shape)) throw invalid("shape", shape, "a list of sizes, such as [height, width]");
  const chosen =
    axes === undefined ? from.slice(0, shape.length).map((_, axis) => axis) : checkAxes("axes", axes, from);
  const to = resultShape(from, chosen, shape);
  requireElements(from, to);
  const type = resultType(samples, options, samples.type, filter === "nearest");
  return withOutput(options.out, { gpu, type, shape: to }, (out) => {
    checkApart(out, [m]);
    if (out.length > 0) submit(gpu, RESIZE, { filter }, { reads: [m], writes: [out] });
  });
}

const RESIZE = defineOperation(
  "resize",
  ({ reads: [m], writes: [out] }: Given<[ScalarOperand], [ScalarOperand]>, { filter }: { filter: FilterName }) => ({
    plan: (planner) => planResize(planner, m, out, filter),
  }),
);
