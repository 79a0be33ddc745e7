import { sum } from "bun-opencl/algorithms";
import { open } from "bun-opencl/compute";

using gpu = open();
using x = gpu.array(Float32Array.from({ length: 1000 }, (_, i) => i));
console.log(`sum ${await sum(x)}`);
