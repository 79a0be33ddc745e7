// A user's program. package.test.ts copies this folder into a project that has installed the package.
// It imports scale.cl.ts as scale.cl.js, which tsc takes under any settings.
import * as cl from "bun-opencl";
import { unwrap } from "bun-opencl";
import { map, scan, sum } from "bun-opencl/algorithms";
import { type ComputeDevice, open } from "bun-opencl/compute";
import { load, save } from "bun-opencl/io";
import { solve } from "bun-opencl/linalg";
import { launch } from "bun-opencl/ring";
import { medianFilter } from "bun-opencl/signal";
import { matmul } from "bun-opencl/sparse";
import generated from "./kernels/scale.cl.js";

/** A callback needs Bun's C compiler and an async build needs a Worker, in a single-file executable too. */
async function throughCore(): Promise<number[]> {
  const device = unwrap(cl.selectDevice());
  using context = unwrap(cl.createContext([device], { onError: (message) => console.error(message) }));
  using queue = unwrap(cl.createQueue(context, device));
  using program = unwrap(cl.createProgram(context, "kernel void twice(global int* x) { x[get_global_id(0)] *= 2; }"));
  unwrap(await cl.buildProgramAsync(program, [device]));
  using kernel = unwrap(cl.createKernel(program, "twice"));
  using buffer = unwrap(cl.createBuffer(context, 12));
  unwrap(cl.writeBufferI32(queue, buffer, [1, 2, 3]));
  unwrap(cl.setArgBuffer(kernel, 0, buffer));
  unwrap(cl.enqueueKernel(queue, kernel, [3]));
  unwrap(await cl.finishAsync(queue));
  return [...unwrap(cl.readBufferI32(queue, buffer, 3))];
}

async function throughCompute(gpu: ComputeDevice): Promise<number[]> {
  const { fill } = gpu.compile(
    "kernel void fill(int value, global int* out) { out[get_global_id(0)] = value; }",
  ).kernels;
  using out = gpu.empty("int", 2);
  fill({ value: 7, out }, { global: 2 });
  return [...(await out.read())];
}

/** `bun-opencl types` wrote the module, with the include and its typedef resolved. */
async function throughGeneratedModule(gpu: ComputeDevice): Promise<number[]> {
  const { kernels } = await gpu.compileAsync(generated);
  using values = gpu.array("float", [1, 2]);
  kernels.scale({ factor: 1.5, values }, { global: 2 });
  return [...(await values.read())];
}

/** Their kernels are .cl files, which an executable must carry. */
async function throughAlgorithms(gpu: ComputeDevice): Promise<number> {
  using x = gpu.array("int", [1, 2, 3]);
  using squares = map({ x }, "x * x");
  using totals = scan(squares);
  return await sum(totals);
}

/** The translator and its parser are loaded only now, and an executable must carry them too. */
async function throughFunctions(gpu: ComputeDevice): Promise<number[]> {
  using x = gpu.array("int", [1, 2]);
  using cubes = map({ x }, ({ x }) => x ** 3);
  using negate = gpu.kernel({ values: "float[]" }, ({ values }, item) => {
    values[item.x] = -(values[item.x] as number);
  });
  using values = gpu.array("float", [0.5]);
  negate({ values }, { global: 1 });
  return [...(await cubes.read()), ...(await values.read())];
}

/** So is the library for zip archives. */
async function throughFiles(gpu: ComputeDevice): Promise<number[]> {
  using x = gpu.array("int", [4, 5]);
  await save("x.npz", { x });
  using arrays = await load(gpu, "x.npz", { names: ["x"], type: "int" });
  return [...(await arrays.x.read())];
}

async function throughSparse(gpu: ComputeDevice): Promise<number[]> {
  const file = new Blob(["%%MatrixMarket matrix coordinate pattern general\n2 2 1\n1 2\n"]);
  using a = await load(gpu, file, { format: "mtx", type: "float" });
  using x = gpu.array("float", [2, 3]);
  using y = matmul(a, x);
  return [...(await y.read())];
}

async function throughSignal(gpu: ComputeDevice): Promise<number[]> {
  using x = gpu.array("int", [1, 9, 2, 3]);
  using medians = medianFilter(x, 3);
  return [...(await medians.read())];
}

async function throughRing(gpu: ComputeDevice): Promise<number> {
  await using ring = await launch(gpu, { message: "int", reply: "int", handler: "emit(message + 1);" });
  await ring.send(41);
  return await ring.receive();
}

using gpu = open();
const answers = {
  core: await throughCore(),
  compute: await throughCompute(gpu),
  generated: await throughGeneratedModule(gpu),
  algorithms: await throughAlgorithms(gpu),
  functions: await throughFunctions(gpu),
  linalg: await solve(gpu.array("float", [[2]]), gpu.array("float", [6])).toList(),
  io: await throughFiles(gpu),
  sparse: await throughSparse(gpu),
  signal: await throughSignal(gpu),
  ring: await throughRing(gpu),
};
console.log(JSON.stringify(answers));
