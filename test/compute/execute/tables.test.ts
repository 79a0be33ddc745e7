import { expect, test } from "bun:test";
import { runtimeOf } from "../../../src/compute/device.ts";
import { States, Tables } from "../../../src/compute/execute/tables.ts";
import { createBuffer, unwrap } from "../../../src/index.ts";
import { openForTests } from "../../support/gpu.ts";

test.each([
  ["256 tables", undefined, 257],
  ["bytes", 250, 3],
])("the %s that were used last are kept", (_, mostBytes, count) => {
  using gpu = openForTests();
  const [cache, make] = [new Tables(mostBytes), () => unwrap(createBuffer(gpu.context, 100))];
  const tables = Array.from({ length: count }, (_, key) => cache.get(`${key}`, make));
  expect(cache.get("0", make)).toBe(tables[0]);
  cache.trim();
  expect(tables.map(({ released }) => released)).toEqual(tables.map((_, key) => key === 1));
});

test("state keeps its memory until it must grow or its epochs run out, and ends with the device", () => {
  using gpu = openForTests();
  const states = new States(runtimeOf(gpu));
  const next = (byteSize, step) => ({ ...states.next("tiles", byteSize, step) });
  const all = [next(100, 4), next(128, 4), next(129, 4), next(8, 2 ** 32 - 4)];
  expect(all.map(({ epoch }) => epoch)).toEqual([4, 8, 4, 2 ** 32 - 4]);
  expect(all.map(({ buffer }) => buffer.released)).toEqual([true, true, true, false]);
  gpu.dispose();
  expect(all[3].buffer.released).toBe(true);
});
