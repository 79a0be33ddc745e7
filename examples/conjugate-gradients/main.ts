// Finds how a net of SIDE × SIDE springs sags, by solving a sparse linear system.
//   bun examples/conjugate-gradients/main.ts [SIDE]
import { open } from "bun-opencl/compute";
import { checkAgainstCpu } from "../shared/difference.ts";
import { sizesFromArguments } from "../shared/sizes.ts";
import { plainSolve, springs } from "./plain.ts";
import { solve } from "./solve.ts";

const { side } = sizesFromArguments({ side: 1000 });
const { matrix, b } = springs(side);

using gpu = open();
const { x, steps } = await solve(gpu, matrix, b);
console.log(`${x.length} unknowns in ${steps} steps, on ${gpu.info.name}`);
checkAgainstCpu(x, plainSolve(matrix, b), 1e-3);
