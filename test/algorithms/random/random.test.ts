import { describe, expect, test } from "bun:test";
import { random } from "../../../src/algorithms/index.ts";
import common from "../../../src/codegen/common.cl" with { type: "text" };
import philoxSource from "../../../src/codegen/philox.cl" with { type: "text" };
import { expectElements, expectRefusal, setUp } from "../support.ts";
import { setTarget, TARGETS } from "../targets.ts";
import { halves, philox } from "./philox.ts";

const { gpu, targets, simulated, has, open } = setUp();
const small = open();
setTarget(small, { ...TARGETS.portable, group: 32 });

/** Counter, key and result, from the kat_vectors file of the Random123 library. */
const KNOWN_ANSWERS = [
  [
    [0, 0, 0, 0],
    [0, 0],
    [0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8],
  ],
  [Array(4).fill(0xffffffff), Array(2).fill(0xffffffff), [0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd]],
  [
    [0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344],
    [0xa4093822, 0x299f31d0],
    [0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1],
  ],
];

const SOURCE = { seed: 0x0123456789abcdefn, stream: 0xfedcba9876543210n };
const WORDS = Array.from({ length: 4100 }, (_, block) =>
  philox([BigInt(block), 0n, ...halves(SOURCE.stream)], halves(SOURCE.seed)),
).flat();

/** The first `length` draws of `words` words each. */
const draws = (length, words) =>
  Array.from({ length }, (_, i) =>
    WORDS.slice(i * words, (i + 1) * words).reduceRight((all, next) => (all << 32n) | next),
  );

test("Philox gives the published answers, here and on the device", async () => {
  const { answer } = gpu.compile(`${common}${philoxSource}
    kernel void answer(global const ulong* in, global uint* out) {
      const js_block block = js_philox(in[0], in[1], in[2]);
      for (int k = 0; k < 4; k++) out[k] = block.words[k];
    }`).kernels;
  for (const [counter, key, expected] of KNOWN_ANSWERS) {
    expect(philox(counter.map(BigInt), key.map(BigInt)).map(Number)).toEqual(expected);
    using input = gpu.array(new Uint32Array([...counter, ...key]));
    const out = gpu.empty("uint", 4);
    answer({ in: input.as("ulong"), out }, { global: 1 });
    await expectElements(out, expected);
  }
});

describe.each(targets)("random, %s target", (_, gpu) => {
  test("uniform floats are the top 24 bits of each word, at every length", async () => {
    for (const n of [0, 1, 2, 3, 4, 37, 8191, 8192, 8193, 16383, 16384, 16385, 16389]) {
      await expectElements(
        random(gpu, "float", n, SOURCE),
        draws(n, 1).map((bits) => Number(bits >> 8n) / 2 ** 24),
      );
    }
  });

  test.each([["float", 1, 2e-6, "b1251f70"], ...(has("double") ? [["double", 2, 1e-14, "9d225646"]] : [])])(
    "normal %ss follow Box-Muller, with the same bits on every device",
    async (type, words, tolerance, hash) => {
      const bits = draws(2000, words);
      const round = type === "float" ? Math.fround : Number;
      const fraction = (value) => round(Number(value)) / 2 ** (32 * words);
      const expected = bits.map((_, i) => {
        const [radius, turn] = [bits[i & ~1], bits[i | 1]];
        const wave = Number(turn & 1n) === i % 2 ? Math.cos : Math.sin;
        const sign = turn & (i % 2 ? 4n : 2n) ? -1 : 1;
        return sign * Math.sqrt(-2 * Math.log(fraction(radius | 1n))) * wave((fraction(turn & ~7n) * Math.PI) / 4);
      });
      const x = random(gpu, type, bits.length, { ...SOURCE, distribution: "normal" });
      const found = Bun.hash.crc32(await x.read()).toString(16);
      await expectElements(x, expected, (a, b) => Math.abs(a - b) < tolerance);
      expect(found).toBe(hash);
    },
  );
});

