import { describe, expect, test } from "bun:test";
import { PAIRS } from "../../../src/algorithms/indexing/groups.ts";
import { OPERATORS } from "../../../src/algorithms/indexing/operators.ts";
import { submit } from "../../../src/compute/internal.ts";
import { arrayOf, sample, setUp } from "../support.ts";
import { H100, setTarget, TARGETS, targetOf } from "../targets.ts";
import { withoutWideAtomics } from "./support.ts";

const { targets, simulated, open } = setUp();
const narrow = open();
setTarget(narrow, { group: 32, ptx: false });

const MANY = simulated ? 7000 : 70_001;
/** The key that marks a free slot in table.cl. */
const NO_KEY = 0x7f4a7c15;

function totalsOf(keys, values) {
  const totals = new Map();
  for (const [row, key] of keys.entries()) totals.set(key, (totals.get(key) ?? 0) + Number(values[row]));
  return totals;
}

function addPairs(keys, values, list) {
  const combination = { operator: OPERATORS.add(keys.gpu, list.values.type), isSum: true, isChecked: false };
  submit(keys.gpu, PAIRS, combination, { reads: [keys, values], writes: [list.keys, list.values, list.length] });
}

/** Checks that the pairs add up as the rows do, and gives their number. */
function expectSameTotals(gpu, labels, amounts) {
  return gpu.scope(async () => {
    const [keys, values] = [gpu.array(labels), gpu.array(amounts)];
    const list = { keys: keys.copy(), values: values.copy(), length: gpu.zeros("uint", 1) };
    addPairs(keys, values, list);
    const count = await list.length.item();
    const actual = totalsOf(await list.keys.slice(0, count).read(), await list.values.read());
    const expected = totalsOf(labels, amounts);
    expect(actual.size).toBe(expected.size);
    expect(expected.keys().find((key) => actual.get(key) !== expected.get(key))).toBeUndefined();
    return count;
  });
}

describe.each([...targets, ["narrow", narrow]])("combining pairs, %s target", (_, gpu) => {
  test.each([
    ["one row", 1, (key) => key, 1],
    ["few keys", MANY, (key) => key % 3, MANY / 4],
    ["keys in long runs", MANY, (_, row) => -(row >> 9), MANY / 4],
    ["more keys than a table holds", MANY, (key) => key, MANY],
    ["the key that marks a free slot", 1025, (key) => NO_KEY + (key % 2), 1025],
  ])("adds %s", async (_, n, keyOf, mostPairs) => {
    const amounts = sample("float", n).map((value) => Math.round(8 * value) + 0.5);
    expect(await expectSameTotals(gpu, sample("int", n).map(keyOf), amounts)).toBeLessThanOrEqual(mostPairs);
  });

  // These reach a GPU's global table: with more keys than that holds, and with more than a group's own does.
  test.each([
    ["keys that each come in a few nearby rows", 17_000, (row) => (row % 50) + 50 * Math.floor(row / 200), 17_000],
    ...(simulated || targetOf(gpu).group === 1
      ? []
      : [["thousands of keys, which seldom meet", 2 ** 19, (row) => Bun.hash.xxHash32(`${row}`) % 6000, 2 ** 18]]),
  ])("adds %s", async (_, n, keyOf, mostPairs) => {
    const labels = new Int32Array(n).map((_, row) => keyOf(row));
    const amounts = new Float32Array(n).map((_, row) => row % 7);
    expect(await expectSameTotals(gpu, labels, amounts)).toBeLessThanOrEqual(mostPairs);
  });

  test("leaves rows that are only counted as they are, if few would combine", async () => {
    const labels = sample("int", 64 * 1024 + 900).map((key, row, all) => (row % 50 === 1 ? all[row - 1] : key));
    await gpu.scope(async () => {
      const keys = gpu.array(labels.subarray(0, simulated ? 7000 : undefined));
      const list = { keys: keys.copy(), values: gpu.zeros("uint", keys.length), length: gpu.zeros("uint", 1) };
      addPairs(keys, undefined, list);
      expect(await list.length.item()).toBe(keys.length);
      expect(new Set(await list.values.read())).toEqual(new Set([1]));
      expect((await list.keys.read()).sort()).toEqual((await keys.read()).sort());
    });
  });
});

test.each([...targets.filter(([name]) => name !== "serial"), ["no wide atomics", withoutWideAtomics(open())]])(
  "keys and values of 64 bits keep their upper halves, %s",
  async (_, gpu) => {
    const upper = (values) => arrayOf("long", values).map((value) => value << 32n);
    await expectSameTotals(gpu, upper(sample("char", 3000)), upper(sample("short", 3000)));
  },
);

test.skipIf(simulated)("counts each row once when the keys outgrow a GPU's global table", async () => {
  const gpu = open();
  const { extensions, localMemSize } = gpu.info;
  setTarget(gpu, { ...TARGETS.portable, info: { ...H100.info, extensions, localMemSize } });
  // Repeats at the start of each stretch make the keys seem fewer than they are.
  const labels = new Int32Array(2 ** 21).map(
    (_, row) => Math.imul(row % 1024 < 200 ? row & ~1 : row, 0x2c1b3c6d) >>> 3,
  );
  await gpu.scope(async () => {
    const keys = gpu.array(labels);
    const list = { keys: keys.copy(), values: gpu.zeros("uint", keys.length), length: gpu.zeros("uint", 1) };
    addPairs(keys, undefined, list);
    const counts = await list.values.slice(0, await list.length.item()).read();
    expect(counts.includes(0)).toBe(false);
    expect(counts.reduce((total, count) => total + count)).toBe(labels.length);
  });
});
