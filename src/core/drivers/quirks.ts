// What sets each driver apart. The code that reads a quirk says what would go wrong without it.

// These match a platform's name and version, as in "Oclgrind; OpenCL 1.2 (Oclgrind 21.10)".
const NVIDIA = /^NVIDIA CUDA;/;
const INTEL_CPU = /^Intel\(R\) OpenCL;/;
const OCLGRIND = /^Oclgrind;/;
const POCL = /^Portable Computing Language;/;
const POCL_TO_3 = /; OpenCL \S+ PoCL [0-3]\./i;
const POCL_TO_6 = /; OpenCL \S+ PoCL [0-6]\./i;
const POCL_FROM_7 = /; OpenCL \S+ PoCL (?![0-6]\.)/i;

const QUIRKS = {
  allocatesOnFirstUse: NVIDIA,
  copiesFirstLayerOnly: NVIDIA,
  crashesOnDeferredMigration: NVIDIA,
  dropsHeldBackObjects: NVIDIA,
  fillsIn32Bits: NVIDIA,
  freesNewestSubBufferFirst: NVIDIA,
  hangsAfterContextCallback: NVIDIA,
  needsKernelParameters: NVIDIA,
  takesInlinePtx: NVIDIA,
  understatesWorkGroupSize: NVIDIA,

  crashesOnSecondFailure: INTEL_CPU,

  dropsWorkBeforeFailure: OCLGRIND,
  /** Commands run on the thread that flushes or waits, which spins while a user event is unset. */
  runsOnCallingThread: OCLGRIND,

  endsFailedCommandsEarly: POCL,
  linksWithoutArgumentInfo: POCL,
  markersWaitForAll: POCL,
  sharesCodeBetweenDevices: POCL,
  freesSubBuffersUnlocked: POCL_FROM_7,
  copiesWholeBuffersOnly: POCL_TO_6,
  runsFailedCommands: POCL_TO_3,
};

export type Quirks = { readonly [Name in keyof typeof QUIRKS]: boolean };

export function detectQuirks(name: string, version: string): Quirks {
  const entries = Object.entries(QUIRKS).map(([quirk, driver]) => [quirk, driver.test(`${name}; ${version}`)]);
  return Object.fromEntries(entries);
}
