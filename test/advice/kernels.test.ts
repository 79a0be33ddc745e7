import { expect, test } from "bun:test";
import { cast } from "../../src/algorithms/index.ts";
import { struct } from "../../src/compute/index.ts";
import * as cl from "../../src/index.ts";
import { launch } from "../../src/ring/index.ts";
import { deviceForFile, followAdvice } from "./support.ts";

const gpu = deviceForFile();
const { maxParameterSize, memBaseAddrAlign } = gpu.info;
const Big = struct("Big", { v: ["int", maxParameterSize] });
const big = { v: Array(maxParameterSize).fill(7) };
const Pair = struct("Pair", { a: "int", b: "int" });

const SOURCE = `
  typedef struct { int a, b; } Pair;
  kernel void copy(global const float* x, global float* out) { out[get_global_id(0)] = x[get_global_id(0)]; }
  kernel void lanes(global const float2* x, global float* out) { out[0] = x[0].y; }
  kernel void both(global float* x, global float* out) { out[1] = x[0]; }
  kernel void pair(Pair p, global float* out) { out[0] = p.b; }
  kernel void staged(local float* room, global float* out) { size_t i = get_global_id(0); if (i < 3) out[i] = room[get_local_id(0)] = 1; }
  __attribute__((reqd_work_group_size(2, 1, 1))) kernel void paired(global float* out) { if (get_global_id(0) < 3) out[get_global_id(0)] = 1; }`;
const program = gpu.compile(SOURCE);
const { copy, lanes, both, pair, staged, paired } = program.kernels;
const floats = (...values) => gpu.array("float", values);
const x = floats(1, 2, 3);

/** Launches a kernel with a new `out` of three zeros, and gives that. */
function run(kernel, args, sizes = { global: 1 }) {
  const out = floats(0, 0, 0);
  kernel({ out, ...args }, sizes);
  return out;
}

const shift = gpu.kernel({ from: "float[]", out: "float[]" }, ({ from, out }, { x }) => {
  out[x] = from[x];
});
const swap = gpu.kernel({ a: "float[]", b: "float[]" }, ({ a, b }) => {
  [a[0], b[0]] = [b[0], a[0]];
});
const inPlace = (change) => () => {
  const y = floats(1, 2, 3);
  change(y);
  return y;
};
/** Doubles an image's pixels, reading those of `source(image)`. */
function doubled(source) {
  const { twice } = gpu.compile(`kernel void twice(read_only image2d_t from, write_only image2d_t to) {
    write_imagef(to, (int2)0, 2 * read_imagef(from, (int2)0));
  }`).kernels;
  const to = gpu.image({
    width: 1,
    height: 1,
    format: { order: "rgba", type: "float" },
    data: Float32Array.of(1, 2, 3, 4),
  });
  twice({ from: source(to), to }, { global: 1 });
  return to.read();
}

const aligned = memBaseAddrAlign / 8 / 4;
const long = () => gpu.zeros("float", 2 * aligned).fill(4);
const room = { room: { localPerItem: 1 } };
const ALL = { global: 3 };
const backwards = (y) => y.slice(undefined, undefined, { step: -1 });

