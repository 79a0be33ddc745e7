// Calls wait in a scope, and nobody can tell.

import { afterAll, describe, expect, test } from "bun:test";
import { map, sum } from "../../../src/algorithms/index.ts";
import { enqueueMarker, readBuffer, unwrap, writeBuffer } from "../../../src/index.ts";
import { openForTests } from "../../support/gpu.ts";
import { expectRefused } from "../../support/throws.ts";

const gpu = openForTests({ profiling: true });
afterAll(() => gpu.dispose());

const ints = (...values) => gpu.array("int", values);
const contents = (array) => [...array.readSync()];
const next = (x, out) => map({ x }, "x + 1", { type: "int", out });

test("uses is read at the call", () => {
  let [gain, x] = [2, ints(0, 1)];
  const table = [10, 20];
  const scale = (x) => map({ x }, ({ x }, i) => gain * x + table[i], { uses: () => ({ gain, table }) });
  const result = gpu.scope(() => {
    x = scale(next(x));
    [gain, table[0]] = [3, 0];
    x = scale(x);
    [gain, table[1]] = [0, 0];
    return x;
  });
  expect(contents(result)).toEqual([36, 92]);
});

test("mistakes throw at the call, and what came before them has its effect", () => {
  const x = ints(1, 2);
  const work = () => {
    next(x, x);
    expectRefused(() => map({ x, y: ints(1, 2, 3) }, "x + y"), "shape");
    for (const wrong of ["x +", "x + y", "exp(x)(x)", "1 2", "x % 1.5f"]) expect(() => map({ x }, wrong)).toThrow();
    next(x, x);
    throw new Error("mine");
  };
  expect(() => gpu.scope(work)).toThrow("mine");
  expect(contents(x)).toEqual([3, 4]);
});

test("a write, a disposal and a reuse of memory do not reach back to an earlier call", () => {
  const x = ints(1, 2);
  const results = gpu.scope(() => {
    const first = next(x);
    x.write([5, 6]);
    const second = next(x);
    x.dispose();
    ints(70, 80);
    return [next(first), next(second)];
  });
  expect(results.map(contents)).toEqual([
    [3, 4],
    [7, 8],
  ]);
});

test("a temporary that a read has passed over is still there for later", async () => {
  const x = ints(1, 2);
  await gpu.scope(async () => {
    const [a, b] = [next(x), next(next(x))];
    expect([await sum(a), await sum(b)]).toEqual([5, 7]);
    expect(await a.toList()).toEqual([2, 3]);
    x.fill(0);
    expect(await b.toList()).toEqual([3, 4]);
  });
});

test("a loop that awaits a sum at each turn needs no new kernel for each", async () => {
  await gpu.profile({ reset: true });
  await gpu.scope(async () => {
    for (let [turn, x] = [1, ints(0)]; turn < 20; turn++) {
      using old = x;
      x = next(old);
      expect(await sum(x)).toBe(turn);
    }
  });
  expect((await gpu.profile()).summary.length).toBeLessThan(6);
});

test("the functional API on the device's queue keeps its place among the calls", async () => {
  const [x, seen] = [ints(1), new Int32Array(1)];
  const [{ queue }, { buffer }] = [gpu, x];
  await gpu.profile({ reset: true });
  const y = gpu.scope(() => {
    next(x, x);
    unwrap(readBuffer(queue, buffer, seen));
    const y = next(x);
    unwrap(enqueueMarker(queue));
    unwrap(writeBuffer(queue, buffer, Int32Array.of(9)));
    return next(y);
  });
  expect([seen[0], ...contents(y), ...contents(x)]).toEqual([2, 4, 9]);
});

test("async scopes that interleave on one array keep the order of their calls", async () => {
  const x = ints(1);
  const work = (expression) =>
    gpu.scope(async () => {
      for (let turn = 0; turn < 3; turn++) await void map({ x }, expression, { out: x });
      return next(x);
    });
  const results = await Promise.all([work("x * 2"), work("x + 3")]);
  expect([x, ...results].map(contents)).toEqual([[29], [30], [30]]);
});

describe("memory", () => {
  test("temporaries share it, and a long scope takes a bounded amount", () => {
    using small = openForTests({ pool: { byteLimit: 4 * 4096 } });
    const result = small.scope(() => {
      let x = small.zeros("int", 1024);
      for (let turn = 0; turn < 3000; turn++) {
        using old = x;
        x = turn % 2 ? old.slice(undefined, undefined, { step: -1 }).copy() : next(old);
        if (turn % 500 === 0) next(x, small.empty("int", 1024)).dispose();
      }
      return x;
    });
    expect(result.readSync()[0]).toBe(1500);
  });

  test("a call that finds none fails its own scope, and no array shows a wrong number", async () => {
    using small = openForTests({ pool: { byteLimit: 4096 } });
    const x = small.zeros("int", 4);
    const work = () => {
      const large = next(x.broadcastTo([1000, 4]));
      next(x, x);
      return large;
    };
    expect(() => small.scope(work)).toThrow("No room");
    expect(await x.toList()).toEqual([1, 1, 1, 1]);
    await small.finish();
  });
});

describe("prepare", () => {
  test("runs its work once, and builds on other threads what a scope of it needs", async () => {
    using gpu = openForTests({ cache: false });
    const x = gpu.array("int", [1, 2, 3]);
    let [runs, turns] = [0, 0];
    const work = async () => {
      runs++;
      map({ x }, "2 * x", { out: x });
      const y = map({ x, y: gpu.array("int", [1, 1, 1]) }, "x + y");
      const pending = [sum(y), x.toList()];
      x.fill(5);
      expect(turns).toBe(0);
      return Promise.all(pending);
    };
    const { usedBytes } = gpu.pool.stats();
    const result = gpu.prepare(() => {
      setTimeout(() => turns++);
      return work();
    });
    expect(await result).toEqual([15, [2, 4, 6]]);
    expect([runs, turns, await x.toList(), gpu.pool.stats().usedBytes]).toEqual([1, 1, [5, 5, 5], usedBytes]);
  });

  test("other work goes on meanwhile, and gets its results in order", async () => {
    const x = ints(1, 2);
    const fresh = `x + 0 * ${Date.now() % 1e8}`;
    const prepared = gpu.prepare(() => void map({ x }, `${fresh} + 10`, { type: "int", out: x }));
    await Bun.sleep(20);
    const [read, later] = [x.toList(), next(x)];
    await prepared;
    expect([await read, contents(later)]).toEqual([
      [11, 12],
      [12, 13],
    ]);
  });

  test("rejects for a program that does not build, also from an inner scope", async () => {
    const x = ints(1);
    for (const work of [
      () => map({ x }, "x + oops"),
      () => gpu.scope(() => next(map({ x }, "x + oops"))),
      () => sum(map({ x }, "x + oops")),
    ])
      await expect(gpu.prepare(work)).rejects.toMatchObject({ kind: "BuildError" });
    await gpu.finish();
  });
});