test.skipIf(simulated)("normal floats have the mean, deviation and tails asked for", async () => {
  using x = random(gpu, "float", 1e6, { seed: 1, distribution: "normal", mean: 10, deviation: 2 });
  const values = await x.read();
  for (const [below, share] of [
    [4, 0.00135],
    [8, 0.15866],
    [10, 0.5],
    [11, 0.69146],
    [14, 0.97725],
  ]) {
    const error = values.filter((value) => value < below).length / 1e6 - share;
    expect(Math.abs(error)).toBeLessThan(4 * Math.sqrt((share * (1 - share)) / 1e6));
  }
});

test.each([
  ["uint", {}, 1, Number],
  ["long", {}, 2, (bits) => BigInt.asIntN(64, bits)],
  ["char", { min: -3, max: 4 }, 2, (bits) => Number((bits * 7n) >> 64n) - 3],
  ["ulong", { min: 5 }, 4, (bits) => 5n + ((bits * (2n ** 64n - 5n)) >> 128n)],
  ["double", { min: -4, max: 4 }, 2, (bits) => Number(bits >> 11n) / 2 ** 50 - 4],
  ["half", {}, 1, (bits) => Number(bits >> 21n) / 2 ** 11],
])("draws %s within %j", async (type, range, words, fromBits) => {
  const call = () => random(gpu, type, 1001, { ...SOURCE, ...range });
  if (type !== "double" || has(type)) await expectElements(call(), draws(1001, words).map(fromBits));
  else await expectRefusal(call, /lacks cl_khr_fp/, "Unsupported");
});

test("normal halves are the normal floats, rounded to nearest", async () => {
  const options = { ...SOURCE, distribution: "normal" };
  using floats = random(gpu, "float", 1001, options);
  await expectElements(random(gpu, "half", 1001, options), new Float16Array(await floats.read()));
});

test("rounding never reaches max", async () => {
  using x = random(gpu, "float", 500, { seed: 1, min: 2 ** 23, max: 2 ** 23 + 2 });
  expect(new Set(await x.read())).toEqual(new Set([2 ** 23, 2 ** 23 + 1]));
});

test("each call without a seed differs, and `out` may be a view", async () => {
  using x = gpu.zeros("uint", 10);
  random(gpu, "uint", 4, { out: x.slice(1, 5) });
  random(gpu, "uint", 4, { out: x.slice(5, 9) });
  const values = await x.read();
  expect(values.slice(1, 5)).not.toEqual(values.slice(5, 9));
  expect([values[0], values[9]]).toEqual([0, 0]);
});

test.each([targets[0], ["groups of 32", small]])("a shape or any view holds the flat elements, %s", async (_, gpu) => {
  const expected = draws(16_400, 1).map((bits) => Number(bits >> 21n) / 2 ** 11);
  const shaped = random(gpu, "half", [41, 20, 20], SOURCE);
  expect(shaped.shape).toEqual([41, 20, 20]);
  await expectElements(shaped, expected);
  using whole = gpu.zeros("half", [8200, 4]);
  const out = whole.slice(1, 3, { axis: 1 }).slice(undefined, undefined, { step: -1 }).permute();
  await expectElements(random(gpu, "half", out.shape, { ...SOURCE, out }), expected);
  await expectElements(whole.slice(0, 4, { axis: 1, step: 3 }), Array(16_400).fill(0));
});

test("refuses what does not fit", async () => {
  await expectRefusal(() => random("float", 4), /a device from open/);
  await expectRefusal(() => random(gpu, "float", -1), /length is -1/);
  await expectRefusal(() => random(gpu, "float", 2, 3), /options is 3/);
  await expectRefusal(() => random(gpu, "float", 1, { seed: null }), /seed is null/);
  await expectRefusal(() => random(gpu, "float", 1, { seed: 0.5 }), /seed is 0\.5/);
  await expectRefusal(() => random(gpu, "float", 1, { min: 2 }), /above min/);
  await expectRefusal(() => random(gpu, "float", 1, { mean: 2 }), /"mean"/);
  await expectRefusal(() => random(gpu, "uchar", 1, { max: 257 }), /from 1 to 256/);
  await expectRefusal(() => random(gpu, "int", 1, { distribution: "normal" }), /"uniform" for int/);
});
