import { describe, expect, test } from "bun:test";
import { label } from "../../src/signal/index.ts";
import { expectRefusal, setUp, sourcesUsedBy } from "../algorithms/support.ts";
import { NumPy } from "../support/numpy.ts";

const { gpu, targets, simulated, has } = setUp();

function sciPy() {
  const np = new NumPy();
  np.run(`
from scipy import ndimage
def label(mask, connectivity=1, axes=None):
    axes = sorted(axes or range(mask.ndim))
    order = [axis for axis in range(mask.ndim) if axis not in axes] + axes
    structure = np.zeros((3,) * mask.ndim, bool)
    structure[(1,) * (mask.ndim - len(axes))] = ndimage.generate_binary_structure(len(axes), connectivity)
    labels, count = ndimage.label(mask.transpose(order) != 0, structure)
    return labels.transpose(np.argsort(order)), count`);
  np.label = async ({ array, name }, { connectivity = 1, axes } = {}) => {
    using found = await label(array, { connectivity, axes });
    const call = `label(${name}, ${connectivity}, ${axes ? `[${axes}]` : "None"})`;
    np.expect(found.labels.copy(), `${call}[0]`);
    np.expect(Promise.resolve(found.count), `${call}[1]`);
  };
  return np;
}

describe.each(targets)("%s target", (_, gpu) => {
  test("masks of one to three axes, from sparse to solid, have SciPy's very labels", async () => {
    const np = sciPy();
    const small = [[1], [70], [1, 1], [40, 1], [9, 2], [7, 31], [6, 32], [5, 33], [12, 97], [4, 5, 3], [3, 4, 66]];
    for (const shape of simulated ? small.slice(-5) : [...small, [131, 517], [17, 41, 70]]) {
      for (const percent of simulated ? [45] : [15, 45, 60, 97]) {
        const mask = np.input(gpu, "uchar", shape, { isPlain: true, value: () => np.below(100) < percent });
        for (const [at] of shape.entries()) await np.label(mask, { connectivity: at + 1 });
      }
    }
    await np.check();
  });

  test("a winding path is one region, and a chessboard has one for each square, or one in all", async () => {
    const [height, width] = simulated ? [9, 67] : [1025, 1027];
    const countOf = async (isSet, connectivity) => {
      const bytes = Uint8Array.from({ length: height * width }, (_, i) => isSet(Math.floor(i / width), i % width));
      using mask = gpu.array(bytes, { shape: [height, width] });
      using found = await label(mask, { connectivity });
      expect((await found.labels.read()).reduce((a, b) => Math.max(a, b))).toBe(found.count);
      return found.count;
    };
    expect(await countOf((y, x) => x % 2 === 0 || y === (x % 4 === 1 ? height - 1 : 0))).toBe(1);
    expect(await countOf((y, x) => (x + y) % 2)).toBe((height * width - 1) / 2);
    expect(await countOf((y, x) => (x + y) % 2, 2)).toBe(1);
    expect([await countOf(() => 1), await countOf(() => 0)]).toEqual([1, 0]);
  });

  test("views, batches and channels, where NaN is set and -0 is not", async () => {
    const np = sciPy();
    const value = () => np.choose([0, -0, 0, NaN, -2, 1e-40]);
    await np.label(np.input(gpu, "float", [3, 8, 37], { value }), { axes: [1, 2], connectivity: 2 });
    await np.label(np.input(gpu, "float", [9, 35, 3], { value }), { axes: [1, 0] });
    await np.check();
  });
});

test("halves, doubles and wide integers", async () => {
  const np = sciPy();
  for (const [type, set] of [["half", 0.25], ["long", -(2 ** 63)], ...(has("double") ? [["double", 1e-300]] : [])])
    await np.label(np.input(gpu, type, [6, 40], { isPlain: true, value: () => np.choose([-0, set]) }));
  await np.check();
});

test("it writes to a view, and disposing the result frees only labels of its own", async () => {
  using mask = gpu.array("uchar", [1, 0, 1, 1]);
  using whole = gpu.array("int", Array(8).fill(-1));
  const own = await label(mask);
  own[Symbol.dispose]();
  expect(own.labels.disposed).toBe(true);
  expect((await label(mask, { out: whole.slice(0, undefined, { step: 2 }) })).count).toBe(2);
  expect(await whole.toList()).toEqual([1, -1, 0, -1, 2, -1, 2, -1]);
});

test("an empty mask has no regions, and a scope keeps the labels that it returns", async () => {
  using none = await gpu.scope(() => label(gpu.empty("uchar", [3, 0])));
  expect([none.labels.shape, none.count]).toEqual([[3, 0], 0]);
  using some = await gpu.prepare(() => label(gpu.array("uchar", [1, 0, 1])));
  expect([await some.labels.toList(), some.count]).toEqual([[1, 0, 2], 2]);
});

test("a new size compiles nothing", async () => {
  const sources = sourcesUsedBy(gpu);
  const run = (shape) => gpu.scope(async () => (await label(gpu.zeros("uchar", shape))).count);
  await run([20, 20]);
  const known = sources.size;
  for (const shape of [[33, 7], [2, 64], simulated ? [70, 70] : [900, 1300]]) await run(shape);
  expect(sources.size).toBe(known);
});

test("mistakes", async () => {
  using mask = gpu.zeros("int", [2, 2, 2, 2]);
  await expectRefusal(() => label(mask), /number of axes is 4.*axes: \[-2, -1\]/);
  await expectRefusal(() => label(mask, { axes: [-2, -1], connectivity: 8 }), /connectivity is 8.*from 1 to 2/);
  await expectRefusal(() => label(mask, { axes: 0, out: mask }), /out overlaps/);
  await expectRefusal(() => label(mask, { structure: 1 }), /"structure"/);
  await expectRefusal(() => label([1, 0]), /mask/);
  await expectRefusal(
    () =>
      label(
        mask
          .at(0)
          .at(0)
          .at(0)
          .at(0)
          .broadcastTo([2 ** 16, 2 ** 15]),
      ),
    /in parts/,
  );
});
