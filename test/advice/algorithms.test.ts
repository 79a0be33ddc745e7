import { expect, test } from "bun:test";
import {
  arange,
  cast,
  concat,
  dot,
  fft,
  filter,
  histogram,
  irfft,
  linspace,
  map,
  matmul,
  max,
  random,
  reduce,
  reduceByKey,
  rfft,
  scan,
  scatter,
  searchSorted,
  sort,
  stencil,
  sum,
  take,
  topK,
  transpose,
} from "../../src/algorithms/index.ts";
import { struct } from "../../src/compute/index.ts";
import { deviceForFile, followAdvice, quoted } from "./support.ts";

const [gpu, other] = [deviceForFile(), deviceForFile()];
const hasDoubles = gpu.info.extensions.includes("cl_khr_fp64");
const ints = gpu.array("int", [1, 2, 3]);
const reals = gpu.array("float", [0.5, 1.5, 2.5]);
const matrix = gpu.array("int", [
  [1, 2],
  [3, 4],
]);
const complex = gpu.array("float2", [
  [1, 0],
  [0, 1],
]);
const triples = gpu.array("int3", [
  [1, 2, 3],
  [4, 5, 6],
]);
const Body = struct("Body", { ids: [struct("Id", { n: "int2" }), 1], mass: "float" });
const bodies = gpu.array(Body, [{ ids: [{ n: [2 ** 24 + 1, 0] }], mass: 1 }]);
const doubles = gpu.array(Float64Array.of(1, 2), { shape: [2, 1] });

