import { expect, test } from "bun:test";
import { fillByTiles } from "../../../src/core/drivers/nvidia-large-fill.ts";
import { hasParameterlessKernel } from "../../../src/core/drivers/nvidia-parameterless-kernel.ts";
import { resourceOf } from "../../../src/core/object/handle.ts";
import * as cl from "../../../src/index.ts";
import { workbench } from "../../support/core.ts";
import { device, info, openQueue, version } from "../../support/device.ts";

// Work that one driver or another gets wrong without its workaround. Every driver runs it.

const { context, queue, own, build, upload, download } = workbench();

test("a kernel without parameters is recognized", () => {
  const found = [
    "kernel void f() {}",
    "__kernel void\nf ( void );",
    "kernel __attribute__((reqd_work_group_size(1, 1, 1))) void f() {}",
  ];
  expect(found.filter((source) => !hasParameterlessKernel(source))).toEqual([]);
  expect(["kernel void f(int n) { g(); }", "int g(void);", "int my_kernel();"].filter(hasParameterlessKernel)).toEqual(
    [],
  );
});

test("a kernel without parameters runs, and the others beside it keep their checks", () => {
  const program = build("kernel void none() {} kernel void some(global int* out, uint n) { out[0] = n; }");
  const kernels = cl.unwrap(cl.createKernels(program));
  cl.unwrap(cl.enqueueKernel(queue, kernels.get("none"), [1]));
  const described = [...kernels].map(([name, kernel]) => [
    name,
    cl.unwrap(cl.kernelParameters(kernel)).map((parameter) => parameter.typeName),
  ]);
  expect(Object.fromEntries(described)).toEqual({ none: [], some: ["int*", "uint"] });
});

test("builds may overlap with each other, and with blocking ones", async () => {
  const source = (n) => `kernel void k(global float* x) { for (int i = 0; i < ${n}; i++) x[i] = sin(x[i]) * ${n}.5f; }`;
  for (let round = 0; round < 4; round++) {
    const programs = [0, 1, 2].map((n) => own(cl.createProgram(context, source(4 * round + n))));
    const builds = programs.map((program) => cl.buildProgramAsync(program, [device]));
    await Bun.sleep(2);
    programs.push(build(source(4 * round + 3)));
    for (const built of await Promise.all(builds)) cl.unwrap(built);
    expect(programs.map((program) => cl.unwrap(cl.programInfo(program)).kernelNames)).toEqual(Array(4).fill(["k"]));
  }
});

test("a fill by tiles covers its range and no more", () => {
  const buffer = upload(new Int32Array(12));
  using event = fillByTiles(resourceOf(queue), resourceOf(buffer), Int32Array.of(7), [4, 40], { event: true }, 16);
  cl.unwrap(cl.wait([event]));
  expect(download(buffer)).toEqual([0, ...Array(10).fill(7), 0]);
});

const LARGE = 2 ** 32 + 4096;

test.if(info.maxMemAllocSize >= LARGE)("a fill past 4 GiB lands where it should", () => {
  const buffer = own(cl.createBuffer(context, LARGE));
  const byteAt = (offset) => {
    const into = new Uint8Array(1);
    cl.unwrap(cl.readBuffer(queue, buffer, into, { offset }));
    return into[0];
  };
  cl.unwrap(cl.fillBuffer(queue, buffer, Uint8Array.of(1), { count: 4096 }));
  cl.unwrap(cl.fillBuffer(queue, buffer, Uint8Array.of(2), { offset: 2 ** 32 - 4096 }));
  cl.unwrap(cl.fillBuffer(queue, buffer, Uint8Array.of(3), { offset: 2 ** 32 + 8, count: 8 }));
  expect([8, 2 ** 32 - 1, 2 ** 32 + 8, LARGE - 1].map(byteAt)).toEqual([1, 2, 3, 2]);
});

test("overlapping sub-buffers may be released oldest first", () => {
  const before = cl.unwrap(cl.liveHandleCount());
  for (let round = 0; round < 20; round++) {
    using whole = cl.unwrap(cl.createBufferFrom(context, new Uint8Array(1518)));
    const parts = [463, 72, 302].map((size) => cl.unwrap(cl.createSubBuffer(whole, 0, size)));
    cl.unwrap(cl.fillBuffer(queue, parts[round % 3], Uint8Array.of(1)));
    expect(download(whole, Uint8Array).indexOf(0)).toBe(parts[round % 3].size);
    for (const part of parts) cl.unwrap(cl.releaseBuffer(part));
  }
  expect(cl.unwrap(cl.liveHandleCount())).toBeLessThanOrEqual(before);
});

test("sub-buffers may be released under their commands while the parent gets more, and do then go", async () => {
  const step = info.memBaseAddrAlign / 8;
  const whole = upload(new Uint8Array(8 * step));
  const destroyed = Promise.withResolvers();
  for (let round = 1; round <= 2000; round++) {
    using part = cl.unwrap(cl.createSubBuffer(whole, step * (1 + (round % 5)), step));
    if (round === 2000) cl.unwrap(cl.onMemoryDestroyed(part, destroyed.resolve));
    cl.unwrap(cl.fillBuffer(queue, part, Uint8Array.of(1)));
    cl.unwrap(cl.fillBuffer(queue, whole, Uint8Array.of(2), { count: 1 }));
    if (round % 50 === 0) cl.unwrap(cl.finish(queue));
  }
  expect(download(whole, Uint8Array).filter((_, at) => at % step === 0)).toEqual([2, 1, 1, 1, 1, 1, 0, 0]);
  await destroyed.promise;
});

test.if(version >= 3)("a context that has waited for a user event is released, and says so", async () => {
  for (let round = 0; round < 12; round++) {
    const destroyed = Promise.withResolvers();
    {
      using doomed = openQueue();
      using gate = cl.unwrap(cl.createUserEvent(doomed.context));
      cl.unwrap(cl.onContextDestroyed(doomed.context, () => destroyed.resolve(doomed.context.released)));
      cl.unwrap(cl.enqueueMarker(doomed.queue, { waitFor: [gate] }));
      cl.unwrap(cl.setUserEventStatus(gate, 0));
      cl.unwrap(cl.finish(doomed.queue));
    }
    expect(await destroyed.promise).toBe(true);
  }
});

test("a migration behind a user event keeps its place and the contents", async () => {
  const buffer = upload(Int32Array.of(5));
  const gate = own(cl.createUserEvent(context));
  const moved = own(cl.migrateMemory(queue, [buffer], { waitFor: [gate], event: true }));
  expect(cl.unwrap(cl.eventInfo(moved)).status).not.toBe("complete");
  Bun.gc(true);
  cl.unwrap(cl.setUserEventStatus(gate, 0));
  cl.unwrap(await cl.waitAsync([moved]));
  expect(download(buffer)).toEqual([5]);
});
