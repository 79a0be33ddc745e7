// Squares 1,024 floats: every step of an OpenCL program, once.
import * as cl from "bun-opencl";
import { unwrap } from "bun-opencl";

const source = `
  kernel void square(global const float* input, global float* output, uint count) {
    uint i = get_global_id(0);
    if (i < count) output[i] = input[i] * input[i];
  }`;

const count = 1024;
const data = Float32Array.from({ length: count }, Math.random);

// Each call returns a Result. `unwrap` gives its value or throws its error, and `using` releases the handle.
const device = unwrap(cl.selectDevice());
using context = unwrap(cl.createContext([device]));
using queue = unwrap(cl.createQueue(context, device));

using program = unwrap(cl.createProgram(context, source));
unwrap(cl.buildProgram(program, [device]));
using kernel = unwrap(cl.createKernel(program, "square"));

using input = unwrap(cl.createBuffer(context, data.byteLength, "readOnly"));
using output = unwrap(cl.createBuffer(context, data.byteLength, "writeOnly"));
unwrap(cl.writeBufferF32(queue, input, data));

unwrap(cl.setArgBuffer(kernel, 0, input));
unwrap(cl.setArgBuffer(kernel, 1, output));
unwrap(cl.setArgInt(kernel, 2, count));
unwrap(cl.enqueueKernel(queue, kernel, [count]));

// The queue runs in order, so the read waits for the kernel.
const results = unwrap(cl.readBufferF32(queue, output, count));

const correct = data.filter((value, i) => results[i] === Math.fround(value * value)).length;
console.log(`Device: ${unwrap(cl.deviceInfo(device)).name}`);
console.log(`Computed '${correct}/${count}' correct values!`);
if (correct !== count) process.exitCode = 1;
