import type { DeviceArray } from "../compute/index.ts";
import { failure } from "../errors.ts";
import type { ScalarName } from "../layout/elements.ts";
import { checkArray, type ScalarArray } from "./arguments.ts";
import { bind } from "./inputs.ts";
import { operator } from "./operator.ts";
import { orderOf } from "./order.ts";
import { fold } from "./reduce.ts";
import { bitsOf, isFloat, sizeOf, type ValueOf } from "./scalars.ts";

type End = "min" | "max";

/** The least element. As in `Math.min`, any NaN gives NaN, and -0 is less than 0. An empty array is an error. */
export function min<Type extends ScalarName>(x: DeviceArray<Type>): Promise<ValueOf<Type>> {
  return extreme(x, "min") as Promise<ValueOf<Type>>;
}

/** The greatest element. As in `Math.max`, any NaN gives NaN, and 0 is more than -0. An empty array is an error. */
export function max<Type extends ScalarName>(x: DeviceArray<Type>): Promise<ValueOf<Type>> {
  return extreme(x, "max") as Promise<ValueOf<Type>>;
}

/** The first index at which `min` is found. */
export function argmin(x: DeviceArray<ScalarName>): Promise<number> {
  return indexOfExtreme(x, "min");
}

/** The first index at which `max` is found. */
export function argmax(x: DeviceArray<ScalarName>): Promise<number> {
  return indexOfExtreme(x, "max");
}

/** `fmin` and `fmax` would drop NaN, and may give either zero. Equal floats differ at most in the sign bit. */
const FLOAT_OPS = {
  min: (type: ScalarName) => `a == b ? ${mergeBits(type, "|")} : a < b || a != a ? a : b`,
  max: (type: ScalarName) => `a == b ? ${mergeBits(type, "&")} : a > b || a != a ? a : b`,
};

function mergeBits(type: ScalarName, op: string): string {
  const bits = bitsOf(type);
  return `as_${type}((${bits})(as_${bits}(a) ${op} as_${bits}(b)))`;
}

async function extreme(given: unknown, end: End): Promise<unknown> {
  const x = checkNotEmpty(given, end);
  const op = isFloat(x.type) ? FLOAT_OPS[end](x.type) : `${end}(a, b)`;
  const [value] = await fold(bind({ x }), "x", operator(x.type, op, end === "min" ? Infinity : -Infinity));
  return value;
}

const MOST = 2n ** 64n - 1n;

/** Finds the least pair of rank and index. Where both fit in 32 bits, the pair is one integer. */
async function indexOfExtreme(given: unknown, end: End): Promise<number> {
  const x = checkNotEmpty(given, `arg${end}`);
  const bits = bitsOf(x.type);
  // Adding one wraps NaN round from the highest rank to the lowest.
  const rank = `(${bits})((${orderOf(x.type, end === "max").rank}) + ${isFloat(x.type) ? 1 : 0})`;
  const inputs = bind({ x: x.as(bits) });
  if (sizeOf(bits) <= 4 && x.length <= 2 ** 32) {
    const least = { type: "ulong", op: "min(a, b)", identity: MOST } as const;
    const [pair = 0] = await fold(inputs, `(ulong)${rank} << 32 | (uint)i`, least);
    return Number(BigInt.asUintN(32, BigInt(pair)));
  }
  const op = "a.x < b.x || (a.x == b.x && a.y < b.y) ? a : b";
  const [, index] = await fold(inputs, `(ulong2)(${rank}, i)`, { type: "ulong2", op, identity: [MOST, MOST] });
  return Number(index);
}

function checkNotEmpty(given: unknown, name: string): ScalarArray {
  const x = checkArray("x", given);
  if (x.length === 0) throw failure("InvalidArgument", `x is empty, so it has no ${name}; check its length first.`);
  return x;
}
