import { afterAll, describe, expect, test } from "bun:test";
import { deviceFunction } from "../../../src/compute/index.ts";
import { quirksOf, resourceOf } from "../../../src/core/internal.ts";
import { struct } from "../../../src/layout/index.ts";
import { openForTests } from "../../support/gpu.ts";
import { expectRefused, expectThrown } from "../../support/throws.ts";

const gpu = openForTests({ profiling: true });
afterAll(() => gpu.dispose());

const counting = (length) => Array.from({ length }, (_, index) => index);
const contents = (array) => Array.from(array.readSync());
const has = (extension) => gpu.info.extensions.includes(extension);

describe("saxpy", () => {
  const saxpy = gpu.kernel({ a: "float", x: "float[]", y: "float[]" }, function saxpy({ a, x, y }, item) {
    y[item.x] = a * x[item.x] + y[item.x];
  });
  const arrays = (length) => ({ x: gpu.array("float", counting(length)), y: gpu.zeros("float", length) });

  test("runs at any length, and is a Kernel like any other", async () => {
    const { x, y } = arrays(67);
    await gpu.profile({ reset: true });
    saxpy({ y, x, a: 2 }, { global: 67 });
    expect(contents(y)).toEqual(counting(67).map((i) => 2 * i));
    expect(JSON.stringify(await gpu.profile())).toContain('"saxpy"');
    expect(saxpy.name).toBe("saxpy");
    expect(saxpy.source).toContain("kernel void saxpy(");
    expect(saxpy.maxWorkGroupSize).toBeGreaterThan(0);
    expect(saxpy.tune({ a: 1, x, y }, { global: 64, candidates: [1, 32] }).local).toHaveLength(1);
    expect(y.readSync()[1]).toBe(2);
  });

  test("a stray index touches nothing, is thrown by finish and by reads, and leaves the device working", async () => {
    const { x, y } = arrays(16);
    saxpy({ a: 1, x, y: y.slice(0, 8) }, { global: 8 });
    saxpy({ a: 1, x, y: y.slice(0, 8) }, { global: 9 });
    await expect(gpu.finish()).rejects.toThrow(
      "The index 8 is out of range for y in the kernel saxpy, whose length is 8",
    );
    expectRefused(() => y.readSync(), "The index 8");
    expect(contents(y.slice(8))).toEqual(Array(8).fill(0));
  });

  test("slices may start anywhere, also when it is tuned, but may not partly overlap one that is written", () => {
    const { x, y } = arrays(300);
    const args = { a: 1, x: x.slice(1, 4), y: y.slice(295, 298) };
    saxpy.tune(args, { global: 3, candidates: [1] });
    saxpy(args, { global: 3 });
    expect(contents(y.slice(294))).toEqual([0, 1, 2, 3, 0, 0]);
    for (const shift of [1, 256]) {
      const [from, to] = [x.slice(0, 290), x.slice(shift, 300)];
      expectRefused(
        () => saxpy({ a: 1, x: from, y: to }, { global: 4 }),
        "writes y, which partly overlaps x",
        "copy() as x",
      );
      saxpy({ a: 0, x: from.copy(), y: to }, { global: 4 });
    }
    saxpy({ a: 1, x, y: x }, { global: 300 });
    expect(contents(x.slice(-1))).toEqual([598]);
  });

  test("whether a launch is checked follows every size that changes", () => {
    const { x, y } = arrays(40);
    for (let length = 1; length < 40; length++) {
      saxpy({ a: 1, x: x.slice(0, length), y }, { global: length, local: 1 });
      gpu.finishSync();
      saxpy(
        { a: 1, x: x.slice(0, length), y },
        length % 2 ? { global: length + 1, local: 1 } : { global: 1, offset: length },
      );
      expectRefused(() => gpu.finishSync(), `The index ${length} is out of range for x`);
    }
  });

  test("a launch that nears 2^31 gets code with 64-bit ids", () => {
    saxpy({ a: 1, ...arrays(4) }, { global: 1, offset: 2 ** 31 - 2 });
    expectRefused(() => gpu.finishSync(), "The index 2147483646 is out of range");
    expect(saxpy.source).toContain("long itemX");
  });

  test("errors speak only of the caller's parameters", () => {
    const { x, y } = arrays(4);
    expectRefused(() => saxpy({ a: 1, x }, { global: 4 }), "no argument for y", "(float a, float* x, float* y)");
    expectRefused(
      () => saxpy({ a: 1, x: new Float32Array(4), y }, { global: 4 }),
      "argument x of saxpy",
      "DeviceArray",
    );
    expectRefused(() => saxpy({ a: 1, x: gpu.zeros("int", 4), y }, { global: 4 }), "argument x of saxpy");
    expectRefused(() => saxpy({ a: 1, x, y: y.slice(0, 1).broadcastTo([4]) }, { global: 4 }), "repeats elements");
    expectRefused(() => saxpy(null, { global: 4 }), "first argument");
    expectRefused(() => saxpy({ a: 1, x, y }), "second argument");
  });
});

