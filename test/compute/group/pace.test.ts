import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { Pace } from "../../../src/compute/group/pace.ts";

/** A device runs `lanes` units at once, in `unitMs` times their cost, and each chunk takes `overheadMs` more. */
const model = (lanes, unitMs, overheadMs = 0.05) => ({ lanes, unitMs, overheadMs });

/** Plays a job in simulated time. `cost` is the relative cost of the units at a share of the way. */
function play(length, models, cost = (_share) => 1) {
  const devices = models.map((device) => ({ ...device, pace: new Pace(), freeAt: 0, took: 0, sizes: [] }));
  let [now, given] = [0, 0];
  for (;;) {
    for (const device of devices) {
      if (device.pace.busyWith > 0 || given === length) continue;
      const others = devices.filter((other) => other !== device).map(({ pace }) => pace);
      const size = device.pace.next(length - given, others);
      if (size === 0) continue;
      const costs = Array.from({ length: 16 }, (_, part) => cost((given + (size * (part + 0.5)) / 16) / length));
      const meanCost = costs.reduce((sum, value) => sum + value) / costs.length;
      device.took = device.overheadMs + Math.max(1, size / device.lanes) * device.unitMs * meanCost;
      device.freeAt = now + device.took;
      device.pace.busyWith = size;
      device.sizes.push(size);
      given += size;
    }
    const [next] = devices.filter(({ pace }) => pace.busyWith > 0).sort((a, b) => a.freeAt - b.freeAt);
    if (next === undefined) return { milliseconds: now, given, sizes: devices.map(({ sizes }) => sizes) };
    now = next.freeAt;
    next.pace.record(next.pace.busyWith, next.took);
    next.pace.busyWith = 0;
  }
}

const ideal = (length, models) => length / models.reduce((rate, { lanes, unitMs }) => rate + lanes / unitMs, 0);

test.each([
  ["one device", 1e6, [model(8, 0.01)]],
  ["two equal devices", 1e4, [model(1, 0.1), model(1, 0.1)]],
  ["eight equal devices", 1e6, Array(8).fill(model(16, 0.1))],
  ["a device 100 times slower", 1e5, [model(1, 0.01), model(1, 1)]],
  ["a device 100 times slower, listed first", 1e5, [model(1, 1), model(1, 0.01)]],
  ["a GPU beside a CPU", 2 ** 20, [model(4096, 1), model(16, 10)]],
  ["a GPU on which a single unit takes a second", 2 ** 24, [model(2 ** 16, 1000)]],
  ["devices behind a slow network", 1e7, [model(1, 0.01, 150), model(1, 0.01, 150)]],
  ["few units that take long", 40, [model(1, 1000), model(1, 1000)]],
])("a job ends close to the ideal time with %s", (_, length, models) => {
  const { milliseconds, sizes } = play(length, models);
  const slack = models[0].overheadMs > 1 ? 1.25 : 1.05;
  expect(milliseconds / ideal(length, models)).toBeLessThan(slack);
  // Every chunk takes some of the host's time.
  for (const own of sizes) expect(own.length).toBeLessThan(25 + milliseconds / 50);
});

test("a slow device gets nothing more once the fast one would finish first", () => {
  const { sizes, milliseconds } = play(1000, [model(1, 0.1), model(1, 70)]);
  expect(sizes[1]).toEqual([1]);
  expect(milliseconds).toBeLessThan(105);
});

test("a slow device does not hold up a job whose units grow 20 times as costly", () => {
  const cost = (share) => 1 + 19 * Math.sin(Math.PI * share) ** 4;
  const alone = play(1e5, [model(1, 0.001)], cost).milliseconds;
  expect(play(1e5, [model(1, 0.001), model(1, 0.1)], cost).milliseconds / alone).toBeLessThan(1.02);
});

test("chunks grow again on a GPU whose units become 1000 times as costly", () => {
  const { milliseconds } = play(2 ** 24, [model(2 ** 16, 0.5)], (share) => (share < 0.5 ? 1 : 1000));
  expect(milliseconds / (128 * 500)).toBeLessThan(1.3);
});

test("any devices get through any job, in whole chunks", () => {
  const time = fc.double({ min: 1e-3, max: 100, noNaN: true });
  const models = fc.array(fc.tuple(fc.integer({ min: 1, max: 1e4 }), time, time), { minLength: 1, maxLength: 5 });
  fc.assert(
    fc.property(fc.integer({ min: 1, max: 1e4 }), models, (length, devices) => {
      const { given, sizes } = play(
        length,
        devices.map((device) => model(...device)),
      );
      expect(given).toBe(length);
      expect(sizes.flat().filter((size) => !Number.isInteger(size) || size < 1)).toEqual([]);
    }),
    { seed: 1 },
  );
});
