import { checkApart, withOutput } from "../../algorithms/internal.ts";
import { checkKeys } from "../../check.ts";
import type { DeviceArray } from "../../compute/index.ts";
import { submit } from "../../compute/internal.ts";
import { checkAxis, type ScalarName } from "../../layout/index.ts";
import { defineOperation, type Given, type ScalarOperand } from "../../plan/index.ts";
import { checkSamples, type ResultOptions, resultType } from "../shared/options.ts";
import { realFor } from "../shared/samples.ts";
import { type Filtering, planSosFilter } from "./plan.ts";
import { checkSections, sectionsTable } from "./sections.ts";

/** Options of `sosFilter`. Its `out` may also be `x` itself. */
export interface SosFilterOptions<Type extends ScalarName> extends ResultOptions<Type> {
  /** The axis of time. The default is the last. */
  readonly axis?: number | undefined;
}

/**
 * Runs a recursive filter along an axis, from rest, as SciPy's `sosfilt` does. Each of its second-order sections is
 * `[b0, b1, b2, a0, a1, a2]`. Even one long signal is filtered in parallel.
 *
 * @example sosFilter(sound, butter(4, 0.2))
 */
export function sosFilter<Element extends ScalarName, Type extends ScalarName = Element>(
  x: DeviceArray<Element>,
  sections: readonly (readonly number[])[],
  options: SosFilterOptions<Type> = {},
): DeviceArray<NoInfer<Type>> {
  const samples = checkSamples("x", x);
  const { gpu, shape } = samples;
  const checked = checkSections(sections);
  const { axis: given = -1 } = checkKeys("options", options, ["axis", "type", "out"]);
  const [axis, type] = [checkAxis("axis", given, shape), resultType(samples, options, samples.type)];
  const real = realFor(gpu, samples.type, type);
  return withOutput(options.out, { gpu, type, shape }, (out) => {
    checkApart(out, [x], { inPlace: true });
    if (out.length === 0) return;
    const numbers = [sectionsTable(checked, real)];
    submit(gpu, SOS_FILTER, { axis, sections: checked.length, real }, { reads: [x], writes: [out], numbers });
  });
}

const SOS_FILTER = defineOperation(
  "sosFilter",
  ({ reads: [x], writes: [out], number }: Given<[ScalarOperand], [ScalarOperand]>, job: Filtering) => {
    const table = number();
    return { plan: (planner) => planSosFilter(planner, x, out, planner.inputTable(table), job) };
  },
);
