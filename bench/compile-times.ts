// Compiles a few programs, each once, and prints the milliseconds. The compute suite runs it twice on one cache.
import { open } from "bun-opencl/compute";

const SOURCE = "kernel void offset(global int* out) { out[get_global_id(0)] = get_global_id(0) + OFFSET; }";
// The cache's folder is new, so the first run meets programs that the driver's own cache has not seen either.
const salt = Bun.hash.crc32(process.env.BUN_OPENCL_CACHE_DIR ?? "") >>> 4;

using gpu = open();
using out = gpu.empty("int", 4);

const milliseconds = [0, 1, 2, 3, 4, 5].map((variant) => {
  const start = performance.now();
  const { offset } = gpu.compile(SOURCE, { defines: { OFFSET: salt + variant } }).kernels;
  const time = performance.now() - start;
  offset({ out }, { global: out.length });
  if (out.readSync()[3] !== salt + variant + 3) throw new Error(`program ${variant} gave ${out.readSync()}`);
  return time;
});
console.log(JSON.stringify(milliseconds));