test("three dimensions, with every id and size; names that C reserves", async () => {
  using ids = await gpu.kernelAsync(
    { global: "int4[]", "my size": "int" },
    ({ global, "my size": int }, { x, y, z, local, group, localSize, globalSize, groupCount }) => {
      const kernel = group.y * localSize.y + local.y;
      global[(z * globalSize.y + y) * globalSize.x + x] = [x + int, kernel, z, groupCount.y];
    },
    { name: "dot" },
  );
  const global = gpu.zeros("int4", 3 * 4 * 5);
  ids({ global, "my size": 10 }, { global: [3, 4, 5], local: [1, 2, 1] });
  expect(contents(global)).toEqual(
    counting(60).flatMap((i) => [(i % 3) + 10, Math.floor(i / 3) % 4, Math.floor(i / 12), 2]),
  );
});

test("a changed number or table in uses takes effect and builds nothing", () => {
  let gain = 2;
  const table = [0.5, 1.5];
  const scaled = deviceFunction(
    (value) => value * gain,
    () => ({ gain }),
  );
  using kernel = gpu.kernel(
    { out: "float[]" },
    ({ out }, { x }) => {
      out[x] = scaled(out[x] + table[x]);
    },
    { uses: () => ({ scaled, table }) },
  );
  const out = gpu.zeros("float", 2);
  const run = () => {
    kernel({ out: out.fill(0) }, { global: 2 });
    return contents(out);
  };
  const first = kernel.kernel;
  expect(run()).toEqual([1, 3]);
  gain = 0.25;
  expect(run()).toEqual([0.125, 0.375]);
  table[1] = 8.5;
  expect(run()).toEqual([0.125, 2.125]);
  expect(kernel.kernel).toBe(first);
});

test("local arrays and barriers, after a loop whose length differs between work-items", () => {
  const size = 16;
  using total = gpu.kernel(
    { x: "int[]", sums: "int[]" },
    ({ x, sums }, item) => {
      const partial = item.localArray("int", size);
      let sum = 0;
      for (let k = item.x; k < x.length; k += item.globalSize.x) sum += x[k];
      partial[item.local.x] = sum;
      for (let step = size >> 1; step > 0; step >>= 1) {
        item.barrier();
        if (item.local.x < step) partial[item.local.x] += partial[item.local.x + step];
      }
      if (item.local.x === 0) sums[item.group.x] = partial[0];
    },
    { uses: () => ({ size }) },
  );
  const sums = gpu.zeros("int", 2);
  total({ x: gpu.array("int", counting(101)), sums }, { global: 2 * size, local: size });
  expect(contents(sums).reduce((a, b) => a + b)).toBe(5050);
});