// biome-ignore format: a table
followAdvice([
  ["such as { global: 1024 }", () => run(copy, { x }, 3), () => run(copy, { x }, ALL), [1, 2, 3]],
  ["Put every size in the second", () => copy({ x, out: x }, ALL, { local: 1 }), () => run(copy, { x }, { global: 3, local: 1 }), [1, 2, 3]],
  ["gpu.array(type, values)", () => run(copy, { x: [5] }), () => run(copy, { x: gpu.array("float", [5]) }), [5, 0, 0]],
  ['cast(x, "float") converts it.', () => run(copy, { x: gpu.array("int", [5]) }), () => run(copy, { x: cast(gpu.array("int", [5]), "float") }), [5, 0, 0]],
  ["which the kernel then writes", () => run(copy, { x, out: gpu.zeros("int", 1) }),
    () => { const out = cast(gpu.zeros("int", 1), "float"); copy({ x, out }, { global: 1 }); return out; }, [1]],
  ['x.as("float2")', () => run(lanes, { x: floats(1, 2) }), () => run(lanes, { x: floats(1, 2).as("float2") }), [2, 0, 0]],
  ["pass its copy().", () => run(copy, { x: backwards(x) }), () => run(copy, { x: backwards(x).copy() }, ALL), [3, 2, 1]],
  ["write that back with copyTo()", () => run(copy, { x, out: backwards(floats(0, 0, 0)) }),
    inPlace((y) => { const out = backwards(y).copy(); copy({ x, out }, ALL); out.copyTo(backwards(y)); }), [3, 2, 1]],
  ["Make one of them const", inPlace((y) => both({ x: y, out: y.slice(1) }, { global: 1 })), inPlace((y) => copy({ x: y, out: y.slice(1) }, { global: 1 })), [1, 1, 3]],
  [`at a multiple of ${4 * aligned} bytes`, () => { const y = long(); both({ x: y, out: y.slice(1) }, { global: 1 }); },
    () => { const y = long(); y.at(0).fill(5); both({ x: y, out: y.slice(aligned) }, { global: 1 }); return y.item(aligned + 1); }, 5],
  ["name its struct() in structs", () => run(pair, { p: { a: 1, b: 2 } }), () => run(gpu.compile(SOURCE, { structs: [Pair] }).kernels.pair, { p: { a: 1, b: 2 } }), [2, 0, 0]],
  ["{ local: elements }", () => run(staged, { room: 4 }), () => run(staged, { room: { local: 4 } }), [1, 0, 0]],
  ["Give one,", () => run(staged, room, ALL), () => run(staged, room, { global: 3, local: 3 }), [1, 1, 1]],
  ["tune the kernel first", () => run(staged, room, { global: 2 }),
    async () => { await staged.tune({ ...room, out: floats(0, 0, 0) }, { global: 2 }); return run(staged, room, { global: 2 }); }, [1, 1, 0]],
  ["roundUp: true and skip", () => run(staged, room, ALL), () => run(staged, room, { global: 3, roundUp: true }), [1, 1, 1]],
  ["3: give no local size", () => run(copy, { x }, { global: 3, local: 2 }), () => run(copy, { x }, ALL), [1, 2, 3]],
  ["3: pass roundUp: true", () => run(paired, {}, ALL), () => run(paired, {}, { global: 3, roundUp: true }), [1, 1, 1]],
  ["3: pass roundUp: true", () => run(staged, room, { global: 3, local: 2 }), () => run(staged, room, { global: 3, local: 2, roundUp: true }), [1, 1, 1]],
  ["Correct the signature", () => gpu.compile(SOURCE, { signature: "kernel void paired(int out);" }),
    () => run(gpu.compile(SOURCE, { signature: "kernel void paired(global float* out);" }).kernels.paired, {}, { global: 2 }), [1, 1, 0]],
  ["Give it when you compile the source", () => gpu.load(program.binary(), { options: "-D N=4" }),
    () => run(gpu.load(gpu.compile("kernel void n(global float* out) { out[0] = N; }", { options: "-D N=4" }).binary()).kernels.n, {}), [4, 0, 0]],
  ["getProgramBinaries(program.program, { raw: true })", () => program.binary({ raw: true }), () => cl.unwrap(cl.getProgramBinaries(program.program, { raw: true })).length, 1],
  ["{ raw: true } to createProgramFromBinaries", () => gpu.load(cl.unwrap(cl.getProgramBinaries(program.program, { raw: true }))[0].bytes), () => {
    using again = cl.unwrap(cl.createProgramFromBinaries(gpu.context, cl.unwrap(cl.getProgramBinaries(program.program, { raw: true })), { raw: true }));
    return cl.buildProgram(again, [gpu.device]);
  }, undefined],

  ["Give both the same fields in the same order", () => gpu.compile(SOURCE, { structs: [struct("Pair", { b: "int", a: "int" })] }),
    () => run(gpu.compile(SOURCE, { structs: [Pair] }).kernels.pair, { p: { b: 2, a: 1 } }), [2, 0, 0]],
  ["Give struct() the fields that the program was built with", () => gpu.load(program.binary(), { structs: [struct("Pair", { b: "int" })] }),
    () => run(gpu.load(program.binary(), { structs: [Pair] }).kernels.pair, { p: { a: 1, b: 2 } }), [2, 0, 0]],
  ["Compile it again", () => { const gone = gpu.compile(SOURCE); const kernel = gone.kernels.copy; gone.dispose(); return run(kernel, { x }); },
    () => run(gpu.compile(SOURCE).kernels.copy, { x }), [1, 0, 0]],
  gpu.info.imageSupport && ["both read and write; use copy()", () => doubled((image) => image), () => doubled((image) => image.copy()), [2, 4, 6, 8]],

  ["For OpenCL C, use compile", () => gpu.kernel({}, SOURCE), () => run(gpu.compile(SOURCE).kernels.copy, { x }), [1, 0, 0]],
  ['gpu.array("float", values)', () => run(shift, { from: [5] }), () => run(shift, { from: gpu.array("float", [5]) }), [5, 0, 0]],
  ["Pass a copy() as from", inPlace((y) => shift({ from: y, out: y.slice(1) }, { global: 2 })), inPlace((y) => shift({ from: y.copy(), out: y.slice(1) }, { global: 2 })), [1, 1, 2]],
  ["It writes b too, so pass views that are apart", inPlace((y) => swap({ a: y, b: y.slice(1) }, { global: 1 })), inPlace((y) => swap({ a: y.slice(0, 1), b: y.slice(1) }, { global: 1 })), [2, 1, 3]],
  ["Declare it as [Big], pass gpu.array(Big, [value]), and read b[0]", () => gpu.kernel({ b: Big, out: "float[]" }, ({ b, out }) => { out[0] = b.v[9]; }),
    () => run(gpu.kernel({ b: [Big], out: "float[]" }, ({ b, out }) => { out[0] = b[0].v[9]; }), { b: gpu.array(Big, [big]) }), [7, 0, 0]],
  // NVIDIA's compiler refuses such a kernel first.
  !/nvidia/i.test(gpu.info.vendor) && ["Make it a global const Big*, and pass gpu.array(Big, [value])",
    () => run(gpu.compile("kernel void k(Big b, global float* out) { out[0] = b.v[9]; }", { structs: [Big] }).kernels.k, { b: big }),
    () => run(gpu.compile("kernel void k(global const Big* b, global float* out) { out[0] = b->v[9]; }", { structs: [Big] }).kernels.k, { b: gpu.array(Big, [big]) }), [7, 0, 0]],
]);

