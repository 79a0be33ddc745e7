import { describe, expect, test } from "bun:test";
import { histogram } from "../../../src/algorithms/index.ts";
import { NumPy } from "../../support/numpy.ts";
import { expectRefusal, setUp } from "../support.ts";

const { gpu, targets, simulated } = setUp();

describe.each(targets)("%s target", (name, gpu) => {
  test("few bins and many, with floats and integers as weights, against NumPy", async () => {
    const np = new NumPy(name.length);
    const shape = [simulated ? 300 : 9000, 5];
    const x = np.input(gpu, "float", shape, { value: () => np.below(1000) / 7 });
    const ids = np.input(gpu, "short", shape, { value: () => np.below(9000) });
    const floats = np.input(gpu, "float", shape, { value: () => np.below(99) / 9 });
    const ints = np.input(gpu, "int", [5], { value: () => np.below(2 ** 32) - 2 ** 31 });
    np.run(`ints = np.broadcast_to(${ints.name}, ${x.name}.shape).astype(int)`);
    const weighed = (options, weights) => histogram(x.array, { bins: 10, ...options, weights: weights.array });
    np.expect(weighed({}, floats), `np.histogram(${x.name}, 10, weights=${floats.name})[0]`, 1e-5);
    np.expect(weighed({ min: 5, max: 99 }, ints), `np.histogram(${x.name}, 10, (5, 99), weights=ints)[0]`);
    const many = histogram(ids.array, { bins: 9000, weights: floats.array });
    np.expect(many, `np.bincount(${ids.name}.ravel(), ${floats.name}.ravel(), 9000)`, 1e-6);
    await np.check();
  });
});

test.skipIf(simulated)("a full bin does not lose its later weights", async () => {
  const x = gpu.zeros("uchar", 1).broadcastTo([2 ** 25]);
  expect(await histogram(x, { bins: 2, weights: gpu.array("float", [1]) }).toList()).toEqual([2 ** 25, 0]);
});

test("refuses what does not fit", async () => {
  const x = gpu.zeros("float", 4);
  await expectRefusal(() => histogram(x, { bins: 4, weights: x.slice(1) }), /weights has the shape \[3\]/);
  await expectRefusal(() => histogram(x, { bins: 4, weights: x, out: gpu.empty("uint", 4) }), /expected "float"/);
  await expectRefusal(() => histogram(x.copy(), { bins: 4, weights: x, out: x }), /overlaps/);
});
