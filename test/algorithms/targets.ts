import { runtimeOf } from "../../src/compute/device.ts";

import { TARGETS } from "../../src/plan/index.ts";

export { TARGETS };

export const targetOf = (gpu) => runtimeOf(gpu).target;

/** Makes a device run another form of the kernels, such as a GPU's on a CPU. It must not have run any yet. */
export function setTarget(
  gpu,
  { group, ptx, maxSpins, mostWork, capability = targetOf(gpu).capability, info = gpu.info },
) {
  runtimeOf(gpu).target = { info, capability, group, ptx, maxSpins, mostWork };
}

/** What a planner is told of an H100. */
export const H100 = {
  ...TARGETS.nvidia,
  capability: 90,
  info: {
    name: "NVIDIA H100 80GB HBM3",
    deviceType: "gpu",
    driverVersion: "580.95.05",
    extensions: ["cl_khr_fp64", "cl_khr_int64_base_atomics"],
    maxComputeUnits: 132,
    localMemSize: 48 * 1024,
    maxWorkGroupSize: 1024,
    maxWorkItemSizes: [1024, 1024, 64],
  },
};
