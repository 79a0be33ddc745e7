// What sets each driver apart: mostly faults, and a few abilities. The workarounds are in the files beside this one.

// These match a platform's name and version, as in "Oclgrind; OpenCL 1.2 (Oclgrind 21.10)".
const APPLE = /^Apple;/;
const NVIDIA = /^NVIDIA CUDA;/;
const INTEL_CPU = /^Intel\(R\) OpenCL;/;
const OCLGRIND = /^Oclgrind;/;
const POCL = /^Portable Computing Language;/;
const POCL_TO_3 = /; OpenCL \S+ PoCL [0-3]\./i;
const POCL_TO_6 = /; OpenCL \S+ PoCL [0-6]\./i;
const POCL_FROM_7 = /; OpenCL \S+ PoCL (?![0-6]\.)/i;
const RUSTICL = /^rusticl;/;

const either = (...drivers: RegExp[]): RegExp => new RegExp(drivers.map(({ source }) => source).join("|"), "i");

const QUIRKS = {
  /** Profiling times may be in Mach ticks, not in nanoseconds. */
  countsMachTicks: APPLE,
  /** A fill is unreliable unless it asks for an event. */
  fillsNeedEvent: APPLE,

  /** A buffer gets its memory in the first command that uses it, so a lack of memory shows only then. */
  allocatesOnFirstUse: NVIDIA,
  /** It refuses a copy between a buffer and any but the first layer of a 1D image array. */
  copiesFirstLayerOnly: NVIDIA,
  /** Once a queue has waited for a user event, a thread of the driver's runs it, and can segfault on a migration. */
  crashesOnDeferredMigration: NVIDIA,
  /** That thread can also segfault when a kernel is released while it deals with a launch. */
  crashesOnEarlyKernelRelease: NVIDIA,
  /** It adds a launch's offset to a work-item's local id in a signed 32-bit integer. */
  cutsOffsetsShort: NVIDIA,
  /** In an out-of-order queue, a command can fail if it is enqueued just after a user event has failed another. */
  failsUnrelatedCommands: NVIDIA,
  /** A fill's offset and size are counted in 32 bits. */
  fillsIn32Bits: NVIDIA,
  /** It segfaults when a sub-buffer is released before a newer one that overlaps it. */
  freesNewestSubBufferFirst: NVIDIA,
  /** With a destructor callback, the release of a context that has waited for a user event can hang. */
  hangsAfterContextCallback: NVIDIA,
  /** Under -cl-kernel-arg-info, a kernel without parameters fails to build. */
  needsKernelParameters: NVIDIA,
  /** It can segfault when the events, kernel or memory of a command that waits for a user event are released early. */
  needsObjectsUntilDone: NVIDIA,
  /** Kernels may contain `asm` in PTX, the assembly language of NVIDIA's GPUs. */
  takesInlinePtx: NVIDIA,
  /** A kernel can use more local memory than the driver reports for the device. */
  understatesLocalMemory: NVIDIA,
  /** A kernel can run in larger work-groups than the driver reports for it. */
  understatesWorkGroupSize: NVIDIA,

  /** It segfaults when two failed events reach one command. */
  crashesOnSecondFailedEvent: INTEL_CPU,

  /** It corrupts its memory when two threads build in one context. */
  buildsOnOneThread: OCLGRIND,
  /** When a command fails, the commands before it in its queue never run. */
  dropsWorkBeforeFailedEvent: OCLGRIND,
  /** Commands run on the thread that flushes or waits, which spins while a user event is unset. */
  runsOnCallingThread: OCLGRIND,

  /** A command ends as soon as one event in its wait list fails, without waiting for the others. */
  endsFailedCommandsEarly: POCL,
  /** Asking for a program's binary, or for its size, generates the code of every kernel. */
  generatesCodeForBinary: POCL,
  /** Most of its elementary functions are calls that take one element, and keep a loop from being vectorized. */
  hasSlowMath: POCL,
  /** A work-group's private arrays all lie on one thread's stack, which the groups that it chooses can overflow. */
  keepsGroupOnStack: POCL,
  /** A linked program has argument info only if the link, too, asks for it. */
  linksWithoutArgumentInfo: POCL,
  /** A marker waits for every earlier command, even when it has a wait list. */
  markersWaitForAll: POCL,
  /** Devices of one model share a kernel's compiled code. */
  sharesCodeBetweenDevices: POCL,
  /** It aborts when its own thread frees a sub-buffer while another thread enqueues a command on the parent. */
  freesSubBuffersUnlocked: POCL_FROM_7,
  /** It aborts if it makes the binary of a kernel with a required group size, while that kernel runs. */
  abortsOnBinaryWhileRunning: POCL_TO_6,
  /** It may run a failed command inside a command buffer, where no latch can prevent that, and then aborts. */
  runsFailedCommands: POCL_TO_3,

  /** It segfaults when an image argument is set with no value. */
  crashesOnMissingImage: RUSTICL,
  /** In a copy from an image to a buffer, it multiplies the buffer's offset by the size of a pixel. */
  misplacesCopiedPixels: RUSTICL,
  /** A copy on another queue only now and then gets through while a kernel runs, so one trial proves nothing. */
  stallsCopiesDuringKernels: RUSTICL,

  /** On a sub-buffer in a copy of a rectangle or of pixels, PoCL segfaults and Rusticl writes to the wrong place. */
  copiesWholeBuffersOnly: either(POCL_TO_6, RUSTICL),
};

export type Quirks = { readonly [Name in keyof typeof QUIRKS]: boolean };

export function detectQuirks(name: string, version: string): Quirks {
  const entries = Object.entries(QUIRKS).map(([quirk, driver]) => [quirk, driver.test(`${name}; ${version}`)]);
  return Object.fromEntries(entries);
}
