// y = a * x + y over 2^24 floats, timed and checked. `bun examples/saxpy.ts 1000` takes another length.
import * as cl from "bun-opencl";
import { unwrap } from "bun-opencl";

const source = `
  kernel void saxpy(int n, float a, global const float* x, global float* y) {
    int i = get_global_id(0);
    if (i < n) y[i] = a * x[i] + y[i];
  }`;

const n = Number(process.argv[2] ?? 2 ** 24);
const a = 2;
const x = new Float32Array(n).map(Math.random);
const y = new Float32Array(n).map(Math.random);

const device = unwrap(cl.selectDevice());
const { name, maxWorkGroupSize } = unwrap(cl.deviceInfo(device));
using context = unwrap(cl.createContext([device]));
using queue = unwrap(cl.createQueue(context, device));

using program = unwrap(cl.createProgram(context, source));
unwrap(cl.buildProgram(program, [device]));
using kernel = unwrap(cl.createKernel(program, "saxpy"));

using xBuffer = unwrap(cl.createBuffer(context, x.byteLength, "readOnly"));
using yBuffer = unwrap(cl.createBuffer(context, y.byteLength));
unwrap(cl.setArgInt(kernel, 0, n));
unwrap(cl.setArgFloat(kernel, 1, a));
unwrap(cl.setArgBuffer(kernel, 2, xBuffer));
unwrap(cl.setArgBuffer(kernel, 3, yBuffer));

// The local size must divide the global size. Round that up, and the kernel skips the surplus.
const local = Math.min(256, maxWorkGroupSize);
const global = Math.ceil(n / local) * local;

const start = performance.now();
unwrap(cl.writeBufferF32(queue, xBuffer, x));
unwrap(cl.writeBufferF32(queue, yBuffer, y));
unwrap(cl.enqueueKernel(queue, kernel, [global], [local]));
const result = unwrap(cl.readBufferF32(queue, yBuffer, n));
const milliseconds = performance.now() - start;

const wrong = x.filter((value, i) => result[i] !== Math.fround(a * value + (y[i] as number))).length;
console.log(`saxpy on ${n} floats on ${name}: ${milliseconds.toFixed(1)} ms with the transfers, ${wrong} wrong`);
if (wrong > 0) process.exitCode = 1;
