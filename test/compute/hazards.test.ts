import { expect, test } from "bun:test";
import { open } from "../../src/compute/index.ts";
import { liveHandleCount, unwrap } from "../../src/index.ts";
import { inChild } from "../support/child.ts";
import { iota } from "../support/core.ts";

test("out of order, a write waits for any number of earlier reads, and their events do not pile up", async () => {
  using gpu = open({ outOfOrder: true, profiling: true, cache: false });
  const x = gpu.array("int", [0]);
  const before = unwrap(liveHandleCount());
  for (const round of iota(12)) {
    const reads = iota(200).map(() => x.read());
    x.fill(round + 1);
    expect(new Set((await Promise.all(reads)).map(([value]) => value))).toEqual(new Set([round]));
  }
  const { summary } = await gpu.profile();
  expect(summary.find(({ name }) => name === "read").calls).toBe(2400);
  expect(unwrap(liveHandleCount()) - before).toBeLessThan(1000);
});

test("out of order, a read waits for every chunk of a long write", async () => {
  using gpu = open({ outOfOrder: true, cache: false });
  const x = gpu.zeros("uchar", 7 * 2 ** 20);
  const written = x.writeAsync(new Uint8Array(x.length).fill(3));
  const copy = x.copy();
  await written;
  expect((await copy.read()).every((value) => value === 3)).toBe(true);
});

test("out of order, pending work gets no markers or barriers, and short wait lists", async () => {
  const work = async (_, path) => {
    const gpu = (await import(path)).open({ outOfOrder: true, cache: false });
    const x = gpu.array("int", [0]);
    const reads = Array.from({ length: 600 }, () => x.read());
    x.fill(1);
    await Promise.all(reads);
  };
  const input = `${import.meta.dir}/../../src/compute/index.ts`;
  const { stderr } = await inChild(work, { input, env: { BUN_OPENCL_DEBUG: "1" } });
  expect(stderr).not.toMatch(/clEnqueue(Marker|Barrier)/);
  expect(Number(/clEnqueueFillBuffer\((?:[^,]+, ){6}(\d+)/.exec(stderr)[1])).toBeLessThan(100);
});
