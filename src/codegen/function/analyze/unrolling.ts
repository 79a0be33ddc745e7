// A short loop of fixed length is unrolled in two cases, whatever the driver's compiler would have thought of its size.
// A GPU keeps a work-item's array in registers only if every index is a constant. And a CPU calculates neighbouring
// elements of a stencil together only if that has no loops.

import { type Contents, expressionsIn, flattened, type Loop, operandsOf, type Place, resolved } from "../tree.ts";

const MOST_TURNS = 64n;
/** Of the unrolled loop, in nodes of the tree. */
const MOST_SIZE = 16_000;
/** A stencil's code is there several times: for its interior and its edges, and for packs and single elements. */
const MOST_STENCIL_SIZE = 2000;

function placesIn(contents: Contents): Place[] {
  if (contents.is === "parts") return contents.parts.flatMap(placesIn);
  if (contents.is === "scalar")
    return (contents.op === "load" ? [contents.place] : contents.operands).flatMap(placesIn);
  return [resolved(contents)];
}

const indexesPrivateArray = (place: Place): boolean =>
  place.memory.space === "private" && expressionsIn(place).some(({ op }) => op !== "constant");

const isByAxes = ({ path }: Place): boolean => path.some((step) => "checks" in step);

/** Infinity for a loop that cannot be unrolled. */
function turnsOf({ counter, condition, update }: Loop): number {
  const [left, right] = condition.operands;
  const isCounted =
    left?.op === "variable" && left.variable === counter && right?.op === "constant" && update.length === 1;
  const turns = isCounted && counter?.range ? counter.range[1] - counter.range[0] : undefined;
  return turns === undefined || turns > MOST_TURNS ? Infinity : Number(turns);
}

export function isWorthUnrolling(loop: Loop): boolean {
  if (turnsOf(loop) === Infinity) return false;
  const statements = flattened(loop.body);
  if (statements.some(({ is }) => is === "barrier")) return false;
  const inner = statements.filter((statement) => statement.is === "loop");
  const operands = statements.flatMap(operandsOf);
  const once = operands.flatMap(expressionsIn).reduce((sum, { size }) => sum + size, 0);
  const size = [loop, ...inner].reduce((size, each) => size * turnsOf(each), once);
  const places = operands.flatMap(placesIn);
  if (size <= MOST_STENCIL_SIZE && places.some(isByAxes)) return true;
  // Only the innermost, since the sizes of nested loops multiply.
  return inner.length === 0 && size <= MOST_SIZE && places.some(indexesPrivateArray);
}
