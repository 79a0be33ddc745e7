import { open } from "bun-opencl/compute";

using gpu = open();
const binary = gpu.compile("typedef float real; kernel void set(global real* x, real v) { x[0] = v; }").binary();
const { set } = gpu.load(binary, { signature: "kernel void set(global float* x, float v);" }).kernels;
using x = gpu.empty("float", 1);
set({ x, v: 1.5 }, { global: 1 });
console.log(x.readSync());
