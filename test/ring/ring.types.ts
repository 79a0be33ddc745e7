import { expectTypeOf } from "bun:test";
import { open, struct } from "bun-opencl/compute";
import { launch, type Ring, type RingOptions } from "bun-opencl/ring";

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

const state = { totals: gpu.zeros("int", 4), places: gpu.zeros("float2", 4) };
const typed = await launch(gpu, {
  message: Hop,
  reply: "float2",
  state,
  handler: ({ vertex, at }, { totals, places, emit }) => {
    expectTypeOf(at).toEqualTypeOf<[number, number]>();
    Atomics.add(totals, vertex, 1);
    emit(places[vertex] ?? at);
    // @ts-expect-error a reply is a vector
    emit(vertex);
  },
});
expectTypeOf(typed).toEqualTypeOf<Ring<typeof Hop, "float2">>();
// @ts-expect-error there are no replies to emit
await launch(gpu, { message: "int", handler: (message, { emit }) => emit(message) });
// @ts-expect-error no such state
await launch(gpu, { message: "int", state, handler: (_, { total }) => total });

const options: RingOptions<"int", "int"> = { message: "int", reply: "int", handler, state };
expectTypeOf(options).toExtend<RingOptions>();
await launch<"int", "int">(gpu, options);

// @ts-expect-error no such type
await launch(gpu, { message: "vec4", handler });
