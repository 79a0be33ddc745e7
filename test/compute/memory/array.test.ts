import { afterAll, expect, test } from "bun:test";
import * as fc from "fast-check";
import { LONG_FILL } from "../../../src/compute/execute/fill.ts";
import { struct } from "../../../src/compute/index.ts";
import { NUMERIC_TYPES } from "../../../src/layout/elements.ts";
import { info } from "../../support/device.ts";
import { openForTests } from "../../support/gpu.ts";
import { expectRefused } from "../../support/throws.ts";

const gpu = openForTests();
afterAll(() => gpu.dispose());

const Body = struct("Body", { position: "float3", id: "ulong", tags: ["uchar", 20] });
const body = (id) => ({ position: [id, 2, 3], id: BigInt(id), tags: Array(20).fill(id) });

test("every scalar and vector type round-trips, fills and zeroes", async () => {
  for (const [name, { scalar, width, lanes }] of NUMERIC_TYPES) {
    const lift = scalar.byteSize === 8 && scalar.range ? BigInt : Number;
    const value = (seed) => (width === 1 ? seed : Array.from({ length: width }, (_, lane) => seed + lane));
    const flat = (...seeds) =>
      scalar.array.from(
        seeds.flatMap((seed) => Array.from({ length: lanes }, (_, lane) => lift(lane < width ? seed + lane : 0))),
      );
    using array = gpu.array(name, [value(1), value(2), value(3)]);
    expect([array.type, array.length]).toEqual([name, 3]);
    array.slice(1, 2).fill(value(50));
    expect(await array.read()).toEqual(flat(1, 50, 3));
    array.dispose();
    using zeros = gpu.zeros(name, 3);
    expect(zeros.readSync()).toEqual(new scalar.array(3 * lanes));
  }
});

test("a long fill sets exactly its elements, wherever it starts and ends", () => {
  for (const [type, value, start, length] of [
    ["uchar", 7, 0, LONG_FILL],
    ["uchar", 7, 15, LONG_FILL + 2],
    ["short", -300, 3, LONG_FILL + 5],
    ["float", 1.1, 4, LONG_FILL + 1],
    ["float", -0, 5, 100_003],
    ["int", -1, 3, 100_003],
  ]) {
    using array = gpu.zeros(type, LONG_FILL + 40);
    array.slice(start, start + length).fill(value);
    const found = array.readSync();
    expect(Bun.deepEquals(found, new found.constructor(found.length).fill(value, start, start + length))).toBe(true);
  }
});

test("a typed array brings its own type", () => {
  expect(
    [new Float16Array(1), new Uint8ClampedArray(1), new BigInt64Array(1)].map((data) => gpu.array(data).type),
  ).toEqual(["half", "uchar", "long"]);
});

test("structs are read as objects, and fill at any size", async () => {
  using bodies = gpu.array(Body, [1, 2, 3, 4, 5, 6, 7].map(body));
  expect(Body.byteSize).toBe(48);
  bodies.slice(1, -1).fill(body(9));
  expect(await bodies.read()).toEqual([1, 9, 9, 9, 9, 9, 7].map(body));
  expect(bodies.slice(-1).readSync(new Uint8Array(48))).toEqual(Body.pack([body(7)]));
});

test("empty arrays work throughout", async () => {
  for (const empty of [gpu.zeros("float", 0), gpu.array(new Float32Array(0)), gpu.zeros("float", 5).slice(5)]) {
    await empty.fill(1).write([]).writeAsync([]);
    expect([await empty.copy().read(), empty.readSync(gpu.hostArray("float", 0))]).toEqual([
      new Float32Array(0),
      new Float32Array(0),
    ]);
  }
  expect(gpu.zeros(Body, 0).fill(body(1)).readSync()).toEqual([]);
});

