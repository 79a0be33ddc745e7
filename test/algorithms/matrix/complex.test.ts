import { describe, expect, test } from "bun:test";
import { matmul } from "../../../src/algorithms/index.ts";
import { NumPy } from "../../support/numpy.ts";
import { expectElements, expectRefusal, setUp } from "../support.ts";
import { expectProduct, operand } from "./support.ts";

const { gpu, targets, has } = setUp();
const WIDEST = has("double") ? "double2" : "float2";

// Among them these take each way to make the product, with each operand copied and in place.
// biome-ignore format: one case a line
const CASES = [
  ["float2", [26, 27], "plain", "float2", [27, 25], "plain"],
  ["float2", [3, 71], "plain", "float2", [71, 80], "plain"],
  ["float2", [2, 19, 21], "windows", "float2", [21], "gaps"],
  ["float2", [3, 71], "gaps", WIDEST, [2, 71, 40], "turned"],
  ["float2", [26, 27], "plain", "half", [27, 25], "plain"],
  ["float2", [90, 93], "plain", "short", [93, 2], "plain"],
  ["float", [26, 27], "plain", "float2", [27, 25], "gaps"],
];

describe.each(targets)("%s target", (name, gpu) => {
  test("complex products, also with reals, against NumPy", async () => {
    const np = new NumPy();
    for (const [aType, aShape, aLayout, bType, bShape, bLayout] of CASES.slice(0, name === "own" ? undefined : 2)) {
      const [a, b] = [operand(np, gpu, aType, aShape, aLayout), operand(np, gpu, bType, bShape, bLayout)];
      const product = matmul(a.array, b.array);
      expect(product.type).toBe(bType === "double2" ? bType : "float2");
      expectProduct(np, product, `${a.name} @ ${b.name}`);
    }
    await np.check();
  });
});

test("out may be any view, and of the other precision", async () => {
  const np = new NumPy();
  const [a, b] = [operand(np, gpu, "float2", [26, 27]), operand(np, gpu, "float2", [27, 25])];
  const out = operand(np, gpu, WIDEST, [26, 25], "gaps").array;
  expect(matmul(a.array, b.array, { out })).toBe(out);
  expectProduct(np, out, `${a.name} @ ${b.name}`);
  await np.check();
});

test("nothing is conjugated, and a product of nothing is zeros", async () => {
  using i = gpu.array("float2", [[0, 1]]);
  await expectElements(matmul(i, i), [-1, 0]);
  await expectElements(matmul(i.slice(1), i.slice(1)), [0, 0]);
});

test("a result cannot change its kind", async () => {
  using z = gpu.zeros("float2", 2);
  await expectRefusal(() => matmul(z, z, { type: "float" }), /type is "float".*an operand is complex/);
  const x = z.as("float");
  await expectRefusal(() => matmul(x, x, { type: "float2" }), /no operand is complex/);
  await expectRefusal(() => matmul(x, x, { out: gpu.empty("int", []) }), /out\.type is "int".*cast\(\)/);
  await expectRefusal(() => matmul(x, z.as("int2")), /b\.type is "int2"/);
  if (!has("double")) await expectRefusal(() => matmul(z, z, { type: "double2" }), /cl_khr_fp64/, "Unsupported");
});
