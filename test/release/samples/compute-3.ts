import { open, struct } from "bun-opencl/compute";

const Body = struct("Body", { position: "float3", mass: "float", history: ["float", 2] });
console.log(Body.byteSize, Body.offsets); // 32 { position: 0, mass: 16, history: 20 }

using gpu = open();
const { grow } = gpu.compile("kernel void grow(global Body* bodies) { bodies[get_global_id(0)].mass *= 2; }", {
  structs: [Body],
}).kernels;
using bodies = gpu.array(Body, [{ position: [0, 0, 1], mass: 3, history: [0, 0] }]);
grow({ bodies }, { global: bodies.length });
console.log(await bodies.read());
