import { expect, test } from "bun:test";
import { einsum, map } from "../../../src/algorithms/index.ts";
import { NumPy } from "../../support/numpy.ts";
import { expectProduct, operand } from "../matrix/support.ts";
import { expectElements, expectRefusal, setUp, sourcesUsedBy } from "../support.ts";

const { gpu, open, simulated } = setUp();

test("agrees with NumPy", async () => {
  const np = new NumPy();
  // biome-ignore format: one case a line
  const cases = [
    ["bij,jk->bik", [2, 3, 4], [4, 5]],
    [" b q d , b k d -> b k q ", [2, 6, 4], [2, 5, 4]],
    ["...ij,...jk", [2, 1, 5, 4], [3, 4, 6]],
    ["ijk,kjl->li", [6, 2, 4], [4, 2, 5]],
    ["ijk,jl->kli", [5, 3, 6], [3, 7]],
    ["bA", [2, 3]],
    ["ii", [4, 4]],
    ["i...i->...i", [3, 2, 3]],
    ["ij,ij->i", [3, 1], [3, 4]],
    ["i,j,", [3], [2], []],
    ["ij,jk,kl,l", [3, 4], [4, 5], [5, 3], [3]],
    ["ab,bc,cd,de,ef,fg,gh,hi,ij,jk", ...Array(10).fill([2, 2])],
    ["ij,jk", [2, 0], [0, 3]],
    ["ij,j", [0, 3], [3]],
  ];
  for (const [text, ...shapes] of cases) {
    const operands = shapes.map((shape) =>
      np.input(gpu, "float", shape, { isPlain: true, value: () => np.below(5) - 2 }),
    );
    np.expect(
      einsum(text, ...operands.map(({ array }) => array)),
      `np.einsum("${text}", ${operands.map(({ name }) => name)})`,
    );
  }
  await np.check();
});

test("takes views of any types, and gives the type that matmul does", async () => {
  const np = new NumPy();
  // biome-ignore format: one case a line
  const cases = [
    ["ij,ij,j->i", "long", ["uchar", [4, 5], "windows"], ["int", [4, 5], "turned"], ["uint", [5], "gaps"]],
    ["ij,ij,j->", "float2", ["float2", [4, 5], "turned"], ["float2", [4, 5], "gaps"], ["short", [5]]],
    ["ii,j->j", "half", ["half", [4, 4], "gaps"], ["char", [3]]],
  ];
  for (const [text, type, ...given] of cases) {
    const operands = given.map((each) => operand(np, gpu, ...each));
    const result = einsum(text, ...operands.map(({ array }) => array));
    expect(result.type).toBe(type);
    expectProduct(np, result, `np.einsum("${text}", ${operands.map(({ name }) => name)})`);
  }
  await np.check();
});

test("writes to any view as out", async () => {
  const np = new NumPy();
  const [a, b, out] = [
    [2, 3, 4],
    [4, 5],
    [3, 5, 2],
  ].map((shape) => np.input(gpu, "float", shape));
  expect(einsum("bij,jk->ikb", a.array, b.array, { out: out.array })).toBe(out.array);
  np.run(`${out.name}[...] = np.einsum("bij,jk->ikb", ${a.name}, ${b.name})`);
  np.expect(out.whole, `${out.name}_whole`);
  await np.check();
});

test("integers wrap only in a type that is named, also on the way", async () => {
  using x = gpu.array("int", [2 ** 30, 3]);
  await expectRefusal(() => einsum("i,i,i", x, x, x).read(), /more than the type long holds/);
  await expectElements(einsum("i,i,i", x, x, x, { type: "long" }), [27n]);
});

test("the result is a new array, and nothing else is left", async () => {
  const pooled = open({ pool: {} });
  using x = pooled.array("float", [
    [1, 2],
    [3, 4],
  ]);
  const before = pooled.pool.stats().usedBytes;
  for (const call of [() => einsum("ij->ij", x), () => einsum("ij,jk,kl", x, x, x)]) {
    const result = call().fill(0);
    expect(pooled.pool.stats().usedBytes).toBeGreaterThan(before);
    result.dispose();
    expect(pooled.pool.stats().usedBytes).toBe(before);
  }
  expect([...(await x.read())]).toEqual([1, 2, 3, 4]);
});

