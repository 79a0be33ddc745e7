// Adds up a formula's values. Integers wrap only in a type that the caller has named. Otherwise their total is exact:
// where 64 bits might not hold it, it has 128, as a ulong2 with the low half first.

import type { Code } from "../../codegen/index.ts";
import { failure } from "../../errors.ts";
import { SCALARS, type ScalarName } from "../../layout/index.ts";
import { remember } from "../../memo.ts";
import type { Operator } from "../../plan/index.ts";
import { addition, expressionOperator } from "../shared/operator.ts";
import { ownCode } from "../shared/own-code.ts";
import { isFloat, isSigned } from "../shared/scalars.ts";
import { countOf, type Folding, type FoldOptions, foldAll, foldAlong, hasAxis } from "./fold.ts";
import { skippingNaN } from "./skip-nan.ts";

export interface Sum extends Pick<Folding, "name" | "inputs" | "formula"> {
  /** The type of the terms, and the most bits that the size of an integer among them takes. */
  readonly terms: ScalarName;
  readonly bits: number;
  /** The type of the result, and whether the caller has named it. */
  readonly type: ScalarName;
  readonly isNamed: boolean;
  /** An awaited total of integers is a bigint even so, since the inputs are. */
  readonly isBigint: boolean;
}

/** The usual carry, `a.x + b.x < a.x`, is optimized to a comparison of vectors, which Oclgrind takes for 255. */
const CARRYING = "(ulong2)(a.x + b.x, a.y + b.y + (~a.x < b.x))";

/** Adds integers in 128 bits. */
export function exactAddition(terms: ScalarName): { term: Code; operator: Operator } {
  const term = ownCode({ x: terms }, "ulong2", isSigned(terms) ? "(ulong2)(x, x >> 63)" : "(ulong2)(x, 0)");
  return { term, operator: expressionOperator("ulong2", CARRYING, [0, 0]) };
}

const narrowings = new Map<ScalarName, Code>();

/** Such a total as a `long` or a `ulong`, which must hold it. */
export function narrowing(type: ScalarName): Code {
  return remember(narrowings, type, () => {
    const message = `A sum is more than the type ${type} holds. Pass { type: "double" } to round it, or { type: "${type}" } to wrap it.`;
    const high = isSigned(type) ? "(ulong)((long)total.x >> 63)" : "0";
    return ownCode({ total: "ulong2" }, type, `js_check(total.y == ${high}, js_checked, 0), total.x`, [{ message }]);
  });
}

function foldingOf(sum: Sum, options: FoldOptions): Folding {
  const { name, inputs, terms, bits, type, isNamed } = sum;
  const formula = skippingNaN(sum.formula, terms, 0, options);
  const fits = isNamed || isFloat(terms) || (terms === type && 2 ** bits * countOf(options, inputs.shape) <= 2 ** 63);
  if (fits) return { name, inputs, formula, operator: addition(inputs.gpu, terms) };
  return { name, inputs, formula, ...exactAddition(terms) };
}

function along(sum: Sum, options: FoldOptions): unknown {
  const [folding, { type }] = [foldingOf(sum, options), sum];
  if (folding.term === undefined) return foldAlong(folding, { type }, options);
  return foldAlong(folding, { type, code: narrowing(type) }, options);
}

/** The total of everything. */
export async function addAll(sum: Sum, options: FoldOptions): Promise<number | bigint> {
  const [low, high] = await foldAll(foldingOf(sum, options), options);
  if (typeof low === "number") return sum.type === "half" ? Math.f16round(low) : low;
  const total = high === undefined ? (low as bigint) : (BigInt.asIntN(64, high as bigint) << 64n) + (low as bigint);
  if (sum.isNamed || sum.isBigint) return total;
  if (Number.isSafeInteger(Number(total))) return Number(total);
  const [least, most] = SCALARS[sum.type].range as readonly [bigint, bigint];
  const fix =
    least <= total && total <= most
      ? `{ type: "${sum.type}" } to get it as a bigint`
      : '{ type: "double" } to round it';
  throw failure("InvalidArgument", `The sum, ${total}, is more than a number holds exactly. Pass ${fix}.`);
}

/** Along axes it gives an array. Otherwise it gives a promise, which also has any error of `check`. */
export function addUp(check: () => Sum, options: FoldOptions): unknown {
  return hasAxis(options) ? along(check(), options) : Promise.try(() => addAll(check(), options));
}
