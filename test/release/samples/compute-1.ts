import { open } from "bun-opencl/compute";

using gpu = open();
const { square } = gpu.compile(`
  kernel void square(global const int* x, global long* y) {
    size_t i = get_global_id(0);
    y[i] = (long)x[i] * x[i];
  }`).kernels;

using x = gpu.array("int", [1, 2, 100_000]);
using y = gpu.empty("long", x.length);
square({ x, y }, { global: x.length });
console.log(await y.read()); // BigInt64Array [1n, 4n, 10000000000n]
