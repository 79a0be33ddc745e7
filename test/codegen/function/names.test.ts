// What a name means: a helper's outer variables, and names for objects that can change.

import { afterAll, describe, expect, test } from "bun:test";
import { map } from "../../../src/algorithms/index.ts";
import { deviceFunction, struct } from "../../../src/compute/index.ts";
import { openForTests } from "../../support/gpu.ts";
import { expectRefused } from "../../support/throws.ts";
import { fromText } from "./support.ts";

const gpu = openForTests();
afterAll(() => gpu.dispose());

const one = gpu.array("int", [1]);

describe("a helper's outer names", () => {
  test("are never those of the function that calls it", () => {
    const scale = (k) => (x) => x * k;
    for (const k of [5]) {
      const twice = scale(2);
      const call = () => map({ x: one }, ({ x }) => twice(x) + k, { uses: () => ({ twice, k }) });
      expectRefused(call, "k is outside it", "deviceFunction(twice, () => ({ k }))");
    }
  });

  test("come from its own uses, at each call", async () => {
    let offset = 10;
    const scale = (k) =>
      deviceFunction(
        (x) => x * k + offset,
        () => ({ k, offset }),
      );
    const [twice, thrice] = [scale(2), scale(3)];
    const both = deviceFunction(
      ({ x }) => twice(x) + thrice(twice(x)),
      () => ({ twice, thrice }),
    );
    for (offset of [10, 20]) expect(await map({ x: one }, both).item()).toBe(both({ x: 1 }));
  });

  test("may be shared by many helpers, without the work doubling at each", async () => {
    let helper = (x) => x;
    for (let level = 0; level < 40; level++) {
      const [a, b] = [helper, helper];
      helper = deviceFunction(
        (x) => (a === b ? 0 : x),
        () => ({ a, b }),
      );
    }
    expect(await map({ x: one }, ({ x }) => x + 1, { uses: () => ({ helper }) }).item()).toBe(2);
  });

  test("cannot lead back to it", () => {
    const down = deviceFunction(
      (n) => (n > 0 ? down(n - 1) : 0),
      () => ({ down }),
    );
    expectRefused(() => map({ x: one }, ({ x }) => down(x), { uses: () => ({ down }) }), "call itself");
  });
});

test.each([
  "{ let v = [x, 0]; v = [v[0] + 1, v[1] + 1]; v[1] += 2; return v[0] * v[1]; }",
  "{ let p = { a: x }; const bump = (q) => q.a++; for (let k = 0; k < 3; k++) { bump(p); p = { a: p.a * 2 }; } return p.a; }",
  "{ let v = [x, 0]; const old = [...v]; v = [7, 8]; v[0]++; return old[0] * 10 + v[0]; }",
  "{ const v = x > 0 ? [1, 2] : [3, 4]; v[0] += 5; return v[0]; }",
  "{ const m = [[1, 2], [3, 4]]; m[x][1] = 0; const row = m[x]; m[1][0] = 9; return row[0]; }",
  "{ const m = [[1, 2], [3, 4]]; const row = [...m[x]]; m[1][0] = 9; return row[0]; }",
  "{ const m = [[1, 2], [3, 4]]; m[1][0] = 9; let t = 0; for (const row of m) t += row[0]; return t; }",
  "{ let t = x; for (let k = 0, first = () => k; k < 3; k++) t += 10 * first() + k; return t; }",
])("%s is JavaScript's", async (body) => {
  const fn = fromText(`({ x }) => ${body}`);
  expect(await map({ x: one }, fn).item()).toBe(fn({ x: 1 }));
});

test.each([
  "{ const m = [[1, 2], [3, 4]]; const row = m[x]; m[1][0] = 9; return row[0]; }",
  "{ let v = [x, 0]; const old = v; for (let k = 0; k < 2; k++) { v[0] += old[0]; v = [7, 8]; } return v[0]; }",
  "{ const a = [x, 0]; let v = [0, 0]; v = a; v[0] = 5; return a[0]; }",
  "{ const a = [x, 0], v = x > 0 ? a : [1, 1]; v[0] = 5; return a[0]; }",
])("%s is refused", (body) => expectRefused(() => map({ x: one }, fromText(`({ x }) => ${body}`)), "[...array]"));

describe("a name for an array's element", () => {
  const Body = struct("Body", { mass: "float", at: "float2" });
  const bodies = () => [1, 2].map((mass) => ({ mass, at: [mass, 0] }));
  const functionOf = (body) => fromText(`({ b, j }) => { ${body} }`);
  const kernelOf = (body) => gpu.kernel({ b: [Body], j: "int" }, functionOf(body));

  test.each([
    "const p = b[0], q = b[j]; p.mass += 1; q.mass += 1;",
    "const p = b[0]; b[0].mass = 5; b[1].mass = p.mass;",
    "const t = b[0]; b[0] = b[1]; b[1] = t;",
    "const p = b[j]; p.mass++; b[j] = p; b[1].mass = p.mass;",
    "const at = b[j].at; b[0].at = [7, 8]; b[1].mass = at[0];",
    "const { at } = b[j]; b[0].at[0] = 7; b[1].mass = at[0];",
    "const p = b[j]; for (let k = 0; k < 2; k++) { b[1].mass += p.mass; b[0].mass *= 3; }",
    "const t = { ...b[0], at: [...b[0].at] }; b[0] = b[1]; t.mass += 10; b[1] = t;",
  ])("behaves as in JavaScript: %s", async (body) => {
    const [b, expected] = [gpu.array(Body, bodies()), bodies()];
    kernelOf(body)({ b, j: 0 }, { global: 1 });
    functionOf(body)({ b: expected, j: 0 });
    expect(await b.read()).toEqual(expected);
  });

  test.each([
    "const t = b[0]; b[0] = b[1]; b[1] = t; t.mass += 10;",
    "let p = b[0]; if (j) p = b[1]; b[0].mass = 5; b[1].mass = p.mass;",
    "const p = j ? b[0] : b[1]; p.mass = 5;",
  ])("is refused where no copy or reference would: %s", (body) => expectRefused(() => kernelOf(body), "{ ...object }"));

  test("takes no room for a large one", async () => {
    const Row = struct("Row", { h: ["float", 16384] });
    const rows = gpu.zeros(Row, 256);
    const kernel = gpu.kernel({ rows: [Row], n: "int" }, ({ rows, n }, { x }) => {
      const row = rows[x];
      for (let k = 0; k < n; k++) row.h[k + 1] = row.h[k] + 1;
    });
    kernel({ rows, n: 5 }, { global: 256 });
    expect((await rows.item(255)).h[5]).toBe(5);
  });
});
