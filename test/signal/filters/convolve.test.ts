import { expect, test } from "bun:test";
import { factorsOf, hostTaps } from "../../../src/signal/filters/taps.ts";
import { convolve, correlate } from "../../../src/signal/index.ts";
import { expectRefusal, setUp } from "../../algorithms/support.ts";
import { againstSciPy, BORDERS, py } from "./support.ts";

const { gpu, targets, simulated, has } = setUp();

const MODES = ["full", "same", "valid"];

const direct = (x, taps, { mode = "full", border = 0, axes }, call = convolve) =>
  `weighed(scipy.signal.${call.name}, ${x.name}, ${taps}, "${mode}", ${py(border)}, ${py(axes)})`;

/** Nested lists of this shape. If `isSeparable`, they are the products of a list for each axis. */
function lists(np, shape, isSeparable) {
  const factors = shape.map((length) => Array.from({ length }, () => (np.below(9) - 3) / 3));
  const nest = (axis, product) =>
    factors[axis]?.map((factor) => nest(axis + 1, product * factor)) ?? (isSeparable ? product : np.below(9) - 3);
  return nest(0, 1);
}

test(
  "any view and any taps give SciPy's result, along any axes, in each mode and with each border",
  againstSciPy(targets, (np, gpu) => {
    for (let round = 0; round < (simulated ? 15 : 180); round++) {
      const shape = np.shape(1 + np.below(4), simulated ? 60 : 1000).map((n) => n || 1);
      const axes = np.shuffled([...shape.keys()]).slice(0, 1 + np.below(3));
      const options = { axes, mode: np.choose(MODES), border: np.choose([...BORDERS, 0]) };
      const sizes = axes.map((axis) => 1 + np.below(Math.min(options.mode === "valid" ? shape[axis] : 99, 7)));
      const [x, call] = [np.input(gpu, "float", shape), np.choose([convolve, correlate])];
      const onHost = round % 3 === 0 ? undefined : lists(np, sizes, round % 3 === 1);
      const { array, name } = onHost
        ? { array: onHost, name: py(onHost) }
        : np.input(gpu, "float", sizes, { isPlain: round % 2 === 0 });
      np.expect(call(x.array, array, options), direct(x, name, options, call), 1e-5);
    }
  }),
);

test(
  "many taps, and windows that come in pieces, give the same",
  againstSciPy(targets, (np, gpu) => {
    const cases = [
      ["a signal", [simulated ? 3500 : 9000], [600], [0]],
      ["a batch of short signals with channels", [2, 100, 2], [700], [1]],
      ["a picture", [simulated ? 9 : 130, 120], [24, 23], [1, 0]],
      ["a tall window", [simulated ? 20 : 60, 9], [35, 2], [0, 1]],
      ["a window over many channels", [3, 9, 40], [2, 7], [0, 1]],
      ["a volume", [3, 4, 5], [8, 9, 8], [0, 1, 2]],
    ];
    for (const [, shape, sizes, axes] of cases) {
      const [x, taps] = [
        np.input(gpu, "float", shape, { isPlain: true }),
        np.input(gpu, "float", sizes, { isPlain: true }),
      ];
      const modes = [{ mode: "same", border: "reflect" }, { mode: "full", border: 2 }, { mode: "valid" }];
      for (const given of modes.slice(0, simulated ? 1 : 3)) {
        const options = { ...given, axes };
        np.expect(convolve(x.array, taps.array, options), direct(x, taps.name, options), 1e-5);
      }
    }
  }),
);

test(
  "NaN and infinity reach only the results whose taps touch them, in every form",
  againstSciPy(targets, async (np, gpu) => {
    const cases = [
      [[1100], [600]],
      [
        [20, 30],
        [3, 2],
      ],
      [[20, 30], [3, 2], true],
      ...(simulated
        ? []
        : [
            [
              [90, 80],
              [24, 23],
            ],
          ]),
    ];
    for (const [shape, sizes, isSeparable] of cases) {
      let at = 0;
      const value = () => ({ 3: NaN, 450: shape.length > 1 ? Infinity : 0, 1090: -Infinity })[at++] ?? np.below(9);
      const x = np.input(gpu, "float", shape, { value, isPlain: true });
      const [taps, options] = [lists(np, sizes, isSeparable), { mode: "same", axes: [...shape.keys()] }];
      const result = correlate(x.array, taps, options);
      expect(new Set([...(await result.read())].map(Number.isFinite)).size).toBe(2);
      np.expect(result, direct(x, py(taps), options, correlate), 1e-5);
    }
  }),
);

