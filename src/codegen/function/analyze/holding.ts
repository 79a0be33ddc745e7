// Decides what to do about each operation on whole numbers whose answer may be no integer. As a real it gives
// JavaScript's answer. As an integer it is faster, and is checked. So it stays an integer where the answers that the
// check refuses could only be faults anyway, as in an index, and where the device has no real that would hold it.

import {
  type Expression,
  expressionsIn,
  flattened,
  type Operation,
  operandsOf,
  type Tree,
  type Variable,
} from "../tree.ts";
import { AS_INDEX, AS_INTEGER, AS_OPERAND, AS_REAL, DIGITS, LOW_BITS, SIGN, WHOLE_USES } from "./needs.ts";

/** A power may be a real with or without a fraction. "integer" takes reals back to checked integers. */
export type Holding = "real" | "wholeReal" | "integer";

/** The reals at hand: doubles; floats, as the caller asked; or floats, for want of anything better. */
export type Reals = "doubles" | "chosenFloats" | "onlyFloats";

/** `| 0` makes 0 of NaN and the infinities, and that is what dividing integers by zero gives here. */
export function showsZeroDivisor({ need = 0 }: Expression): boolean {
  return need !== LOW_BITS;
}

function holdingOf(operation: Operation, reals: Reals): Holding | undefined {
  const { op, kind, risks, isWhole, need = 0 } = operation;
  if ((operation as Expression).op === "call") {
    const exponent = operation.operands[1]?.operands[0]?.range;
    return isWhole && exponent && exponent[0] < 0n ? "real" : undefined;
  }
  if (kind === "real")
    return reals !== "doubles" && isWhole && need & WHOLE_USES && !(need & SIGN) ? "integer" : undefined;
  if (kind === "bigint" || risks === undefined || operation.operands[0]?.kind === "real") return undefined;
  if (risks.has("negativeExponent")) return "real";
  if (risks.has("negativeZero") && need & SIGN) return "real";
  if (need & (reals === "doubles" ? AS_INDEX : WHOLE_USES)) return undefined;
  if (risks.has("zeroDivisor")) {
    const isCalculatedWith = need & AS_INTEGER || (need & LOW_BITS && need & AS_OPERAND);
    return showsZeroDivisor(operation) && !isCalculatedWith ? "real" : undefined;
  }
  // A sum seldom gets that far, and its check is cheap.
  const isSum = op === "+" || op === "-";
  return risks.has("overflow") && reals !== "onlyFloats" && (!isSum || need & AS_REAL) ? "wholeReal" : undefined;
}

function isBetterAsReal({ type, need = 0 }: Variable, reals: Reals): boolean {
  return type.kind === "whole" && !(need & WHOLE_USES) && !(reals === "onlyFloats" && need & DIGITS);
}

/** Adds to `holdings`, and gives whether there was anything to add. The needs must be known. */
export function findHoldings(
  { parameters, body, results }: Tree,
  reals: Reals,
  holdings: Map<string, Holding>,
): boolean {
  const known = holdings.size;
  let hasChanged = false;
  const visit = (expression: Expression): void => {
    if (!expression.need) return;
    (expression.op === "load" ? expressionsIn(expression.place) : expression.operands).forEach(visit);
    const { origin } = expression as Operation;
    const holding = origin && holdingOf(expression as Operation, reals);
    const before = origin && holdings.get(origin.site);
    if (!holding || !(before === undefined || (before === "wholeReal" && holding === "real"))) return;
    holdings.set(origin.site, holding);
    hasChanged = true;
  };
  for (const contents of [...flattened(body).flatMap(operandsOf), ...results.map(({ value }) => value)])
    expressionsIn(contents).forEach(visit);
  // The operations come first, since an argument's uses are only settled once theirs are.
  if (hasChanged) return true;
  for (const { owner: each } of parameters) {
    if (!("isMutable" in each) || each.site === undefined || holdings.has(each.site)) continue;
    if (isBetterAsReal(each, reals)) holdings.set(each.site, "real");
  }
  return holdings.size > known;
}
