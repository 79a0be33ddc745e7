// Seeded random programs that mix kernels, algorithms and transfers on slices, and await as little as they can.

import { expect, test } from "bun:test";
import { filter, map, scan, sum } from "../../src/algorithms/index.ts";
import { seeded } from "../core/safety/kit.ts";
import { info } from "../support/device.ts";
import { openForTests } from "../support/gpu.ts";

const STEPS = info.name.includes("Oclgrind") ? 200 : 1500;
const ALIGNED = info.memBaseAddrAlign / 32;
const SOURCE = "kernel void add(global const uint* a, global uint* b) { b[get_global_id(0)] += a[get_global_id(0)]; }";

/** Each takes two slices that lie apart, as an `array` on the device and as `values` on the host. */
const ACTIONS = [
  (a, _, { below }) => a.array.fill(a.values.fill(below(99))[0]),
  (a, b) => {
    a.array.copyTo(b.array);
    b.values.set(a.values);
  },
  (a, b, { add }) => {
    add({ a: a.array, b: b.array }, { global: a.values.length, local: 1 });
    b.values.set(b.values.map((value, index) => value + a.values[index]));
  },
  (a, b) => {
    map({ x: a.array }, "3 * x + 1", { out: b.array });
    b.values.set(a.values.map((value) => 3 * value + 1));
  },
  (a, b) => {
    scan(a.array, { out: b.array });
    for (const [index, value] of a.values.entries()) b.values[index] = value + (b.values[index - 1] ?? 0);
  },
  (a, _, { later }) =>
    later(
      sum(a.array),
      a.values.reduce((total, value) => total + value),
    ),
  (a, _, { later }) =>
    later(
      filter(a.array, "x % 3 == 0").then((kept) => kept.read()),
      a.values.filter((value) => value % 3 === 0),
    ),
  (a, _, { later }) => later(a.array.read(), a.values.slice()),
  (a, _, { later }) => {
    a.values.reverse();
    later(a.array.writeAsync(a.values.slice()), undefined);
  },
  (a) => expect(a.array.readSync()).toEqual(a.values),
  // More chunks than there are staging blocks, so that it still needs the event loop when the next command comes.
  (_a, _b, { below, later, long }) =>
    below(8) === 0 &&
    later(
      long.read().then((all) => all.includes(0)),
      false,
    ),
];

for (const outOfOrder of [false, true]) {
  const possible = !outOfOrder || info.queueOnHostProperties.includes("outOfOrder");
  test.if(possible)(`results are those of the order of the calls (outOfOrder: ${outOfOrder})`, async () => {
    using gpu = openForTests({ outOfOrder });
    const [below, pending] = [seeded(1), []];
    const tools = {
      below,
      add: gpu.compile(SOURCE).kernels.add,
      long: gpu.empty("uint", 5 * 2 ** 18).fill(1),
      later: (promise, expected) => pending.push(promise.then((actual) => expect(actual).toEqual(expected))),
    };
    const values = Uint32Array.from({ length: 8 * ALIGNED }, () => below(1000));
    const array = gpu.array(values);
    const sliceIn = (half, length) => {
      const start = half * 4 * ALIGNED + (below(2) ? below(3) * ALIGNED : below(2 * ALIGNED));
      return { array: array.slice(start, start + length), values: values.subarray(start, start + length) };
    };
    for (let step = 0; step < STEPS; step++) {
      const [first, length] = [below(2), 1 + below(2 * ALIGNED)];
      ACTIONS[below(ACTIONS.length)](sliceIn(first, length), sliceIn(1 - first, length), tools);
      if (below(50) === 0) await Promise.all(pending.splice(0));
    }
    await Promise.all(pending);
    expect(await array.read()).toEqual(values);
  });
}
