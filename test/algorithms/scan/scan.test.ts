import { describe, expect, test } from "bun:test";
import { scan } from "../../../src/algorithms/index.ts";
import { expectElements, expectRefusal, sample, setUp } from "../support.ts";

const { gpu, targets, simulated, lengths } = setUp({ lookBack: true });

function scanned(values, combine, total, exclusive = false) {
  return Array.from(values, (value) => {
    const before = total;
    total = combine(total, value);
    return exclusive ? before : total;
  });
}

/** Composes maps t -> high * t + low, modulo 2^32. It is associative, and does not commute. */
const COMPOSE = {
  op: "upsample((uint)(a >> 32) * (uint)(b >> 32), (uint)a * (uint)(b >> 32) + (uint)b)",
  identity: 1n << 32n,
};
const low = (value) => BigInt.asUintN(32, value);
const compose = (a, b) => (low((a >> 32n) * (b >> 32n)) << 32n) | low(low(a) * (b >> 32n) + b);

describe.each(targets)("scan, %s target", (_, gpu) => {
  test("integer sums are exact, and wrap in a named type, at every length", async () => {
    for (const n of simulated ? lengths(3840, 8192) : lengths(3840, 7936, 8192, 33 * 3840, 33 * 7936)) {
      const values = sample("int", n);
      using x = gpu.array(values);
      const exclusive = n % 2 === 0;
      await expectElements(
        scan(x, { exclusive, type: "int" }),
        scanned(values, (a, b) => (a + b) | 0, 0, exclusive),
      );
    }
  });

  test("keeps the operands of a 64-bit operator in order", async () => {
    const values = sample("ulong", simulated ? 8501 : 300_007).map((value) => value | (1n << 32n));
    using x = gpu.array(values);
    await expectElements(scan(x, COMPOSE), scanned(values, compose, COMPOSE.identity));
  });
});

test("works in place, and on a view", async () => {
  const values = sample("int", 9001);
  using x = gpu.array(values);
  const view = x.slice(1, 9000);
  expect(scan(view, { out: view })).toBe(view);
  await expectElements(x, [values[0], ...scanned(values.slice(1, 9000), (a, b) => (a + b) | 0, 0), values[9000]]);
});

test("float sums stay close to doubles", async () => {
  const values = sample("float", simulated ? 9001 : 2_000_003).map(Math.abs);
  using x = gpu.array(values);
  await expectElements(
    scan(x),
    scanned(values, (a, b) => a + b, 0),
    (a, b) => Math.abs(a - b) <= 1e-5 * b,
  );
});

test("works in `type`, however narrow", async () => {
  const values = sample("uchar", 9001);
  using x = gpu.array(values);
  await expectElements(
    scan(x, { type: "uint" }),
    scanned(values, (a, b) => a + b, 0),
  );
  await expectElements(
    scan(x, { type: "uchar" }),
    scanned(values, (a, b) => (a + b) % 256, 0),
  );
});

test("refuses what does not fit", async () => {
  using x = gpu.zeros("int", 4);
  await expectRefusal(() => scan(x, { op: "a * b" }), /identity is undefined/);
  await expectRefusal(() => scan(x, { identity: 1 }), /op is undefined/);
  await expectRefusal(() => scan(x, { name: 1 }), /name is 1/);
  await expectRefusal(() => scan(x, { exclusive: 1 }), /true or false/);
  await expectRefusal(() => scan(x, { type: "uint", out: x }), /out\.type is "int"; expected "uint"/);
  await expectRefusal(() => scan(x.slice(1), { out: x.slice(0, 3) }), /overlaps/);
});
