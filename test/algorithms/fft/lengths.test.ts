// The serial target runs every length with a few programs. A GPU's kernels need a program for each, so they get a
// sample, and tile.test.ts checks their layout for all the rest.

import { describe, expect, test } from "bun:test";
import { runtimeOf } from "../../../src/compute/device.ts";
import { NumPy } from "../../support/numpy.ts";
import { setUp, sourcesUsedBy } from "../support.ts";
import { setTarget, TARGETS } from "../targets.ts";
import { KINDS, Spectra } from "./spectra.ts";

const { gpu, open, simulated, has } = setUp();
const isGpu = gpu.info.deviceType === "gpu" && !simulated;
const PRECISIONS = ["float", "double"].filter(has);

function openAs(target) {
  const opened = open();
  setTarget(opened, target);
  return opened;
}

/** Each case is a kind, a shape and options. */
function expectAll(gpu, precision, cases) {
  const spectra = new Spectra(gpu, precision);
  for (const one of cases) spectra.expectTransform(...one);
  return spectra.check();
}

const everyKind = (shape, options) => KINDS.map((kind) => [kind, shape, options]);

describe.each(PRECISIONS)("the serial target, in %s", (precision) => {
  const serial = openAs(TARGETS.serial);

  test("transforms every length to 512 with one program", async () => {
    const sources = sourcesUsedBy(serial);
    const lengths = Array.from({ length: 512 }, (_, index) => index + 1);
    // Oclgrind interprets, and a GPU runs this target slowly. There a length gets one kind, and few get doubles.
    const someKind = (length) => [KINDS[length % 2 ? (length >> 1) % 4 : 2 + ((length >> 1) % 2)], [length]];
    const cases =
      simulated || isGpu
        ? lengths.filter((length) => precision === "float" || length < 24).map(someKind)
        : lengths.flatMap((length) => everyKind([1 + (length % 11), length]));
    await expectAll(serial, precision, cases);
    expect([...sources].filter((source) => source.includes("fft_pass"))).toHaveLength(1);
  });

  test("transforms rows that take several passes, and long primes", () => {
    const draw = new NumPy(7);
    const smooth = () =>
      Array.from({ length: 7 }, () => draw.choose([2, 2, 3, 4, 5, 7, 11, 13])).reduce((a, b) => a * b);
    const seeded = Array.from({ length: 4 }, () => [smooth(), 513 + draw.below(20_000)]).flat();
    const lengths = simulated ? [8400] : [2047, 2049, 4096, 4098, 8192, 16_384, 3 ** 9, 10_007, ...seeded];
    const cases = lengths.flatMap((length) => everyKind([simulated ? 1 : 2, length]));
    return expectAll(serial, precision, cases);
  });
});

describe("a GPU's kernels", () => {
  const parallel = isGpu ? gpu : openAs(TARGETS.portable);
  // biome-ignore format: a table
  const SAMPLE = {
    "three stages, in a group that is not full": ["float", [["fft", [3, 1000]], ["ifft", [3, 1000]]]],
    "Bluestein's algorithm, on packed reals": ["float", [["rfft", [3, 74]], ["rfft", [40, 122]]]],
    "two passes from reals": ["float", [["rfft", [8192 * (simulated ? 1 : 2)]]]],
    "back to reals, down the columns": ["double", [["irfft", [66, 19], { axes: 0 }]]],
    "short rows of reals": ["float", [["rfft", [19, 256]]]],
  };
  for (const [title, [precision, cases]] of Object.entries(SAMPLE)) {
    test.if(has(precision))(title, () => expectAll(parallel, precision, cases));
  }

  test("a smaller group", () => {
    const small = openAs({ ...TARGETS.portable, group: 32 });
    // This prime is too long for such a group, so it also reaches the products of Bluestein's algorithm.
    return expectAll(small, "float", [["irfft", [3, 263]]]);
  });

  test.each([64, 1])("a kernel that can have only %d work-items", (most) => {
    const cramped = openAs(TARGETS.portable);
    const { programs } = runtimeOf(cramped);
    const get = programs.get.bind(programs);
    programs.get = (source) => {
      const entry = get(source);
      Object.defineProperty(entry.program.kernels.fft_pass, "maxWorkGroupSize", { value: most });
      return entry;
    };
    return expectAll(cramped, "float", [["fft", [100, 6]]]);
  });

  test("seeded lengths and views", () => {
    const draw = new NumPy(3);
    const cases = KINDS.flatMap((kind) => [
      [kind, [3, 5, draw.choose([60, 143, 256, 509])], { isView: true, length: 250 + draw.below(10) }],
      [kind, [37, 1 + draw.below(512)]],
      [kind, [draw.choose([8, 64, 1009, 3125, 4096, 2 ** 16]), 3], { axes: draw.choose([[0], [1, 0]]) }],
    ]);
    // Each case is a new program, and CI has time for few.
    if (!isGpu) return expectAll(parallel, "float", cases.slice(0, 1));
    return Promise.all(PRECISIONS.map((precision) => expectAll(parallel, precision, cases)));
  });
});

test.skipIf(simulated).each(PRECISIONS)("the error stays within its bound for the longest rows, in %s", (precision) =>
  expectAll(gpu, precision, [
    ["fft", [isGpu ? 2 ** 24 : 2 ** 20]],
    ["ifft", [isGpu ? 1_000_003 : 100_003]],
  ]),
);
