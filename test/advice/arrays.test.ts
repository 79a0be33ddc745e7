import { openGroup, struct } from "../../src/compute/index.ts";
import { copyImage, fillImage, readImage, unwrap, writeImage } from "../../src/index.ts";
import { deviceForFile, followAdvice, quoted } from "./support.ts";

const [gpu, other] = [deviceForFile(), deviceForFile()];
const row = () => gpu.array("int", [1, 2, 3]);
const matrix = () =>
  gpu.array("int", [
    [1, 2],
    [3, 4],
  ]);
const Pair = struct("Pair", { a: "int", b: "float" });
const pairs = [[{ a: 1, b: 2 }], [{ a: 3, b: 4 }]];

/** Does something to a new row, and gives that. */
const changed = (change) => () => {
  const x = row();
  change(x);
  return x;
};

const tight = deviceForFile({ pool: { byteLimit: 4096 } });
const held = tight.empty("uchar", 3000);

// biome-ignore format: a table
followAdvice([
  ['as in array("float", [1, 2])', () => gpu.array([1, 2]), quoted(/array\(.*\)/, { array: gpu.array.bind(gpu) }), [1, 2]],
  ["for a length, use zeros()", () => gpu.array("int", 2), () => gpu.zeros("int", 2), [0, 0]],
  ["pass its subarray()", () => gpu.array(Int32Array.of(1, 2), {}, 1), () => gpu.array(Int32Array.of(1, 2).subarray(1)), [2]],
  ['as in empty("float", [2, 3])', () => gpu.empty("float", 2, 3), () => gpu.empty("float", [2, 3]).shape, [2, 3]],
  ['as in zeros("float", [2, 3])', () => gpu.zeros("float", 2, 3), () => gpu.zeros("float", [2, 3]).shape, [2, 3]],
  ["give the number of elements", () => gpu.hostArray("int", 2, 3), () => gpu.hostArray("int", 6).length, 6],
  ["read a slice()", () => row().readSync(undefined, 1), () => row().slice(1).readSync(), [2, 3]],
  ["write to a slice()", () => row().write([9], 2), changed((x) => x.slice(2).write([9])), [1, 2, 9]],
  ["use slice() for a part", () => row().write([9]), changed((x) => x.slice(0, 1).write([9])), [9, 2, 3]],
  ["fill a slice(start, end)", () => row().fill(0, 1, 2), changed((x) => x.slice(1, 2).fill(0)), [1, 0, 3]],
  ["use copyTo(target)", () => row().copy(row()), () => row().copyTo(gpu.zeros("int", 3)), [1, 2, 3]],
  ["or to a part, use slice()", () => row().copyTo(row(), 1), changed((x) => x.slice(0, 2).copyTo(x.slice(1))), [1, 1, 2]],
  ["as in reshape([2, 3])", () => row().reshape(3, 1), () => row().reshape([3, 1]), [[1], [2], [3]]],
  ["as in broadcastTo([2, 3])", () => row().broadcastTo(1, 3), () => row().broadcastTo([1, 3]), [[1, 2, 3]]],
  ["use slice() first", () => row().as("uint", 1), () => row().slice(1).as("uint"), [2, 3]],
  ["Reshape a copy() of it", () => matrix().permute().reshape(4), () => matrix().permute().copy().reshape(4), [1, 3, 2, 4]],
  ["Write to a copy() of it", () => row().broadcastTo([2, 3]).fill(7), () => row().broadcastTo([2, 3]).copy().fill(7).at(1), [7, 7, 7]],
  ["slice() or reshape() one of them", () => matrix().copyTo(gpu.zeros("int", 4)), () => matrix().reshape(4).copyTo(gpu.zeros("int", 4)), [1, 2, 3, 4]],
  ["Read this array, and write to that one", () => gpu.array(Pair, pairs).copyTo(other.zeros(Pair, [2, 1])),
    async () => other.zeros(Pair, [2, 1]).write(await gpu.array(Pair, pairs).read()), pairs],
  ["return it from a scope", () => { const made = []; gpu.scope(() => void made.push(row())); return made[0]; }, () => gpu.scope(row), [1, 2, 3]],
  ["read it in slices", () => row().broadcastTo([2 ** 30, 3]).read(), () => row().broadcastTo([2 ** 30, 3]).slice(0, 1).read(), [1, 2, 3]],
  ["in use. Work in smaller pieces", () => gpu.empty("uchar", gpu.info.maxMemAllocSize + 1), () => gpu.empty("uchar", 8).length, 8],
  ["4096 bytes, and 3072 bytes are in use. Work in smaller", () => tight.empty("uchar", 5000), () => tight.zeros("uchar", 1), [0]],
  ["Dispose of arrays", () => tight.empty("uchar", 3000), () => { held.dispose(); return tight.empty("uchar", 3000).length; }, 3000],
  ["open({ profiling: true })", () => gpu.profile(), async () => (await deviceForFile({ profiling: true }).profile()).commands, []],
  ['such as ["float", 4]', () => struct("S", { v: "float[4]" }), () => struct("S", { v: ["float", 4] }).byteSize, 16],
  ['as in { mass: "float" }', () => struct("S", {}), () => struct("S", { mass: "float" }).byteSize, 4],
  ["rename one", () => struct("S", { p: Pair, q: struct("Pair", { a: "int" }) }), () => struct("S", { p: Pair, q: struct("Lone", { a: "int" }) }).byteSize, 12],
  ["a bigint past 2^53", () => gpu.array("long", [2 ** 60]), () => gpu.array("long", [2n ** 60n]), [2n ** 60n]],
  ["Open a new one", () => { const group = openGroup(); group.dispose(); return group.run({ length: 1 }, () => {}); },
    async () => { using group = openGroup(); let runs = 0; await group.run({ length: 1 }, () => void runs++); return runs; }, 1],
]);

const picture = () =>
  gpu.image({
    width: 2,
    height: 1,
    format: { order: "rgba", type: "unsignedInt8" },
    data: Uint8Array.of(1, 2, 3, 4, 5, 6, 7, 8),
  });
const SECOND = { origin: [1, 0], region: [1, 1] };
const painted = (paint) => () => {
  const image = picture();
  unwrap(paint(image.image));
  return image.read();
};

// biome-ignore format: a table
followAdvice(gpu.info.imageSupport ? [
  ["use readImage", () => picture().readSync(undefined, SECOND),
    () => { const into = new Uint8Array(4); unwrap(readImage(gpu.queue, picture().image, into, SECOND)); return into; }, [5, 6, 7, 8]],
  ["use writeImage", () => picture().write(new Uint8Array(4), SECOND), painted((image) => writeImage(gpu.queue, image, new Uint8Array(4), SECOND)), [1, 2, 3, 4, 0, 0, 0, 0]],
  ["use fillImage", () => picture().fill([9, 9, 9, 9], SECOND), painted((image) => fillImage(gpu.queue, image, [9, 9, 9, 9], SECOND)), [1, 2, 3, 4, 9, 9, 9, 9]],
  ["use copyImage", () => picture().copyTo(picture(), SECOND), painted((image) => copyImage(gpu.queue, picture().image, image, SECOND)), [5, 6, 7, 8, 5, 6, 7, 8]],
] : []);
