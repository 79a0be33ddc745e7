// Windows and diagonals as the inputs of algorithms. In them an element may have several indices, two axes may have one
// stride, and a stride need not be a multiple of the others.

import { expect, test } from "bun:test";
import { map, matmul, rfft, scan, scatter, sort, sum, take } from "../../src/algorithms/index.ts";
import { NumPy } from "../support/numpy.ts";
import { expectElements, expectRefusal, setUp, sourcesUsedBy } from "./support.ts";

const { gpu } = setUp();

test("algorithms read windows and diagonals as NumPy does", async () => {
  const np = new NumPy();
  const [x, cube] = [[60], [9, 9, 16]].map((shape) => np.input(gpu, "float", shape, { isPlain: true }));
  for (const [view, m] of [
    [x.array.windows(16, { step: 3 }), `np.lib.stride_tricks.sliding_window_view(${x.name}, 16)[::3]`],
    [cube.array.diagonal({ offset: 1 }).permute(), `${cube.name}.diagonal(1).T`],
  ]) {
    np.expect(sum(view, { axis: 1 }), `${m}.sum(1)`);
    np.expect(sort(view), `np.sort(${m})`);
    np.expect(matmul(view, view.permute()), `${m} @ ${m}.T`);
    np.expect(rfft(view).as("float"), `np.fft.rfft(${m}).copy().view("float32")`, 1e-5);
  }
  await np.check();
});

test("no algorithm writes windows that overlap, or under windows that it reads", async () => {
  using x = gpu.zeros("float", 6);
  using m = gpu.zeros("float", [3, 3]);
  const out = x.slice(1).windows(3);
  for (const call of [
    () => map({ m }, "m", { out }),
    () => matmul(m, m, { out }),
    () => sort(m, { out }),
    () => scan(m, { axis: 0, out }),
    () => scatter(out, gpu.zeros("int", 1), 1),
  ])
    await expectRefusal(call, /windows that overlap/);
  await expectRefusal(() => sum(out, { axis: 1, out: x.slice(0, 3) }), /overlaps an input/);
});

test("a map is calculated only on the diagonal that is read", async () => {
  using x = gpu.array("float", [1, 2, 3, 4]);
  const sources = sourcesUsedBy(gpu);
  const result = gpu.scope(() =>
    map({ a: x.reshape([4, 1]), b: x }, "10 * a + b")
      .flip(0)
      .diagonal({ offset: 1 })
      .copy(),
  );
  expect(sources.size).toBe(1);
  await expectElements(result, [42, 33, 24]);
});

test("a fault is found even where a diagonal or windows do not reach", async () => {
  using x = gpu.array("float", [1, 2]);
  using indices = gpu.array("int", [0, 1, 0, 1, 0, 1, 0, 5, 0]);
  // These windows have nine elements, as their array does, but not the same nine.
  for (const view of [(all) => all.reshape([3, 3]).diagonal(), (all) => all.slice(0, 5).windows(3)]) {
    using result = gpu.scope(() => view(take(x, indices)).copy());
    await expectRefusal(() => result.read(), /index 5 is out of range/);
  }
});