test("the maps after it go into its product's kernel", async () => {
  using a = gpu.empty("float", [2, 3, 4]).fill(2);
  using b = gpu.empty("float", [4, 5]).fill(3);
  const sources = sourcesUsedBy(gpu);
  const result = gpu.scope(() => map({ x: einsum("bij,jk->bik", a, b) }, "x + 1"));
  expect(sources.size).toBe(1);
  await expectElements(result, Array(30).fill(25));
});

test("short sums of real and complex operands go into one kernel with the sum of their product", async () => {
  using x = gpu.empty("float", [2, 40, 20]).fill(1);
  using z = gpu.empty("float2", [40, 20, 3]).fill([1, 2]);
  const sources = sourcesUsedBy(gpu);
  await expectElements(einsum("aij,ijb->j", x, z), Array(20).fill([240, 480]).flat());
  expect(sources.size).toBe(1);
});

test.skipIf(simulated)("a job whose temporary would be huge is done in pieces", async () => {
  const np = new NumPy();
  const draw = (shape) => np.input(gpu, "float", shape, { isPlain: true, value: () => np.below(3) - 1 });
  const [x, image, filters] = [draw([17_001, 32]), draw([301, 260]), draw([3, 16, 16])];
  np.expect(einsum("ia,ib,ic->abc", x.array, x.array, x.array), `[(${x.name}.T * a) @ ${x.name} for a in ${x.name}.T]`);
  np.expect(
    einsum("yxij,fij->yxf", image.array.windows([16, 16]), filters.array),
    `np.tensordot(np.lib.stride_tricks.sliding_window_view(${image.name}, (16, 16)), ${filters.name}, ((2, 3), (1, 2)))`,
  );
  await np.check();
});

test("a mistake is named, with its fix", async () => {
  using m = gpu.zeros("float", [2, 3]);
  for (const [call, message] of [
    [() => einsum(m, m), /subscripts is DeviceArray.*before the operands/],
    [() => einsum("ij"), /operand 0 is undefined/],
    [() => einsum("ij,jk", [m, m]), /operand 0 is .*a DeviceArray/],
    [() => einsum("ij,jk", m), /2 operands are named, and 1 was given/],
    [() => einsum("i1", m), /"1" is out of place/],
    [() => einsum("ij-i", m), /"-" is out of place/],
    [() => einsum("..j", m), /"\." is out of place/],
    [() => einsum("ij->i,j", m), /"," is out of place/],
    [() => einsum("ij->i->", m), /"->" may come only once/],
    [() => einsum("...i...", m), /"\.\.\." only once/],
    [() => einsum("i", m), /"i" names 1 axis, and operand 0 has the shape \[2, 3\].*add "\.\.\."/],
    [() => einsum("i...jk", m), /names 3 axes/],
    [() => einsum("ij->k", m), /"k", which no operand has/],
    [() => einsum("ij->ii", m), /"i" only once/],
    [() => einsum("...j->j", m), /stands for 1 axis, so the result needs it too/],
    [() => einsum("ii", m), /diagonal of operand 0.*2 and 3/],
    [() => einsum("ij,jk", m, m), /operand 0 has the shape \[2, 3\] and operand 1 .*"j" has the sizes 3 and 2/],
    [() => einsum("...,...", m, m.permute()), /axis -2 of "\.\.\." has the sizes 2 and 3/],
    [() => einsum("ab,cd,ef,gh,ij", m, m, m, m, m), /10 axes.*at most 8/],
    [() => einsum("ij", m, { out: m }), /overlaps/],
    [() => einsum("ij->ji", m, { out: m.copy() }), /out has the shape \[2, 3\]/],
    [() => einsum("ij", m, { optimize: true }), /"optimize".*"type", "out"/],
    [() => einsum("ij", m, { type: "int" }), /cast\(\)/],
  ])
    await expectRefusal(call, message);
});
