import * as cl from "bun-opencl";
import { unwrap } from "bun-opencl";

const source = `
  kernel void saxpy(int n, float a, global const float* x, global float* y) {
    int i = get_global_id(0);
    if (i < n) y[i] = a * x[i] + y[i];
  }`;
const device = unwrap(cl.selectDevice());
using context = unwrap(cl.createContext([device]));
using queue = unwrap(cl.createQueue(context, device));
using program = unwrap(cl.createProgram(context, source));
unwrap(cl.buildProgram(program, [device]));
using saxpy = unwrap(cl.createKernel(program, "saxpy"));

using x = unwrap(cl.createBuffer(context, 12, "readOnly"));
using y = unwrap(cl.createBuffer(context, 12));
unwrap(cl.writeBufferF32(queue, x, [1, 2, 3]));
unwrap(cl.writeBufferF32(queue, y, [0, 0, 0]));
unwrap(cl.setArgInt(saxpy, 0, 3));
unwrap(cl.setArgFloat(saxpy, 1, 2));
unwrap(cl.setArgBuffer(saxpy, 2, x));
unwrap(cl.setArgBuffer(saxpy, 3, y));
unwrap(cl.enqueueKernel(queue, saxpy, [3]));
console.log(unwrap(cl.readBufferF32(queue, y, 3))); // Float32Array [2, 4, 6]
