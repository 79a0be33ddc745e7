import { expectTypeOf } from "bun:test";
import { type ElementType, type InputOf, type Struct, struct, type ValueOf } from "../../src/layout/index.ts";

const Body = struct("Body", { position: "float3", id: "ulong" });
const Cell = struct("Cell", { bodies: [Body, 2], grid: [["uchar", 20], 2] });
type BodyValue = { position: [number, number, number]; id: bigint };

expectTypeOf(Body.name).toEqualTypeOf<"Body">();
expectTypeOf(Body.offsets.id).toEqualTypeOf<number>();
expectTypeOf<ValueOf<"half">>().toEqualTypeOf<number>();
expectTypeOf<ValueOf<"long2">>().toEqualTypeOf<[bigint, bigint]>();
expectTypeOf<ValueOf<typeof Body>>().toEqualTypeOf<BodyValue>();
expectTypeOf(Cell.unpack(new Uint8Array())).toEqualTypeOf<
  { bodies: [BodyValue, BodyValue]; grid: [number[], number[]] }[]
>();
expectTypeOf<InputOf<"long">>().toEqualTypeOf<bigint | number>();
expectTypeOf<ValueOf<typeof Cell>>().toExtend<InputOf<typeof Cell>>();

export const general: [Struct, ElementType, readonly Struct[]] = [Cell, Body, [Body, Cell]];

const position = [1, 2, 3];
Body.pack([
  { position, id: 1 },
  { position: new Float32Array(3), id: 1n },
]);
// @ts-expect-error: a field is missing
Body.pack([{ position }]);
// @ts-expect-error: a float is no bigint
Body.pack([{ position: [1n, 2n, 3n], id: 1 }]);
// @ts-expect-error: no such type
struct("Bad", { x: "float5" });
