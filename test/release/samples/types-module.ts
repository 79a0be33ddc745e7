import { open } from "bun-opencl/compute";
import source from "../kernels/scale.cl.ts";

using gpu = open();
const { scale } = gpu.compile(source).kernels;
using values = gpu.array("float", [1, 2]);
scale({ factor: 1.5, values }, { global: 2 });
console.log(await values.read());

// @ts-expect-error: it takes floats.
export const mistake = () => scale({ factor: 1.5, values: gpu.zeros("int", 2) }, { global: 2 });
