import { matmul, transpose } from "bun-opencl/algorithms";
import { open } from "bun-opencl/compute";

using gpu = open();
using a = gpu.array(new Float32Array([1, 2, 3, 4, 5, 6]));
using products = matmul(a, a, { m: 2, n: 2, k: 3, transposeB: true });
using turned = transpose(a, { rows: 2, columns: 3 });
console.log(await products.read(), await turned.read()); // 14, 32, 32, 77 and 1, 4, 2, 5, 3, 6
