import { open } from "bun-opencl/compute";

using gpu = open(); // the best device: a GPU before a CPU
const { saxpy } = gpu.compile(`
  kernel void saxpy(int n, float a, global const float* x, global float* y) {
    int i = get_global_id(0);
    if (i < n) y[i] = a * x[i] + y[i];
  }`).kernels;

using x = gpu.array(new Float32Array([1, 2, 3])); // DeviceArray<"float">
using y = gpu.zeros("float", 3);
saxpy({ n: 3, a: 2, x, y }, { global: 3 }); // tsc knows these names and types from the source above
console.log(await y.read()); // Float32Array [2, 4, 6]
