// Plans the counting, which is the same whichever way the bins are found.

import {
  type Given,
  isSerial,
  localBytesOf,
  type Planner,
  type ScalarOperand,
  share,
  type Target,
  template,
  valueType,
  walk,
} from "../../plan/index.ts";
import type { ScalarArray } from "../shared/array-checks.ts";
import { axesInMemoryOrder, BINNINGS, type Binning } from "./binning.ts";
import source from "./histogram.cl" with { type: "text" };
import { planWeighing } from "./weigh.ts";

/** The arrays of one call. `x` is not empty. */
export interface Counted {
  readonly x: ScalarArray;
  readonly weights: ScalarArray | undefined;
  readonly counts: ScalarArray;
}

/** What an operation of `histogram` is given. */
export type Counting = Given<[x: ScalarOperand, weights: ScalarOperand | undefined], [counts: ScalarOperand]>;

/** The packs that a work-item of a group loads at a time. */
const itemsFor = (pack: number): number => Math.max(8 / pack, 2);

const SERIAL_RUN = 65536;
const GROUPS_PER_UNIT = 8;

const histogramProgram = template(({ by, defines }: Omit<Binning, "named">) => ({
  defines,
  files: { ...BINNINGS[by], "histogram.cl": source },
}));

export function planCount(
  planner: Planner,
  { reads: [x, weights], writes: [counts] }: Counting,
  binning: Binning,
): void {
  if (weights) {
    planWeighing(planner, x, weights, counts, binning);
    return;
  }
  const [{ shape, length: count }, bins, columnAxes] = [x, counts.length, axesInMemoryOrder(x)];
  const walked = walk(planner, { shape, columnAxes, arrays: [{ name: "x", array: x, role: "read" }] });
  const [items, localBins] = [itemsFor(walked.pack), localBinsFor(planner.target, bins)];
  const defines = { VALUE: valueType(planner, x.type), ITEMS: items, LOCAL_BINS: localBins, ...binning.defines };
  const { target, launch } = histogramProgram(planner, { by: binning.by, defines }, walked);

  // A run is long enough to be worth the group's adding its counts to the whole.
  const step = target.group === 1 ? SERIAL_RUN : target.group * items * walked.pack;
  const unit = step * (localBins > 0 ? Math.ceil((8 * bins) / step) : 1);
  const { groups, run } = share(count, unit, GROUPS_PER_UNIT * planner.info.maxComputeUnits);
  const [offset, stride] = [counts.offset(Uint32Array.BYTES_PER_ELEMENT), counts.strides[0]];
  const named = { count, run, bins, counts: counts.storage, offset, stride, ...binning.named };
  if (groups > 1 || localBins === 0) launch("clear", target.group === 1 ? 1 : Math.ceil(bins / step), named);
  launch("histogram", groups, named);
}

/** With room for only this many, more groups fit on a GPU's compute unit. */
const FEW_BINS = 1024;

/** The room for bins in local memory, or 0 if they do not fit. It has few values, since each makes a program. */
function localBinsFor(target: Target, bins: number): number {
  // A CPU's local memory is only cache, so it may all be used. Drivers keep a little for themselves.
  const bytes = isSerial(target) ? target.info.localMemSize : localBytesOf(target);
  const most = bytes / Uint32Array.BYTES_PER_ELEMENT - 256;
  return bins > most ? 0 : bins > FEW_BINS ? most : Math.min(FEW_BINS, most);
}
