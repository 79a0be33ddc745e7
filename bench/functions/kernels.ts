// Five kernels as functions. by-hand.cl and numba_kernels.py have the same five.
// biome-ignore-all lint/style/noNonNullAssertion: this is how a kernel's author reads an array

import type { ComputeDevice, FunctionKernelOptions } from "bun-opencl/compute";

const PRIMES = Array.from({ length: 310 }, (_, n) => n + 2).filter((n, _, all) => all.every((d) => d >= n || n % d));
const fractionBits = (root: number) => Math.floor((root % 1) * 2 ** 32);
export const SHA_K = PRIMES.map((prime) => fractionBits(Math.cbrt(prime)));
const SHA_START = PRIMES.slice(0, 8).map((prime) => fractionBits(Math.sqrt(prime)));
const rotr = (x: number, n: number) => (x >>> n) | (x << (32 - n));

type Make = (gpu: ComputeDevice, options: FunctionKernelOptions) => unknown;

export const KERNELS = {
  saxpy: (gpu, options) =>
    gpu.kernel(
      { a: "float", x: "float[]", y: "float[]", out: "float[]" },
      ({ a, x, y, out }, item) => {
        out[item.x] = a * x[item.x]! + y[item.x]!;
      },
      options,
    ),

  mandelbrot: (gpu, options) =>
    gpu.kernel(
      { side: "int", most: "int", out: "int[]" },
      ({ side, most, out }, item) => {
        const step = 3 / side;
        const [cx, cy] = [item.x * step - 2, item.y * step - 1.5];
        let [x, y, count] = [0, 0, 0];
        while (count < most && x * x + y * y <= 4) {
          [x, y] = [x * x - y * y + cx, 2 * x * y + cy];
          count++;
        }
        out[item.y * side + item.x] = count;
      },
      // The peers work in floats. With no floats among its data, a function would take doubles.
      { ...options, precision: "float" },
    ),

  stencil: (gpu, options) =>
    gpu.kernel(
      { side: "int", grid: "float[]", out: "float[]" },
      ({ side, grid, out }, { x, y }) => {
        const i = y * side + x;
        if (x > 0 && y > 0 && x < side - 1 && y < side - 1) {
          out[i] = 0.2 * (grid[i]! + grid[i - 1]! + grid[i + 1]! + grid[i - side]! + grid[i + side]!);
        }
      },
      options,
    ),

  nbody: (gpu, options) =>
    gpu.kernel(
      { count: "int", bodies: "float4[]", out: "float4[]" },
      ({ count, bodies, out }, item) => {
        const tile = item.localArray("float4", 256);
        const [x, y, z] = bodies[item.x]!;
        let [ax, ay, az] = [0, 0, 0];
        for (let start = 0; start < count; start += tile.length) {
          tile[item.local.x] = bodies[start + item.local.x]!;
          item.barrier();
          for (let k = 0; k < tile.length; k++) {
            const other = tile[k]!;
            const [dx, dy, dz] = [other[0] - x, other[1] - y, other[2] - z];
            const inverse = 1 / Math.sqrt(dx * dx + dy * dy + dz * dz + 0.01);
            const pull = other[3] * inverse * inverse * inverse;
            ax += dx * pull;
            ay += dy * pull;
            az += dz * pull;
          }
          item.barrier();
        }
        out[item.x] = [ax, ay, az, 0];
      },
      options,
    ),

  /** Each work-item hashes one padded block. */
  sha256: (gpu, options) =>
    gpu.kernel(
      { blocks: "uint[]", out: "uint[]" },
      ({ blocks, out }, item) => {
        const w = new Uint32Array(64);
        for (let t = 0; t < 16; t++) w[t] = blocks[item.x * 16 + t]!;
        for (let t = 16; t < 64; t++) {
          const s0 = rotr(w[t - 15]!, 7) ^ rotr(w[t - 15]!, 18) ^ (w[t - 15]! >>> 3);
          const s1 = rotr(w[t - 2]!, 17) ^ rotr(w[t - 2]!, 19) ^ (w[t - 2]! >>> 10);
          w[t] = w[t - 16]! + s0 + w[t - 7]! + s1;
        }
        let [a = 0, b = 0, c = 0, d = 0, e = 0, f = 0, g = 0, h = 0] = SHA_START;
        for (let t = 0; t < 64; t++) {
          const t1 = h + (rotr(e, 6) ^ rotr(e, 11) ^ rotr(e, 25)) + ((e & f) ^ (~e & g)) + SHA_K[t]! + w[t]!;
          const t2 = (rotr(a, 2) ^ rotr(a, 13) ^ rotr(a, 22)) + ((a & b) ^ (a & c) ^ (b & c));
          [h, g, f, e, d, c, b, a] = [g, f, e, (d + t1) | 0, c, b, a, (t1 + t2) | 0];
        }
        const end = [a, b, c, d, e, f, g, h];
        for (let t = 0; t < 8; t++) out[item.x * 8 + t] = SHA_START[t]! + end[t]!;
      },
      { ...options, uses: () => ({ SHA_K, SHA_START, rotr }) },
    ),
} satisfies Record<string, Make>;
