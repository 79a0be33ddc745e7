import { describe, expect, test } from "bun:test";
import { map } from "../../../src/algorithms/index.ts";
import { NumPy } from "../../support/numpy.ts";
import { arrayOf, errorOf, expectElements, expectRefusal, sample, setUp, sourcesUsedBy } from "../support.ts";

const { gpu, targets, has, lengths, open } = setUp();

describe.each(targets)("map, %s target", (_, gpu) => {
  test("mixes types, scalars and the index at every length", async () => {
    for (const n of lengths(4, 16, 2048, 4096)) {
      const [xs, ys] = [sample("int", n), sample("uchar", n)];
      using x = gpu.array(xs);
      using y = gpu.array(ys);
      await expectElements(
        map({ x, y, a: 3 }, "(x >> a) + y - i"),
        xs.map((x, i) => (x >> 3) + ys[i] - i),
      );
      expect(await x.read()).toEqual(xs);
    }
  });

  test("broadcasts random views into a random view, as NumPy does", async () => {
    const np = new NumPy();
    for (const [type, shape] of [
      ["int", []],
      ["int", [0, 3]],
      ["half", np.shape(2, 3000)],
      ["int", np.shape(3, 3000)],
      ["long", np.shape(5)],
    ]) {
      const [x, out] = [np.input(gpu, type, shape), np.input(gpu, type, shape)];
      const y = np.input(
        gpu,
        "short",
        shape.slice(1).map((size) => np.choose([size, 1])),
      );
      map({ x: x.array, y: y.array }, "x * y + i % 7", { out: out.array });
      np.run(`${out.name}[...] = ${x.name} * ${y.name} + np.arange(${x.name}.size).reshape(${x.name}.shape) % 7`);
      np.expect(out.whole, `${out.name}_whole`);
    }
    const [m, row, column] = [[70, 136], [136], [70, 1]].map((shape) =>
      np.input(gpu, "half", shape, { isPlain: true }),
    );
    np.expect(
      map({ m: m.array, row: row.array, column: column.array }, "m + row * column"),
      `${m.name} + ${row.name} * ${column.name}`,
    );
    await np.check();
  });
});

test("a large whole number beside a float array keeps its digits, and its other uses", async () => {
  using id = gpu.array("int", [100_000_000, 100_000_001]);
  using score = gpu.array("float", [1, 2]);
  await expectElements(map({ id, score, wanted: 100_000_001 }, "id == wanted ? score : 0"), [0, 2]);
  await expectElements(map({ id, score, whole: 200_000_000 }, "id / whole + score"), [1.5, 2.5]);
  await expectElements(map({ id, score, most: 1e9 }, "fmin(score, most)"), [1, 2]);
});

test("an expression may have 2048 operators, and no more", async () => {
  using x = gpu.array("int", [1]);
  await expectElements(map({ x }, `x${"+x".repeat(2048)}`), [2049]);
  await expectRefusal(() => map({ x }, `x${"+x".repeat(50_000)}`), /more than 2048 operators/);
});

test("works in place and on views, and leaves their neighbours alone", async () => {
  using whole = gpu.array(new Float32Array([1, 2, 3, 4, 5, 6, 7]));
  const [x, y] = [whole.slice(1, 3), whole.slice(4, 6)];
  expect(map({ x, y }, "x * y + 1", { out: x })).toBe(x);
  await expectElements(whole, [1, 11, 19, 4, 5, 6, 7]);
});

test.each(["char", "ulong", "half", "double"])("calculates in %s, or says that the device cannot", async (type) => {
  using x = gpu.array(arrayOf(type, [1, 2, 3]));
  const call = () => map({ x, a: 2 }, "a * x");
  if (type === "half" || has(type)) await expectElements(call(), arrayOf(type, [2, 4, 6]));
  else await expectRefusal(call, /lacks cl_khr_fp/, "Unsupported");
});

test("takes the result's type from `type` or `out`, and typed scalars", async () => {
  using x = gpu.array(new Int32Array([1, 2, 3]));
  const inputs = { x, a: 0.5, b: { uchar: 200 }, c: 2n ** 40n };
  const expression = "x * a + b + (c >> 40)";
  await expectElements(map(inputs, expression, { type: "float" }), [201.5, 202, 202.5]);
  await expectElements(map(inputs, expression, { out: gpu.empty("float", 3) }), [201.5, 202, 202.5]);
});

