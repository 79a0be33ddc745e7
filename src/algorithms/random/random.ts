import { checkKeys, noMore } from "../../check.ts";
import type { Defines } from "../../codegen/index.ts";
import type { DeviceArray } from "../../compute/index.ts";
import { type ComputeDevice, checkDevice } from "../../compute/internal.ts";
import { invalid } from "../../errors.ts";
import { checkShape, SCALARS, type ScalarName } from "../../layout/index.ts";
import { withOutput } from "../shared/array-checks.ts";
import {
  arithmeticType,
  bitsOf,
  type FloatName,
  isFloat,
  scalarValue,
  sizeOf,
  valueType,
  wider,
} from "../shared/scalars.ts";
import { isSerial } from "../shared/target.ts";
import { template } from "../shared/template.ts";
import { walk } from "../shared/walk.ts";
import normal from "./normal.cl" with { type: "text" };
import philox from "./philox.cl" with { type: "text" };
import source from "./random.cl" with { type: "text" };

/** Options of `random`. */
export interface RandomOptions<Type extends ScalarName> {
  /** Up to 64 bits. A seed gives the same elements on every device. The default is a new one for each call. */
  readonly seed?: number | bigint;
  /** Up to 64 bits that choose among a seed's independent sequences, such as a step number. The default is 0. */
  readonly stream?: number | bigint;
  /** The default is `"uniform"`. Only floating types can be `"normal"`. */
  readonly distribution?: "uniform" | (Type extends FloatName ? "normal" : never);
  /** Uniform: the least value. The default is 0, but an integer type with neither bound takes its whole range. */
  readonly min?: number | bigint;
  /** Uniform: the least value above the range. The default is 1, or for an integer type the end of its range. */
  readonly max?: number | bigint;
  /** Normal: the default is 0. */
  readonly mean?: number;
  /** Normal: the standard deviation. The default is 1. */
  readonly deviation?: number;
  /** Where to write. */
  readonly out?: DeviceArray<Type>;
}

type Options = RandomOptions<ScalarName>;

/** How random bits become elements. See random.cl. */
interface Method {
  readonly defines: Defines;
  readonly args: Record<"base" | "spread" | "most", number | bigint>;
}

/** Elements for each work-item. */
const itemsFor = (group: number): number => (group === 1 ? 8192 : 64);

const randomProgram = template((defines: Defines, { group }) => ({
  defines: { ...defines, ITEMS: itemsFor(group) },
  files: { "philox.cl": philox, "normal.cl": defines.METHOD_NORMAL ? normal : "", "random.cl": source },
}));

/**
 * An array of random numbers, of a length or a shape, from the Philox4x32-10 generator. It is not fit for cryptography.
 *
 * @example random(gpu, "float", 1000, { seed: 1, distribution: "normal" })
 */
export function random<Type extends ScalarName>(
  gpu: ComputeDevice,
  type: Type,
  shape: number | readonly number[],
  options: RandomOptions<NoInfer<Type>> = {},
  ...extra: []
): DeviceArray<Type> {
  noMore("random", extra, "Give the sizes as one list, and all options in one object");
  checkDevice(gpu);
  arithmeticType(gpu, "type", type);
  const sizes = checkShape("shape", shape);
  const method = methodFor(type, options);
  const { seed = crypto.getRandomValues(new BigUint64Array(1))[0], stream = 0 } = options;
  const named = {
    seed: scalarValue("seed", seed, "ulong"),
    stream: scalarValue("stream", stream, "ulong"),
    ...method.args,
  };
  const defines = { T: valueType(gpu, type), BITS: sizeOf(type) === 8 ? "ulong" : "uint", ...method.defines };

  return withOutput(options.out, { gpu, type, shape: sizes }, (out) => {
    if (out.length === 0) return;
    // Storing one by one lets a CPU's compiler vectorise across blocks.
    const walked = walk({
      gpu,
      shape: sizes,
      arrays: [{ name: "out", array: out, role: "write" }],
      oneByOne: isSerial(gpu),
    });
    const { target, dispatch } = randomProgram(gpu, defines, walked);
    dispatch("generate", Math.ceil(out.length / (target.group * itemsFor(target.group))), {
      count: out.length,
      ...named,
    });
  });
}