test("atomics, in device and local memory", () => {
  using count = gpu.kernel(
    { ints: "int[]", tickets: "uint[]", floats: "float[]" },
    ({ ints, tickets, floats }, item) => {
      const shared = item.localArray("float", 1);
      if (item.local.x === 0) shared[0] = 0;
      item.barrier();
      item.atomicAdd(shared, 0, 0.25);
      item.barrier();
      if (item.local.x === 0) Atomics.add(floats, 0, shared[0]);
      tickets[Atomics.add(ints, 0, 1)] = 1;
      Atomics.sub(ints, 1, item.x);
      Atomics.or(ints, 2, 1 << item.x);
      Atomics.and(ints, 3, ~(1 << item.x));
      Atomics.xor(ints, 4, item.x + 1);
      if (Atomics.compareExchange(ints, 5, 0, 7) === 0)
        Atomics.store(ints, 6, Atomics.load(ints, 5) + Atomics.exchange(ints, 7, 3));
    },
  );
  const args = {
    ints: gpu.array("int", [0, 0, 0, -1, 0, 0, 0, 2]),
    tickets: gpu.zeros("uint", 16),
    floats: gpu.zeros("float", 1),
  };
  count(args, { global: 16, local: 8 });
  expect(Object.values(args).map(contents)).toEqual([[16, -120, 65535, -65536, 16, 7, 9, 3], Array(16).fill(1), [4]]);
});

test.if(has("cl_khr_int64_base_atomics") && has("cl_khr_fp64"))("atomics of 64 bits", () => {
  using add = gpu.kernel({ longs: "long[]", doubles: "double[]" }, ({ longs, doubles }, item) => {
    Atomics.add(longs, 0, 1n << 40n);
    item.atomicAdd(doubles, 0, 1 + 2 ** -40);
  });
  const args = { longs: gpu.zeros("long", 1), doubles: gpu.zeros("double", 1) };
  add(args, { global: 8 });
  expect(Object.values(args).map(contents)).toEqual([[1n << 43n], [8 + 2 ** -37]]);
});

test("structs are objects, vectors are tuples, and halves need no extension", () => {
  const Body = struct("Body", { at: "float3", mass: "float", trail: ["short", 3] });
  using move = gpu.kernel(
    { bodies: [Body], copies: [Body], base: Body, by: "float2", masses: "half[]" },
    ({ bodies, copies, base, by, masses }, { x }) => {
      const body = bodies[x];
      body.at[x] += by[x];
      body.trail[x + 1] = 70000;
      bodies[x].mass = masses[x] * base.mass;
      masses[x] += 0.5;
      copies[x] = { ...body, mass: 9, at: [...by, body.at[x]] };
    },
  );
  const body = { at: [1, 2, 3], mass: 4, trail: [5, 6, 7] };
  const args = {
    bodies: gpu.array(Body, [body, body]),
    copies: gpu.zeros(Body, 2),
    masses: gpu.array(Float16Array.of(1, 2)),
  };
  move({ ...args, base: body, by: [10, 20] }, { global: 2 });
  expect(Object.values(args).map(contents)).toEqual([
    [
      { at: [11, 2, 3], mass: 4, trail: [5, 4464, 7] },
      { at: [1, 22, 3], mass: 8, trail: [5, 6, 4464] },
    ],
    [
      { at: [10, 20, 11], mass: 9, trail: [5, 4464, 7] },
      { at: [10, 20, 22], mass: 9, trail: [5, 6, 4464] },
    ],
    [1.5, 2.5],
  ]);
});

test("every kind of array is checked", () => {
  const table = [1, 2, 3];
  using stray = gpu.kernel(
    { which: "int", at: "float", out: "int[]", v: "int2" },
    ({ which, at, out, v }, item) => {
      const [own, shared, index] = [new Int32Array(4), item.localArray("int", 5), Math.floor(at)];
      if (which === 0) out[0] = table[index];
      else if (which === 1) own[index] = 1;
      else if (which === 2) shared[index] = 1;
      else if (which === 3) out[0] = v[index];
      else Atomics.add(out, index, own[0]);
    },
    { uses: () => ({ table }), name: "stray" },
  );
  const out = gpu.zeros("int", 1);
  for (const [which, length] of [3, 4, 5, 2, 1].entries()) {
    for (const at of [length, -1, 1e9, NaN]) {
      stray({ which, at, out, v: [1, 2] }, { global: 1 });
      const problem = Number.isNaN(at) ? "used NaN" : `index ${at} is out of range for .* whose length is ${length}`;
      expect(() => gpu.finishSync()).toThrow(new RegExp(problem));
    }
  }
});

test("checked: false leaves the checks out, and a disposed kernel says so", () => {
  const kernel = gpu.kernel({ x: "int[]" }, ({ x }, item) => (x[item.x] = item.x), { checked: false });
  const x = gpu.zeros("int", 3);
  kernel({ x }, { global: 3 });
  expect(contents(x)).toEqual([0, 1, 2]);
  expect(kernel.source).not.toContain("fault");
  kernel.dispose();
  expectRefused(() => kernel({ x }, { global: 3 }), "disposed");
});

