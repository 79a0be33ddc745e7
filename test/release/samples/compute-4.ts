import { open } from "bun-opencl/compute";

using gpu = open({ profiling: true });
using x = gpu.zeros("float", 1024);
await x.read();

const profile = await gpu.profile();
console.log(profile.table());
await profile.writeTrace("trace.json"); // Open it in Perfetto.
