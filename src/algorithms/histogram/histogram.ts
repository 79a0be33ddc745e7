import { checkKeys, integer, noMore } from "../../check.ts";
import type { Defines } from "../../codegen/index.ts";
import type { ComputeDevice, DeviceArray } from "../../compute/index.ts";
import { invalid } from "../../errors.ts";
import type { ScalarName } from "../../layout/index.ts";
import { checkApart, checkArray, type ScalarArray, withOutput } from "../shared/array-checks.ts";
import { arithmeticType, valueType } from "../shared/scalars.ts";
import { isSerial, localBytesOf, share } from "../shared/target.ts";
import { template } from "../shared/template.ts";
import { walk } from "../shared/walk.ts";
import binningSource from "./binning.cl" with { type: "text" };
import { type Binning, binningFor } from "./binning.ts";
import source from "./histogram.cl" with { type: "text" };

/** Options of `histogram`. */
export interface HistogramOptions {
  /** How many bins of equal width divide the range. */
  readonly bins: number;
  /** The least value that counts. The default is 0. */
  readonly min?: number | bigint;
  /** The least value above the range. The default is `min + bins`, which makes each bin one wide. */
  readonly max?: number | bigint;
  /** Where to write: `bins` counts, apart from `x`. */
  readonly out?: DeviceArray<"uint">;
}

const MOST_COUNTED = 2 ** 32 - 1;
const MOST_BINS = 2 ** 24;

/** Counts the elements in each of `bins` equal parts of [min, max). Others, and NaN, are not counted. */
export function histogram(x: DeviceArray<ScalarName>, options: HistogramOptions, ...extra: []): DeviceArray<"uint"> {
  noMore("histogram", extra, "Give all options in one object");
  const { gpu, type, length } = checkArray("x", x);
  if (length > MOST_COUNTED)
    throw invalid("x.length", length, `at most ${MOST_COUNTED}, so that the counts fit a uint`);
  checkKeys("options", options, ["bins", "min", "max", "out"]);
  const bins = integer("bins", options.bins, 1, MOST_BINS);
  const binning = binningFor(arithmeticType(gpu, "x.type", type), bins, options.min, options.max);
  return withOutput(options.out, { gpu, type: "uint", shape: [bins] }, (counts) => {
    checkApart(counts, [x]);
    if (binning === undefined || length === 0) counts.fill(0);
    else countInto(counts, x, binning);
  });
}

/** The packs that a work-item of a group loads at a time. */
const itemsFor = (pack: number): number => Math.max(8 / pack, 2);

const SERIAL_RUN = 65536;
const GROUPS_PER_UNIT = 8;

const histogramProgram = template((defines: Defines) => ({
  defines,
  files: { "binning.cl": binningSource, "histogram.cl": source },
}));

function countInto(counts: ScalarArray, x: ScalarArray, binning: Binning): void {
  const [{ gpu, shape, strides, length: count }, bins] = [x, counts.length];
  // Any order will do, so take that of the memory.
  const columnAxes = [...shape.keys()].sort((a, b) => Math.abs(strides[b] as number) - Math.abs(strides[a] as number));
  const walked = walk({ gpu, shape, columnAxes, arrays: [{ name: "x", array: x, role: "read" }] });
  const [items, localBins] = [itemsFor(walked.pack), localBinsFor(gpu, bins)];
  const defines = { VALUE: valueType(gpu, x.type), ITEMS: items, LOCAL_BINS: localBins, ...binning.defines };
  const { target, dispatch } = histogramProgram(gpu, defines, walked);

  // A run is long enough to be worth the group's adding its counts to the whole.
  const step = target.group === 1 ? SERIAL_RUN : target.group * items * walked.pack;
  const unit = step * (localBins > 0 ? Math.ceil((8 * bins) / step) : 1);
  const { groups, run } = share(count, unit, GROUPS_PER_UNIT * gpu.info.maxComputeUnits);
  const [offset, stride] = [counts.byteOffset / Uint32Array.BYTES_PER_ELEMENT, counts.strides[0]];
  const named = { count, run, bins, counts: counts.buffer, offset, stride, ...binning.named };
  if (groups > 1 || localBins === 0) dispatch("clear", target.group === 1 ? 1 : Math.ceil(bins / step), named);
  dispatch("histogram", groups, named);
}

/** With room for only this many, more groups fit on a GPU's compute unit. */
const FEW_BINS = 1024;

/** The room for bins in local memory, or 0 if they do not fit. It has few values, since each makes a program. */
function localBinsFor(gpu: ComputeDevice, bins: number): number {
  // A CPU's local memory is only cache, so it may all be used. Drivers keep a little for themselves.
  const most = (isSerial(gpu) ? gpu.info.localMemSize : localBytesOf(gpu)) / Uint32Array.BYTES_PER_ELEMENT - 256;
  return bins > most ? 0 : bins > FEW_BINS ? most : Math.min(FEW_BINS, most);
}
