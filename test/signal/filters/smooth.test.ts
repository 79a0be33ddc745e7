import { expect, test } from "bun:test";
import { gaussianFilter, uniformFilter } from "../../../src/signal/index.ts";
import { expectRefusal, setUp } from "../../algorithms/support.ts";
import { againstSciPy, BORDERS, py, spoiled } from "./support.ts";

const { gpu, targets, simulated, has } = setUp();
/** Longer than a work-group's share. */
const LONG = simulated ? 300 : 4500;

const gaussian = (x, sigma, border = "reflect") =>
  `scipy.ndimage.gaussian_filter(${x.name}.astype(float), ${py(sigma)}, **mode(${py(border)}))`;
const uniform = (x, size, border = "reflect") =>
  `scipy.ndimage.uniform_filter(${x.name}.astype(float), ${py(size)}, **mode(${py(border)}))`;

test(
  "any view is filtered as SciPy does, along any axes and with each border",
  againstSciPy(targets, (np, gpu) => {
    for (let round = 0; round < (simulated ? 10 : 120); round++) {
      const shape = np.shape(1 + (round % 4), simulated ? 60 : 1500);
      const [x, border] = [np.input(gpu, "float", shape), BORDERS[round % BORDERS.length]];
      const axes = np.shuffled([...shape.keys()]).slice(0, 1 + np.below(3));
      const spread = (values, other) => shape.map((_, axis) => values[axes.indexOf(axis)] ?? other);
      const sigmas = axes.map(() => np.choose([0, 0.3, 1, 2.5]));
      np.expect(gaussianFilter(x.array, sigmas, { axes, border }), gaussian(x, spread(sigmas, 0), border), 1e-5);
      const sizes = axes.map(() => np.choose([1, 2, 3, 16, 17, 33, 47]));
      np.expect(uniformFilter(x.array, sizes, { axes, border }), uniform(x, spread(sizes, 1), border), 1e-5);
    }
  }),
);

test(
  "long rows and long windows are right where the shares meet",
  againstSciPy(targets, (np, gpu) => {
    const cases = [
      [
        [9, LONG],
        [1, 2],
        [3, 31],
      ],
      [
        [3, LONG / 3, 3],
        [0.5, 1, 0],
        [4, 140, 1],
      ],
      [[LONG], [simulated ? 5 : 500], [2001]],
      [
        [200, 15],
        [20, 0],
        [150, 1],
      ],
      [
        [40, LONG / 100, 17],
        [1, 0, 0],
        [144, 1, 1],
      ],
      // Too wide to slide within a work-group's line.
      [
        [2, 100, 3],
        [0, 1, 0],
        [1, 1200, 1],
      ],
    ];
    for (const [at, [shape, sigma, size]] of cases.entries()) {
      const [x, border] = [np.input(gpu, "float", shape, { isPlain: true }), BORDERS[at % BORDERS.length]];
      np.expect(gaussianFilter(x.array, sigma, { border }), gaussian(x, sigma, border), 1e-4);
      np.expect(uniformFilter(x.array, size, { border }), uniform(x, size, border), 1e-4);
    }
  }),
);

test(
  "NaN and infinity reach only the windows that hold them",
  againstSciPy(targets, (np, gpu) => {
    for (const [shape, size, rarity] of [
      [[20, 30], [3, 4], 40],
      [[600], [5], 40],
      [[600], [50], 200],
      [[900], [170], 400],
    ]) {
      const x = np.input(gpu, "float", shape, spoiled(np, rarity));
      np.expect(uniformFilter(x.array, size), `windows(${x.name}, ${py(size)}, "reflect").mean(-1)`, 1e-5);
      np.expect(gaussianFilter(x.array, 0.5, { border: NaN }), gaussian(x, 0.5, NaN), 1e-5);
    }
  }),
);

test(
  "bytes come out as the nearest bytes, in the view that out is",
  againstSciPy(targets, (np, gpu) => {
    const x = np.input(gpu, "uchar", [11, 23, 3], { value: () => np.below(256) });
    const out = np.input(gpu, "uchar", [11, 23, 3]);
    // No mean of an odd count is a tie.
    for (const border of ["wrap", 1000, -1000, NaN]) {
      uniformFilter(x.array, [3, 5], { axes: [0, 1], border, out: out.array });
      np.run(
        `${out.name}[...] = nearest(windows(${x.name}.astype(float), [3, 5, 1], ${py(border)}).mean(-1), "uint8")`,
      );
      np.expect(out.whole, `${out.name}_whole`);
    }
  }),
);

test(
  "other types keep their digits, and type names another for the result",
  againstSciPy(targets.slice(0, 1), (np, gpu) => {
    const input = (type, value) => np.input(gpu, type, [6, 37], { value });
    const halves = input("half");
    np.expect(gaussianFilter(halves.array, 1), gaussian(halves, 1), 1e-3);
    const wide = input("float", () => np.below(2e5) - 1e5);
    np.expect(uniformFilter(wide.array, 3, { type: "short" }), `nearest(${uniform(wide, 3)}, "int16")`);
    np.expect(gaussianFilter(wide.array, 0, { type: "ushort" }), `nearest(${wide.name}, "uint16")`);
    const ints = input("int", () => np.below(has("double") ? 2 ** 31 : 1000) - 500);
    np.expect(uniformFilter(ints.array, 3, has("double") ? {} : { type: "int" }), `np.rint(${uniform(ints, 3)})`);
    if (has("double")) {
      const doubles = input("double", () => np.below(1e9) / 7);
      np.expect(gaussianFilter(doubles.array, 1.5), gaussian(doubles, 1.5), 1e-14);
    }
  }),
);

test("a mean of floats is right where their sum would overflow", async () => {
  for (const [, gpu] of targets) {
    using x = gpu.empty("float", [3, 130]).fill(2e38);
    for (const size of [3, [1, 47], [47, 1], [300, 1]]) {
      using means = uniformFilter(x, size);
      expect((await means.read()).filter((mean) => !(Math.abs(mean / 2e38 - 1) < 1e-5))).toHaveLength(0);
    }
  }
});

test("a tie goes to the even integer", () =>
  gpu.scope(async () => {
    const x = gpu.array("uchar", [
      [0, 1, 2, 3, 4],
      [0, 1, 2, 3, 4],
    ]);
    expect(await uniformFilter(x, 2).at(0).toList()).toEqual([0, 0, 2, 2, 4]);
  }));

test("a mistake is refused with its cause", () =>
  gpu.scope(async () => {
    const m = gpu.zeros("float", [4, 5]);
    const refusals = [
      [() => gaussianFilter(m, -1), /sigma is -1.*from 0 to 2\^14/],
      [() => gaussianFilter(m, NaN), /sigma is NaN/],
      [() => gaussianFilter(m, [1, 1, 0]), /list of 2, with one for each of the axes \[0, 1\]/],
      [() => uniformFilter(m, [3, 0]), /size\[1\] is 0/],
      [() => uniformFilter(m, 3, { axes: [0, -2] }), /each axis at most once/],
      [() => uniformFilter(m, 3, { border: "edge" }), /border is "edge".*"nearest"/],
      [() => uniformFilter(m, 3, { border: 1e300 }), /border is 1e\+300/],
      [() => uniformFilter(m, 3, { mode: "wrap" }), /"mode"/],
      [() => uniformFilter(m, 3, { out: m }), /out overlaps an input/],
      [() => uniformFilter(m.at(0).broadcastTo([2 ** 28, 5]), 3), /more than 2\^30 elements from axis 0/],
    ];
    for (const [call, message] of refusals) await expectRefusal(call, message);
  }));
