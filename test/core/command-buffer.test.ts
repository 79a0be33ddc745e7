import { describe, expect, test } from "bun:test";
import * as cl from "../../src/index.ts";
import { expectError, expectInvalid, iota, workbench } from "../support/core.ts";
import { device, info } from "../support/device.ts";

const { unwrap } = cl;
const { context, queue, own, upload, download, kernelsOf } = workbench();
const hasThem = info.extensions.includes("cl_khr_command_buffer");
const revision = info.extensionsWithVersion?.find(({ name }) => name === "cl_khr_command_buffer")?.version;
const kernel = kernelsOf(
  "kernel void advance(global int* x, int add) { size_t i = get_global_id(0); x[i] = 2 * x[i] + add; }",
);

function advance(buffer, add) {
  const k = kernel("advance");
  unwrap(cl.setArgBuffer(k, 0, buffer));
  unwrap(cl.setArgInt(k, 1, add));
  return k;
}

test.if(!hasThem)("a device without the extension says so", () => {
  expectError(cl.createCommandBuffer(queue), "Unsupported", "cl_khr_command_buffer", info.name);
});

describe.if(hasThem)(`revision ${revision}`, () => {
  test("fills, launches and copies run in order, and only when replayed", () => {
    const [commands, x, y] = [own(cl.createCommandBuffer(queue)), upload(new Int32Array(4)), upload(new Int32Array(4))];
    const pattern = Int32Array.of(5);
    unwrap(cl.recordFill(commands, x, pattern, { offset: 1 }));
    pattern.fill(0);
    unwrap(cl.recordKernel(commands, advance(x, 1), [2], [1], { offset: [2] }));
    unwrap(cl.recordKernel(commands, advance(x, 1), [0]));
    unwrap(cl.recordCopy(commands, x, y, { sourceByteOffset: 4 }));
    expect([download(y), unwrap(cl.commandBufferInfo(commands)).finalized]).toEqual([[0, 0, 0, 0], false]);
    const event = own(cl.enqueueCommandBuffer(commands, { event: true }));
    unwrap(cl.wait([event]));
    expect([download(x), download(y)]).toEqual([
      [0, 5, 11, 11],
      [5, 11, 11, 0],
    ]);
    expect(unwrap(cl.commandBufferInfo(commands)).queue).toBe(queue);
    expectInvalid(cl.recordFill(commands, x, pattern), "finalized", "a new one");
  });

  test("each launch keeps the arguments of its recording", () => {
    const [commands, x] = [own(cl.createCommandBuffer(queue)), upload(Int32Array.of(0))];
    const k = advance(x, 1);
    unwrap(cl.recordKernel(commands, k, [1]));
    unwrap(cl.setArgInt(k, 1, 10));
    unwrap(cl.recordKernel(commands, k, [1]));
    unwrap(cl.setArgInt(k, 1, 1000));
    unwrap(cl.releaseKernel(k));
    unwrap(cl.enqueueCommandBuffer(commands));
    expect(download(x)).toEqual([12]);
  });

  test("a launch may have local and shared memory", () => {
    const source =
      "kernel void via(global int* x, local int* y) { y[0] = x[0] + 1; barrier(CLK_LOCAL_MEM_FENCE); x[1] = y[0]; }";
    const [commands, via, x] = [
      own(cl.createCommandBuffer(queue)),
      kernelsOf(source)("via"),
      own(cl.createSvm(context, 8)),
    ];
    unwrap(cl.setArgSvm(via, 0, x));
    unwrap(cl.setArgLocal(via, 1, 4));
    unwrap(cl.recordKernel(commands, via, [1]));
    unwrap(cl.fillSvm(queue, x, Int32Array.of(6)));
    unwrap(cl.enqueueCommandBuffer(commands));
    expect([...own(cl.mapSvm(queue, x, "int")).view]).toEqual([6, 7]);
  });

  test("replays queue up back to back, behind a wait list, and outlive the release", async () => {
    const [commands, x] = [own(cl.createCommandBuffer(queue)), upload(Int32Array.of(0))];
    const gate = own(cl.createUserEvent(context));
    unwrap(cl.recordKernel(commands, advance(x, 1), [1]));
    // PoCL 3.1 refuses a replay behind an unset user event, whose failure would crash it.
    unwrap(cl.enqueueCommandBuffer(commands, { waitFor: revision === "0.9.0" ? [] : [gate] }));
    for (const _ of iota(4)) unwrap(cl.enqueueCommandBuffer(commands));
    unwrap(cl.releaseCommandBuffer(commands));
    unwrap(cl.setUserEventStatus(gate, 0));
    unwrap(await cl.finishAsync(queue));
    expect(download(x)).toEqual([31]);
    expectInvalid(cl.enqueueCommandBuffer(commands), "released");
  });

  test("keeps its order on an out-of-order queue", () => {
    const unordered = own(cl.createQueue(context, device, { outOfOrder: true }));
    const [commands, x] = [own(cl.createCommandBuffer(unordered)), upload(Int32Array.of(0))];
    for (const add of [1, 0, 1, 1]) unwrap(cl.recordKernel(commands, advance(x, add), [1]));
    unwrap(cl.wait([own(cl.enqueueCommandBuffer(commands, { event: true }))]));
    expect(download(x)).toEqual([0b1011]);
  });

  test.if(revision !== "0.9.0")("on an out-of-order queue, a replay waits for the one before", async () => {
    const unordered = own(cl.createQueue(context, device, { outOfOrder: true }));
    const [commands, x] = [own(cl.createCommandBuffer(unordered)), upload(Int32Array.of(0))];
    const gate = own(cl.createUserEvent(context));
    unwrap(cl.recordKernel(commands, advance(x, 1), [1]));
    expect(unwrap(cl.enqueueCommandBuffer(commands, { waitFor: [gate] }))).toBeUndefined();
    const second = own(cl.enqueueCommandBuffer(commands, { event: true }));
    unwrap(cl.flush(unordered));
    await Bun.sleep(300);
    expect(download(x)).toEqual([0]);
    unwrap(cl.setUserEventStatus(gate, 0));
    unwrap(cl.wait([second]));
    expect(download(x)).toEqual([3]);
  });

  test("an empty one replays", () => {
    const event = own(cl.enqueueCommandBuffer(own(cl.createCommandBuffer(queue)), { event: true }));
    expect(cl.wait([event]).ok).toBe(true);
  });

  test("recording has the checks of enqueueing", () => {
    const [commands, x] = [own(cl.createCommandBuffer(queue)), upload(new Int32Array(4))];
    expectInvalid(cl.recordKernel(commands, kernel("advance"), [1]), "is not set");
    expectInvalid(cl.recordKernel(commands, advance(x, 0), [3], [2]), "a divisor");
    expectInvalid(cl.recordCopy(commands, x, x), "overlap");
    expectInvalid(cl.recordFill(commands, x, Int32Array.of(0), { count: 5 }), "past the end");
  });
});