/** Casts each array to the type that the message names. */
const castFor = (message, ...arrays) => arrays.map((x) => cast(x, message.match(/differs to "(\w+)"/)[1]));
const mapIn = (x) => quoted(/map\(\{.*?" \}\)/, { map, x });

// biome-ignore format: a table
followAdvice([
  ['gpu.array("float", values)', () => sum([1, 2.5]), (message) => sum(quoted(/gpu.*\)/, { gpu, values: [1, 2.5] })(message)), 3.5],
  ["gpu.array(values)", () => sum(Int8Array.of(1, 2)), (message) => sum(quoted(/gpu.*\)/, { gpu, values: Int8Array.of(1, 2) })(message)), 3],
  ["such as { x }", () => map({ a: 1 }, "a"), () => map({ x: ints, a: 1 }, "a"), [1, 1, 1]],
  ["every array of a call must be on one", () => dot(ints, other.array("int", [1, 1, 1])), () => dot(ints, gpu.array("int", [1, 1, 1])), 6],
  ["pass the option border", () => stencil({ ints, k: 1 }, ({ ints, k }) => ints(k)), () => stencil({ ints, k: 1 }, ({ ints, k }) => ints(k), { border: 0 }), [2, 3, 0]],
  ["Round it, with Math.floor", () => stencil(ints, (x) => x(1.5)), () => stencil(ints, (x) => x(Math.floor(1.5))), [2, 3]],

  ["cast() each that differs", () => dot(ints, reals), (message) => dot(...castFor(message, ints, reals)), 11],
  ["cast() each that differs", () => searchSorted(ints, reals), (message) => searchSorted(...castFor(message, ints, reals)), [0, 1, 2]],
  ['each that differs to "long"', () => concat([gpu.array("uint", [2 ** 31]), gpu.array("char", [-1])]),
    (message) => concat(castFor(message, gpu.array("uint", [2 ** 31]), gpu.array("char", [-1]))), [2n ** 31n, -1n]],
  ['expected "int", as the result has.', () => sort(ints, { out: gpu.zeros("float", 3) }), () => sort(ints, { out: gpu.zeros("int", 3) }), [1, 2, 3]],
  ["x[0], { type: \"int\" })", () => sum(triples), (message) => sum(mapIn(triples)(message)), 5],
  ["x.ids[0].n[0]", () => max(bodies), (message) => max(mapIn(bodies)(message)), 2 ** 24 + 1],
  ['cast(indices, "int")', () => take(ints, gpu.array("float", [2])), () => take(ints, cast(gpu.array("float", [2]), "int")), [3]],
  ['x.as("ushort")', () => cast(gpu.array("uchar", [0x80, 0x3f]), "float", { from: "bfloat16" }),
    () => cast(gpu.array("uchar", [0x80, 0x3f]).as("ushort"), "float", { from: "bfloat16" }), [1]],
  !hasDoubles && ["For an array of doubles", () => sum(doubles, { axis: 0 }),
    (message) => sum(quoted(/gpu\.array.*\)/, { gpu, x: doubles })(message), { axis: 0 }), [3]],
  !hasDoubles && ["Use float", () => arange(gpu, "double", 2), () => arange(gpu, "float", 2), [0, 1]],

  ['{ float: 0.5 } with the option { type: "float" }', () => map({ ints, a: 0.5 }, "ints * a"),
    () => map({ ints, a: { float: 0.5 } }, "ints * a", { type: "float" }), [0.5, 1, 1.5]],
  ['{ long: 1099511627777 } with the option { type: "long" }', () => map({ ints, a: 2 ** 40 + 1 }, "ints * a"),
    () => map({ ints, a: { long: 1099511627777 } }, "ints * a", { type: "long" }).item(2), 3n * 1099511627777n],
  hasDoubles && ['{ double: 1e+300 } with the option { type: "double" }', () => map({ reals, a: 1e300 }, "reals * a"),
    () => map({ reals, a: { double: 1e300 } }, "reals * a", { type: "double" }).item(0), 5e299],
  ['to keep it, or { type: "int" } to convert it', () => map({ ints }, "ints * 0.5f"), (message) => map({ ints }, "ints * 0.5f", quoted(/\{.*?\}/, {})(message)), [0.5, 1, 1.5]],
  ["to convert it as C does", () => map({ ints, a: { float: 2 ** 40 } }, "ints * a"), () => map({ ints, a: { float: 2.5 } }, "ints * a", { type: "int" }), [2, 5, 7]],
  ["the typed scalar { float: 1.5 }.", () => filter(ints, "x > a", { with: { a: 1.5 } }), () => filter(ints, "x > a", { with: { a: { float: 1.5 } } }), [2, 3]],
  ["such as { uint: 7 }", () => map({ ints, a: "7" }, "a"), () => map({ ints, a: { uint: 7 } }, "a"), [7, 7, 7]],
  ["write a function with a loop", () => map({ ints }, Array(3000).fill("ints").join("+")),
    () => map({ ints }, ({ ints }) => { let total = 0; for (let k = 0; k < 3000; k++) total += ints; return total; }), [3000, 6000, 9000]],
  ["it is for a function", () => map({ ints }, "ints", { lookup: { t: ints } }), () => map({ ints }, ({ t }) => t[0], { lookup: { t: ints } }), [1, 1, 1]],
  ["return a number", () => reduce(ints, { op: (a, b) => [a, b], identity: 0 }), () => reduce(ints, { op: (a, b) => Math.max(a, b), identity: 0 }), 3],

  ["Pass a copy() of it", () => map({ ints }, "ints", { out: ints.broadcastTo([2, 3]) }), () => map({ ints }, "-ints", { out: ints.broadcastTo([2, 3]).copy() }).at(1), [-1, -2, -3]],
  ["that very array, or one apart", () => map({ x: ints.slice(1) }, "x", { out: ints.slice(0, 2) }), () => { const x = ints.copy(); return map({ x }, "-x", { out: x }); }, [-1, -2, -3]],
  ["Pass a copy() of values", () => scatter(ints, gpu.array("int", [2, 1, 0]), ints), () => { const x = ints.copy(); return scatter(x, gpu.array("int", [2, 1, 0]), x.copy()); }, [3, 2, 1]],
  ["reshape() the indices to fewer", () => take(matrix, gpu.zeros("int", Array(8).fill(1)), { axis: 0 }), () => take(matrix, gpu.zeros("int", Array(8).fill(1)).reshape(1), { axis: 0 }), [[1, 2]]],
  ["correct the index", () => take(ints, gpu.array("int", [3])), () => take(ints, gpu.array("int", [2])), [3]],
  ["search each row with at()", () => searchSorted(matrix, ints), () => searchSorted(matrix.at(0), ints), [0, 1, 2]],
  ["reshape() gives a flat array rows", () => transpose(ints), () => transpose(ints.reshape([1, 3])), [[1], [2], [3]]],
  ["To scale an array, use map", () => matmul(reals, reals.at(0)), () => map({ reals, a: reals.at(0) }, "reals * a"), [0.25, 0.75, 1.25]],
  ["arange() gives integers", () => linspace(gpu, "int", 0, 2, 3), () => arange(gpu, "int", 3), [0, 1, 2]],
  ["or a bigint past 2^53", () => arange(gpu, "long", 2 ** 60, 2 ** 60), () => arange(gpu, "long", 2n ** 60n, 2n ** 60n + 1n), [2n ** 60n]],
  ["goes in `with`", () => filter({ ints, a: 1 }, "ints > a"), async () => (await filter({ ints }, "ints > a", { with: { a: 1 } })).ints, [2, 3]],
  ["Give one of them", () => scan(ints, { keys: ints, heads: ints }), () => scan(ints, { keys: ints }), [1, 2, 3]],
  ["your own with an identity", () => reduceByKey(ints, ints, { op: "a * b" }), async () => (await reduceByKey(ints, ints, { op: "a * b", identity: 1 })).values, [1, 2, 3]],
  ["as in { descending: true, out }", () => sort(ints, {}, { descending: true }), () => sort(ints, { descending: true }), [3, 2, 1]],
  ["as in { axis: 0, smallest: true }", () => topK(ints, 1, {}, true), async () => (await topK(ints, 1, { axis: 0, smallest: true })).values, [1]],
  ["Give the sizes as one list", () => random(gpu, "float", 2, 3, {}), () => random(gpu, "float", [2, 3], {}).shape, [2, 3]],
  ["all options in one object", () => histogram(ints, { bins: 2 }, { min: 2 }), () => histogram(ints, { bins: 2, min: 2, max: 4 }), [1, 1]],

  ["fft takes complex numbers", () => rfft(complex), () => fft(complex), [[1, 1], [1, -1]]],
  ['cast(x, "float")', () => rfft(matrix.at(0)), () => rfft(cast(matrix.at(0), "float")), [[3, 0], [-1, 0]]],
  ["rfft takes reals", () => fft(reals.slice(1)), () => rfft(reals.slice(1)), [[4, 0], [-1, 0]]],
  ["makes reals complex", () => fft(matrix.at(0)), (message) => fft(mapIn(matrix.at(0))(message)), [[3, 0], [-1, 0]]],
  ['x.as("float2") views pairs', () => fft(complex.as("float")), () => fft(complex.as("float").as("float2")), [[1, 1], [1, -1]]],
  ["Pass a length of 1 or more", () => irfft(complex.slice(0, 1)), () => irfft(complex.slice(0, 1), { length: 1 }), [1]],
  ["Pass a length of 1 or more", () => fft(complex.slice(0, 0)), () => fft(complex.slice(0, 0), { length: 1 }), [[0, 0]]],
]);

test("only an array of floats is said to hold pairs", () => {
  expect(() => fft(matrix)).toThrow(/makes reals complex\.$/);
});
