import { describe, expect, test } from "bun:test";
import { fft, ifft, irfft, rfft } from "../../../src/algorithms/fft/fft.ts";
import { expectRefusal, setUp } from "../support.ts";
import { setTarget, TARGETS } from "../targets.ts";
import { KINDS, Spectra, TRANSFORMS } from "./spectra.ts";

const { open, simulated } = setUp();

/** What is tested here is in the plan, which the targets share, and the serial one needs only two programs. */
function openSerial(options) {
  const opened = open(options);
  setTarget(opened, TARGETS.serial);
  return opened;
}
const gpu = openSerial();

test("a wave has one frequency, and the inverse gives it back", async () => {
  using wave = gpu.array(new Float32Array([1, 0, -1, 0]));
  using spectrum = rfft(wave);
  expect([spectrum.type, spectrum.shape]).toEqual(["float2", [3]]);
  expect(Array.from(await spectrum.read(), Math.abs)).toEqual([0, 0, 2, 0, 0, 0]);
  using back = irfft(spectrum);
  expect(Array.from(await back.read(), (value) => value + 0)).toEqual([1, 0, -1, 0]);
});

test.each(KINDS)("%s along one to three axes of seeded views", (kind) => {
  const spectra = new Spectra(gpu, "float", KINDS.indexOf(kind));
  for (let round = 0; round < (simulated ? 8 : 60); round++) {
    const shape = spectra.shape(1 + spectra.below(5), simulated ? 100 : 2000).map((size) => size || 1);
    const axes = spectra.shuffled([...shape.keys()]).slice(0, 1 + spectra.below(3));
    spectra.expectTransform(kind, shape, {
      isView: true,
      axes: axes.map((axis) => axis - spectra.choose([0, shape.length])),
      norm: spectra.choose(["backward", "ortho", "forward"]),
      ...(spectra.below(3) === 0 && { length: 1 + spectra.below(40) }),
    });
  }
  return spectra.check();
});

test.skipIf(simulated).each(KINDS)("%s of long rows in views, cut short and padded", (kind) => {
  const spectra = new Spectra(gpu, "float", KINDS.indexOf(kind));
  for (const length of [9000, 6075, 4099, 8198]) {
    for (const given of [length, 1000, 12_001]) {
      spectra.expectTransform(kind, [2, given, 3], { isView: true, axes: [0, 1], length });
    }
    spectra.expectTransform(kind, [length, 4], { axes: [0, 1] });
  }
  return spectra.check();
});

test("irfft gives an even number of reals by default, and leaves its input alone", () => {
  const spectra = new Spectra(gpu, "float");
  const z = spectra.signal([4, 6]);
  using x = irfft(z.array, { axes: [0, 1] });
  spectra.expectClose(x, `np.fft.irfftn(${z.python})`, "the result");
  spectra.expectClose(z.array, z.python, "the input");
  return spectra.check();
});

test("a broadcast input, and one that is all padding", () => {
  const spectra = new Spectra(gpu, "float");
  const { array, python } = spectra.signal([5, 1]);
  using repeated = fft(array.broadcastTo([2, 5, 6]), { axes: [1, 2] });
  spectra.expectClose(repeated, `np.fft.fft2(np.broadcast_to(${python}, (2, 5, 6)))`, "broadcast");
  using nothing = gpu.empty("float2", [2, 0]);
  using zeros = irfft(nothing, { axes: [0, 1], length: 4 });
  spectra.expectClose(zeros, "np.zeros((2, 4))", "padding");
  return spectra.check();
});

test("no rows give no rows", () => {
  using x = gpu.empty("float", [0, 10]);
  using z = rfft(x);
  expect(z.shape).toEqual([0, 6]);
});

test("a NaN spoils its own row only", async () => {
  using x = gpu.array(new Float32Array(9 * 7).fill(1).with(10, NaN), { shape: [9, 7] });
  using z = rfft(x);
  const spoiled = (await z.toList()).map((row) => row.flat().some(Number.isNaN));
  expect(spoiled).toEqual(spoiled.map((_, row) => row === 1));
});

