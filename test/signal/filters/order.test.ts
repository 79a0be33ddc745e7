import { expect, test } from "bun:test";
import { medianNetwork } from "../../../src/signal/filters/network.ts";
import { maximumFilter, medianFilter, minimumFilter } from "../../../src/signal/index.ts";
import { anyBits, expectRefusal, setUp } from "../../algorithms/support.ts";
import { NumPy } from "../../support/numpy.ts";
import { againstSciPy, BORDERS, py, spoiled } from "./support.ts";

const { gpu, targets, simulated, has } = setUp();

const ofWindows = (x, size, border = "reflect") => `windows(${x.name}, ${py(size)}, ${py(border)})`;
const median = (x, size, border) => `middle(${ofWindows(x, size, border)})`;

test(
  "the maximum is SciPy's, along any axes and with each border",
  againstSciPy(targets, (np, gpu) => {
    for (let round = 0; round < (simulated ? 10 : 120); round++) {
      const shape = np.shape(1 + (round % 4), simulated ? 60 : 1500);
      const x = np.input(gpu, "float", shape, { isPlain: true, value: () => np.below(2000) - 1990 });
      const border = BORDERS[round % BORDERS.length];
      const axes = np.shuffled([...shape.keys()]).slice(0, 1 + np.below(3));
      const sizes = axes.map(() => np.choose([1, 2, 3, 8, 32, 33, 47]));
      const all = shape.map((_, axis) => sizes[axes.indexOf(axis)] ?? 1);
      const expected = `scipy.ndimage.maximum_filter(${x.name}, ${py(all)}, **mode(${py(border)}))`;
      np.expect(maximumFilter(x.array, sizes, { axes, border }), expected);
    }
  }),
);

test(
  "a long window passes on NaN, and only where it holds it",
  againstSciPy(targets, (np, gpu) => {
    const x = np.input(gpu, "float", [1500], spoiled(np, 500));
    for (const size of [50, 170, 1300, 2 ** 24]) {
      const expected = `${ofWindows(x, [Math.min(size, 3001)], "mirror")}.max(-1)`;
      np.expect(maximumFilter(x.array, size, { border: "mirror" }), expected);
    }
  }),
);

test(
  "the minimum of bytes with channels is SciPy's",
  againstSciPy(targets, (np, gpu) => {
    const x = np.input(gpu, "uchar", [10, simulated ? 100 : 1500, 3], { isPlain: true, value: () => np.below(256) });
    for (const border of ["wrap", 100]) {
      const expected = `scipy.ndimage.minimum_filter(${x.name}, [3, 4, 1], **mode(${py(border)}))`;
      np.expect(minimumFilter(x.array, [3, 4], { axes: [0, 1], border }), expected);
    }
  }),
);

test(
  "a median by each method is SciPy's",
  againstSciPy(targets, (np, gpu) => {
    const cases = [
      ["a network", "uchar", [11, 40, 3], [3, 3, 1]],
      ["a network along a row", "float", [2, 37], [1, 5]],
      ["a network in three axes", "float", [4, 2, 6, 19], [2, 1, 3, 2]],
      ["counting", "float", [3, 14, 18], [2, 7, 10]],
      ["heaps, or on a GPU counting", "float", [2, simulated ? 50 : 1400, 2], [4, 40, 1]],
    ];
    for (const [, type, shape, size] of cases) {
      const value = () => np.below(256) - (type === "float" ? 128.5 : 0);
      const isLarge = size.reduce((a, b) => a * b) > 100;
      for (const border of simulated && isLarge ? [3] : BORDERS) {
        const x = np.input(gpu, type, shape, { value });
        const expected = `scipy.ndimage.median_filter(${x.name}, ${py(size)}, **mode(${py(border)}))`;
        np.expect(medianFilter(x.array, size, { border }), expected);
      }
      const small = np.input(
        gpu,
        type,
        shape.map((n) => Math.min(n, 2)),
        { value },
      );
      np.expect(medianFilter(small.array, size), median(small, size));
      if (type === "float" && !(simulated && isLarge)) {
        const x = np.input(gpu, type, shape, spoiled(np, isLarge ? 300 : 30));
        np.expect(medianFilter(x.array, size), median(x, size));
      }
    }
  }),
);
test(
  "any bits of other types keep their order",
  againstSciPy(targets.slice(0, 1), (np, gpu) => {
    for (const [type, filter, fold] of [
      ["half", minimumFilter, "min"],
      ["double", minimumFilter, "min"],
      ["ulong", maximumFilter, "max"],
      ["char", maximumFilter, "max"],
    ]) {
      const bits = [...(fold === "min" ? [NaN, -Infinity] : []), ...anyBits(type, 400)];
      if (type === "double" && !has(type)) continue;
      const x = np.input(gpu, type, [8, 50], { isPlain: true, value: () => bits.shift() });
      np.expect(filter(x.array, 2, { border: 7 }), `${ofWindows(x, [2, 2], 7)}.${fold}(-1)`);
    }
  }),
);

test("the network of every small window finds its medians", () => {
  const np = new NumPy();
  for (let round = 0; round < 60; round++) {
    const [columns, height, count] = [1 + np.below(11), 1 + np.below(11), np.choose([1, 2, 4])];
    const statements = medianNetwork(columns, height, count).join("\n").replaceAll("V ", "const ");
    const run = new Function("values", "medians", "highest", "LESSER", "GREATER", statements);
    const values = Array.from({ length: columns }, () => Array.from({ length: height + count }, () => np.below(500)));
    const [medians, highest] = [[], []];
    run(values, medians, highest, Math.min, Math.max);
    const sorted = Array.from({ length: count }, (_, top) =>
      values.flatMap((column) => column.slice(top, top + height)).sort((a, b) => a - b),
    );
    expect([medians, highest]).toEqual([sorted.map((all) => all[all.length >> 1]), sorted.map((all) => all.at(-1))]);
  }
});

test("a window of one copies, and an empty array stays empty", () =>
  gpu.scope(async () => {
    expect(await medianFilter(gpu.array("int", [3, 1, 2]), 1).toList()).toEqual([3, 1, 2]);
    expect(await medianFilter(gpu.array("int", [3]).at(0), 5).toList()).toBe(3);
    expect(medianFilter(gpu.zeros("int", [3, 0]), 3).shape).toEqual([3, 0]);
  }));

test("a mistake is refused with its cause", () =>
  gpu.scope(async () => {
    const m = gpu.zeros("uchar", [2, 2, 2, 2]);
    await expectRefusal(() => medianFilter(m, 3), /at most 3 axes; the option axes names them/);
    await expectRefusal(() => medianFilter(m, 5000, { axes: [0, 1] }), /at most 2\^24 elements/);
    await expectRefusal(() => minimumFilter(m, 3, { border: 256 }), /border is 256.*from 0 to 255/);
    await expectRefusal(() => maximumFilter(m, 2.5), /size is 2.5/);
    await expectRefusal(() => maximumFilter(m, 2, { out: gpu.zeros("int", m.shape) }), /out.type is "int"/);
  }));
