import { describe, expect, test } from "bun:test";
import { struct } from "../../src/compute/index.ts";
import { liveHandleCount, unwrap } from "../../src/index.ts";
import { launch } from "../../src/ring/index.ts";
import { failOnFindings } from "../algorithms/oclgrind.ts";
import { openForTests } from "../support/gpu.ts";
import { deviceForFile, expectRefusal, isStuck, range } from "./support.ts";

failOnFindings();
const gpu = deviceForFile();
const ECHO = { message: "uint", reply: "uint", handler: "emit(message);" };

describe("types", () => {
  test("structs go in and out as objects, and may be state", async () => {
    const Order = struct("Order", { id: "ushort", at: "float3", size: "long" });
    const Tag = struct("Tag", { bytes: ["uchar", 3] });
    using last = gpu.zeros(Order, 1);
    await using ring = await launch(gpu, {
      message: Order,
      reply: Tag,
      maxReplies: 2,
      state: { last },
      prelude: "uchar twice(float x) { return 2 * x; } // no newline follows",
      handler:
        "*last = message; emit((Tag){{message.id, twice(message.at.z), 1}}); if (message.size < 0) emit((Tag){{9, 9, 9}});",
    });
    await ring.send({ id: 1, at: [0, 0, 2], size: 5 });
    expect(await ring.receive()).toEqual({ bytes: [1, 4, 1] });
    const orders = [3n, -(2n ** 60n)].map((size, id) => ({ id, at: [1, 2, 3], size }));
    await ring.sendBatch(orders);
    expect(await ring.drain()).toEqual([{ bytes: [0, 6, 1] }, { bytes: [1, 6, 1] }, { bytes: [9, 9, 9] }]);
    expect(await last.read()).toEqual([orders[1]]);
  });

  test("a vector is a tuple alone, and flat in a batch", async () => {
    await using ring = await launch(gpu, {
      message: "char",
      reply: "int3",
      handler: "int4 v = (int4)(1, 2, 3, 0) * message; emit(v.xyz);",
    });
    await ring.sendBatch([1, -2, 3]);
    expect(await ring.receive()).toEqual([1, 2, 3]);
    expect([...(await ring.drain())].filter((_, index) => index % 4 < 3)).toEqual([-2, -4, -6, 3, 6, 9]);
  });

  test("a ring needs no replies, and its state may be on an out-of-order device", async () => {
    using other = openForTests({ outOfOrder: gpu.info.queueOnHostProperties.includes("outOfOrder") });
    using bins = other.empty("uint", 4).fill(10);
    const handler = "if (message >= 400) return; atomic_inc(&bins[message % 4]);";
    await using ring = await launch(other, { message: "uint", state: { bins }, block: 8, capacity: 1, handler });
    await ring.sendBatch(range(20, 388));
    expect(await ring.drain()).toBeUndefined();
    expect([...(await bins.read())]).toEqual([13, 13, 13, 13]);
    await expectRefusal(ring.receive(), /no replies/);
    expect(Bun.inspect(ring)).toMatch(/^Ring<uint>\(\w+, active, 0 pending\)$/);
  });
});

test("waiting callers are served in order, and an abort takes nothing away", async () => {
  await using ring = await launch(gpu, { ...ECHO, capacity: 4 });
  const controller = new AbortController();
  const { signal } = controller;
  const [first, aborted, second] = [ring.receive(), ring.receive({ signal }), ring.receive()];
  await ring.deactivate();
  const cutShort = ring.sendBatch(range(10), { signal });
  const draining = ring.drain({ signal });
  const behind = ring.send(99);
  expect(await isStuck(Promise.race([first, cutShort, draining, behind]))).toBe(true);
  controller.abort();
  for (const { reason } of await Promise.allSettled([aborted, cutShort, draining])) expect(reason.kind).toBe("Aborted");
  await expect(ring.send(1, { signal })).rejects.toMatchObject({ kind: "Aborted" });
  expect(ring.status()).toMatchObject({ sent: 4, pending: 4, fill: 1 });

  ring.activate();
  expect(await Promise.all([first, second, behind])).toEqual([0, 1, undefined]);
  for await (const reply of ring) {
    expect(reply).toBe(2);
    break;
  }
  expect([...(await ring.drain())]).toEqual([3, 99]);

  await ring.deactivate();
  const moved = range(100);
  const sending = ring.sendBatch(moved);
  moved.buffer.transfer();
  ring.activate();
  await expectRefusal(sending, /transferred/);
  await expectRefusal(ring.send(-1), /^message is -1/);
  await expectRefusal(ring.sendBatch(new Float32Array(1)), /Uint32Array/);
});