describe("out", () => {
  const LENGTHS = simulated ? [12, 17] : [12, 17, 8400, 4099];

  test.each(KINDS)("%s writes any view, and nothing around it", (kind) => {
    const spectra = new Spectra(gpu, "float", KINDS.indexOf(kind));
    for (const length of LENGTHS) {
      const [whole, half] = [length, Math.floor(length / 2) + 1].map((size) => [3, size, 2]);
      const input = spectra.signal(kind === "irfft" ? half : whole, { isReal: kind === "rfft" });
      const out = spectra.signal(kind === "rfft" ? half : whole, { isReal: kind === "irfft", isView: true });
      const options = { axes: [0, 1], length };
      expect(TRANSFORMS[kind](input.array, { ...options, out: out.array })).toBe(out.array);
      spectra.run(`whole = ${out.wholePython}; ${out.viewOf("whole")}[...] = ${spectra.call(kind, input, options)}`);
      spectra.expectClose(out.whole, "whole", `${kind} of ${length}`);
    }
    return spectra.check();
  });

  test("in place", () => {
    const spectra = new Spectra(gpu, "float");
    for (const length of LENGTHS) {
      const z = spectra.signal([3, length], { isView: true });
      fft(z.array, { axes: [1, 0], out: z.array });
      spectra.expectClose(z.array, `np.fft.fft2(${z.python})`, `fft of ${length}`);
      ifft(z.array, { axes: 0, out: z.array });
      spectra.expectClose(z.array, `np.fft.fft(${z.python})`, `ifft of ${length}`);
    }
    return spectra.check();
  });

  test("over a part of the input", () => {
    const spectra = new Spectra(gpu, "float");
    const z = spectra.signal([40, 6]);
    const shifted = fft(z.array.slice(0, -1), { out: z.array.slice(1) });
    spectra.expectClose(shifted, `np.fft.fft(${z.python}[:-1])`, "a row further on");
    const x = spectra.signal([40, 12], { isReal: true });
    const padded = rfft(x.array.slice(0, 10, { axis: 1 }), { out: x.array.as("float2") });
    spectra.expectClose(padded, `np.fft.rfft(${x.python}[:, :10])`, "reals in padded rows");
    return spectra.check();
  });
});

describe("plans and tables", () => {
  const LONG_PRIME = 2053;

  test.skipIf(simulated)("outlive the scope that made them, and leave no scratch array behind", () => {
    const pooled = openSerial({ pool: true });
    const spectra = new Spectra(pooled, "float");
    const z = spectra.signal([LONG_PRIME]);
    const before = pooled.pool.stats().usedBytes;
    pooled.scope(() => void fft(z.array));
    expect(pooled.pool.stats().usedBytes).toBe(before);
    // This would take the blocks of any table that the scope had freed.
    pooled.scope(() => [1, 2, 4, 8].map((times) => pooled.zeros("float2", times * LONG_PRIME).length));
    spectra.expectTransform("fft", [LONG_PRIME]);
    return spectra.check();
  });

  test.skipIf(simulated)("prepare transforms in place once, though it needs several programs", async () => {
    const fresh = openSerial();
    const spectra = new Spectra(fresh, "float");
    const z = spectra.signal([LONG_PRIME, 4]);
    let runs = 0;
    await fresh.prepare(() => {
      runs++;
      fft(z.array, { axes: [0, 1], out: z.array });
    });
    expect(runs).toBe(1);
    spectra.expectClose(z.array, `np.fft.fft2(${z.python})`, "prepared");
    await spectra.check();
  });
});

describe("refusals", () => {
  const z = gpu.zeros("float2", [2, 3, 4, 1]);
  const [x, one] = [z.as("float"), z.slice(0, 1).at(0).at(0).at(0)];
  // biome-ignore format: a table
  test.each([
    [() => fft(new Float32Array(4)), /^z is .*a DeviceArray/],
    [() => fft(x), /z\.type is "float".*"float2" or "double2"; rfft takes reals/],
    [() => irfft(z.as("int2")), /z\.type is "int2"/],
    [() => rfft(z), /x\.type is "float2".*"float" or "double"; fft takes complex/],
    [() => rfft(z.as("half")), /cast\(x, "float"\) converts/],
    [() => fft(z, { axes: [4] }), /axes\[0\] is 4.*from -4 to 3, since the shape is \[2, 3, 4, 1\]/],
    [() => fft(z, { axes: [0, -4] }), /each axis at most once/],
    [() => fft(z, { axes: [] }), /1 to 3 axes/],
    [() => fft(z, { axes: [0, 1, 2, 3] }), /1 to 3 axes/],
    [() => fft(z, { axis: 0 }), /axis.*axes/],
    [() => fft(one.at(0)), /an array with an axis/],
    [() => fft(z, { length: 0 }), /length is 0/],
    [() => irfft(z, { length: 2.5 }), /length is 2\.5/],
    [() => fft(z, { length: 2 ** 30 + 1 }), /length is 1073741825/],
    [() => irfft(z), /\[2, 3, 4, 1\], so along axis 3 the transform has no points\. Pass a length/],
    [() => fft(z.slice(0, 0), { axes: [0, 1] }), /along axis 0 the transform has no points\.$/],
    [() => fft(one.broadcastTo(2 ** 30 + 1)), /more than 2\^30 points/],
    [() => fft(one.broadcastTo([2 ** 31 + 1, 1])), /more than 2\^31 rows/],
    [() => fft(z, { norm: "none" }), /norm is "none".*"ortho"/],
    [() => fft(z, { out: x }), /out\.type is "float".*"float2"/],
    [() => rfft(x, { out: z }), /out has the shape \[2, 3, 4, 1\] and the result has \[2, 3, 4, 2\]/],
    [() => fft(z, { out: one.broadcastTo(z.shape) }), /out is broadcast/],
  ].map(([call, message]) => [message, call]))("%s", (message, call) => expectRefusal(call, message));

  test("doubles on a device without them", () => {
    const single = openSerial();
    const info = { ...single.info, extensions: [] };
    Object.defineProperty(single, "info", { value: info });
    using doubles = single.empty("double2", 4);
    return expectRefusal(() => fft(doubles), /lacks cl_khr_fp64/, "Unsupported");
  });
});
