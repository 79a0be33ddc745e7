import { describe, expect, test } from "bun:test";
import * as fc from "fast-check";
import { SCALARS, toScalar } from "../../src/layout/elements.ts";
import { isStruct, packOne, sameStruct, struct } from "../../src/layout/struct.ts";
import { counting, structs } from "./schemas.ts";

const Body = struct("Body", { alive: "uchar", position: "float3", id: "long", trail: [["short", 3], 2] });
const body = {
  alive: 1,
  position: [1, 2, 3],
  id: -5n,
  trail: [
    [1, 2, 3],
    [4, 5, 6],
  ],
};

describe("a schema", () => {
  test("gives the layout and the declaration", () => {
    expect(Body).toMatchObject({ byteSize: 64, alignment: 16, offsets: { alive: 0, position: 16, id: 32, trail: 40 } });
    expect(Body.declaration).toContain(
      "typedef struct Body {\n  uchar alive;\n  float3 position;\n  long id;\n  short trail[2][3];\n} Body;",
    );
    expect(Bun.inspect(Body)).toBe("struct Body (64 bytes)");
  });

  test("is compared by structure", () => {
    const make = (name, fields) => struct("Outer", { inner: struct(name, fields) });
    const original = make("A", { x: "int", y: "int" });
    expect(sameStruct(original, make("A", { x: "int", y: "int" }))).toBe(true);
    expect(sameStruct(original, make("A", { y: "int", x: "int" }))).toBe(false);
    expect(sameStruct(original, make("A", { x: "int", y: "uint" }))).toBe(false);
    expect(sameStruct(original, make("B", { x: "int", y: "int" }))).toBe(false);
    expect([Body, { ...Body }, "float", null].map(isStruct)).toEqual([true, false, false, false]);
  });

  test("does not follow later changes to its fields", () => {
    const fields = { x: ["int", 2] };
    const Pair = struct("Pair", fields);
    fields.x[1] = 3;
    expect(Pair.fields).toEqual({ x: ["int", 2] });
  });

  const endless = [null, 1];
  endless[0] = endless;
  test.each([
    ["2d", { x: "int" }, "a C identifier"],
    ["float4", { x: "int" }, "does not reserve"],
    ["S", { "a; int b": "int" }, "a C identifier"],
    ["S", { local: "int" }, "does not reserve"],
    ["S", { ["__proto__"]: "int" }, "does not reserve"],
    ["S", {}, "at least one field"],
    ["S", null, "at least one field"],
    ["S", { x: "bool" }, 'S.x is "bool"; expected a scalar or vector type'],
    ["S", { x: ["int", 0] }, "The length of S.x is 0"],
    ["S", { x: ["int", 2 ** 40] }, "less than 2 GiB"],
    ["S", { x: endless }, "at most 32 dimensions"],
    ["S", { a: Body, b: struct("Body", { x: "int" }) }, "two different structs named Body"],
    ["Body", { a: Body }, "two different structs named Body"],
  ])("is refused: %s, case %#", (name, fields, message) => {
    expect(() => struct(name, fields)).toThrow(message);
  });
});

describe("pack and unpack", () => {
  test("round-trip any schema", async () => {
    const roundTrips = fc.property(structs(), (type) => {
      let count = 0;
      const values = [0, 1].map(() => counting(type, () => ++count).value);
      expect(type.unpack(type.pack(values))).toEqual(values);
    });
    await fc.assert(roundTrips, { seed: 1, numRuns: 100 });
  });

  test("take typed arrays for vectors, and numbers for 64 bits", () => {
    const bytes = Body.pack([{ ...body, position: new Float32Array([1, 2, 3]), id: -5 }]);
    expect(bytes).toEqual(Body.pack([body]));
    expect(Body.unpack(bytes.buffer)).toEqual([body]);
  });

  test("read a view at any offset, and nothing", () => {
    expect(Body.unpack(new Uint8Array([0, ...Body.pack([body])]).subarray(1))).toEqual([body]);
    expect(Body.unpack(Body.pack([]))).toEqual([]);
  });

  test.each(Object.values(SCALARS))("accept for $name exactly what a scalar argument accepts", (scalar) => {
    const One = struct("One", { x: scalar.name });
    const edges = [7, 8, 15, 16, 31, 32, 53, 63, 64].flatMap((bits) => [2n ** BigInt(bits), -(2n ** BigInt(bits))]);
    const integers = edges.flatMap((edge) => [edge - 1n, edge]);
    for (const x of [
      ...integers,
      ...integers.map(Number),
      0,
      -1,
      0.5,
      1e39,
      -Infinity,
      Number.NaN,
      "1",
      null,
      undefined,
      true,
    ]) {
      const stored = toScalar(scalar, x);
      if (stored === undefined) expect(() => One.pack([{ x }])).toThrow("values[0].x is");
      else expect(One.unpack(One.pack([{ x }]))[0].x).toBe(new scalar.array([stored])[0]);
    }
  });

  test.each([
    [{ position: [1, "2", 3] }, 'values[1].position[1] is "2"; expected a number'],
    [{ position: [1, 2, 3, 4] }, "expected an array of 3 numbers (float3)."],
    [{ alive: 256 }, "values[1].alive is 256; expected an integer from 0 to 255 (uchar)."],
    [{ id: undefined }, "values[1].id is undefined"],
    [{ trail: [body.trail[0], [4, 5, 1e6]] }, "values[1].trail[1][2] is 1000000"],
    [{ trail: "ab" }, 'values[1].trail is "ab"; expected an array of 2 elements.'],
  ])("name the path of %j", (change, message) => {
    expect(() => Body.pack([body, { ...body, ...change }])).toThrow(message);
  });

  test("refuse what is not a list of structs", () => {
    const detached = new Uint8Array(64);
    detached.buffer.transfer();
    expect(() => Body.pack(body)).toThrow("an array of Body objects");
    expect(() => Body.pack([null])).toThrow("the fields of Body: alive, position, id, trail");
    expect(() => Body.pack(new Array(2 ** 27))).toThrow("at most 4 GiB");
    expect(() => packOne(Body, "sun", { ...body, alive: -1 })).toThrow("sun.alive is -1");
    expect(() => Body.unpack(new Uint8Array(65))).toThrow("a multiple of 64");
    expect(() => Body.unpack([1])).toThrow("a typed array or an ArrayBuffer");
    expect(() => Body.unpack(detached)).toThrow("detached");
  });
});

test("structs pack and unpack in the same way where code generation is forbidden", () => {
  const script = `
    import * as fc from "fast-check";
    import { counting, structs } from "./schemas.ts";
    for (const type of await fc.sample(structs(), { seed: 1, numRuns: 40 })) {
      let next = 0;
      const { value } = counting(type, () => next++);
      const bytes = type.pack([value, value]);
      console.log(bytes.toHex(), Bun.deepEquals(type.unpack(bytes), [value, value]));
      for (const wrong of [null, { ...value, f0: "1" }, { ...value, f0: [] }]) {
        try { console.log(type.pack([wrong])); } catch ({ message }) { console.log(message); }
      }
    }`;
  const run = (...flags) =>
    Bun.spawnSync([process.execPath, ...flags, "-e", script], { cwd: import.meta.dir }).stdout.toString();
  const interpreted = run("--disallow-code-generation-from-strings");
  expect(interpreted.match(/ true$/gm)).toHaveLength(40);
  expect(interpreted).toBe(run());
});
