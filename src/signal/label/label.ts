import { checkApart, withOutput } from "../../algorithms/internal.ts";
import { checkKeys, integer } from "../../check.ts";
import type { DeviceArray } from "../../compute/index.ts";
import { newArray, submit } from "../../compute/internal.ts";
import { invalid } from "../../errors.ts";
import type { WaitOptions } from "../../index.ts";
import type { ScalarName } from "../../layout/index.ts";
import { defineOperation, type Given, type Operand, type ScalarOperand } from "../../plan/index.ts";
import { checkSamples, chosenAxes } from "../shared/options.ts";
import { planLabel } from "./plan.ts";

/** Options of `label`. */
export interface LabelOptions extends WaitOptions {
  /** The one to three axes along which elements can touch. The default is all. The others make a batch. */
  readonly axes?: number | readonly number[] | undefined;
  /** Along how many axes at once neighbours may differ. The default of 1 gives a pixel 4 neighbours, and 2 gives it 8. */
  readonly connectivity?: number | undefined;
  /** Where to write the labels: any view apart from the mask. */
  readonly out?: DeviceArray<"int"> | undefined;
}

/** What `label` gives. Disposing it disposes `labels`. */
export interface Labelled extends Disposable {
  /** 0 where the mask is 0, and elsewhere the number of the region, from 1 to `count`. */
  readonly labels: DeviceArray<"int">;
  readonly count: number;
}

const MOST_ELEMENTS = 2 ** 31 - 1;

/**
 * Numbers the connected regions of elements that are not 0, in the order in which they first appear, as SciPy does.
 *
 * @example using regions = await label(mask, { connectivity: 2 })
 */
export function label(mask: DeviceArray<ScalarName>, options: LabelOptions = {}): Promise<Labelled> {
  return Promise.try(async () => {
    const { gpu, shape, length } = checkSamples("mask", mask);
    const { connectivity = 1, signal } = checkKeys("options", options, ["axes", "connectivity", "out", "signal"]);
    const axes = chosenAxes(options.axes, shape).sort((a, b) => a - b);
    if (axes.length < 1 || axes.length > 3)
      throw invalid("The number of axes", axes.length, "1 to 3; name those of one picture, as in { axes: [-2, -1] }");
    integer("connectivity", connectivity, 1, axes.length);
    if (length > MOST_ELEMENTS) throw invalid("mask.length", length, `at most ${MOST_ELEMENTS}; label it in parts`);

    using total = newArray(gpu, "uint", [1]);
    const labels = withOutput<"int">(options.out, { gpu, type: "int", shape }, (out) => {
      checkApart(out, [mask]);
      if (length > 0) submit(gpu, LABEL, { axes, connectivity }, { reads: [mask], writes: [out, total] });
    });
    using onFailure = new DisposableStack();
    if (options.out === undefined) onFailure.use(labels);
    const [count = 0] = length > 0 ? await total.read({ signal }) : [];
    onFailure.move();
    return Object.defineProperty({ labels, count }, Symbol.dispose, { value: () => labels.dispose() }) as Labelled;
  });
}

const LABEL = defineOperation(
  "label",
  (
    { reads: [mask], writes: [out, total] }: Given<[ScalarOperand], [Operand, Operand]>,
    { axes, connectivity }: { axes: readonly number[]; connectivity: number },
  ) => {
    const order = [...[...mask.shape.keys()].filter((axis) => !axes.includes(axis)), ...axes];
    const labelling = { rank: axes.length, connectivity };
    return { plan: (planner) => planLabel(planner, mask.permute(order), out.permute(order), total, labelling) };
  },
);
