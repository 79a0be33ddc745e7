import type { QueueStrategy } from "../queue/strategy.ts";

// Faults of Apple's OpenCL. They are known from other projects' reports, and tested through a stand-in library.

/** A fill that asks for no event may not happen. GROMACS and KNLMeansCL ask for one too, and release it. */
export const FILLS_WITH_EVENTS: Partial<QueueStrategy> = {
  callsNeedingEvent: ["clEnqueueFillBuffer", "clEnqueueFillImage"],
};

/**
 * The GPU of Apple silicon gives profiling times in Mach ticks of 125/3 ns. The GPUs of Intel Macs, which are named
 * after their makers, give nanoseconds. https://github.com/openmm/openmm/issues/2489
 */
export const MACH_TICKS: Partial<QueueStrategy> = {
  nanoseconds: (time, { facts }) =>
    facts.deviceType === "gpu" && facts.name.startsWith("Apple") ? (time * 125n) / 3n : time,
};
