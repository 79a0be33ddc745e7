// The pure layout code, against what a real compiler does.

import { afterAll, expect, test } from "bun:test";
import * as fc from "fast-check";
import { kernelParameters, unwrap } from "../../src/index.ts";
import { NUMERIC_TYPES } from "../../src/layout/elements.ts";
import { parseSignatures } from "../../src/layout/signature.ts";
import { struct } from "../../src/layout/struct.ts";
import { openForTests } from "../support/gpu.ts";
import { counting, structs } from "./schemas.ts";

const gpu = openForTests();
afterAll(() => gpu.dispose());

const EXTENSIONS = { half: "cl_khr_fp16", double: "cl_khr_fp64" };
const enabled = Object.values(EXTENSIONS).filter((extension) => gpu.info.extensions.includes(extension));
const pragmas = enabled.map((extension) => `#pragma OPENCL EXTENSION ${extension} : enable\n`).join("");
const names = [...NUMERIC_TYPES.values()]
  .filter(({ scalar }) => !(scalar.name in EXTENSIONS) || enabled.includes(EXTENSIONS[scalar.name]))
  .map(({ name }) => name);

test("sizes, alignments and offsets are the device's own", async () => {
  const padded = names.map((name) => struct(`Padded_${name}`, { before: "char", value: name, after: "char" }));
  const types = [...padded, ...(await fc.sample(structs(names), { seed: 2, numRuns: 60 }))];
  const facts = types.flatMap(({ name, byteSize, alignment, offsets }) => [
    [`sizeof(${name})`, byteSize],
    [`__alignof__(${name})`, alignment],
    ...Object.entries(offsets).map(([field, offset]) => [`__builtin_offsetof(${name}, ${field})`, offset]),
  ]);
  const { measure } = gpu.compile(`${pragmas}${types.map((type) => type.declaration).join("")}
    constant int facts[] = { ${facts.map(([expression]) => expression).join(",\n")} };
    kernel void measure(global int* out) { out[get_global_id(0)] = facts[get_global_id(0)]; }`).kernels;
  const out = gpu.zeros("int", facts.length);
  measure({ out }, { global: facts.length });
  expect(Array.from(out.readSync(), (value, i) => [facts[i][0], value])).toEqual(facts);
});

test("a kernel finds each packed number where it belongs, and its writes unpack", async () => {
  const samples = await fc.sample(structs(names), { seed: 3, numRuns: 12 });
  const All = struct("All", Object.fromEntries(samples.map((type, i) => [`s${i}`, type])));
  const fill = (from) => counting(All, () => from++);
  const [before, after] = [fill(0), fill(50)];
  const steps = before.leaves.map(([path], i) => `seen[${i}] = all[1]${path}; all[1]${path} = ${after.leaves[i][1]};`);
  const source = `${pragmas}${All.declaration} kernel void swap(global All* all, global int* seen) { ${steps.join("\n")} }`;
  const all = gpu.array(All, [before.value, before.value]);
  const seen = gpu.zeros("int", steps.length);
  gpu.compile(source).kernels.swap({ all, seen }, { global: 1 });
  expect([...seen.readSync()]).toEqual(before.leaves.map(([, number]) => number));
  expect(all.readSync()).toEqual([before.value, after.value]);
});

test("declarations may repeat, but two structs may not share a name", () => {
  const Point = struct("Point", { x: "int" });
  const declarations = [struct("A", { p: Point }), struct("B", { p: [Point, 2] }), Point, Point].map(
    (type) => type.declaration,
  );
  const source = `${declarations.join(" ")} kernel void f(global A* a, global struct B* b) { a->p = b->p[1]; }`;
  expect(Object.keys(gpu.compile(source).kernels)).toEqual(["f"]);
  expect(() => gpu.compile(source + struct("Point", { x: "float" }).declaration)).toThrow("redefinition");
});

test("parseSignatures describes parameters as the driver does", () => {
  const source = `struct Foo { int a; }; typedef struct { int a; } Body; enum E { A };
    __kernel void f(unsigned int a, unsigned b, signed char c, long int d, unsigned long int e, global struct Foo* g,
      __global Body const* h, constant float4* i, global int* const restrict j, const int k, read_only image2d_t m,
      sampler_t s, local volatile unsigned short* t, global float z[], enum E n, global void* v, struct Foo foo) {}`;
  const reported = unwrap(kernelParameters(gpu.compile(source).kernels.f.kernel));
  expect(parseSignatures(source).get("f")).toEqual(
    reported.map(({ name, typeName, addressSpace, qualifiers }) => ({
      name,
      typeName,
      addressSpace,
      isConst: qualifiers.includes("const"),
    })),
  );
});
