import { afterAll, expect, spyOn, test } from "bun:test";
import { Binding } from "../../../src/compute/kernel/binding.ts";
import { withHiddenArguments } from "../../../src/compute/kernel/kernel.ts";
import { resourceOf } from "../../../src/core/object/handle.ts";
import { scratchFolder } from "../../support/cc.ts";
import { info } from "../../support/device.ts";
import { openForTests } from "../../support/gpu.ts";
import { expectRefused } from "../../support/throws.ts";

const gpu = openForTests({ profiling: true });
afterAll(() => gpu.dispose());

const folder = scratchFolder();

const COUNT = "kernel void count(global int* x) { x[get_global_id(0)] += 1; }";
const { count, guarded, wide, flags, isSet } = gpu.compile(`${COUNT}
  kernel void guarded(global int* x, long n, local int* tile) {
    tile[get_local_id(0)] = get_global_size(0) % get_local_size(0) == 0 ? get_global_size(0) : -1;
    if (get_global_id(0) < n) x[get_global_id(0)] += tile[get_local_id(0)];
  }
  kernel void wide(global long* out, long a, ulong b, long2 c, uint3 d, float e) {
    if (get_global_id(0) + get_global_id(1) == 0) vstore8((long8)(a, b, c, d.x, d.y, d.z, isinf(e)), 0, out);
  }
  kernel void isSet(global int* to, global int* maybe) { to[0] = maybe != 0; }
  kernel void flags(global const bool* from, global int* to) { to[0] = from[0] + from[1] + from[2]; }`).kernels;

const PRIME = info.name.includes("Oclgrind") ? 4099 : 100_003;
const partsOf = ({ kernel }) => resourceOf(kernel).lastRange.parts.length;
const onesThenZero = (length) => new Int32Array(length + 1).fill(1, 0, length);

test("a split launch runs exactly its work-items, and is one command in a profile", async () => {
  using x = gpu.zeros("int", PRIME + 1);
  await gpu.profile({ reset: true });
  count({ x }, { global: PRIME });
  expect((await gpu.profile()).summary).toMatchObject([{ name: "count", calls: 1 }]);
  expect([partsOf(count), x.readSync()]).toEqual([2, onesThenZero(PRIME)]);
});

test("a kernel from a binary is still split, and keeps its order on an out-of-order queue", () => {
  using other = openForTests({ outOfOrder: true });
  const loaded = other.load(other.compile(COUNT).binary()).kernels.count;
  using x = other.zeros("int", PRIME + 1);
  for (let round = 0; round < 3; round++) loaded({ x }, { global: PRIME });
  expect([partsOf(loaded), x.readSync()]).toEqual([2, onesThenZero(PRIME).map((one) => 3 * one)]);
});

test("a kernel from the disk cache is still split", () => {
  const cache = { directory: folder };
  const compiled = [0, 1].map(() => {
    using other = openForTests({ cache });
    const { kernels, cached } = other.compile(COUNT);
    using x = other.zeros("int", PRIME + 1);
    kernels.count({ x }, { global: PRIME });
    expect(x.readSync()).toEqual(onesThenZero(PRIME));
    return [cached, partsOf(kernels.count)];
  });
  expect(compiled).toEqual([
    [false, 2],
    [true, 2],
  ]);
});

test("a length that nothing divides can be tuned", () => {
  using x = gpu.zeros("int", 38);
  expect(count.tune({ x }, { global: 37 }).timings.filter(({ local }) => local[0] > 1).length).toBeGreaterThan(0);
  expect(count.tune({ x }, { global: 37, candidates: [16] }).local).toEqual([16]);
  count({ x }, { global: 37 });
  expect([resourceOf(count.kernel).lastRange.group, x.readSync()]).toEqual([[16], onesThenZero(37)]);
});

test("roundUp goes to the given group, the tuned one, or a chosen one, which also sizes local memory", () => {
  const gridOf = (launch) => {
    using x = gpu.zeros("int", 38);
    guarded({ x, n: 37, tile: { localPerItem: 1 } }, { global: 37, roundUp: true, ...launch });
    const seen = x.readSync();
    expect(seen).toEqual(onesThenZero(37).map((one) => one * seen[0]));
    return seen[0];
  };
  expect(gridOf({ local: 16 })).toBe(48);
  expect(gridOf({})).toBeGreaterThanOrEqual(37);
  using x = gpu.zeros("int", 37);
  guarded.tune({ x, n: 37, tile: { localPerItem: 1 } }, { global: 37, roundUp: true, candidates: [10] });
  expect(gridOf({})).toBe(40);
  expectRefused(() => gridOf({ roundUp: 16 }), "roundUp is 16");
});

