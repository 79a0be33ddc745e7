import { map, reduce } from "bun-opencl/algorithms";
import { open } from "bun-opencl/compute";

using gpu = open();
using x = gpu.array(new Float32Array([1, 2, 3]));
using y = gpu.array(new Float32Array([4, 0, 6]));

map({ x, y, a: 2 }, "a * x + y", { out: y }); // y is now 6, 4, 12
using large = map({ y }, "y > 5", { type: "uchar" });
console.log(await large.read()); // 1, 0, 1
console.log(await reduce({ x, y }, { map: "fabs(x - y)", op: "max(a, b)", identity: 0 })); // 9
