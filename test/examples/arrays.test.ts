// The examples that are made of algorithms and functions. Each compares its answer with plain Bun's, and fails if they differ.
import { expect, test } from "bun:test";
import { join } from "node:path";
import { decode } from "fast-png";
import { plainBestBrands } from "../../examples/analytics/plain.ts";
import { plainSimulate } from "../../examples/heat/plain.ts";
import { plainKMeans } from "../../examples/k-means/plain.ts";
import { checkAgainstCpu } from "../../examples/shared/difference.ts";
import { decodeWav, encodeWav } from "../../examples/spectrogram/wav.ts";
import { EXAMPLES, scratch } from "./run.ts";

const AGREES = /^The largest difference from the CPU is \d/m;

test("the check fails on a wrong or a missing number", () => {
  expect(() => checkAgainstCpu([1, 2.5], [1, 2], 0.1)).toThrow("disagree");
  expect(() => checkAgainstCpu([1], [1, 2], 0.1)).toThrow("disagree");
});

test("a size that is no whole number is refused, with the names of the arguments", () => {
  const { exitCode, stderr } = Bun.spawnSync([process.execPath, join(EXAMPLES, "heat/main.ts"), "1.5"]);
  expect([exitCode, stderr.toString()]).toEqual([2, expect.stringContaining("[WIDTH] [HEIGHT] [STEPS]")]);
});

test("k-means moves the centers to the means of their clouds", () => {
  const job = { data: Float32Array.of(0, 1, 10, 12), dimensions: 1, k: 2, rounds: 3 };
  expect(plainKMeans(job)).toEqual(Float32Array.of(0.5, 11));
  using place = scratch();
  expect(place.run("k-means/main.ts", 53)).toMatch(AGREES);
});

test("a regression on principal components recovers the law that made the table", () => {
  using place = scratch();
  const output = place.run("regression/main.ts", 200);
  expect(output).toMatch(/^3 components of 12 columns explain 99\.\d% of the variance/m);
  expect(output).toMatch(AGREES);
});

test("the transformer runs from a file in the safetensors format", async () => {
  using place = scratch();
  expect(place.run("transformer/main.ts", 3, 24)).toMatch(AGREES);
  const file = Buffer.from(await place.file("block.safetensors").bytes());
  const dataStart = 8 + Number(file.readBigUInt64LE());
  const end = file.length - dataStart;
  const header = JSON.parse(file.toString("utf8", 8, dataStart));
  expect(header["mlp.c_proj.bias"]).toEqual({ dtype: "F16", shape: [24], data_offsets: [end - 48, end] });
});

test("the query counts the first and the last day, and no other", () => {
  const sales = { day: [1, 2, 3, 3, 4], product: [0, 0, 1, 2, 1], quantity: [9, 2, 1, 3, 9] };
  const products = { brand: [7, 5, 7], cents: [10, 100, 1] };
  expect(plainBestBrands({ sales, products }, { firstDay: 2, lastDay: 3, limit: 5 })).toEqual([
    { brand: 5, cents: 100 },
    { brand: 7, cents: 23 },
  ]);
  using place = scratch();
  expect(place.run("analytics/main.ts", 301)).toMatch(/│ 9 │.*exactly the same/s);
});

test("the pages of a Matrix Market graph are ranked, also one without links", async () => {
  using place = scratch();
  // The second page has 0.85 of the first's rank more than that has, so they get 1 / 2.85 and 1.85 / 2.85.
  await place.file("two.mtx").write("%%MatrixMarket matrix coordinate pattern general\n2 2 1\n1 2\n");
  const output = place.run("page-rank/main.ts", "two.mtx");
  expect(output).toMatch(/│ 2 +│ 0\.649 │.*│ 1 +│ 0\.351 │/s);
  expect(output).toMatch(AGREES);
});

test("heat spreads over a grid whose sides are primes", () => {
  const cells = Float32Array.of(0, 10, 0, 0, 100, 0, 0, 0, 0);
  expect(plainSimulate({ width: 3, height: 3, cells }, 1)).toEqual(cells.with(4, 22));
  using place = scratch();
  expect(place.run("heat/main.ts", 37, 23, 5)).toMatch(AGREES);
});

test("a steady tone is one bright row of the spectrogram", async () => {
  using place = scratch();
  const bin = 100;
  const tone = new Int16Array(1024 + 2 * 256).map((_, i) => 32767 * Math.sin((2 * Math.PI * bin * i) / 1024));
  await place.file("tone.wav").write(encodeWav(tone, 8000));
  expect(place.run("spectrogram/main.ts", "tone.wav")).toMatch(AGREES);

  const { width, height, data } = decode(await place.file("spectrogram.png").bytes());
  // The window gives each neighbour half of the amplitude, which is 6 of the 80 decibels less.
  const column = Array(513).fill(0);
  column.splice(512 - bin - 1, 3, 236, 255, 236);
  expect([width, height, [...data]]).toEqual([3, 513, column.flatMap((shade) => [shade, shade, shade])]);
  expect(() => decodeWav(new ArrayBuffer(100))).toThrow("16-bit samples in one channel");
});
