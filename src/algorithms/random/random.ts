import { checkKeys, noMore } from "../../check.ts";
import { type Defines, PHILOX_SOURCE, type SeedOptions, seedAndStream } from "../../codegen/index.ts";
import type { DeviceArray } from "../../compute/index.ts";
import { type ComputeDevice, checkDevice, submit } from "../../compute/internal.ts";
import { invalid } from "../../errors.ts";
import { checkShape, SCALARS, type ScalarName } from "../../layout/index.ts";
import {
  defineOperation,
  type Given,
  isSerial,
  type ScalarOperand,
  template,
  valueType,
  walk,
} from "../../plan/index.ts";
import { withOutput } from "../shared/array-checks.ts";
import { arithmeticType, bitsOf, type FloatName, isFloat, scalarValue, sizeOf, wider } from "../shared/scalars.ts";
import normal from "./normal.cl" with { type: "text" };
import source from "./random.cl" with { type: "text" };

/** Options of `random`. */
export interface RandomOptions<Type extends ScalarName> extends SeedOptions {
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
type Method = "bits" | "range" | "uniform" | "normal";
type Draw = [method: Method, base: number | bigint, spread: number | bigint, most: number];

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
  const [method, ...range] = drawFor(type, options);
  const numbers = [...seedAndStream(options), ...range];
  return withOutput(options.out, { gpu, type, shape: sizes }, (out) =>
    submit(gpu, RANDOM, { method }, { reads: [], writes: [out], numbers }),
  );
}

const PRECISIONS: Partial<Record<ScalarName, number>> = { half: 11, float: 24, double: 53 };

/** A range takes at least twice an element's bits, which leaves a bias of less than one part in 2^32. */
function definesOf(method: Method, type: ScalarName): Defines {
  const DRAW_BYTES = Math.max(sizeOf(type), 4);
  const BITS = DRAW_BYTES === 8 ? "ulong" : "uint";
  if (method === "bits") return { METHOD_BITS: 1, DRAW_BYTES, BITS, REAL: bitsOf(type) };
  if (method === "range") return { METHOD_RANGE: 1, DRAW_BYTES: 2 * DRAW_BYTES, BITS: "ulong", REAL: "ulong" };
  const [REAL, PRECISION] = [wider(type, "float"), PRECISIONS[type] as number];
  if (method === "normal") return { METHOD_NORMAL: 1, DRAW_BYTES, BITS, REAL };
  return { METHOD_UNIFORM: 1, DRAW_BYTES, BITS, REAL, PRECISION, STEP: `0x1p-${PRECISION}f` };
}

/** Elements for each work-item. */
const itemsFor = (group: number): number => (group === 1 ? 8192 : 64);

const randomProgram = template(({ method, type }: { method: Method; type: ScalarName }, target) => ({
  defines: { T: valueType(target, type), ...definesOf(method, type), ITEMS: itemsFor(target.group) },
  files: { "philox.cl": PHILOX_SOURCE, "normal.cl": method === "normal" ? normal : "", "random.cl": source },
}));

const RANDOM = defineOperation(
  "random",
  ({ writes: [out], number }: Given<[], [ScalarOperand]>, { method }: { method: Method }) => {
    const { type, shape, length: count } = out;
    const named = { count, seed: number(), stream: number(), base: number(), spread: number(), most: number() };
    return {
      plan(planner) {
        // Storing one by one lets a CPU's compiler vectorise across blocks.
        const oneByOne = isSerial(planner.target);
        const walked = walk(planner, { shape, arrays: [{ name: "out", array: out, role: "write" }], oneByOne });
        const { target, launch } = randomProgram(planner, { method, type }, walked);
        launch("generate", Math.ceil(count / (target.group * itemsFor(target.group))), named);
      },
    };
  },
);

function drawFor(type: ScalarName, options: Options): Draw {
  const isNormal = options?.distribution === "normal";
  const own = isNormal ? (["mean", "deviation"] as const) : (["min", "max"] as const);
  checkKeys("options", options, ["seed", "stream", "distribution", "out", ...own]);
  const { distribution = "uniform" } = options;
  if (distribution === "uniform") return isFloat(type) ? uniformFloats(type, options) : uniformIntegers(type, options);
  if (isNormal && isFloat(type)) return normalFloats(type, options);
  throw invalid("distribution", distribution, isFloat(type) ? '"uniform" or "normal"' : `"uniform" for ${type}`);
}

function uniformIntegers(type: ScalarName, { min, max }: Options): Draw {
  const [least, most] = (SCALARS[type].range ?? []).map(BigInt) as [bigint, bigint];
  const low =
    min === undefined && max === undefined ? least : BigInt(scalarValue("min", min === undefined ? 0 : min, type));
  const high = max === undefined ? most + 1n : typeof max === "bigint" || Number.isInteger(max) ? BigInt(max) : low;
  if (high <= low || high > most + 1n) throw invalid("max", max, `an integer from ${low + 1n} to ${most + 1n}`);
  return low === least && high > most ? ["bits", 0, 0, 0] : ["range", BigInt.asUintN(64, low), high - low, 0];
}

function uniformFloats(type: FloatName, { min = 0, max = 1 }: Options): Draw {
  const [low, high] = [finite("min", min, type), finite("max", max, type)];
  if (high <= low) throw invalid("max", max, `a ${type} above min, which is ${min}`);
  return ["uniform", low, finite("max - min", high - low, wider(type, "float")), nextBelow(high, type)];
}

function normalFloats(type: FloatName, { mean = 0, deviation = 1 }: Options): Draw {
  const real = wider(type, "float");
  const spread = finite("deviation", deviation, real);
  if (spread < 0) throw invalid("deviation", deviation, "a number from 0 up");
  return ["normal", finite("mean", mean, real), spread, 0];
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
