// The launches under `filter`: the elements at which a condition holds move, in order, to the start of other arrays.

import { storedTypeName, withStructAliases } from "../../codegen/index.ts";
import type { DeviceArray } from "../../compute/index.ts";
import { type CallArguments, receive } from "../../compute/internal.ts";
import { lengthOf, type Shape, type Struct, sameShape, sameView } from "../../layout/index.ts";
import {
  type Calculation,
  combining,
  loadsIn,
  type Operand,
  type OperationKind,
  type Planner,
  template,
  type Value,
  type Walked,
  type WalkedArray,
  walk,
} from "../../plan/index.ts";
import deliver from "../shared/deliver.cl" with { type: "text" };
import { addition } from "../shared/operator.ts";
import { sizeOf } from "../shared/scalars.ts";
import source from "./filter.cl" with { type: "text" };
import { type Field, opaqueType, recordSource } from "./records.ts";
import terms from "./terms.cl" with { type: "text" };
import { planTiles, type Tiling, tileRecipe } from "./tile-prefix.ts";

/** `to` has one axis, with room for every element. Without `from` it gets the flat indices, as uints. */
export interface Move {
  readonly from?: Operand | undefined;
  readonly to: Operand;
}

export interface Compaction {
  /** It has some elements. */
  readonly shape: Shape;
  readonly condition: Value;
  readonly moves: readonly Move[];
  /** Where the host gets the number of elements that stay. */
  readonly delivery: NonNullable<Calculation["delivery"]>;
}

/** A kernel's arguments may be limited to 1 KiB, so more columns than this take several launches. */
const MOST_MOVES = 8;

/** The widest element that goes through local memory. */
const MOST_STAGED_BYTES = 8;

/** The bytes of Records that a work-item loads before it stores them. */
const BATCH_BYTES = 64;

interface FilterKernel {
  readonly counter: "uint" | "ulong";
  readonly fields: readonly Field[];
  /** Declares the fields that are structs. */
  readonly declarations: string;
}

/** The column to stage. One that the condition reads is best, since it is loaded anyway. */
function stagedOf(fields: readonly Field[]): Field | undefined {
  const narrow = fields.filter(({ bytes }) => bytes <= MOST_STAGED_BYTES);
  return narrow.find(({ isInCondition }) => isInCondition) ?? narrow[0];
}

function tilingOf({ counter, fields }: FilterKernel): Tiling {
  return { stagedBytes: (stagedOf(fields)?.bytes ?? 1) > 4 ? 8 : 4, carryBytes: sizeOf(counter), keepsInput: true };
}

const filterProgram = template((kernel: FilterKernel, target) => {
  const staged = target.group > 1 ? stagedOf(kernel.fields) : undefined;
  const others = kernel.fields.filter((field) => field !== staged);
  const otherBytes = others.reduce((sum, { bytes }) => sum + Math.max(bytes, 4), 0);
  const { defines, files } = tileRecipe(tilingOf(kernel), target);
  return {
    functions: [kernel.declarations],
    defines: {
      VALUE: kernel.counter,
      HAS_RECORD: others.length > 0,
      BATCH: Math.ceil(BATCH_BYTES / Math.max(otherBytes, 8)),
      ...defines,
    },
    files: {
      "terms.cl": terms,
      ...files,
      "deliver.cl": deliver,
      "<records>": recordSource("Staged", staged ? [staged] : []) + recordSource("Record", others),
      "filter.cl": source,
    },
  };
});

const counterFor = (count: number): FilterKernel["counter"] => (count < 2 ** 32 ? "uint" : "ulong");

/** Submits an operation that ends in a compaction to its `writes`, and gives the number of elements that stay. */
export function receiveCount<Attributes extends object>(
  kind: OperationKind<Attributes>,
  attributes: NoInfer<Attributes>,
  given: CallArguments,
  signal: AbortSignal | undefined,
): Promise<number> {
  const first = given.writes[0] as DeviceArray;
  if (first.length === 0) return first.read({ signal }).then(() => 0);
  const type = counterFor(first.length);
  return receive(first.gpu, kind, attributes, given, { type, signal }).then(([count]) => Number(count));
}

export function planCompaction(planner: Planner, compaction: Compaction): void {
  const { shape, moves, delivery } = compaction;
  for (let first = 0; first < moves.length; first += MOST_MOVES) {
    const [kernel, walked] = walkMoves(planner, compaction, moves.slice(first, first + MOST_MOVES));
    const slots = first + MOST_MOVES < moves.length ? null : delivery.slots;
    const named = { count: lengthOf(shape), identity: 0, slots, slot: delivery.slot };
    planTiles(planner, filterProgram(planner, kernel, walked), tilingOf(kernel), "filter", named);
  }
}

function walkMoves(planner: Planner, { shape, condition }: Compaction, moves: readonly Move[]): [FilterKernel, Walked] {
  const [arrays, structs] = [[] as WalkedArray[], new Set<Struct>()];
  const loaded = loadsIn([condition]).map(({ array }) => array);
  const fields = moves.map(({ from, to }, k): Field => {
    // A column that the condition reads is loaded once for both, unless its bits might change on the way.
    const isPlain = typeof to.type === "string" && !to.type.startsWith("half");
    const isColumn = ({ storage, type, view }: Operand) =>
      storage === from?.storage && type === from.type && sameView(view, from.view);
    const read = isPlain ? loaded.findIndex(isColumn) : -1;
    const type = read >= 0 ? to.type : opaqueType(to.type);
    const add = (name: string, array: Operand, role: WalkedArray["role"]): string => {
      arrays.push({ name, role, array: (sameShape(array.shape, shape) ? array : array.reshape(shape)).as(type) });
      return name;
    };
    if (typeof type !== "string") structs.add(type);
    return {
      type: storedTypeName(type),
      bytes: to.view.elementBytes,
      from: read >= 0 ? `in${read}` : from && add(`from${k}`, from, "read"),
      to: add(`to${k}`, to, "write"),
      isInCondition: read >= 0,
    };
  });
  const counter = counterFor(lengthOf(shape));
  const operator = combining(addition(planner, counter));
  const declarations = withStructAliases(Array.from(structs, ({ declaration }) => declaration).join(""), structs);
  return [
    { counter, fields, declarations },
    walk(planner, { shape, formula: condition, operator, arrays, oneByOne: true }),
  ];
}