for (const outOfOrder of [false, true]) {
  test.skipIf(outOfOrder && !info.queueOnHostProperties.includes("outOfOrder"))(
    `random operations on slices match a typed array (outOfOrder: ${outOfOrder})`,
    async () => {
      using device = openForTests({ outOfOrder });
      const { add } = device.compile(
        "kernel void add(global int* x, global const int* y) { x[get_global_id(0)] += y[get_global_id(0)]; }",
      ).kernels;
      const position = fc.oneof(fc.integer({ min: 0, max: 300 }), fc.constantFrom(0, 128, 256));
      const step = fc.tuple(
        fc.constantFrom("fill", "write", "writeAsync", "copy", "overlap", "add", "read", "renew"),
        fc.nat(1),
        position,
        position,
        fc.nat(200),
      );
      const run = async (steps) => {
        const models = [0, 1].map((seed) => Int32Array.from({ length: 500 }, (_, index) => index + seed));
        const arrays = models.map((model) => device.array(model));
        const pending = [];
        for (const [operation, which, at, from, count] of steps) {
          const [target, model] = [arrays[which].slice(at, at + count), models[which].subarray(at, at + count)];
          const side = operation === "overlap" ? which : 1 - which;
          const [source, values] = [arrays[side].slice(from, from + count), models[side].slice(from, from + count)];
          if (operation === "fill") target.fill(from);
          if (operation === "write") target.write(values);
          if (operation === "writeAsync") pending.push(target.writeAsync(values));
          if (operation === "copy" || operation === "overlap") source.copyTo(target);
          if (operation === "add") add({ x: target, y: source }, { global: count });
          if (operation === "read") pending.push(source.read().then((data) => expect(data).toEqual(values)));
          else if (operation === "renew") {
            using old = arrays[which];
            arrays[which] = old.copy();
          } else
            model.set(values.map((value, index) => ({ fill: from, add: model[index] + value })[operation] ?? value));
        }
        expect(await Promise.all(arrays.map((array) => array.read()))).toEqual(models);
        await Promise.all(pending);
        for (const array of arrays) array.dispose();
      };
      await fc.assert(fc.asyncProperty(fc.array(step, { minLength: 10, maxLength: 30 }), run), {
        seed: 4,
        numRuns: 25,
      });
    },
  );
}

test("a large asynchronous write keeps its place before later commands", async () => {
  const data = Uint32Array.from({ length: 2 ** 21 + 5 }, (_, index) => index);
  using x = gpu.empty("uint", data.length);
  const writing = x.writeAsync(data);
  using y = x.copy();
  const reading = y.read();
  y.fill(0);
  await writing;
  expect(Bun.deepEquals(await reading, data)).toBe(true);
});

test("slice follows subarray, and as() sees the same bytes", () => {
  const data = Int32Array.of(0, 1, 2, 3, 4, 5, 6, 7);
  using x = gpu.array(data);
  for (const range of [[], [2], [-3], [2, -1], [6, 2], [3, 99], [-99, 1]])
    expect(x.slice(...range).readSync()).toEqual(data.subarray(...range));
  expect(x.slice(4).as("int4").length).toBe(1);
  expect(x.slice(1, 2).as("uchar").readSync()).toEqual(Uint8Array.of(1, 0, 0, 0));
  expectRefused(() => x.slice(1, 5).as("int4"), "aligned");
});

test("host arrays carry data both ways, and are detached when disposed", async () => {
  using x = gpu.empty("float", 4);
  const host = gpu.hostArray("float", 4);
  expect(host.view).toEqual(new Float32Array(4));
  host.view.set([1, 2, 3, 4]);
  await x.writeAsync(host);
  x.slice(2).write(host.view.subarray(0, 2));
  expect(await x.read(host)).toBe(host.view);
  expect([...host.view]).toEqual([1, 2, 1, 2]);
  host.dispose();
  expect(host.view.length).toBe(0);
  expectRefused(() => x.write(host), "detached");
});

test("mistakes name the argument and the fix, and change nothing", async () => {
  using x = gpu.array("int", [1, 2, 3]);
  using other = openForTests();
  const { usedBytes } = gpu.pool.stats();
  expectRefused(() => gpu.array([1, 2]), 'array("float"');
  expectRefused(() => gpu.array("float"), 'data is "float"');
  expectRefused(() => gpu.zeros("f32", 1), '"f32"', '"float4"');
  for (const length of [-1, 1.5, NaN, "3"]) expectRefused(() => gpu.empty("int", length), "length is");
  expectRefused(() => gpu.array("uchar", [1, 256]), "data[1] is 256", "0 to 255");
  expectRefused(() => gpu.array("float3", new Float32Array(3)), "multiple of 4");
  expectRefused(() => x.write(new Float32Array(3)), "Int32Array");
  expectRefused(() => x.write([1, 2]), "is 2", "slice()");
  expectRefused(() => x.fill(0.5), "value is 0.5");
  expectRefused(() => x.slice(0.5), "start is 0.5");
  expectRefused(() => x.readSync([0, 0, 0]), "Int32Array");
  expectRefused(() => x.copyTo(x.as("float")), "DeviceArray of 3 int");
  expectRefused(() => x.copyTo(other.zeros("int", 3)), "another opened device");
  await expect(x.read(new Int32Array(2))).rejects.toMatchObject({ kind: "InvalidArgument" });
  expect(x.readSync()).toEqual(Int32Array.of(1, 2, 3));
  expect(gpu.pool.stats().usedBytes).toBeLessThanOrEqual(usedBytes);
});

test("views end with their array, and not the other way round", () => {
  const x = gpu.array("int", [1, 2, 3]);
  const [first, second] = [x.slice(1), x.slice(1)];
  first.dispose();
  expect(second.readSync()).toEqual(Int32Array.of(2, 3));
  x.dispose();
  for (const array of [x, first, second]) expectRefused(() => array.copy(), "disposed");
  expect(Bun.inspect(second)).toBe("DeviceArray<int>(2, disposed)");
});
