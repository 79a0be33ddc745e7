import { expect, test } from "bun:test";
import * as cl from "../../src/index.ts";
import { workbench } from "../support/core.ts";
import { device, info, isRusticl, platformName } from "../support/device.ts";
import { followAdvice } from "./support.ts";

const { unwrap } = cl;
const { context, queue, own, build, kernelsOf, upload, download } = workbench();
const elsewhere = workbench();
const ONE = "kernel void one(global int* out) { out[0] = 1; }";
const kernelOf = kernelsOf(`${ONE}
  typedef struct { int a, b, c; } Triple;
  kernel void all(int i, long l, float f, float2 v, Triple t, global int* p, local int* s) { p[0] = s[0] = i + l + f + v.x + t.a; }`);
const ints = (...values) => upload(Int32Array.from(values));

function launched(kernel, out = ints(0)) {
  unwrap(cl.setArgBuffer(kernel, 0, out));
  unwrap(cl.enqueueKernel(queue, kernel, [1]));
  return download(out);
}

const runOne = (program) => launched(own(cl.createKernel(program, "one")));
const link = (program, options) => own(cl.linkProgram(context, [device], [program], options));

function compiled() {
  const program = own(cl.createProgram(context, ONE));
  unwrap(cl.compileProgram(program, [device]));
  return program;
}

function fromBinary() {
  const program = own(cl.createProgramFromBinaries(context, unwrap(cl.getProgramBinaries(build(ONE)))));
  unwrap(cl.buildProgram(program, [device]));
  return program;
}

/** Rebuilds a program that has a kernel, after `first`. */
const rebuilt = (make, first) => () => {
  const program = make();
  first(own(cl.createKernel(program, "one")));
  unwrap(cl.buildProgram(program, [device]));
  return runOne(program);
};

/** Reads behind a user event, after `first`. */
const readBehindEvent = (first) => async () => {
  const [event, into] = [own(cl.createUserEvent(context)), new Int32Array(1)];
  await first(event);
  unwrap(cl.readBuffer(queue, ints(5), into, { waitFor: [event] }));
  return into;
};

/** Transfers what `choose` makes of a mapping's view, and then unmaps. */
const sentAway = (choose) => () => {
  const mapping = unwrap(cl.mapBuffer(queue, ints(5), "int"));
  const sent = new Int32Array(choose(mapping.view).buffer.transfer());
  unwrap(cl.unmap(mapping));
  return sent;
};

const SHIFTED = { target: { byteOrigin: [4] } };
const alignment = info.memBaseAddrAlign / 8;
const [whole, overlapping] = [upload(new Uint8Array(4 * alignment)), ints(1, 2, 3)];
const part = own(cl.createSubBuffer(whole, alignment, 2 * alignment));
const absentType = info.deviceType === "accelerator" ? "gpu" : "accelerator";
const isOclgrind = platformName === "Oclgrind";
const canLink = info.linkerAvailable;

