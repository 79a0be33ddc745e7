// Never run. The project's tsc must refuse these lines, or the installed types have decayed to `any`.
import { open } from "bun-opencl/compute";
import generated from "./kernels/scale.cl.js";

using gpu = open();
const { kernels } = gpu.compile(generated);

// @ts-expect-error: the kernel is called scale.
kernels.scael({ factor: 2, values: gpu.zeros("float", 1) }, { global: 1 });
// @ts-expect-error: it takes floats.
kernels.scale({ factor: 2, values: gpu.zeros("int", 1) }, { global: 1 });
