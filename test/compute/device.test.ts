import { expect, test } from "bun:test";
import { open } from "../../src/compute/index.ts";
import * as cl from "../../src/index.ts";
import { device, info } from "../support/device.ts";
import { openForTests } from "../support/gpu.ts";
import { expectRefused, expectThrown } from "../support/throws.ts";

test("the first example runs as written", async () => {
  using gpu = open({ cache: false });
  const { saxpy } = gpu.compile(`
    kernel void saxpy(int n, float a, global const float* x, global float* y) {
      int i = get_global_id(0);
      if (i < n) y[i] = a * x[i] + y[i];
    }`).kernels;
  using x = gpu.array(new Float32Array([1, 2, 3]));
  using y = gpu.zeros("float", 3);
  saxpy({ n: 3, a: 2, x, y }, { global: 3 });
  expect(await y.read()).toEqual(Float32Array.of(2, 4, 6));
  saxpy({ n: 3, a: 2, x, y }, { global: [2], local: [1], offset: [1] });
  expect(await y.read()).toEqual(Float32Array.of(2, 8, 12));
});

test("a device is chosen by what it is, or by what the work needs", () => {
  const fitting = [
    { type: info.deviceType },
    { name: info.name.slice(1).toUpperCase(), vendor: info.vendor, index: 0 },
    { extensions: info.extensions.slice(0, 2), memoryBytes: 2 ** 20, bound: "memory", dataBytes: 2 ** 24 },
    { device },
  ];
  for (const options of fitting) {
    using gpu = open(options);
    expect(gpu.device).toBe(device);
  }
  for (const options of [{ name: "no such" }, { index: 99 }, { extensions: ["cl_none"] }, { memoryBytes: 2 ** 50 }]) {
    expectThrown(() => open(options), "NoDevices", info.name);
  }
});

test("bad options are refused, and leave nothing behind", () => {
  const before = cl.unwrap(cl.liveHandleCount());
  expectRefused(() => open({ profile: true }), '"profile"', '"profiling"');
  expectRefused(() => open(null), "options is null");
  expectRefused(() => open({ profiling: 1 }), "profiling is 1");
  expectRefused(() => open({ pool: { byteLimit: -1 } }), "pool.byteLimit is -1");
  expectRefused(() => open({ cache: "/tmp" }), "cache is");
  expectRefused(() => open({ device, type: "gpu" }), "type is");
  expect(cl.unwrap(cl.liveHandleCount())).toBeLessThanOrEqual(before);
});

test("disposing releases all that the device made, and later use is a clear error", async () => {
  const gpu = openForTests({ profiling: true });
  const program = gpu.compile("kernel void f(global int* x) { x[0] = 1; }");
  const x = gpu.zeros("int", 4);
  const host = gpu.hostArray("int", 4);
  const image = gpu.image({ width: 2, height: 2 });
  const handles = [
    gpu.context,
    gpu.queue,
    program.program,
    program.kernels.f.kernel,
    x.buffer,
    host.buffer,
    image.image,
    gpu.sampler(),
  ];
  program.kernels.f({ x }, { global: 1 });
  const reading = x.read();
  gpu.dispose();
  gpu.dispose();
  expect(await reading).toEqual(Int32Array.of(1, 0, 0, 0));
  expect(handles.filter((handle) => !handle.released)).toEqual([]);
  expect(host.view.length).toBe(0);
  const uses = [
    () => x.readSync(),
    () => gpu.zeros("int", 1),
    () => program.kernels.f({ x }, { global: 1 }),
    () => gpu.compile(""),
    () => image.readSync(),
  ];
  for (const use of uses) expectRefused(use, "has been disposed");
  x.dispose();
  expect(gpu.pool.stats()).toMatchObject({ usedBytes: 0, spareBytes: 0 });
});

test("rounds of opening and disposing leave no driver object", async () => {
  const before = cl.unwrap(cl.liveHandleCount());
  for (let round = 0; round < 5; round++) {
    await using gpu = openForTests({ profiling: true, outOfOrder: info.queueOnHostProperties.includes("outOfOrder") });
    await gpu.zeros("float", 100).copy().read(gpu.hostArray("float", 100));
  }
  // On a busy GPU, the last releases wait for the device.
  for (let ms = 0; ms < 5000 && cl.unwrap(cl.liveHandleCount()) > before; ms += 5) await Bun.sleep(5);
  expect(cl.unwrap(cl.liveHandleCount())).toBeLessThanOrEqual(before);
});

test("the functional API works on the handles underneath", () => {
  using gpu = openForTests();
  using x = gpu.array("int", [1, 2, 3, 4]);
  const tail = x.slice(2);
  cl.unwrap(cl.writeBufferI32(gpu.queue, tail.buffer, [9], { offset: tail.byteOffset / 4 }));
  expect(x.readSync()).toEqual(Int32Array.of(1, 2, 9, 4));
  expect(cl.unwrap(cl.queueInfo(gpu.queue)).context).toBe(gpu.context);
});

test("a signal ends a wait, and disposing then does not wait either", async () => {
  const gpu = openForTests();
  const x = gpu.zeros("int", 4);
  using gate = cl.unwrap(cl.createUserEvent(gpu.context));
  cl.unwrap(cl.enqueueBarrier(gpu.queue, { waitFor: [gate] }));
  await expect(x.read({ signal: AbortSignal.timeout(5) })).rejects.toMatchObject({ kind: "Aborted" });
  await expect(gpu.finish({ signal: AbortSignal.timeout(5) })).rejects.toMatchObject({ kind: "Aborted" });
  await gpu[Symbol.asyncDispose]();
  cl.unwrap(cl.setUserEventStatus(gate, 0));
});
