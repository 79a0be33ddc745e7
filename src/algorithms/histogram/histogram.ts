import { checkKeys, integer, noMore } from "../../check.ts";
import type { Defines } from "../../codegen/index.ts";
import type { ComputeDevice, DeviceArray } from "../../compute/index.ts";
import { invalid } from "../../errors.ts";
import type { ScalarName } from "../../layout/index.ts";
import { checkApart, checkArray, type ScalarArray, withOutput } from "../shared/array-checks.ts";
import { arithmeticType, isFloat, scalarValue, valueType } from "../shared/scalars.ts";
import { tablesOf } from "../shared/table-cache.ts";
import { isSerial, localBytesOf, share } from "../shared/target.ts";
import { template } from "../shared/template.ts";
import { walk } from "../shared/walk.ts";
import arithmeticSource from "./by-arithmetic.cl" with { type: "text" };
import { byArithmetic } from "./by-arithmetic.ts";
import edgesSource from "./by-edges.cl" with { type: "text" };
import { type Binning, byEdges } from "./by-edges.ts";
import { fromData } from "./from-data.ts";
import source from "./histogram.cl" with { type: "text" };

/** Options of `histogram`. */
export interface HistogramOptions {
  /** How many bins of equal width divide the range. */
  readonly bins: number;
  /** The least value that counts. The default is the least element, or for integers 0. */
  readonly min?: number | bigint;
  /** The greatest value that counts. The default is the greatest element, but integers then get a bin for each value. */
  readonly max?: number | bigint;
  /** Where to write: `bins` counts, apart from `x`. */
  readonly out?: DeviceArray<"uint">;
}

const MOST_COUNTED = 2 ** 32 - 1;
const MOST_BINS = 2 ** 24;

/** Counts the elements in each of `bins` equal parts of the range from `min` to `max`, as `np.histogram` does. */
export function histogram(x: DeviceArray<ScalarName>, options: HistogramOptions, ...extra: []): DeviceArray<"uint"> {
  noMore("histogram", extra, "Give all options in one object");
  const { gpu, type, length } = checkArray("x", x);
  if (length > MOST_COUNTED)
    throw invalid("x.length", length, `at most ${MOST_COUNTED}, so that the counts fit a uint`);
  checkKeys("options", options, ["bins", "min", "max", "out"]);
  const bins = integer("bins", options.bins, 1, MOST_BINS);
  arithmeticType(gpu, "x.type", type);
  const [min, max] = checkRange(type, options);
  return withOutput(options.out, { gpu, type: "uint", shape: [bins] }, (counts) => {
    checkApart(counts, [x]);
    using scratch = new DisposableStack();
    const binning = length === 0 ? undefined : binningFor(x, bins, min, max, scratch);
    if (binning === undefined) counts.fill(0);
    else countInto(counts, x, binning);
  });
}

type End = number | bigint;

const INTEGER_LIMIT = 2 ** 127;

/** The ends that were given. An integer type always has its `min`. */
function checkRange(type: ScalarName, options: HistogramOptions): [min: End | undefined, max: End | undefined] {
  const { min = isFloat(type) ? undefined : 0, max } = options;
  for (const [name, end] of [
    ["min", min],
    ["max", max],
  ] as const) {
    if (end === undefined) continue;
    if (!Number.isFinite(typeof end === "bigint" ? Number(end) : end)) throw invalid(name, end, "a finite number");
    if (isFloat(type)) {
      if (min === undefined || max === undefined) scalarValue(name, Number(end), type, () => ", or both min and max");
    } else if (Math.abs(Number(end)) > INTEGER_LIMIT) throw invalid(name, end, "a number from -2^127 to 2^127");
    else if (!isWhole(end) && !(max !== undefined && areSafe(min as End, max)))
      throw invalid(name, end, "an integer, or both min and max below 2^53 in size");
  }
  if (min !== undefined && max !== undefined && min > max)
    throw invalid("[min, max]", [min, max], "two numbers in rising order");
  return [min, max];
}

const isWhole = (end: End): boolean => Number.isInteger(Number(end));
const areSafe = (min: End, max: End): boolean => min >= Number.MIN_SAFE_INTEGER && max <= Number.MAX_SAFE_INTEGER;

/** Gives nothing if no element can count. */
function binningFor(
  x: ScalarArray,
  bins: number,
  min: End | undefined,
  max: End | undefined,
  scratch: DisposableStack,
): Binning | undefined {
  const { gpu, type } = x;
  if (min === undefined || max === undefined) {
    if (isFloat(type)) return scratch.use(fromData(x, bins, [min, max]));
    const [low, count] = [BigInt(min as End), BigInt(bins)];
    return byArithmetic(type, bins, low, low + count, low + count - 1n);
  }
  if (!isFloat(type) && isWhole(min) && isWhole(max)) {
    // NumPy's edges are exact if bins have a whole width. Past 2^53 it would round the integers themselves.
    const [low, high] = [BigInt(min), BigInt(max)];
    if (low < high && (high - low) % BigInt(bins) === 0n) return byArithmetic(type, bins, low, high);
    if (!areSafe(min, max)) return byArithmetic(type, bins, low, low < high ? high : high + 1n, high);
  }
  const margin = Number(min) === Number(max) ? 0.5 : 0;
  const tables = tablesOf(gpu);
  scratch.defer(() => tables.trim());
  return byEdges(type, { bins, min: Number(min) - margin, max: Number(max) + margin }, tables);
}

/** The packs that a work-item of a group loads at a time. */
const itemsFor = (pack: number): number => Math.max(8 / pack, 2);

const SERIAL_RUN = 65536;
const GROUPS_PER_UNIT = 8;

const histogramProgram = template((defines: Defines) => ({
  defines,
  files: {
    ...("EDGE" in defines ? { "by-edges.cl": edgesSource } : { "by-arithmetic.cl": arithmeticSource }),
    "histogram.cl": source,
  },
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
