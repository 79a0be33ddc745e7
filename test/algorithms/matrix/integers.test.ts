import { describe, expect, test } from "bun:test";
import { map, matmul } from "../../../src/algorithms/index.ts";
import { integerArithmetic } from "../../../src/algorithms/matrix/integers.ts";
import { SCALARS } from "../../../src/layout/elements.ts";
import { NumPy } from "../../support/numpy.ts";
import { expectElements, expectRefusal, setUp } from "../support.ts";
import { targetOf } from "../targets.ts";
import { operand } from "./support.ts";

const { gpu, targets, simulated, has } = setUp();

/** Large enough for the kernels of a product. */
const [M, K, N] = [19, 53, 18];

/** Any value of a type, or of so many bits. */
const anyOf = (np, type, bits = 8 * SCALARS[type].byteSize) => {
  const wrap = type[0] === "u" ? BigInt.asUintN : BigInt.asIntN;
  return () => wrap(bits, (BigInt(np.below(2 ** 32)) << 32n) + BigInt(np.below(2 ** 32)));
};

describe.each(targets)("%s target", (name, gpu) => {
  test("integers widen, and wrap in a type that is named", async () => {
    const np = new NumPy();
    // biome-ignore format: one case a line
    const cases = [
      ["int", "short", [M, K + 3], "plain", [K + 3, N + 2], "plain", undefined, "long"],
      ["int", "uint", [M, K], "turned", [K, N], "plain", "short", "short"],
      ["long", "uint", [M, K], "plain", [K, N], "plain", "long", "long"],
      ["char", "uchar", [M, K], "plain", [K, N], "turned", undefined, "long"],
      ["ushort", "ushort", [2, M, K], "windows", [K, N], "gaps", undefined, "ulong"],
      ["uint", "char", [3, 2, 5], "gaps", [5], "plain", undefined, "long"],
    ];
    for (const [aType, bType, aShape, aLayout, bShape, bLayout, type, expected] of cases.slice(
      0,
      name === "own" ? undefined : 2,
    )) {
      const a = operand(np, gpu, aType, aShape, aLayout, anyOf(np, aType));
      const b = operand(np, gpu, bType, bShape, bLayout, anyOf(np, bType));
      const product = matmul(a.array, b.array, { type });
      expect(product.type).toBe(expected);
      np.expect(product, `${a.name}.astype(np.int64) @ ${b.name}.astype(np.int64)`);
    }
    await np.check();
  });

  test.each([
    ["a product's kernels", M, K, N],
    ["a reduction", 2, 5, 3],
  ])("in %s, a sum that 64 bits hold is exact, and any other is a fault", async (_, m, k, n) => {
    const big = 2n ** 62n;
    /** One row of `a` times one column of `b`, among small numbers. */
    const sumOf = (row, column, options) =>
      gpu.scope(() => {
        const [a, b] = [gpu.empty("long", [m, k]).fill(1), gpu.zeros("long", [k, n])];
        a.at(-1).slice(0, row.length).write(row);
        b.at(-2, { axis: 1 }).slice(0, column.length).write(column);
        return matmul(a, b, options).item(-1, -2);
      });
    expect(await sumOf([big, big, -big, 1n], [1n, 1n, 1n, big - 1n])).toBe(2n ** 63n - 1n);
    expect(await sumOf([big, big], [-1n, -1n])).toBe(-(2n ** 63n));
    const message = /more than the type long holds.*type: "long"/;
    await expectRefusal(() => sumOf([big, big], [1n, 1n]), message);
    await expectRefusal(() => sumOf([big, big, 1n], [-1n, -1n, -1n]), message);
    await expectRefusal(() => sumOf([2n ** 32n], [2n ** 32n]), message);
    expect(await sumOf([big, big], [1n, 1n], { type: "long" })).toBe(-(2n ** 63n));
  });
});

test("unsigned sums use all 64 bits, and a ulong can meet a negative number", async () => {
  await gpu.scope(async () => {
    const [most, one] = [gpu.array("ulong", [2n ** 63n, 2n ** 63n - 1n]), gpu.array("uchar", [1, 1])];
    expect(await matmul(most, one).item()).toBe(2n ** 64n - 1n);
    await expectRefusal(() => matmul(most.at(0).broadcastTo(2), one).item(), /type ulong holds/);
    expect(await matmul(most, gpu.array("char", [-1, 1])).item()).toBe(-1n);
    await expectRefusal(() => matmul(most, gpu.array("char", [1, -1])).item(), /type long holds/);
  });
});

test("sums at the very ends of a type are exact, on both sides of each change of arithmetic", async () => {
  for (const k of simulated ? [1025] : [1024, 1025, 2 ** 17 - 1, 2 ** 17 + 1]) {
    await gpu.scope(async () => {
      const [a, b] = [gpu.empty("char", [9, k]).fill(-128), gpu.empty("char", [k, 10]).fill(-128)];
      a.at(0, { axis: 1 }).fill(127);
      b.at(0).fill(127);
      await expectElements(matmul(a, b), Array(90).fill(BigInt((k - 1) * 128 ** 2 + 127 ** 2)));
    });
  }
});

test("floats are chosen only where they are exact", () => {
  const nvidia = { ...targetOf(gpu), group: 256, ptx: true, capability: 86, info: { driverVersion: "580", name: "" } };
  const hopper = { ...nvidia, capability: 90, info: { driverVersion: "580", name: "H100" } };
  const chosen = (...given) => Object.values(integerArithmetic(...given, "long")).join();
  expect(chosen(nvidia, "char", "char", 1024)).toBe("half,half,float");
  expect(chosen(nvidia, "char", "char", 1025)).toBe("uint,uint,uint");
  expect(chosen(nvidia, "char", "char", 2 ** 17)).toBe("ulong,ulong,ulong");
  expect(chosen(nvidia, "short", "char", 4)).toBe("float,float,float");
  expect(chosen(hopper, "short", "short", 2 ** 23)).toBe("double,double,double");
  expect(chosen(hopper, "short", "short", 2 ** 23 + 1)).toBe("ulong,ulong,ulong");
  expect(chosen(hopper, "uint", "int", 100)).toBe("ulong,int,ulong");
});

test("integers meet floats, and give floats if asked", async () => {
  const np = new NumPy();
  const wide = has("double") ? "double" : "float";
  for (const [aType, bType, n, type, expected] of [
    ["char", "half", N, undefined, "half"],
    ["float", "long", 1, undefined, "float"],
    ["int", "uint", N, wide, wide],
  ]) {
    const [a, b] = [operand(np, gpu, aType, [M, K]), operand(np, gpu, bType, [K, n])];
    const product = matmul(a.array, b.array, { type });
    expect(product.type).toBe(expected);
    np.expect(product, `${a.name}.astype(float) @ ${b.name}.astype(float)`);
  }
  await np.check();
});

test("a checked product keeps its check inside the map that follows it", async () => {
  const halved = (value) =>
    gpu.scope(() => {
      const [a, b] = [gpu.empty("int", [M, K]).fill(value), gpu.empty("int", [K, N]).fill(value)];
      return map({ x: matmul(a, b) }, "x / 2");
    });
  await expectElements(halved(2 ** 20), Array(M * N).fill(BigInt(K) << 39n));
  await expectRefusal(() => halved(2 ** 30).read(), /more than the type long holds/);
});
