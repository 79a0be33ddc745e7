import { checkKeys, integer } from "../../check.ts";
import type { DeviceArray } from "../../compute/index.ts";
import { failure, invalid } from "../../errors.ts";
import { SCALARS, type ScalarName } from "../../layout/index.ts";
import { checkApart, checkArray, withOutput } from "../shared/array-checks.ts";
import inputsSource from "../shared/flat-inputs.cl" with { type: "text" };
import { bind, expressionFunction, type Inputs } from "../shared/flat-inputs.ts";
import { program } from "../shared/program.ts";
import { type FloatName, isFloat, sizeOf } from "../shared/scalars.ts";
import { localBytesOf, share, targetOf } from "../shared/target.ts";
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

const FILES = { inputs: inputsSource, histogram: source };

const MOST_COUNTED = 2 ** 32 - 1;
const MOST_BINS = 2 ** 24;

/** Counts the elements in each of `bins` equal parts of [min, max). Others, and NaN, are not counted. */
export function histogram(x: DeviceArray<ScalarName>, options: HistogramOptions): DeviceArray<"uint"> {
  const { gpu, type, length: n } = checkArray("x", x);
  if (n > MOST_COUNTED) throw invalid("x.length", n, `at most ${MOST_COUNTED}, so that the counts fit a uint`);
  checkKeys("options", options, ["bins", "min", "max", "out"]);
  const bins = integer("bins", options.bins, 1, MOST_BINS);
  const { expression, scalars } = isFloat(type) ? floatBins(type, options) : integerBins(type, options);
  const inputs = bind({ x, ...scalars });
  const isLocal = bins <= localBytesOf(gpu) / 4 - 256; // drivers keep a little for themselves
  const launch = program(gpu, FILES, {
    functions: [expressionFunction(inputs, "uint", expression)],
    defines: [inputs.defines, { T: "uint", LOCAL_BINS: isLocal }],
  });
  // A run is long enough to be worth the group's adding its counts to the whole.
  const { group } = targetOf(gpu);
  const { groups, run } = share(n / inputs.pack, group === 1 ? 4096 : 8 * group, 8 * gpu.info.maxComputeUnits);
  return withOutput(options.out, { gpu, type: "uint", shape: [bins] }, (counts) => {
    checkApart(counts, [x]);
    counts.fill(0);
    launch("histogram", groups, { n, run, bins, counts, own: { local: isLocal ? bins : 1 }, ...inputs.args });
  });
}

/** An expression for the bin of `x`, and the scalars that it names. */
interface Binning {
  readonly expression: string;
  readonly scalars: Inputs;
}

function floatBins(type: FloatName, { bins, min = 0, max = Number(min) + bins }: HistogramOptions): Binning {
  const round = type === "double" ? Number : Math.fround;
  const [low, high] = [min, max].map((end) => (typeof end === "number" ? round(end) : Number.NaN)) as [number, number];
  const scale = round(bins / (high - low));
  if (!(scale > 0 && Number.isFinite(scale) && Number.isFinite(round(high - low)))) {
    throw invalid("[min, max]", [min, max], `two numbers in rising order, a finite distance apart as ${type}s`);
  }
  return {
    expression: "x >= low && x < high ? min((uint)((x - low) * scale), last) : UINT_MAX",
    scalars: { low, high, scale, last: { uint: bins - 1 } },
  };
}

/** Exact: the bin is `(x - min) * bins / (max - min)`, with the fraction in its lowest terms. */
function integerBins(type: ScalarName, { bins, min = 0, max }: HistogramOptions): Binning {
  const low = wholeNumber("min", min);
  const high = max === undefined ? low + BigInt(bins) : wholeNumber("max", max);
  const [least, most] = sizeOf(type) === 8 ? (SCALARS[type].range ?? []) : [-(2n ** 62n), 2n ** 62n];
  if (low >= high || low < (least as bigint) || high - 1n > (most as bigint)) {
    throw invalid("[min, max]", [min, max], `two integers in rising order, from ${least} to ${(most as bigint) + 1n}`);
  }
  const span = high - low;
  const common = gcd(span, BigInt(bins));
  const [times, over] = [BigInt(bins) / common, span / common];
  if ((span - 1n) * times >= 2n ** 64n || over >= 2n ** 64n) {
    throw failure("InvalidArgument", `A range of ${span} is too wide for ${bins} bins; make it a multiple of bins.`);
  }
  const bin = times === over ? "x - low" : "(x - low) * times / over";
  return {
    expression: `x - low <= last ? ${bin} : UINT_MAX`,
    scalars: {
      low: { ulong: BigInt.asUintN(64, low) },
      last: { ulong: span - 1n },
      times: { ulong: times },
      over: { ulong: over },
    },
  };
}

function wholeNumber(name: string, given: unknown): bigint {
  if (typeof given !== "bigint" && !Number.isInteger(given)) throw invalid(name, given, "an integer, as x holds");
  return BigInt(given as number | bigint);
}

function gcd(a: bigint, b: bigint): bigint {
  return b === 0n ? a : gcd(b, a % b);
}
