import { afterAll, expect, test } from "bun:test";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { open } from "../../../src/compute/index.ts";
import * as cl from "../../../src/index.ts";
import { expectRefused } from "../../support/throws.ts";

const directory = mkdtempSync(`${tmpdir()}/tune-`);
const gpu = open({ cache: { directory } });
afterAll(() => {
  gpu.dispose();
  rmSync(directory, { recursive: true });
});

// Slow for every local size but 4, so that there is a right answer on any device.
const SOURCE = `
  kernel void work(global uint* x, global uint* size, local uint* tile) {
    uint value = x[get_global_id(0)];
    for (int i = get_local_size(0) == 4 ? 0 : ROUNDS; i > 0; i--) value = value * value + i;
    tile[get_local_id(0)] = value;
    x[get_global_id(0)] = tile[get_local_id(0)] + 1;
    if (get_global_id(0) == 0) size[0] = get_local_size(0);
  }`;
const compile = () =>
  gpu.compile(SOURCE, { defines: { ROUNDS: gpu.info.name.includes("Oclgrind") ? 2000 : 200_000 } }).kernels.work;
const args = () => ({ x: gpu.zeros("uint", 8), size: gpu.zeros("uint", 1), tile: { localPerItem: 1 } });

test("the fastest size is found on copies, used from then on, and kept on disk", () => {
  const [work, given] = [compile(), args()];
  const options = { global: 8, candidates: [2, 3, [4], 8] };
  const { usedBytes } = gpu.pool.stats();
  const tuning = work.tune(given, options);
  expect(tuning.local).toEqual([4]);
  expect(tuning.timings.map(({ local }) => local[0]).sort()).toEqual([2, 4, 8]);
  expect(given.x.readSync()).toEqual(new Uint32Array(8));
  expect(gpu.pool.stats().usedBytes).toBeLessThanOrEqual(usedBytes);
  work(given, { global: 8 });
  expect([given.size.readSync()[0], given.x.readSync()[7]]).toEqual([4, 1]);
  expect(compile().tune(given, options)).toEqual(tuning);
  expect(compile().tune(given, { ...options, force: true }).timings).not.toEqual(tuning.timings);
});

test("default candidates stay within a local argument's elements", () => {
  const { timings } = compile().tune({ ...args(), tile: { local: 4 } }, { global: 8 });
  expect(Math.max(...timings.map(({ local }) => local[0]))).toBe(4);
});

test("what cannot be tuned is refused", () => {
  const work = compile();
  using raw = cl.unwrap(cl.createBuffer(gpu.context, 32));
  expectRefused(() => work.tune({ ...args(), x: raw }, { global: 8 }), "tune can copy");
  expectRefused(() => work.tune(args(), { global: 8, candidates: [3] }), "divisor");
  expectRefused(() => work.tune(args(), { global: 0 }), "global[0] is 0");
  expectRefused(() => work.tune({ ...args(), tile: null }, { global: 8 }), "local memory");
});
