import { openGroup } from "bun-opencl/compute";

using group = openGroup(); // every device
using program = await group.compile(`
  kernel void look_up(int start, global const float* table, global float* out) {
    int i = get_global_id(0);
    out[i] = table[(start + i) % 4] * (start + i);
  }`);
using table = await group.each((gpu) => gpu.array("float", [1, 10, 100, 1000]));

const parts = await group.run({ length: 1024, multipleOf: 32 }, async ({ gpu, start, count }) => {
  using out = gpu.empty("float", count);
  program.on(gpu).kernels.look_up({ start, table: table.on(gpu), out }, { global: count, local: 32 });
  return await out.read();
});
console.log(parts.flatMap((part) => [...part]).slice(0, 5)); // [0, 10, 200, 3000, 4]
