// `take`, and `scatter` with "set", only move bytes. They move the widest words that the layouts allow, so one kernel
// serves every element type, and whole rows go 16 bytes at a time.

import type { DeviceArray } from "../../compute/index.ts";
import { viewOf } from "../../compute/internal.ts";
import { broadcastStrides, lengthOf, mergeAxes, type NumericName } from "../../layout/index.ts";
import { template } from "../shared/template.ts";
import { walk } from "../shared/walk.ts";
import source from "./move.cl" with { type: "text" };
import { SELECTION_FILES, type Selection, selectionArguments, selectionDefines } from "./selection.ts";

const WORDS: readonly (readonly [bytes: number, type: NumericName])[] = [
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

/** Copies between a selection and `other`, which stretches to its shape and is apart from it. */
export function move(selection: Selection, direction: "take" | "set", other: DeviceArray): void {
  const { array, indices, originStrides, indexStrides } = selection;
  if (lengthOf(selection.shape) === 0) return;
  const { gpu } = array;
  const { elementBytes } = viewOf(array);

  // An element's bytes are one more axis. It joins those before it as far as both sides have no gaps.
  const inBytes = (strides: readonly number[]) => [...strides.map((stride) => stride * elementBytes), 1];
  const withBytes = [...selection.shape, elementBytes];
  const { sizes, strides } = mergeAxes(
    withBytes,
    [inBytes(originStrides), inBytes(broadcastStrides(viewOf(other), selection.shape)), [...indexStrides, 0]],
    [...withBytes.keys()],
  );
  const [originSteps, otherSteps, indexSteps] = strides as [number[], number[], number[]];
  const isDense = originSteps.at(-1) === 1 && otherSteps.at(-1) === 1 && indexSteps.at(-1) === 0;
  if (!isDense) for (const list of [sizes, ...strides]) list.push(list === indexSteps ? 0 : 1);
  const stretch = sizes.pop() as number;
  const multiples = [stretch, array.byteOffset, other.byteOffset].concat(
    originSteps.slice(0, -1),
    otherSteps.slice(0, -1),
    selection.strides.map((stride) => stride * elementBytes),
  );
  const [bytes, type] = WORDS.find(([bytes]) => multiples.every((each) => each % bytes === 0)) as (typeof WORDS)[0];

  const shape = [...sizes, stretch / bytes];
  const inWords = ({ byteOffset }: DeviceArray, steps: number[]) => ({
    view: { shape, strides: steps.map((step) => step / bytes).with(-1, 1), byteOffset, elementBytes: bytes },
    type,
  });
  const isTake = direction === "take";
  const walked = walk({
    gpu,
    shape,
    oneByOne: true,
    arrays: [
      { name: "origins", array, role: isTake ? "read" : "write", seenAs: inWords(array, originSteps) },
      { name: "other", array: other, role: isTake ? "write" : "read", seenAs: inWords(other, otherSteps) },
      { name: "indices", array: indices, role: "read", strides: indexSteps },
    ],
  });
  const defines = { ...selectionDefines(selection), WORD: type, IS_TAKE: isTake, LINE_HAS_ONE_INDEX: stretch > bytes };
  const { target, dispatch } = moveProgram(gpu, defines, walked);
  const { columns: count } = walked;
  const groups = Math.ceil(count / (target.group * itemsFor(target.group)));
  dispatch("move", groups, { count, ...selectionArguments(selection, elementBytes / bytes) });
}