test("metrics follow what happened, and terminate releases everything", async () => {
  const handles = unwrap(liveHandleCount());
  const before = performance.now();
  const ring = await launch(gpu, ECHO);
  await ring.deactivate();
  await ring.sendBatch(range(10));
  await Bun.sleep(50);
  expect(ring.metrics()).toMatchObject({ throughput: 0, meanLatencyMs: 0, busy: 0, slices: 0 });
  const activated = performance.now();
  ring.activate();
  await ring.drain();
  await ring.deactivate();
  const busyMs = performance.now() - activated;

  const metrics = ring.metrics({ reset: true });
  expect(metrics.seconds).toBeWithin(0.049, (performance.now() - before) / 1000);
  expect(metrics.throughput).toBeCloseTo(10 / metrics.seconds);
  expect(metrics.meanLatencyMs).toBeWithin(49, metrics.maxLatencyMs + 1e-9);
  expect(metrics.maxLatencyMs).toBeLessThan(metrics.seconds * 1000);
  expect(metrics.busy * metrics.seconds * 1000).toBeWithin(1e-6, busyMs);
  expect(metrics.longestSliceMs).toBeWithin(1e-6, busyMs);
  expect(ring.metrics()).toMatchObject({ throughput: 0, maxLatencyMs: 0, busy: 0, slices: 0 });

  const waiting = Array.fromAsync(ring);
  await ring.send(7);
  await Promise.all([ring.terminate(), ring.terminate()]);
  expect(await waiting).toEqual([7]);
  expect(ring.metrics()).toEqual(ring.metrics());
  for (const late of [() => ring.send(1), () => ring.receive(), () => ring.deactivate(), async () => ring.activate()])
    await expectRefusal(late(), /has been terminated/);
  expect(unwrap(liveHandleCount())).toBeLessThanOrEqual(handles);
});

describe("mistakes", () => {
  test("too many replies fail the ring, after the good ones", async () => {
    await using ring = await launch(gpu, {
      ...ECHO,
      maxReplies: 2,
      capacity: 4,
      handler: "for (uint i = 0; i < message; i++) emit(i);",
    });
    await ring.sendBatch([1, 2, 0, 50]);
    const error = /emitted 50 replies for message 3 .* maxReplies is 2/;
    await expectRefusal(ring.drain(), error);
    expect([...(await ring.receiveBatch())]).toEqual([0, 0, 1]);
    await expectRefusal(ring.receive(), error);
    await expectRefusal(ring.send(1), error);
    expect(ring.status().state).toBe("failed");
  });

  test.each(["state", "device"])("disposing the %s under a ring is an error that terminate reports", async (what) => {
    using device = openForTests();
    const total = device.zeros("uint", 1);
    const ring = await launch(device, { message: "uint", state: { total }, handler: "*total += message;" });
    await ring.deactivate();
    await ring.send(1);
    (what === "state" ? total : device).dispose();
    const subject = what === "state" ? "total" : "The device";
    await expectRefusal(ring.terminate(), new RegExp(`^${subject} was disposed`));
  });

  test.each([
    [{ handler: "uint x = 1;\r\n  emit(x + oops);" }, /handler:2:12: error: .*oops.*\n +2 \| {3}emit\(x \+ oops\);/],
    [{ prelude: "\n\nint f() { return oops; }" }, /prelude:3:18: error: .*oops/],
    [{ reply: undefined }, /handler:1:1: error: .*emit_needs_the_reply_option/],
  ])("a build error points into the caller's text: %j", async (options, place) => {
    await expectRefusal(launch(gpu, { ...ECHO, ...options }), place, "BuildError");
  });

  test("bad options are refused by name", async () => {
    using array = gpu.zeros("uint", 1);
    using other = openForTests();
    const cases = [
      [{ message: "vec4" }, /^message is "vec4"/],
      [{ reply: struct("Big", { data: ["float", 1000] }) }, /^reply .*at most 1024 bytes/],
      [{ handler: undefined }, /^handler is undefined/],
      [{ uses: () => ({}) }, /^uses is given, but the handler is OpenCL C/],
      [{ handler: () => {}, prelude: "" }, /^prelude is given, but the handler is a function/],
      [{ state: { even: gpu.zeros("uint", 4).slice(0, 4, { step: 2 }) } }, /^state.even .*contiguous.*copy\(\)/],
      [{ reply: undefined, maxReplies: 2 }, /reply is not/],
      [{ maxReplies: 0 }, /^maxReplies is 0/],
      [{ capacity: 100 }, /power of two/],
      [{ capacity: 2 ** 26, maxReplies: 1000 }, /^capacity .*take 4008 bytes/],
      [{ grid: 0 }, /^grid is 0/],
      [{ block: 2 ** 20 }, /^block is/],
      [{ message: struct("Wide", { data: ["float", 255] }), block: 1024 }, /^block is 1024; .* to 512/],
      [{ mode: "fast" }, /"persistent", "eventDriven"/],
      [{ sliceMs: Infinity }, /^sliceMs is/],
      [{ capcity: 4 }, /"capcity"/],
      [{ state: array }, /arrays by name/],
      [{ state: { "a; b": array } }, /C identifier/],
      [{ state: { message: array } }, /other than message/],
      [{ state: { x: new Uint32Array(1) } }, /^state\.x is/],
      [{ state: { x: other.zeros("uint", 1) } }, /^state\.x is/],
    ];
    for (const [options, message] of cases) await expectRefusal(launch(gpu, { ...ECHO, ...options }), message);
    await expectRefusal(launch({}, ECHO), /^gpu is/);
  });
});
