// `take`, and `scatter` with "set", only move bytes. They move the widest words that the layouts allow, so one kernel
// serves every element type, and whole rows go 16 bytes at a time.

import type { Defines } from "../../codegen/index.ts";
import { broadcastStrides, lengthOf, type NumericName, type Shape, type View, widestWord } from "../../layout/index.ts";
import { type Operand, type Planner, template, type WalkedArray, walk } from "../../plan/index.ts";
import source from "./move.cl" with { type: "text" };
import { SELECTION_FILES, type Selection, selectionArguments, selectionDefines } from "./selection.ts";

/** Words for each work-item. */
const itemsFor = (group: number): number => (group === 1 ? 16384 : 4);

const moveProgram = template((defines: Defines, { group }) => ({
  defines: { ...defines, ITEMS: itemsFor(group) },
  files: { ...SELECTION_FILES, "move.cl": source },
}));

/** A selection and its other side, as words. The last axis counts words that have one index, and no gaps. */
interface Words {
  readonly type: NumericName;
  readonly bytes: number;
  readonly shape: Shape;
  readonly originStrides: readonly number[];
  readonly otherStrides: readonly number[];
  readonly indexStrides: readonly number[];
}

function asWords({ array, shape, originStrides, indexStrides, strides }: Selection, other: View): Words {
  const otherStrides = broadcastStrides(other, shape);
  const { elementBytes } = other;
  // The last axes join in a stretch of elements, for as long as they share an index and neither side has a gap.
  let [rank, stretch] = [shape.length, 1];
  const joins = (axis: number) =>
    shape[axis] === 1 ||
    (indexStrides[axis] === 0 && originStrides[axis] === stretch && otherStrides[axis] === stretch);
  while (rank > 0 && joins(rank - 1)) stretch *= shape[--rank] as number;

  const [origins, others] = [originStrides.slice(0, rank), otherStrides.slice(0, rank)];
  const distances = origins.concat(others, strides, stretch).map((distance) => distance * elementBytes);
  const [bytes, type] = widestWord([array.view.byteOffset, other.byteOffset, ...distances]);

  const inWords = (elements: number) => (elements * elementBytes) / bytes;
  return {
    type,
    bytes,
    shape: [...shape.slice(0, rank), inWords(stretch)],
    originStrides: [...origins.map(inWords), 1],
    otherStrides: [...others.map(inWords), 1],
    indexStrides: [...indexStrides.slice(0, rank), 0],
  };
}

/** Copies between a selection and `other`, which stretches to its shape and is apart from it. */
export function planMove(planner: Planner, selection: Selection, direction: "take" | "set", other: Operand): void {
  if (lengthOf(selection.shape) === 0) return;
  const { array, indices } = selection;
  const { type, bytes, shape, originStrides, otherStrides, indexStrides } = asWords(selection, other.view);
  const isTake = direction === "take";
  const side = (name: string, array: Operand, strides: readonly number[], isRead: boolean): WalkedArray => {
    const view = { shape, strides, byteOffset: array.view.byteOffset, elementBytes: bytes };
    return { name, array: array.with(view, type), role: isRead ? "read" : "write" };
  };
  const arrays: WalkedArray[] = [
    side("origins", array, originStrides, isTake),
    side("other", other, otherStrides, !isTake),
    { name: "indices", array: indices, role: "read", strides: indexStrides },
  ];
  const walked = walk(planner, { shape, arrays, oneByOne: true });
  const words = array.view.elementBytes / bytes;
  const defines = { WORD: type, IS_TAKE: isTake, LINE_HAS_ONE_INDEX: shape.at(-1) !== 1 };
  const { target, launch } = moveProgram(planner, { ...selectionDefines(selection, words), ...defines }, walked);
  const { columns: count } = walked;
  const groups = Math.ceil(count / (target.group * itemsFor(target.group)));
  launch("move", groups, { count, ...selectionArguments(selection, words) });
}