test(
  "bytes give floats, or clamped bytes if that type is named",
  againstSciPy(targets.slice(0, 1), (np, gpu) => {
    const x = np.input(gpu, "uchar", [9, 21, 3], { isPlain: true, value: () => np.below(256) });
    const [sharpen, options] = [
      [
        [0, -1, 0],
        [-1, 5, -1],
        [0, -1, 0],
      ],
      { axes: [0, 1], mode: "same", border: "nearest" },
    ];
    const floats = convolve(x.array, sharpen, options);
    expect(floats.type).toBe("float");
    np.expect(floats, direct(x, py(sharpen), options));
    np.expect(
      convolve(x.array, sharpen, { ...options, type: "uchar" }),
      `nearest(${direct(x, py(sharpen), options)}, "uint8")`,
    );
  }),
);

test.if(has("double"))(
  "doubles keep their digits, and taps may have another type",
  againstSciPy(targets.slice(0, 1), (np, gpu) => {
    const x = np.input(gpu, "double", [200], { isPlain: true, value: () => np.below(1e9) / 7 });
    for (const length of [9, 600]) {
      const taps = np.input(gpu, "short", [length], { isPlain: true });
      np.expect(convolve(x.array, taps.array), `np.convolve(${x.name}, ${taps.name})`, 1e-14);
    }
  }),
);

test("the defaults are SciPy's, over the last axes", () =>
  gpu.scope(async () => {
    const m = gpu.array("float", [
      [1, 2, 3],
      [4, 5, 6],
    ]);
    const rows = [
      [1, 12, 23, 30],
      [4, 45, 56, 60],
    ];
    expect(await convolve(m, [1, 10]).toList()).toEqual(rows);
    expect(await convolve(m, [[1, 10]], { axes: 1 }).toList()).toEqual(rows);
    expect(await correlate(m, Int16Array.of(10, 1)).toList()).toEqual(rows);
    expect(await correlate(m.at(0), [1, 2, 3, 4], { mode: "valid" }).toList()).toEqual([20, 14]);
    expect(convolve(m.slice(0, 0, { axis: 1 }), [1, 2]).shape).toEqual([2, 0]);
  }));

test("taps are read at the call, and left as they are", () =>
  gpu.scope(async () => {
    const taps = Float32Array.of(1, 2);
    const result = convolve(gpu.array("float", [1]), taps);
    expect([...taps]).toEqual([1, 2]);
    taps.fill(0);
    expect(await result.toList()).toEqual([1, 2]);
  }));

test("taps are separable if they are products to within their rounding", () => {
  const factors = (taps) => factorsOf(hostTaps(taps, "float", false));
  const outer = (line) => line.map((a) => line.map((b) => a * b));
  expect(factors(outer([1, 4, 6, 4, 1]))).toEqual([
    [4, 16, 24, 16, 4],
    [0.25, 1, 1.5, 1, 0.25],
  ]);
  expect(factors(outer(Array.from({ length: 25 }, (_, at) => Math.exp(-((at - 12) ** 2) / 18))))).toBeDefined();
  for (const last of [4.0001, 0, NaN, Infinity])
    expect(
      factors([
        [1, 2],
        [2, last],
      ]),
    ).toBeUndefined();
  expect(
    factors([
      [0, 0],
      [0, 0],
    ]),
  ).toBeUndefined();
});

test("a mistake is refused with its cause", () =>
  gpu.scope(async () => {
    const m = gpu.zeros("float", [2, 3]);
    const refusals = [
      [() => convolve(m, []), /from 1 to 2\^24 taps/],
      [() => convolve(m, 3), /taps is 3.*a device array, a typed array, or lists/],
      [() => convolve(m, [[1, 2], [3]]), /taps\[1\]/],
      [() => convolve(m, [1, "2"]), /taps\[1\] is "2"/],
      [() => convolve(m.at(0), m), /cannot have more axes than x/],
      [() => convolve(m, m, { axes: 1 }), /one axis for each of the axes \[1\]/],
      [() => convolve(m, m.permute(), { mode: "valid" }), /neither fits inside the other/],
      [() => convolve(m, [1], { mode: "reflect" }), /mode is "reflect".*"same"/],
      [
        () => convolve(gpu.zeros("float", 2), m.at(0), { mode: "same", out: m.at(0).slice(1) }),
        /out overlaps an input/,
      ],
    ];
    for (const [call, message] of refusals) await expectRefusal(call, message);
  }));

test("integers that a float cannot hold give doubles, or else need a type", async () => {
  using x = gpu.array("int", [2 ** 24 + 1, 2]);
  if (has("double")) expect(await convolve(x, [1, 1]).toList()).toEqual([2 ** 24 + 1, 2 ** 24 + 3, 2]);
  else await expectRefusal(() => convolve(x, [1, 1]), /pass \{ type: "float" \}/, "Unsupported");
  expect(await convolve(x, [1, 1], { type: "float" }).item(2)).toBe(2);
});