test("no advice views numbers as those of another type", () => {
  for (const wrong of [gpu.zeros("int", 2), gpu.zeros("float3", 1), gpu.zeros(Pair, 1)]) {
    expect(() => run(lanes, { x: wrong })).toThrow(/expected a DeviceArray<float2>\.$/);
  }
});

const TWICE = { message: "int", reply: "int", handler: "emit(message); emit(-message);" };
const ADDS = { message: "int", handler: "totals[0] += message;" };

/** Launches a ring, sends it 2, and gives what `end` does. */
async function ringRun(options, end = (ring) => ring.drain()) {
  await using ring = await launch(gpu, options);
  await ring.send(2);
  return await end(ring);
}

async function added(totals, end) {
  await ringRun({ ...ADDS, state: { totals } }, end);
  return totals;
}

// biome-ignore format: a table
followAdvice([
  ["a larger maxReplies", () => ringRun(TWICE), () => ringRun({ ...TWICE, maxReplies: 2 }), [2, -2]],
  ["Give the type of the replies too", () => ringRun({ ...TWICE, reply: undefined, maxReplies: 2 }), () => ringRun({ ...TWICE, maxReplies: 2 }), [2, -2]],
  ["wait with drain()", () => added(floats(1), (ring) => ring.receive()), () => added(floats(1)), [3]],
  ["give the ring its copy(), and read the results there", () => added(backwards(x)), () => added(backwards(x).copy()), [5, 2, 1]],
  ["call drain({ signal }) first", () => added(floats(1), async (ring) => ring.terminate({ signal: null })),
    () => added(floats(1), async (ring) => { await ring.drain({ signal: new AbortController().signal }); await ring.terminate(); }), [3]],
  ["A for await loop ends by itself", () => ringRun({ ...TWICE, maxReplies: 2 }, async (ring) => { await ring.drain(); await ring.terminate(); return ring.receive(); }),
    () => ringRun({ ...TWICE, maxReplies: 2 }, async (ring) => { await ring.drain(); await ring.terminate(); return Array.fromAsync(ring); }), []],
]);
