// What a filter's kernels calculate in, and how samples become that and come back.

import { isFloat, sizeOf } from "../../algorithms/internal.ts";
import { type Defines, inline } from "../../codegen/index.ts";
import { SCALARS, type ScalarName } from "../../layout/index.ts";
import { isSerial, type Target } from "../../plan/index.ts";
import { type Real, rounded, vectorOf } from "../shared/samples.ts";

/** A sum is of reals. The others compare *keys*: integers in the order of the samples, in which NaN wins. */
export type Fold = "sum" | "min" | "max";

export interface Arithmetic {
  readonly fold: Fold;
  /** The type of a total. */
  readonly type: ScalarName;
}

/** For each floating type: the integer of its size, and the bits of its magnitude and of infinity. */
const FLOAT_BITS = {
  half: { bits: "short", magnitude: "0x7fff", infinity: "0x7c00" },
  float: { bits: "int", magnitude: "0x7fffffff", infinity: "0x7f800000" },
  double: { bits: "long", magnitude: "0x7fffffffffffffffL", infinity: "0x7ff0000000000000L" },
} as const;

/** The type that samples are compared in. */
export const bitsOf = (type: ScalarName): ScalarName => (isFloat(type) ? FLOAT_BITS[type].bits : type);

/** A GPU has no registers narrower than an int. */
export function ordering(target: Target, fold: "min" | "max", type: ScalarName): Arithmetic {
  return { fold, type: isSerial(target) || sizeOf(type) >= 4 ? bitsOf(type) : "int" };
}

/** A sample as the kernels that compare take it. */
export function asBits(type: ScalarName, value: number | bigint): number | bigint {
  if (!isFloat(type)) return value;
  const stored = new SCALARS[type].array(1).fill(value as never);
  return new SCALARS[bitsOf(type)].array(stored.buffer)[0] as number | bigint;
}

/** The key of a NaN, in OpenCL C. As bits it is a NaN too. */
export function nanKey(fold: Fold, type: ScalarName): string | undefined {
  return isFloat(type) ? `${fold === "min" ? "~" : ""}${FLOAT_BITS[type].magnitude}` : undefined;
}

export interface Conversion extends Arithmetic {
  readonly input: ScalarName;
  readonly output: ScalarName;
  readonly lanes: number;
}

const loadText = (lanes: number): string => (lanes === 1 ? "*at" : `vload${lanes}(0, at)`);
const storeText = (lanes: number, value: string): string =>
  lanes === 1 ? `*at = ${value};` : `vstore${lanes}(${value}, 0, at);`;

/** The statements that turn the `samples` that were loaded to a value, and those that store the value `x` at `at`. */
type Accesses = (conversion: Conversion) => { value: string[]; store: string[] };

const realAccesses: Accesses = ({ type, input, output, lanes }) => {
  const width = lanes === 1 ? "" : lanes;
  const sample = input === "half" ? `vload_half${width}(0, (const half*)&samples)` : "samples";
  const result = rounded("x", type as Real, output, lanes);
  return {
    value: [`return convert_${vectorOf(type, lanes)}(${sample});`],
    store: [output === "half" ? `vstore_half${width}(${result}, 0, (global half*)at);` : storeText(lanes, result)],
  };
};

/** Turns the bits in `x` to a key, or back. */
function flip(sample: ScalarName, value: string): string[] {
  return isFloat(sample) ? [`x = x < (${value})0 ? x ^ (${value})${FLOAT_BITS[sample].magnitude} : x;`] : [];
}

function keyFrom(bits: string, { fold, type, input, lanes }: Conversion): string[] {
  const value = vectorOf(type, lanes);
  const widened = `${value} x = convert_${value}(${bits});`;
  if (!isFloat(input)) return [widened, "return x;"];
  const [magnitude, infinity] = [FLOAT_BITS[input].magnitude, FLOAT_BITS[input].infinity].map((n) => `(${value})${n}`);
  const key = `(x & ${magnitude}) > ${infinity} ? (${value})(${nanKey(fold, input)}) : x < (${value})0 ? x ^ ${magnitude} : x`;
  return [widened, `return ${key};`];
}

const keyAccesses: Accesses = (conversion) => {
  const { type, output, lanes } = conversion;
  return {
    value: keyFrom("samples", conversion),
    store: [...flip(output, vectorOf(type, lanes)), storeText(lanes, `convert_${vectorOf(bitsOf(output), lanes)}(x)`)],
  };
};

/** `load` and `store` move a value, `load_one` and `store_one` a lane, `value_of` what was loaded, and `filling` the border's number. */
export function conversionSource(conversion: Conversion): string {
  const isSum = conversion.fold === "sum";
  const functions = (suffix: string, type: string, lanes: number) => {
    const { value, store } = (isSum ? realAccesses : keyAccesses)({ ...conversion, lanes });
    return [
      inline(`${type} value_of${suffix}(${lanes === 1 ? "IN" : `VECTOR(IN, ${lanes})`} samples)`, ...value),
      inline(`${type} load${suffix}(global const IN* at)`, `return value_of${suffix}(${loadText(lanes)});`),
      inline(`void store${suffix}(global OUT* at, ${type} x)`, ...store),
    ];
  };
  const filling = isSum ? ["return fill;"] : keyFrom("fill", { ...conversion, lanes: 1 });
  return [
    ...functions("", "V", conversion.lanes),
    ...functions("_one", "T", 1),
    inline("T filling(FILL fill)", ...filling),
  ].join("\n");
}

/** The least value of an integer type, in OpenCL C. The greatest is its complement. */
function lowest(type: ScalarName): string {
  return type.startsWith("u") ? "0" : `(${type})((u${type})1 << ${8 * sizeOf(type) - 1})`;
}

export function arithmeticDefines({ fold, type, input, output, lanes }: Conversion): Defines {
  const common = { T: type, V: vectorOf(type, lanes), LANES: lanes };
  if (fold === "sum") {
    const stored = (sample: ScalarName) => (sample === "half" ? "ushort" : sample);
    return {
      ...common,
      IN: stored(input),
      OUT: stored(output),
      FILL: type,
      IDENTITY: "(V)0",
      "TAP(taps, at)": "taps[at]",
      "FOLD(total, value, tap)": "(total + value * (T)tap)",
      "SCALED(total)": "total * scale",
    };
  }
  return {
    ...common,
    IN: bitsOf(input),
    OUT: bitsOf(output),
    FILL: bitsOf(input),
    IDENTITY: `(V)((T)${fold === "min" ? "~(T)" : ""}${lowest(type)})`,
    "TAP(taps, at)": 0,
    "FOLD(total, value, tap)": `(value ${fold === "min" ? "<" : ">"} total ? value : total)`,
    "SCALED(total)": "total",
  };
}
