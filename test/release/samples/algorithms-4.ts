import { matmul, transpose } from "bun-opencl/algorithms";
import { open } from "bun-opencl/compute";

using gpu = open();
using a = gpu.array(new Float32Array([1, 2, 3, 4, 5, 6]), { shape: [2, 3] });
using products = matmul(a, a.permute());
using turned = transpose(a);
console.log(await products.read(), await turned.read()); // 14, 32, 32, 77 and 1, 4, 2, 5, 3, 6
