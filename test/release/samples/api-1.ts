import * as cl from "bun-opencl";
import { unwrap } from "bun-opencl";

const device = unwrap(cl.selectDevice());
using context = unwrap(cl.createContext([device]));
using queue = unwrap(cl.createQueue(context, device));

const source = "kernel void scale(global float* x, float by) { x[get_global_id(0)] *= by; }";
using program = unwrap(cl.createProgram(context, source));
unwrap(cl.buildProgram(program, [device]));
using kernel = unwrap(cl.createKernel(program, "scale"));

using buffer = unwrap(cl.createBuffer(context, 3 * 4));
unwrap(cl.writeBufferF32(queue, buffer, [1, 2, 3]));
unwrap(cl.setArgBuffer(kernel, 0, buffer));
unwrap(cl.setArgFloat(kernel, 1, 10));
unwrap(cl.enqueueKernel(queue, kernel, [3]));
console.log(unwrap(cl.readBufferF32(queue, buffer, 3))); // 10, 20, 30
