// A short loop of fixed length is unrolled in two cases, whatever the driver's compiler would have thought of its size.
// A GPU keeps a work-item's array in registers only if every index is a constant. And a CPU calculates neighbouring
// elements of a stencil together only if that has no loops. A longer loop may be unrolled in part.

import { type Contents, expressionsIn, flattened, type Loop, operandsOf, type Place, resolved } from "../tree.ts";

const MOST_TURNS = 64;
/** Of the unrolled loop, in nodes of the tree. */
const MOST_SIZE = 16_000;
/** A stencil's code is there several times: for its interior and its edges, and for packs and single elements. */
const MOST_STENCIL_SIZE = 2000;
const MOST_TILE_BODY = 150;

function placesIn(contents: Contents): Place[] {
  if (contents.is === "parts") return contents.parts.flatMap(placesIn);
  if (contents.is === "scalar")
    return (contents.op === "load" ? [contents.place] : contents.operands).flatMap(placesIn);
  return [resolved(contents)];
}

const indexesPrivateArray = (place: Place): boolean =>
  place.memory.space === "private" && expressionsIn(place).some(({ op }) => op !== "constant");

const isByAxes = ({ path }: Place): boolean => path.some((step) => "checks" in step);

/** Infinity for a loop without a fixed length. */
function turnsOf({ counter, condition, update }: Loop): number {
  const [left, right] = condition.operands;
  const isCounted =
    left?.op === "variable" && left.variable === counter && right?.op === "constant" && update.length === 1;
  const turns = isCounted && counter?.range ? counter.range[1] - counter.range[0] : undefined;
  return turns === undefined ? Infinity : Number(turns);
}

/** The pragma that goes before a loop, if any. */
export function unrollingOf(loop: Loop, isForNvidia: boolean): string[] {
  if (turnsOf(loop) === Infinity) return [];
  const statements = flattened(loop.body);
  if (statements.some(({ is }) => is === "barrier")) return [];
  const inner = statements.filter((statement) => statement.is === "loop");
  const operands = statements.flatMap(operandsOf);
  const once = operands.flatMap(expressionsIn).reduce((sum, { size }) => sum + size, 0);
  const size = [loop, ...inner].reduce((size, each) => size * turnsOf(each), once);
  const places = operands.flatMap(placesIn);
  const isShort = [loop, ...inner].every((each) => turnsOf(each) <= MOST_TURNS);
  if (isShort && size <= MOST_STENCIL_SIZE && places.some(isByAxes)) return ["#pragma unroll"];
  // Only the innermost, since the sizes of nested loops multiply.
  if (inner.length > 0) return [];
  if (isShort) return size <= MOST_SIZE && places.some(indexesPrivateArray) ? ["#pragma unroll"] : [];
  // Left to itself, NVIDIA's compiler unrolls a pass over a tile too little to hide the wait for local memory.
  const walksTile = isForNvidia && once <= MOST_TILE_BODY && places.some(({ memory }) => memory.space === "local");
  return walksTile ? ["#pragma unroll 32"] : [];
}