function methodFor(type: ScalarName, options: Options): Method {
  const isNormal = options?.distribution === "normal";
  const own = isNormal ? (["mean", "deviation"] as const) : (["min", "max"] as const);
  checkKeys("options", options, ["seed", "stream", "distribution", "out", ...own]);
  const { distribution = "uniform" } = options;
  if (distribution === "uniform") return isFloat(type) ? uniformFloats(type, options) : uniformIntegers(type, options);
  if (isNormal && isFloat(type)) return normalFloats(type, options);
  throw invalid("distribution", distribution, isFloat(type) ? '"uniform" or "normal"' : `"uniform" for ${type}`);
}

/** A range takes at least twice an element's bits, which leaves a bias of less than one part in 2^32. */
function uniformIntegers(type: ScalarName, { min, max }: Options): Method {
  const [least, most] = (SCALARS[type].range ?? []).map(BigInt) as [bigint, bigint];
  const low =
    min === undefined && max === undefined ? least : BigInt(scalarValue("min", min === undefined ? 0 : min, type));
  const high = max === undefined ? most + 1n : typeof max === "bigint" || Number.isInteger(max) ? BigInt(max) : low;
  if (high <= low || high > most + 1n) throw invalid("max", max, `an integer from ${low + 1n} to ${most + 1n}`);
  const bytes = Math.max(sizeOf(type), 4);
  if (low === least && high > most) {
    return {
      defines: { METHOD_BITS: 1, DRAW_BYTES: bytes, REAL: bitsOf(type) },
      args: { base: 0, spread: 0, most: 0 },
    };
  }
  return {
    defines: { METHOD_RANGE: 1, DRAW_BYTES: 2 * bytes, REAL: "ulong", BITS: "ulong" },
    args: { base: BigInt.asUintN(64, low), spread: high - low, most: 0 },
  };
}

const PRECISIONS: Record<FloatName, number> = { half: 11, float: 24, double: 53 };

function uniformFloats(type: FloatName, { min = 0, max = 1 }: Options): Method {
  const real = wider(type, "float");
  const [low, high] = [finite("min", min, type), finite("max", max, type)];
  if (high <= low) throw invalid("max", max, `a ${type} above min, which is ${min}`);
  const precision = PRECISIONS[type];
  return {
    defines: {
      METHOD_UNIFORM: 1,
      DRAW_BYTES: sizeOf(real),
      REAL: real,
      PRECISION: precision,
      STEP: `0x1p-${precision}f`,
    },
    args: { base: low, spread: finite("max - min", high - low, real), most: nextBelow(high, type) },
  };
}

function normalFloats(type: FloatName, { mean = 0, deviation = 1 }: Options): Method {
  const real = wider(type, "float");
  const spread = finite("deviation", deviation, real);
  if (spread < 0) throw invalid("deviation", deviation, "a number from 0 up");
  return {
    defines: { METHOD_NORMAL: 1, DRAW_BYTES: sizeOf(real), REAL: real },
    args: { base: finite("mean", mean, real), spread, most: 0 },
  };
}

/** A caller's number, rounded to the type. */
function finite(name: string, given: unknown, type: ScalarName): number {
  const cell = new SCALARS[type].array(1);
  cell[0] = typeof given === "number" ? given : Number.NaN;
  if (!Number.isFinite(cell[0])) throw invalid(name, given, `a number that is finite as a ${type}`);
  return cell[0];
}

/** The greatest value of the type that is less than `value`. */
function nextBelow(value: number, type: FloatName): number {
  const bits = new BigUint64Array(1);
  const cell = new SCALARS[type].array(bits.buffer);
  cell[0] = value === 0 ? -0 : value;
  bits[0] = (bits[0] as bigint) + (value > 0 ? -1n : 1n);
  return cell[0];
}
