import { expect, test } from "bun:test";
import { tmpdir } from "node:os";
import { Profile } from "../../src/compute/profile.ts";
import * as cl from "../../src/index.ts";
import { openForTests } from "../support/gpu.ts";

async function traceOf(profile) {
  const file = Bun.file(`${tmpdir()}/${crypto.randomUUID()}.json`);
  await profile.writeTrace(file.name);
  const { traceEvents } = await file.json();
  await file.delete();
  return traceEvents;
}

test("every command has its device time, in a summary, a table and a trace", async () => {
  using gpu = openForTests({ profiling: true });
  const { bump } = gpu.compile("kernel void bump(global int* x) { x[get_global_id(0)]++; }").kernels;
  using x = gpu.array(new Int32Array(64));
  for (let round = 0; round < 3; round++) bump({ x }, { global: 64 });
  cl.unwrap(cl.fillBuffer(gpu.queue, x.buffer, Int32Array.of(1)));
  await x.read();
  const profile = await gpu.profile({ reset: true });
  const { commands, summary } = profile;
  expect(commands.map(({ name }) => name)).toEqual(["write", "bump", "bump", "bump", "fill", "read"]);
  const times = commands.filter(({ name }) => name === "bump").map(({ durationMs }) => durationMs);
  expect(Math.min(...times)).toBeGreaterThan(0);
  expect(summary.find(({ name }) => name === "bump")).toMatchObject({
    calls: 3,
    totalMs: times[0] + times[1] + times[2],
    maxMs: Math.max(...times),
  });
  expect(profile.table()).toMatch(/^bump +3 +\d+\.\d{3} .*%$/m);
  const slices = (await traceOf(profile)).filter(({ ph }) => ph === "X");
  expect(slices.filter(({ name }) => name === "bump").map(({ dur }) => dur)).toEqual(times.map((ms) => 1000 * ms));
  expect((await gpu.profile()).commands).toEqual([]);
});

test("a long run does not hoard events", async () => {
  using gpu = openForTests({ profiling: true });
  using x = gpu.empty("int", 1);
  const before = cl.unwrap(cl.liveHandleCount());
  for (let round = 0; round < 3000; round++) {
    x.write([round]);
    // On a busy machine, Intel reports a blocking write as ended a thousand commands late, and its event must stay.
    if (round % 100 === 0) gpu.finishSync();
  }
  expect(cl.unwrap(cl.liveHandleCount()) - before).toBeLessThanOrEqual(1025);
  expect((await gpu.profile()).summary.find(({ name }) => name === "write").calls).toBe(3000);
});

test("overlapping commands get tracks of their own, and names stay text", async () => {
  const commands = [0, 1, 2].map((startMs) => ({ name: '"</x>', startMs, durationMs: 1.5 }));
  const [title, ...slices] = await traceOf(new Profile('a "device"', commands, []));
  expect([title.args.name, slices[0].name]).toEqual(['a "device"', '"</x>']);
  expect(slices.map(({ tid }) => tid)).toEqual([1, 2, 1]);
});

test("without profiling, the error says how to turn it on", async () => {
  using gpu = openForTests();
  await expect(gpu.profile()).rejects.toThrow("profiling: true");
});
