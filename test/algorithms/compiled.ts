import { sum } from "../../src/algorithms/index.ts";
import { open } from "../../src/compute/index.ts";

using gpu = open();
using x = gpu.array(new Int32Array([1, 2, 3]));
console.log(String(await sum(x)));
