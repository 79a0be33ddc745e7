import { afterAll, expect, test } from "bun:test";
import { random } from "../../src/algorithms/index.ts";
import { openForTests } from "../support/gpu.ts";

const gpu = openForTests();
afterAll(() => gpu.dispose());

const INTEGERS = [{}, { min: 3, max: 100 }];
const FLOATS = [
  {},
  { min: -3, max: 5.5 },
  { distribution: "normal" },
  { distribution: "normal", mean: 10, deviation: 0.25 },
];

/** For each of the options, the CRC-32 of the 301 elements that the release gave. */
const RELEASED = [
  ["char", INTEGERS, ["bd49a076", "7c9da6a4"]],
  ["uchar", INTEGERS, ["bd49a076", "7c9da6a4"]],
  ["short", INTEGERS, ["19792cd6", "65a6ab91"]],
  ["ushort", INTEGERS, ["19792cd6", "65a6ab91"]],
  ["int", INTEGERS, ["69cd4dbe", "27192ea1"]],
  ["uint", INTEGERS, ["69cd4dbe", "27192ea1"]],
  ["long", INTEGERS, ["f18e6f96", "ea37a185"]],
  ["ulong", INTEGERS, ["f18e6f96", "ea37a185"]],
  ["half", FLOATS, ["750154ad", "ff778c45", "af6ff2a", "40931b44"]],
  ["float", FLOATS, ["b1de737f", "1b27bd90", "9c2a4a3d", "e5505ec7"]],
  ["double", FLOATS, ["c60fff34", "8630904c", "b485baff", "ce2244b4"], "cl_khr_fp64"],
];

for (const [type, cases, hashes, extension] of RELEASED) {
  test.if(!extension || gpu.info.extensions.includes(extension))(`a seed gives the release's ${type}s`, async () => {
    const arrays = cases.map((options) => random(gpu, type, 301, { seed: 0x0123456789abcdefn, stream: 7, ...options }));
    const found = await Promise.all(arrays.map(async (x) => Bun.hash.crc32(await x.read()).toString(16)));
    expect(found).toEqual(hashes);
  });
}