// biome-ignore format: a table
followAdvice([
  ["Leave it out", () => cl.finish(queue, true), () => cl.finish(queue), undefined],
  !isOclgrind && ['use type "all"', () => cl.getDevices(info.platform, absentType), () => unwrap(cl.getDevices(info.platform, "all")).length > 0, true],
  ["Create it in", () => launched(kernelOf("one"), elsewhere.upload(new Int32Array(1))), () => launched(kernelOf("one"), ints(0)), [1]],
  ["Set it before the launch", () => cl.enqueueKernel(queue, kernelOf("one"), [1]), () => launched(kernelOf("one")), [1]],
  ["Call buildProgram first", () => runOne(own(cl.createProgram(context, ONE))), () => runOne(build(ONE)), [1]],
  canLink && ["Pass it to linkProgram", () => runOne(compiled()), () => runOne(link(compiled())), [1]],
  canLink && ["Pass it to linkProgram", () => runOne(link(compiled(), "-create-library")), () => runOne(link(link(compiled(), "-create-library"))), [1]],
  ["Release them first", rebuilt(() => build(ONE), () => {}), rebuilt(() => build(ONE), cl.releaseKernel), [1]],
  ["has had kernels. Create another", rebuilt(fromBinary, () => {}), () => runOne(fromBinary()), [1]],
  ["Await that build first", async () => {
    const program = own(cl.createProgram(context, ONE));
    const building = cl.buildProgramAsync(program, [device]);
    const early = cl.createKernel(program, "one");
    await building;
    return early;
  }, async () => {
    const program = own(cl.createProgram(context, ONE));
    unwrap(await cl.buildProgramAsync(program, [device]));
    return runOne(program);
  }, [1]],
  ["Call setUserEventStatus first", readBehindEvent(() => {}), readBehindEvent((event) => cl.setUserEventStatus(event, 0)), [5]],
  ["first await waitAsync([event])", readBehindEvent(() => {}),
    readBehindEvent((event) => { setTimeout(() => cl.setUserEventStatus(event, 0)); return cl.waitAsync([event]); }), [5]],
  ["Create a new one", () => { const event = own(cl.createUserEvent(context)); cl.setUserEventStatus(event, 0); return cl.setUserEventStatus(event, 0); },
    () => cl.setUserEventStatus(own(cl.createUserEvent(context)), 0), undefined],
  ["Set it again", () => { const [kernel, out] = [kernelOf("one"), ints(0)]; launched(kernel, out); cl.releaseBuffer(out); return cl.enqueueKernel(queue, kernel, [1]); },
    () => { const [kernel, out] = [kernelOf("one"), ints(0)]; launched(kernel, out); cl.releaseBuffer(out); return launched(kernel); }, [1]],
  ["Copy a view with slice()", sentAway((view) => view), sentAway((view) => view.slice()), [5]],
  ["Copy by way of another buffer", () => cl.copyBufferRect(queue, whole, whole, [8], SHIFTED), () => {
    const [row, way] = [ints(1, 2, 3), ints(0, 0)];
    unwrap(cl.copyBufferRect(queue, row, way, [8]));
    unwrap(cl.copyBufferRect(queue, way, row, [8], SHIFTED));
    return download(row);
  }, [1, 1, 2]],
  ["Divide its parent", () => cl.createSubBuffer(part, alignment, 4), () => own(cl.createSubBuffer(whole, 2 * alignment, 4)).size, 4],
  ["Copy by way of other memory", () => cl.copyBuffer(queue, overlapping, overlapping, { targetByteOffset: 4, byteSize: 8 }), () => {
    const way = ints(0, 0);
    unwrap(cl.copyBuffer(queue, overlapping, way, { byteSize: 8 }));
    unwrap(cl.copyBuffer(queue, way, overlapping, { targetByteOffset: 4 }));
    return download(overlapping);
  }, [1, 1, 2]],
  // Rusticl and Oclgrind time every command.
  !isRusticl && !isOclgrind && ["Create the queue with { profiling: true }", async () => {
    const event = own(cl.fillBuffer(queue, ints(0), Int32Array.of(1), { event: true }));
    await cl.waitAsync([event]);
    return cl.eventProfile(event);
  }, async () => {
    const timed = own(cl.createQueue(context, device, { profiling: true }));
    const event = own(cl.fillBuffer(timed, ints(0), Int32Array.of(1), { event: true }));
    await cl.waitAsync([event]);
    return cl.eventProfile(event).ok;
  }, true],
]);

test("whichever setter is tried on a parameter, the one that its error names takes the value", () => {
  const kernel = kernelOf("all");
  const values = [1, 1n, 1.5, [1, 2], new Int32Array(3), ints(0), 4];
  const attempts = [
    ["setArgInt", 1],
    ["setArgFloat", 1.5],
    ["setArgValue", [1, 2, 3, 4], "int4"],
    ["setArgBytes", new Int32Array(1)],
    ["setArgBuffer", values[5]],
    ["setArgLocal", 4],
  ];
  const api = { ...cl };
  const followed = new Set();
  for (const [index, value] of values.entries()) {
    for (const [setter, ...wrong] of attempts) {
      const message = api[setter](kernel, index, ...wrong).error?.message ?? "";
      const [, named, type] = message.match(/Use (setArg\w+)(?:.*"(\w+)")?/) ?? [];
      if (named === undefined) continue;
      unwrap(api[named](kernel, index, value, ...(type ? [type] : [])));
      expect(named !== setter || type !== undefined).toBe(true);
      followed.add(index);
    }
  }
  expect(followed.size).toBe(values.length);
});
