// Lets a hot spot spread through a plate. The grid may have any size: nothing is padded or rounded up.
//   bun examples/heat/main.ts [WIDTH] [HEIGHT] [STEPS]
import { open } from "bun-opencl/compute";
import { checkAgainstCpu } from "../shared/difference.ts";
import { sizesFromArguments } from "../shared/sizes.ts";
import { createHeatSimulation } from "./heat.ts";
import { hotSpot, plainSimulate } from "./plain.ts";

const { width, height, steps } = sizesFromArguments({ width: 1501, height: 1001, steps: 500 });
const plate = hotSpot(width, height);

using gpu = open();
const simulate = createHeatSimulation(gpu);
const cells = await simulate(plate, steps);
const warm = cells.filter((degrees) => degrees > 21 && degrees < 99).length;
console.log(`After ${steps} steps on ${gpu.info.name}, ${warm} of ${width}×${height} cells are neither hot nor cold.`);
checkAgainstCpu(cells, plainSimulate(plate, steps), 1e-2);
