import { filter, map, matmul, random, scan, sort, sum } from "bun-opencl/algorithms";
import type { Check, Rival } from "../harness/bench.ts";
import { asFloats, assertClose, equalTo } from "../harness/data.ts";
import { isProduct, isSorted, isUniform } from "./checks.ts";
import type { DeviceArrays, HostArrays, InputName, Output } from "./operands.ts";
import * as plain from "./plain.ts";

/** A `size` is a length, or for matmul the side of the matrices. */
export interface Algorithm {
  inputs: InputName[];
  /** The work of one call, and the unit of work a second. */
  work(size: number): number;
  unit: string;
  /** Calls in a timed round on a GPU. */
  repeats: number;
  ours(arrays: DeviceArrays, size: number): Output | Promise<Output>;
  /** Whether `ours` gives the host a value. Those are raced back to back, and again with each call awaited. */
  awaited?: true;
  plain(arrays: HostArrays, size: number): ArrayBufferView;
  /** Without one, the output must be the plain loop's. */
  check?(arrays: HostArrays, size: number): Check;
  rivals(arrays: HostArrays): Record<string, Rival>;
}

const gigabytes = (bytesEach: number) => ({ work: (length: number) => (bytesEach * length) / 1e9, unit: "GB/s" });
const elements = { work: (length: number) => length / 1e9, unit: "G elements/s" };

const cuda = (speedAtLeast: number): Rival => ({ peer: "cuda", gpu: { speedAtLeast } });
/** By how much we beat these says more about them than about us, so no margin is set. */
const beat = (peer: "pyopencl" | "clblast"): Rival => ({ peer, gpu: { speedAtLeast: 1 }, cpu: { speedAtLeast: 1 } });

export const ALGORITHMS = {
  map: {
    inputs: ["x", "y"],
    ...gigabytes(12),
    repeats: 20,
    ours: ({ x, y, out }) => map({ x, y }, "x + y", { out }),
    plain: ({ x, y, out }) => plain.add(x, y, out),
    rivals: ({ x }) => ({
      "device copy": {
        peer: "c",
        job: "copy",
        work: (8 * x.length) / 1e9,
        check: equalTo(x),
        gpu: { speedAtLeast: 0.95 },
      },
      PyOpenCL: beat("pyopencl"),
    }),
  },
  sum: {
    inputs: ["x"],
    ...gigabytes(4),
    repeats: 20,
    ours: ({ x }) => sum(x),
    awaited: true,
    plain: ({ x }) => Float32Array.of(plain.sum(x)),
    check({ x }) {
      const expected = plain.sum(x);
      return (output) => assertClose("the sum", asFloats(output)[0], expected, 1e-4);
    },
    rivals: () => ({ CUB: cuda(0.9), PyOpenCL: beat("pyopencl") }),
  },
  scan: {
    inputs: ["keys"],
    ...gigabytes(8),
    repeats: 20,
    ours: ({ keys, outWords }) => scan(keys, { out: outWords }),
    plain: ({ keys, outWords }) => plain.scan(keys, outWords),
    rivals: () => ({ CUB: cuda(0.9), PyOpenCL: beat("pyopencl") }),
  },
  filter: {
    inputs: ["x"],
    ...elements,
    repeats: 20,
    ours: ({ x, out }) => filter(x, "x > 0.5f", { out }),
    awaited: true,
    plain: ({ x, out }) => plain.overHalf(x, out),
    rivals: () => ({ CUB: cuda(0.9), PyOpenCL: beat("pyopencl") }),
  },
  sort: {
    inputs: ["keys"],
    ...elements,
    repeats: 4,
    ours: ({ keys, outWords }) => sort(keys, { out: outWords }),
    plain: ({ keys, outWords }) => plain.sort(keys, outWords),
    check: ({ keys }) => isSorted(keys),
    rivals: () => ({ CUB: cuda(0.95), PyOpenCL: beat("pyopencl") }),
  },
  random: {
    inputs: [],
    ...gigabytes(4),
    repeats: 20,
    ours: ({ out }) => random(out.gpu, "float", out.length, { seed: 1, out }),
    plain: ({ out }) => plain.random(out),
    check: (_, length) => isUniform(length),
    rivals: () => ({ PyOpenCL: beat("pyopencl") }),
  },
  matmul: {
    inputs: ["x", "y"],
    work: (side) => (2 * side ** 3) / 1e12,
    unit: "TFLOP/s",
    repeats: 4,
    ours: ({ x, y, out }, side) => {
      const shape = [side, side];
      return matmul(x.reshape(shape), y.reshape(shape), { out: out.reshape(shape) });
    },
    plain: ({ x, y, out }, side) => plain.matmul(x, y, side, out),
    check: ({ x, y }, side) => isProduct(x, y, side),
    rivals: () => ({ cuBLAS: cuda(0.95), CLBlast: beat("clblast") }),
  },
} satisfies Record<string, Algorithm>;

export function checkOf(algorithm: Algorithm, arrays: HostArrays, size: number): Check {
  return algorithm.check?.(arrays, size) ?? equalTo(algorithm.plain(arrays, size));
}
