// `take`, and `scatter` with "set", only move bytes. They move the widest words that the layouts allow, so one kernel
// serves every element type, and whole rows go 16 bytes at a time.

import type { DeviceArray } from "../../compute/index.ts";
import { viewOf } from "../../compute/internal.ts";
import { broadcastStrides, lengthOf, mergeAxes, type NumericName, type Shape, type View } from "../../layout/index.ts";
import { template } from "../shared/template.ts";
import { type WalkedArray, walk } from "../shared/walk.ts";
import source from "./move.cl" with { type: "text" };
import { SELECTION_FILES, type Selection, selectionArguments, selectionDefines } from "./selection.ts";

type Word = readonly [bytes: number, type: NumericName];

const WORDS: readonly Word[] = [
  [16, "uint4"],
  [8, "ulong"],
  [4, "uint"],
  [2, "ushort"],
  [1, "uchar"],
];

/** Words for each work-item. */
const itemsFor = (group: number): number => (group === 1 ? 16384 : 4);

const moveProgram = template((defines: Readonly<Record<string, string | number | boolean>>, { group }) => ({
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

function asWords(selection: Selection, other: View): Words {
  const { elementBytes } = other;
  const inBytes = (strides: readonly number[]) => strides.map((stride) => stride * elementBytes);
  const { sizes, strides } = mergeAxes(
    selection.shape,
    [inBytes(selection.originStrides), inBytes(broadcastStrides(other, selection.shape)), selection.indexStrides],
    [...selection.shape.keys()],
  );
  const [origins, others, indices] = strides as [number[], number[], number[]];
  let stretchBytes = elementBytes;
  if (origins.at(-1) === elementBytes && others.at(-1) === elementBytes && indices.at(-1) === 0) {
    stretchBytes *= sizes.pop() as number;
    for (const own of strides) own.pop();
  }
  const distances = [stretchBytes, selection.array.byteOffset, other.byteOffset];
  distances.push(...origins, ...others, ...inBytes(selection.strides));
  const [bytes, type] = WORDS.find(([bytes]) => distances.every((distance) => distance % bytes === 0)) as Word;
  const inWords = (strides: number[]) => [...strides.map((stride) => stride / bytes), 1];
  return {
    type,
    bytes,
    shape: [...sizes, stretchBytes / bytes],
    originStrides: inWords(origins),
    otherStrides: inWords(others),
    indexStrides: [...indices, 0],
  };
}

/** Copies between a selection and `other`, which stretches to its shape and is apart from it. */
export function move(selection: Selection, direction: "take" | "set", other: DeviceArray): void {
  if (lengthOf(selection.shape) === 0) return;
  const { array, indices } = selection;
  const { type, bytes, shape, originStrides, otherStrides, indexStrides } = asWords(selection, viewOf(other));
  const isTake = direction === "take";
  const side = (name: string, array: DeviceArray, strides: readonly number[], isRead: boolean): WalkedArray => {
    const view = { shape, strides, byteOffset: array.byteOffset, elementBytes: bytes };
    return { name, array, role: isRead ? "read" : "write", seenAs: { view, type } };
  };
  const arrays: WalkedArray[] = [
    side("origins", array, originStrides, isTake),
    side("other", other, otherStrides, !isTake),
    { name: "indices", array: indices, role: "read", strides: indexStrides },
  ];
  const walked = walk({ gpu: array.gpu, shape, arrays, oneByOne: true });
  const defines = { WORD: type, IS_TAKE: isTake, LINE_HAS_ONE_INDEX: shape.at(-1) !== 1 };
  const { target, dispatch } = moveProgram(array.gpu, { ...selectionDefines(selection), ...defines }, walked);
  const { columns: count } = walked;
  const groups = Math.ceil(count / (target.group * itemsFor(target.group)));
  dispatch("move", groups, { count, ...selectionArguments(selection, viewOf(array).elementBytes / bytes) });
}
