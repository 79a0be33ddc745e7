import { expectTypeOf } from "bun:test";
import { open, struct } from "bun-opencl/compute";
import { launch, type Ring } from "bun-opencl/ring";

const gpu = open();
const Hop = struct("Hop", { vertex: "uint", at: "float2" });
const handler = "";

const hops = await launch(gpu, { message: Hop, reply: "ulong", handler, state: { seen: gpu.zeros("float", 1) } });
expectTypeOf(hops).toEqualTypeOf<Ring<typeof Hop, "ulong">>();
expectTypeOf(await hops.receive()).toEqualTypeOf<bigint>();
expectTypeOf(await hops.receiveBatch()).toEqualTypeOf<BigUint64Array>();
expectTypeOf(await hops.drain()).toEqualTypeOf<BigUint64Array>();
await hops.send({ vertex: 1, at: [0, 0] });
// @ts-expect-error a field is missing
await hops.send({ vertex: 1 });

const back = await launch(gpu, { message: "float", reply: Hop, handler });
for await (const hop of back) expectTypeOf(hop).toEqualTypeOf<{ vertex: number; at: [number, number] }>();
await back.sendBatch(new Float32Array(1));
// @ts-expect-error the wrong kind of array
await back.sendBatch(new Int32Array(1));

const silent = await launch(gpu, { message: "int", handler });
expectTypeOf(await silent.drain()).toEqualTypeOf<undefined>();
expectTypeOf(silent.receive).returns.resolves.toBeNever();

// @ts-expect-error no such type
await launch(gpu, { message: "vec4", handler });
