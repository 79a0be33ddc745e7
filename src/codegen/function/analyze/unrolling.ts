// A GPU keeps a work-item's array in registers only if every index is a constant. So a short loop of fixed length that
// reads or writes such an array is unrolled, whatever the driver's compiler would have thought of its size.

import { type Contents, expressionsIn, flattened, type Loop, operandsOf, resolved } from "../tree.ts";

const MOST_TURNS = 64n;
/** Of the unrolled loop, in nodes of the tree. */
const MOST_SIZE = 16_000;

function indexesPrivateArray(contents: Contents): boolean {
  if (contents.is === "parts") return contents.parts.some(indexesPrivateArray);
  if (contents.is === "scalar")
    return contents.op === "load" ? indexesPrivateArray(contents.place) : contents.operands.some(indexesPrivateArray);
  const place = resolved(contents);
  return place.memory.space === "private" && expressionsIn(place).some(({ op }) => op !== "constant");
}

export function isWorthUnrolling({ counter, condition, body, update }: Loop): boolean {
  const [left, right] = condition.operands;
  const isCounted =
    left?.op === "variable" && left.variable === counter && right?.op === "constant" && update.length === 1;
  const turns = isCounted && counter?.range ? counter.range[1] - counter.range[0] : undefined;
  if (turns === undefined || turns > MOST_TURNS) return false;
  const statements = flattened(body);
  // Only the innermost, since the sizes of nested loops multiply.
  if (statements.some(({ is }) => is === "loop" || is === "barrier")) return false;
  const operands = statements.flatMap(operandsOf);
  const size = operands.flatMap(expressionsIn).reduce((sum, { size }) => sum + size, 0);
  return size * Number(turns) <= MOST_SIZE && operands.some(indexesPrivateArray);
}
