// The launches under `filter`: the elements at which a condition holds move, in order, to the start of other arrays.

import { inline } from "../../codegen/index.ts";
import type { ComputeDevice, DeviceArray } from "../../compute/index.ts";
import { viewOf } from "../../compute/internal.ts";
import type { Buffer } from "../../index.ts";
import { lengthOf, type Shape } from "../../layout/index.ts";
import type { Formula } from "../shared/formula.ts";
import { addition } from "../shared/operator.ts";
import readback from "../shared/readback.cl" with { type: "text" };
import { receive } from "../shared/readback.ts";
import { sizeOf } from "../shared/scalars.ts";
import { template } from "../shared/template.ts";
import { type WalkedArray, walk } from "../shared/walk.ts";
import source from "./filter.cl" with { type: "text" };
import { opaqueType } from "./opaque.ts";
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

/** The bytes that a work-item loads before it stores them. */
const BATCH_BYTES = 32;

/** One member of a Record. */
interface Field {
  readonly type: string;
  readonly declaration: string;
  readonly isIndex: boolean;
}

interface Variant {
  readonly counter: string;
  readonly tiling: Tiling;
  readonly fields: readonly Field[];
  readonly batch: number;
}

const filterProgram = template(({ counter, tiling, fields, batch }: Variant, target) => ({
  functions: fields.map(({ declaration }) => declaration),
  defines: { VALUE: counter, BATCH: batch, ...tileDefines(tiling, target) },
  files: {
    "terms.cl": terms,
    ...TILE_FILES,
    "readback.cl": readback,
    "<record>": recordSource(fields),
    "filter.cl": source,
  },
}));

/** A Record holds one element of each column. */
function recordSource(fields: readonly Field[]): string {
  const loads = fields.map(({ isIndex }, k) => (isIndex ? "index" : `load_from${k}(place)`));
  const stores = fields.map((_, k) => `store_to${k}(place, record.field${k});`);
  return [
    `typedef struct {\n${fields.map(({ type }, k) => `  ${type} field${k};\n`).join("")}} Record;\n`,
    inline("Record load_record(Place place, INDEX index)", `return (Record){${loads.join(", ")}};`),
    inline("void store_record(Place place, Record record)", ...stores),
  ].join("\n");
}

/** Gives the number of elements that stay. */
export function compact({ gpu, shape, condition, moves, signal }: Compaction): Promise<number> {
  const count = lengthOf(shape);
  if (count === 0) return (moves[0] as Move).to.read({ signal }).then(() => 0);
  const counter = count < 2 ** 32 ? "uint" : "ulong";
  const tiling = { stagedBytes: 2, carryBytes: sizeOf(counter), keepsInput: true };

  const prepare = (some: readonly Move[]) => {
    const [arrays, fields]: [WalkedArray[], Field[]] = [[], []];
    for (const [k, { from, to }] of some.entries()) {
      const type = opaqueType(to.type);
      const [name, declaration] = typeof type === "string" ? [type, ""] : [type.name, type.declaration];
      fields.push({ type: name, declaration, isIndex: from === undefined });
      if (from) arrays.push({ name: `from${k}`, array: from.as(type), role: "read" });
      arrays.push({ name: `to${k}`, array: to.as(type).reshape(shape), role: "write" });
    }
    const recordBytes = some.reduce((bytes, { to }) => bytes + Math.max(viewOf(to).elementBytes, 4), 0);
    const walked = walk({ gpu, shape, formula: condition, operator: addition(gpu, counter), arrays, oneByOne: true });
    return filterProgram(gpu, { counter, tiling, fields, batch: Math.ceil(BATCH_BYTES / recordBytes) }, walked);
  };
  const enqueue = (slots: Buffer, slot: number): void => {
    for (let first = 0; first < moves.length; first += MOST_MOVES) {
      const program = prepare(moves.slice(first, first + MOST_MOVES));
      const isLast = first + MOST_MOVES >= moves.length;
      dispatchTiles(gpu, program, tiling, "filter", { count, identity: 0, slots: isLast ? slots : null, slot });
    }
  };
  return receive(gpu, counter, enqueue, signal).then(([kept]) => Number(kept));
}
