// The launches under `filter`: the elements at which a condition holds move, in order, to the start of other arrays.

import { structAlias, withStructAliases } from "../../codegen/index.ts";
import type { ComputeDevice, DeviceArray } from "../../compute/index.ts";
import { viewOf } from "../../compute/internal.ts";
import type { Buffer } from "../../index.ts";
import { lengthOf, type Shape, sameShape } from "../../layout/index.ts";
import type { Formula } from "../shared/formula.ts";
import { addition } from "../shared/operator.ts";
import readback from "../shared/readback.cl" with { type: "text" };
import { receive } from "../shared/readback.ts";
import { sizeOf } from "../shared/scalars.ts";
import { type Feed, template } from "../shared/template.ts";
import { type WalkedArray, walk } from "../shared/walk.ts";
import source from "./filter.cl" with { type: "text" };
import { type Field, opaqueType, recordSource } from "./records.ts";
import terms from "./terms.cl" with { type: "text" };
import { dispatchTiles, TILE_FILES, type Tiling, tileDefines } from "./tile-prefix.ts";

/** `to` has one axis, with room for every element. Without `from` it gets the flat indices, as uints. */
export interface Move {
  readonly from?: DeviceArray | undefined;
  readonly to: DeviceArray;
}

export interface Compaction {
  readonly gpu: ComputeDevice;
  readonly shape: Shape;
  readonly condition: Formula;
  readonly moves: readonly Move[];
  readonly signal?: AbortSignal | undefined;
}

/** A kernel's arguments may be limited to 1 KiB, so more columns than this take several launches. */
const MOST_MOVES = 8;

/** The widest element that goes through local memory. */
const MOST_STAGED_BYTES = 8;

/** The bytes of Records that a work-item loads before it stores them. */
const BATCH_BYTES = 64;

interface Variant {
  readonly counter: "uint" | "ulong";
  readonly fields: readonly Field[];
  /** Of the fields that are structs. */
  readonly declarations: readonly string[];
}

/** The column to stage. One that the condition reads is best, since it is loaded anyway. */
function stagedOf(fields: readonly Field[]): Field | undefined {
  const narrow = fields.filter(({ bytes }) => bytes <= MOST_STAGED_BYTES);
  return narrow.find(({ from }) => from?.startsWith("in")) ?? narrow[0];
}

function tilingOf({ counter, fields }: Variant): Tiling {
  return { stagedBytes: (stagedOf(fields)?.bytes ?? 1) > 4 ? 8 : 4, carryBytes: sizeOf(counter), keepsInput: true };
}

const filterProgram = template((variant: Variant, target) => {
  const staged = target.group > 1 ? stagedOf(variant.fields) : undefined;
  const others = variant.fields.filter((field) => field !== staged);
  const otherBytes = others.reduce((sum, { bytes }) => sum + Math.max(bytes, 4), 0);
  return {
    functions: [withStructAliases(variant.declarations.join(""))[0]],
    defines: {
      VALUE: variant.counter,
      HAS_RECORD: others.length > 0,
      BATCH: Math.ceil(BATCH_BYTES / Math.max(otherBytes, 8)),
      ...tileDefines(tilingOf(variant), target),
    },
    files: {
      "terms.cl": terms,
      ...TILE_FILES,
      "readback.cl": readback,
      "<records>": recordSource("Staged", staged ? [staged] : []) + recordSource("Record", others),
      "filter.cl": source,
    },
  };
});

/** Gives the number of elements that stay. */
export function compact(compaction: Compaction): Promise<number> {
  const { gpu, shape, moves, signal } = compaction;
  const count = lengthOf(shape);
  if (count === 0) return (moves[0] as Move).to.read({ signal }).then(() => 0);
  const counter = count < 2 ** 32 ? "uint" : "ulong";
  const enqueue = (slots: Buffer, slot: number): void => {
    for (let first = 0; first < moves.length; first += MOST_MOVES) {
      const [variant, walked] = planMoves(compaction, moves.slice(first, first + MOST_MOVES), counter);
      const named = { count, identity: 0, slots: first + MOST_MOVES < moves.length ? null : slots, slot };
      dispatchTiles(gpu, filterProgram(gpu, variant, walked), tilingOf(variant), "filter", named);
    }
  };
  return receive(gpu, counter, enqueue, signal).then((words) => Number(words[0]));
}

function planMoves(compaction: Compaction, moves: readonly Move[], counter: Variant["counter"]): [Variant, Feed] {
  const { gpu, shape, condition } = compaction;
  const [arrays, declarations]: [WalkedArray[], string[]] = [[], []];
  const fields = moves.map(({ from, to }, k): Field => {
    // A column that the condition reads is loaded once for both, unless its bits might change on the way.
    const isPlain = typeof to.type === "string" && !to.type.startsWith("half");
    const read = isPlain ? condition.arrays.find(({ array }) => array === from) : undefined;
    const type = read ? to.type : opaqueType(to.type);
    const add = (name: string, array: DeviceArray, role: WalkedArray["role"]): string => {
      const typed = array.type === type ? array : array.as(type);
      arrays.push({ name, role, array: sameShape(viewOf(array).shape, shape) ? typed : typed.reshape(shape) });
      return name;
    };
    if (typeof type !== "string") declarations.push(type.declaration);
    return {
      type: typeof type === "string" ? type : structAlias(type.name),
      bytes: viewOf(to).elementBytes,
      from: read?.name ?? (from && add(`from${k}`, from, "read")),
      to: add(`to${k}`, to, "write"),
    };
  });
  const walked = walk({ gpu, shape, formula: condition, operator: addition(gpu, counter), arrays, oneByOne: true });
  return [{ counter, fields, declarations }, walked];
}
