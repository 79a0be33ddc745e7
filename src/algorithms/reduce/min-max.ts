import type { DeviceArray } from "../../compute/index.ts";
import { failure } from "../../errors.ts";
import type { ScalarName, ValueOf } from "../../layout/index.ts";
import { checkArray, type ScalarArray } from "../shared/array-checks.ts";
import { operator } from "../shared/flat-operator.ts";
import { radixKeyOf } from "../shared/radix-key.ts";
import { bitsOf, isFloat, sizeOf } from "../shared/scalars.ts";
import { type Folding, foldKnown } from "./plan.ts";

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

async function extreme(given: unknown, end: End): Promise<unknown> {
  const x = checkNotEmpty(given, end);
  return (await foldKnown(end, () => extremeFolding(x.type, end), x))[0];
}

/** `fmin` and `fmax` would drop NaN, and may give either zero. Zeros, and subnormals where they are flushed, tie. */
function extremeFolding(type: ScalarName, end: End): Folding {
  const [beats, other, identity] = end === "min" ? ["<", "max", Infinity] : [">", "min", -Infinity];
  // As signed integers, floats keep their order unless both are negative.
  const signed = bitsOf(type).slice(1);
  const [a, b] = [`as_${signed}(a)`, `as_${signed}(b)`];
  const tie = `as_${type}((${signed})((${a} & ${b}) < 0 ? ${other}(${a}, ${b}) : ${end}(${a}, ${b})))`;
  const op = isFloat(type) ? `a == b ? ${tie} : a ${beats} b || a != a ? a : b` : `${end}(a, b)`;
  return { expression: "x", operator: operator(type, op, identity) };
}

async function indexOfExtreme(given: unknown, end: End): Promise<number> {
  const x = checkNotEmpty(given, `arg${end}`);
  const packed = sizeOf(x.type) <= 4 && x.length <= 2 ** 32;
  const name = `arg${end} of ${x.type}${packed ? ", packed" : ""}`;
  const pair = await foldKnown(name, () => pairFolding(x.type, end, packed), x.as(bitsOf(x.type)));
  return Number(packed ? BigInt.asUintN(32, pair[0] as bigint) : pair[1]);
}

const MOST = 2n ** 64n - 1n;

/** Finds the least pair of rank and index, from an element's bits. Packed, the pair is one integer. */
function pairFolding(type: ScalarName, end: End, packed: boolean): Folding {
  // Adding one wraps NaN round from the highest rank to the lowest.
  const rank = `(${bitsOf(type)})((${radixKeyOf(type, end === "max").rank}) + ${isFloat(type) ? 1 : 0})`;
  if (packed) {
    return {
      expression: `(ulong)${rank} << 32 | (uint)i`,
      operator: { type: "ulong", op: "min(a, b)", identity: MOST },
    };
  }
  const op = "a.x < b.x || (a.x == b.x && a.y < b.y) ? a : b";
  return { expression: `(ulong2)(${rank}, i)`, operator: { type: "ulong2", op, identity: [MOST, MOST] } };
}

function checkNotEmpty(given: unknown, name: string): ScalarArray {
  const x = checkArray("x", given);
  if (x.length === 0) throw failure("InvalidArgument", `x is empty, so it has no ${name}; check its length first.`);
  return x;
}
