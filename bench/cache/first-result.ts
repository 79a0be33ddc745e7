// Prints the milliseconds from the start of the process to its first result. Arguments: the work, and "on" or "off".
import { sum } from "bun-opencl/algorithms";
import { open } from "bun-opencl/compute";
import { library, oneKernel } from "./kernels.ts";

const [work, cache] = process.argv.slice(2);

using gpu = open({ cache: cache === "on" });
using x = gpu.array("int", [3, 4]);
if (work !== "sum") gpu.compile((work === "library" ? library : oneKernel)(7)).kernels.set({ x }, { global: 1 });
const result = work === "sum" ? await sum(x) : x.readSync()[0];
console.log(performance.now());
if (Number(result) !== 7) throw new Error(`${work} gave ${result}`);