test.if(quirksOf(gpu.device).keepsGroupOnStack)("a group whose arrays would overflow PoCL's stack is refused", () => {
  using large = gpu.kernel({ x: "long[]" }, ({ x }, item) => {
    const own = new BigInt64Array(1024);
    own[item.x & 1023] = 1n;
    x[item.x] = own[5];
  });
  const x = gpu.zeros("long", 1024);
  expectRefused(() => large({ x }, { global: 1024, local: 1024 }), "at most 256 work-items");
  large({ x }, { global: 1024, local: 256 });
  expect(x.readSync().indexOf(1n)).toBe(5);
});

test("mistakes are refused before the driver sees them", async () => {
  const nothing = () => {};
  expectRefused(() => gpu.kernel({ x: "float*" }, nothing), "The type of x", '"float[]"');
  expectRefused(() => gpu.kernel(nothing), "parameters");
  expectRefused(() => gpu.kernel({}, "x[i] = 1"), "use compile");
  expectRefused(() => gpu.kernel({}, nothing, { check: false }), '"checked"');
  expectRefused(() => gpu.kernel({ x: "float[]" }, ({ x }, item) => x[item.x] * 2), "would be lost");
  expectRefused(() => gpu.kernel({ x: "float[]" }, ({ y }) => nothing(y)), "has no y");
  expectThrown(
    () => gpu.kernel({}, (_, item) => item.localArray("float", 2 ** 28).fill(0)),
    "Unsupported",
    "Make them shorter",
  );
  await expect(gpu.kernelAsync({}, async () => {})).rejects.toThrow("Remove the async");
});

test("a kernel reads and writes any view by its axes, or flat", () => {
  using shift = gpu.kernel(
    { from: "int[]", to: "int[]" },
    ({ from, to }, { x, y }) => to.set(y, x, from.get(y, x + 1) + 10 * from[y * to.shape[1]]),
    { border: "wrap" },
  );
  const from = gpu.array("int", counting(6), { shape: [2, 3] });
  const whole = gpu.zeros("int", [3, 4]);
  shift({ from: from.permute(), to: whole.slice(-1, undefined, { axis: 1, step: -2 }) }, { global: [2, 3] });
  expect(contents(whole)).toEqual([0, 0, 0, 3, 0, 11, 0, 14, 0, 22, 0, 25]);
  const to = gpu.zeros("int", [2, 3]);
  shift({ from, to }, { global: [3, 2] });
  expect(contents(to)).toEqual([1, 2, 0, 34, 35, 33]);

  expectRefused(() => shift({ from: from.reshape(6), to }, { global: [3, 2] }), "from in the kernel", "2 axes");
  shift({ from, to: to.reshape([3, 2]) }, { global: [3, 2] });
  expectRefused(() => gpu.finishSync(), "The index 2 is out of range", "axis 1 of to");
});

test("atomics reach the elements of a view", () => {
  using count = gpu.kernel({ bins: "int[]" }, ({ bins }, { x }) => void Atomics.add(bins, x % 2, 1));
  const whole = gpu.zeros("int", [2, 2]);
  count({ bins: whole.at(1, { axis: 1 }) }, { global: 7 });
  expect(contents(whole)).toEqual([0, 4, 0, 3]);
});

test.each([
  [true, ({ a }, { x, y }) => a.set(y, x, Math.floor(a.get(y, x - 1)) % 3)],
  [true, ({ a }, { x, y }) => a.set(y, x, Math.random() + a.sample(0.5, x))],
  [false, ({ a }, { x, globalSize }) => a.set(0, x, globalSize.x)],
  [false, ({ a }, { x, local }) => a.set(0, x, local.x)],
  [false, (_, item) => item.barrier()],
])("a launch of a prime size may be split: %p, for %p", (expected, fn) => {
  using kernel = gpu.kernel({ a: "float[]" }, fn, { border: "wrap" });
  expect(resourceOf(kernel.kernel).isSplittable).toBe(expected);
});
