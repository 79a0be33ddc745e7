// The data and the sizes for each of the five kernels, and how its output is checked.

import type { TypedArray } from "bun-opencl";
import type { Bench, Check } from "../harness/bench.ts";
import { asFloats, asWords, randomFloats, randomWords } from "../harness/data.ts";
import type { KERNELS } from "./kernels.ts";

export interface Workload {
  title: string;
  repeats: number;
  /** The kernel's parameters are the scalars, the inputs and `out`, in this order. */
  scalars: Record<string, number>;
  inputs: Record<string, TypedArray>;
  /** Of the inputs and the output. */
  type: "float" | "float4" | "int" | "uint";
  outLength: number;
  launch: { global: number[]; local: number[] };
  check: Check;
}

/** Compares a few hundred elements, spread over the output, with what JavaScript makes of them. */
function sampled(count: number, isRight: (output: Uint8Array, index: number) => boolean, mayMiss = 0): Check {
  return (output) => {
    const indices = Array.from({ length: 257 }, (_, k) => Math.floor((k * (count - 1)) / 256));
    const wrong = indices.filter((index) => !isRight(output, index));
    if (wrong.length > mayMiss) throw new Error(`its output is wrong at ${wrong.slice(0, 5)}`);
  };
}

const isClose = (found: number | undefined, expected: number, scale = 1) =>
  Math.abs((found ?? Number.NaN) - expected) <= 1e-4 * scale;
const at = (array: Float32Array, index: number) => array[index] as number;

function escapeCount(cx: number, cy: number, most: number): number {
  let [x, y, count] = [0, 0, 0];
  for (; count < most && x * x + y * y <= 4; count++) [x, y] = [x * x - y * y + cx, 2 * x * y + cy];
  return count;
}

export const WORKLOADS: Record<keyof typeof KERNELS, (bench: Bench) => Workload> = {
  saxpy(bench) {
    const length = bench.pick(2 ** 26, 2 ** 22);
    const [x, y] = [randomFloats(length, 1), randomFloats(length, 2)];
    return {
      title: `saxpy of ${length} floats`,
      repeats: 10,
      scalars: { a: 2.5 },
      inputs: { x, y },
      type: "float",
      outLength: length,
      launch: { global: [length], local: [256] },
      check: sampled(length, (out, i) => isClose(asFloats(out)[i], 2.5 * at(x, i) + at(y, i))),
    };
  },

  mandelbrot(bench) {
    const [side, most] = [bench.pick(4096, 512), 256];
    const expected = (i: number) =>
      escapeCount(((i % side) * 3) / side - 2, (Math.floor(i / side) * 3) / side - 1.5, most);
    return {
      title: `Mandelbrot, ${side}²`,
      repeats: bench.pick(5, 1),
      scalars: { side, most },
      inputs: {},
      type: "int",
      outLength: side * side,
      launch: { global: [side, side], local: [32, 8] },
      // Near the set's edge, floats and doubles escape at different steps.
      check: sampled(side * side - side / 3, (out, i) => asWords(out)[i] === expected(i), 5),
    };
  },

  stencil(bench) {
    const side = bench.pick(8192, 2048);
    const grid = randomFloats(side * side);
    const isEdge = (i: number) => [i % side, Math.floor(i / side)].some((place) => place === 0 || place === side - 1);
    const expected = (i: number) =>
      isEdge(i) ? 0 : [0, -1, 1, -side, side].reduce((sum, step) => sum + 0.2 * at(grid, i + step), 0);
    return {
      title: `5-point stencil, ${side}²`,
      repeats: 10,
      scalars: { side },
      inputs: { grid },
      type: "float",
      outLength: side * side,
      launch: { global: [side, side], local: [64, 4] },
      check: sampled(side * side - side / 3, (out, i) => isClose(asFloats(out)[i], expected(i))),
    };
  },

  nbody(bench) {
    const count = bench.pick(2 ** 16, 2 ** 12);
    const bodies = randomFloats(4 * count);
    const pullAlongX = (i: number) => {
      let sum = 0;
      for (let k = 0; k < count; k++) {
        const along = (axis: number) => at(bodies, 4 * k + axis) - at(bodies, 4 * i + axis);
        sum += (along(0) * at(bodies, 4 * k + 3)) / (along(0) ** 2 + along(1) ** 2 + along(2) ** 2 + 0.01) ** 1.5;
      }
      return sum;
    };
    return {
      title: `tiled N-body, ${count} bodies`,
      repeats: bench.pick(3, 1),
      scalars: { count },
      inputs: { bodies },
      type: "float4",
      outLength: count,
      launch: { global: [count], local: [256] },
      check: sampled(count, (out, i) => isClose(asFloats(out)[4 * i], pullAlongX(i), count)),
    };
  },

  sha256(bench) {
    const count = bench.pick(2 ** 22, 2 ** 16);
    // Each block is a message of 52 bytes, and its padding.
    const blocks = randomWords(16 * count);
    for (let i = 0; i < count; i++) blocks.set([0x80000000, 0, 52 * 8], 16 * i + 13);
    const bigEndian = (words: Uint32Array) => Buffer.from(words.slice().buffer).swap32();
    const expected = (i: number) => Bun.CryptoHasher.hash("sha256", bigEndian(blocks.subarray(16 * i, 16 * i + 13)));
    return {
      title: `SHA-256 of ${count} blocks`,
      repeats: bench.pick(5, 1),
      scalars: {},
      inputs: { blocks },
      type: "uint",
      outLength: 8 * count,
      launch: { global: [count], local: [256] },
      check: sampled(count, (out, i) => expected(i).equals(bigEndian(asWords(out).subarray(8 * i, 8 * i + 8)))),
    };
  },
};