test("lets the caller use any name that the kernels use", async () => {
  using x = gpu.array(new Int32Array([1, 2]));
  const inputs = { n: x, out: x, T: 1, GROUP: 2, pack: 3, expression: 4, in0: 5, i: 6, INLINE: 7 };
  await expectElements(map(inputs, `${Object.keys(inputs).join(" + ")} // a comment`), [30, 32]);
});

test("compiles once for an expression and its types, whatever the scalars and the length", async () => {
  const gpu = open();
  const sources = sourcesUsedBy(gpu);
  for (const a of [1, 2.5, 3]) {
    using x = gpu.array(new Float32Array(Math.ceil(a)).fill(2));
    await expectElements(map({ x, a }, "a * x"), Array(x.length).fill(2 * a));
  }
  expect(sources.size).toBe(1);
});

test("a bad expression is a BuildError that points into it", async () => {
  using x = gpu.zeros("float", 1);
  const error = await errorOf(() => map({ x }, "x +\n  oops"));
  expect(error.kind).toBe("BuildError");
  expect(error.message).toMatch(/expression:2:3: error: .*oops/);
});

test("refuses what does not fit", async () => {
  using x = gpu.zeros("int", 4);
  using other = open().zeros("int", 4);
  using vectors = gpu.zeros("float4", 1);
  await expectRefusal(() => map({ x, y: x.slice(1) }, "x"), /x has the shape \[4\] and y has \[3\]: on axis -1/);
  await expectRefusal(() => map({ x, other }, "x"), /other is on another opened device/);
  await expectRefusal(() => map({ x, y: new Int32Array(4) }, "x"), /y is Int32Array\(4\); expected a DeviceArray/);
  await expectRefusal(() => map({ vectors }, "1"), /expected a scalar type/);
  const gone = gpu.zeros("int", 4);
  gone.dispose();
  await expectRefusal(() => map({ x, gone }, "x"), /gone is .*disposed/);
  await expectRefusal(() => map(new Int32Array(4), "x"), /expected a DeviceArray/);
  await expectRefusal(() => map({ a: 1 }, "a"), /with a DeviceArray/);
  await expectRefusal(() => map({ x, "a) {": 1 }, "x"), /C identifier/);
  await expectRefusal(() => map({ x, half: 1 }, "x"), /does not reserve/);
  await expectRefusal(() => map({ x, a: 0.5 }, "x"), /\{ float: 0\.5 \}/);
  await expectRefusal(() => map({ x, a: "1" }, "x"), /a typed scalar/);
  await expectRefusal(() => map({ x }, 1), /an expression in OpenCL C/);
  await expectRefusal(() => map({ x }, "x", x), /options is DeviceArray/);
  await expectRefusal(() => map({ x }, "x", { into: x }), /"into"; expected one of "type", "out"/);
  await expectRefusal(() => map({ x }, "x", { type: "f32" }), /"float"/);
  await expectRefusal(() => map({ x }, "x", { out: x.slice(1) }), /\[4\] and out has \[3\]/);
  await expectRefusal(() => map({ x: x.slice(0, 3) }, "x", { out: x.slice(1) }), /out overlaps an input/);
});

test("an expression's result does not wrap into a type that the caller did not name", async () => {
  const cases = [
    ["uchar", 200, "x + 100", 300n],
    ["int", 100_000, "x * x", 10n ** 10n],
    ["uint", 1, "x - 2", -1n],
    ["int", 2, "x * 3000000000l", 6n * 10n ** 9n],
  ];
  for (const [type, value, expression, exact] of cases) {
    const x = gpu.array(type, [value]);
    await expectRefusal(() => map({ x }, expression).item(), /Pass \{ type: "long" \} to keep it/);
    expect(await map({ x }, expression, { type: "long" }).item()).toBe(exact);
    expect(await map({ x }, expression, { type }).item()).toBe(
      Number((type === "int" ? BigInt.asIntN : BigInt.asUintN)(8 * x.byteSize, exact)),
    );
  }
  expect(await map({ h: gpu.array("half", [1]), n: gpu.array("long", [70_000n]) }, "h + n").read()).toEqual(
    Float32Array.of(70_001),
  );
});
