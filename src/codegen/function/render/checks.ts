// The checks of numbers that the analyses could not prove, and what each says when it fails.

import { SCALARS, type ScalarName } from "../../../layout/index.ts";
import { quote } from "../refusal.ts";
import type { Operation } from "../tree.ts";

/** A problem, with its fix. It follows the name of the function. */
type Problem = (operation: Operation) => string;

const shown = ({ origin }: Operation): string => (origin ? quote(origin.node) : "a value");

export const PROBLEMS = {
  overflow: (operation) =>
    `${shown(operation)} passed 2^53, where whole numbers stop being exact. Use bigints, or keep the low bits, with | 0 or Math.imul.`,
  notWhole: (operation) =>
    `${shown(operation)} used NaN, an infinity or a number past 2^53 as a whole number. Test for that first, with Number.isSafeInteger.`,
  zeroDivisor: (operation) =>
    `${shown(operation)} divided ${operation.kind === "bigint" ? "a bigint" : "a whole number"} by zero. Test the divisor first.`,
  bigintOverflow: (operation) =>
    `${shown(operation)} passed 2^127, the limit of a bigint on a device. Keep the low bits, with BigInt.asUintN(64, …).`,
  negativeExponent: (operation) => `${shown(operation)} raised a bigint to a negative power. Test the exponent first.`,
  onlyFloats: () =>
    'a whole number past 2^24 became a real, and this device has only floats, which cannot hold it. To have it rounded, pass { precision: "float" }.',
  chosenFloats: () =>
    'a whole number past 2^24 was rounded to a float, and then used as a whole number again. Keep it apart from reals and from Infinity, or leave out { precision: "float" }.',
} as const satisfies Record<string, Problem>;

/** For a result that does not fit the type that it has by default. */
export function misfit(name: string, type: ScalarName, hasDoubles: boolean): string {
  const { byteSize, range } = SCALARS[type];
  const wider = byteSize < 4 ? "int" : byteSize === 4 || range?.[0] === 0n ? "long" : hasDoubles ? "double" : "float";
  return `${name} was NaN, or outside the range of ${type}, its type by default. Pass { type: "${wider}" } for more room, or { type: "${type}" } to have it wrap.`;
}