test("sizes are checked again when they change, even in the same array", () => {
  using x = gpu.zeros("int", 4);
  const global = [2];
  count({ x }, { global });
  global[0] = 3;
  count({ x }, { global });
  expectRefused(() => count({ x }, { global, local: 2 }), "divisor");
  expectRefused(() => count({ x }, { global: "3" }), "globalSize");
  expectRefused(() => count({ x }, { global, local: null }), "localSize");
  expect(x.readSync()).toEqual(Int32Array.of(2, 2, 1, 0));
});

test("64-bit numbers and vectors, in any order and two dimensions, take the fast path within their ranges", () => {
  using out = gpu.zeros("long", 8);
  using generalPath = spyOn(Binding.prototype, "bind");
  const args = { e: Infinity, d: [1, 2, 2 ** 32 - 1], c: [-(2 ** 40) - 1, -5n], b: 2n ** 64n - 1n, a: -1, out };
  const launch = (change) => wide({ ...args, ...change }, { global: [2, 2], local: [2, 1] });
  launch({});
  expect([...out.readSync()]).toEqual([-1n, -1n, -(2n ** 40n) - 1n, -5n, 1n, 2n, 2n ** 32n - 1n, 1n]);
  expect(generalPath).not.toHaveBeenCalled();
  const wrong = [
    { a: 2n ** 63n },
    { a: 0.5 },
    { b: -1 },
    { b: -1n },
    { c: [1, 2 ** 53] },
    { d: [1, 2, -1] },
    { e: 1n },
  ];
  for (const change of wrong) expectRefused(() => launch(change), ` ${Object.keys(change)})`);
});

test("a pointer goes from null to an array and back on the fast path", () => {
  using to = gpu.zeros("int", 1);
  using generalPath = spyOn(Binding.prototype, "bind");
  const seen = [null, to, null, null].map((maybe) => {
    isSet({ to, maybe }, { global: 1 });
    return to.readSync()[0];
  });
  expect([seen, generalPath.mock.calls.length]).toEqual([[0, 1, 0, 0], 0]);
});

test("a third argument is refused", () => {
  using x = gpu.zeros("int", 4);
  expectRefused(() => count({ x }, { global: 4 }, { local: 2 }), "too many", "local: 64");
  expectRefused(() => count.tune({ x }, { global: 4 }, [2]), "too many");
});

test("a view that is not contiguous is refused, and its copy runs", () => {
  using x = gpu.zeros("int", 4);
  const even = x.slice(0, 4, { step: 2 });
  expectRefused(() => count({ x: even }, { global: 2 }), "x of count", "copy()", "copyTo()");
  using copy = even.copy();
  count({ x: copy }, { global: 2 });
  copy.copyTo(even);
  expect(x.readSync()).toEqual(Int32Array.of(1, 0, 1, 0));
});

test("a bool pointer takes bytes only", () => {
  using to = gpu.zeros("int", 1);
  flags({ from: gpu.array(Uint8Array.of(1, 0, 1)), to }, { global: 1 });
  expect(to.readSync()[0]).toBe(2);
  expectRefused(() => flags({ from: gpu.array(Uint32Array.of(1, 0, 1)), to }, { global: 1 }), "uchar");
});

test("hidden arguments are supplied at each launch and in tune, and errors leave them out", () => {
  const sources = ["data", ({ data }) => data?.length, () => ({ localPerItem: 1 })];
  const shown = withHiddenArguments(guarded, sources);
  using data = gpu.zeros("int", 3);
  shown.tune({ data }, { global: 3, roundUp: true, candidates: [4] });
  shown({ data }, { global: 3, roundUp: true });
  expect(data.readSync()).toEqual(Int32Array.of(4, 4, 4));
  expectRefused(() => shown({ data, n: 3 }, { global: 3 }), 'no parameter "n"', "are (int* data).");
  expectRefused(() => shown({}, { global: 3 }), "no argument for data");
  expectRefused(() => shown({ data: 1 }, { global: 3 }), "The argument data of guarded");
});
