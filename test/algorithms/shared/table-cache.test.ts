import { expect, test } from "bun:test";
import { TableCache } from "../../../src/algorithms/shared/table-cache.ts";
import { runtimeOf } from "../../../src/compute/device.ts";
import { openForTests } from "../../support/gpu.ts";

const contents = () => new Float32Array(4);

test("the 256 tables that were used last are kept, and they end with the device", () => {
  using gpu = openForTests();
  const cache = new TableCache(runtimeOf(gpu));
  const tables = Array.from({ length: 257 }, (_, key) => cache.uploaded(`${key}`, contents));
  expect(cache.uploaded("0", contents)).toBe(tables[0]);
  cache.trim();
  expect(tables.map(({ released }) => released)).toEqual(tables.map((_, key) => key === 1));
  gpu.dispose();
  expect(tables.every(({ released }) => released)).toBe(true);
});

test("their bytes are bounded too", () => {
  using gpu = openForTests();
  const cache = new TableCache(runtimeOf(gpu), 256);
  const tables = ["a", "b", "c"].map((key) => cache.computed(key, 100, () => {}));
  cache.trim();
  expect(tables.map(({ released }) => released)).toEqual([true, false, false]);
});

test("a table whose kernels could not be enqueued is freed, and made again", () => {
  using gpu = openForTests();
  const cache = new TableCache(runtimeOf(gpu));
  const seen = [];
  const fill = (table) => {
    if (seen.push(table) === 1) throw new Error("stopped");
  };
  expect(() => cache.computed("filter", 16, fill)).toThrow("stopped");
  expect(cache.computed("filter", 16, fill)).toBe(seen[1]);
  expect(seen.map(({ released }) => released)).toEqual([true, false]);
});
