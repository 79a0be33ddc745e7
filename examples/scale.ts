// Scales a buffer in place, twice: the data stays on the device between launches, and so do the arguments.
import * as cl from "bun-opencl";
import { unwrap } from "bun-opencl";

const source = `
  kernel void scale(global float* values, float factor) {
    values[get_global_id(0)] *= factor;
  }`;

const values = [1, 2, 3, 4, 5, 6, 7, 8];

const device = unwrap(cl.selectDevice());
using context = unwrap(cl.createContext([device]));
using queue = unwrap(cl.createQueue(context, device));

using program = unwrap(cl.createProgram(context, source));
const built = cl.buildProgram(program, [device]);
if (!built.ok) {
  // Narrowing on `kind` gives an error's fields. Put a mistake into the kernel to see this one.
  console.error(built.error.kind === "BuildError" ? built.error.log : built.error.message);
  process.exit(1);
}
using kernel = unwrap(cl.createKernel(program, "scale"));

using buffer = unwrap(cl.createBuffer(context, values.length * Float32Array.BYTES_PER_ELEMENT));
unwrap(cl.writeBufferF32(queue, buffer, values));
unwrap(cl.setArgBuffer(kernel, 0, buffer));
console.log(`Start: ${values.join(" ")}`);

for (const factor of [2.5, 4]) {
  unwrap(cl.setArgFloat(kernel, 1, factor));
  unwrap(cl.enqueueKernel(queue, kernel, [values.length]));
  console.log(`Times ${factor}: ${unwrap(cl.readBufferF32(queue, buffer, values.length)).join(" ")}`);
}
