// A stencil reads at its own index plus small offsets. Away from the edges, none of those reads needs a check or a
// border, and a kernel can tell that from the index alone, for a whole pack at once.

import type { Expression, Range, Variable } from "../tree.ts";
import { fits, RESULTS } from "./intervals.ts";

/** An index that is always within `offsets` of one of the function's own. */
export interface Reach {
  readonly from: Variable;
  readonly offsets: Range;
}

const NEAR: Range = [-1024n, 1024n];
const MOST_STEPS = 16;

/** The ranges must be known. */
export function reachOf(index: Expression, steps: number = MOST_STEPS): Reach | undefined {
  if (steps === 0 || index.kind !== "whole") return undefined;
  if (index.op === "variable") {
    const { isIndex, definition } = index.variable;
    return isIndex ? { from: index.variable, offsets: [0n, 0n] } : definition && reachOf(definition, steps - 1);
  }
  if (index.op !== "+" && index.op !== "-") return undefined;
  const [a, b] = index.operands as [Expression, Expression];
  const [base, offset] = index.op === "+" && fits(a.range as Range, NEAR) ? [b, a] : [a, b];
  const reach = fits(offset.range as Range, NEAR) ? reachOf(base, steps - 1) : undefined;
  return reach && { from: reach.from, offsets: RESULTS[index.op]?.(reach.offsets, offset.range as Range) as Range };
}
