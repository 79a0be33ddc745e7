import { choices, failure, invalid } from "../../errors.ts";
import { type Address, CL, call, create, cString, listObjects, query } from "../../ffi/index.ts";
import type { Result } from "../../result.ts";
import { apiCall } from "../api-call.ts";
import type { Context, ContextState } from "../device/context.ts";
import type { Device, DeviceState } from "../device/device.ts";
import type { SvmState } from "../memory/svm.ts";
import { Handle, live, Resource, release } from "../object/handle.ts";
import { type Info, number, numbers, readInfo, string } from "../object/info.ts";
import { Native } from "../object/native.ts";
import { type KernelParameter, parametersOf } from "../program/parameters.ts";
import { builtProgram, type Program, type ProgramState } from "../program/program.ts";
import { isUnresolved, resolveTypes } from "../program/type-probe.ts";
import { Slot, UNSET } from "./argument-slot.ts";
import type { NDRange } from "./nd-range.ts";

/** One `kernel` function of a program, with the arguments that have been set for it. */
export class Kernel extends Handle<"Kernel"> {
  readonly #state: KernelState;

  static stateOf(value: unknown): KernelState | undefined {
    return typeof value === "object" && value !== null && #state in value ? value.#state : undefined;
  }

  constructor(state: KernelState) {
    super("Kernel", state);
    this.#state = state;
  }

  override get handle(): number {
    this.#state.isShared = true;
    return super.handle;
  }
}

/** `resourceOf` for the fast path: it sees one class only, so it compiles to a few instructions. */
export const kernelStateOf = Kernel.stateOf;

const KERNEL_INFO = {
  name: [CL.KERNEL_FUNCTION_NAME, string],
  numArgs: [CL.KERNEL_NUM_ARGS, number],
  referenceCount: [CL.KERNEL_REFERENCE_COUNT, number],
  attributes: [CL.KERNEL_ATTRIBUTES, string, 1.2],
} as const;

/** What `kernelInfo` gives. */
export interface KernelInfo extends Info<typeof KERNEL_INFO> {
  readonly context: Context;
  readonly program: Program;
}

const WORK_GROUP_INFO = {
  maxWorkGroupSize: [CL.KERNEL_WORK_GROUP_SIZE, number],
  requiredWorkGroupSize: [CL.KERNEL_COMPILE_WORK_GROUP_SIZE, numbers],
  preferredWorkGroupSizeMultiple: [CL.KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE, number],
  localMemSize: [CL.KERNEL_LOCAL_MEM_SIZE, number],
  privateMemSize: [CL.KERNEL_PRIVATE_MEM_SIZE, number],
} as const;

/** Asking this of any other kernel is an error, and on Oclgrind a segfault. */
const BUILT_IN_INFO = { ...WORK_GROUP_INFO, maxGlobalSize: [CL.KERNEL_GLOBAL_WORK_SIZE, numbers, 1.2] } as const;

/** What `kernelWorkGroupInfo` gives. `requiredWorkGroupSize` is zeros unless the kernel declares one. */
export interface KernelWorkGroupInfo extends Info<typeof BUILT_IN_INFO> {}

/** A kernel's limits on one device. `localMemSize` is what it declares itself, without its arguments. */
export interface Limits extends KernelWorkGroupInfo {
  readonly device: DeviceState;
}

export class KernelState extends Resource {
  static readonly expected = "a Kernel from createKernel";
  readonly handle: Kernel = new Kernel(this);
  readonly context: ContextState;
  readonly program: ProgramState;
  readonly name: string;
  /** Taken before any argument is set; a clone inherits them. */
  readonly limits: readonly Limits[];
  readonly slots: readonly Slot[];
  /** Shared memory that it reaches through pointers in other memory. */
  indirect: readonly SvmState[] = [];
  /** Some argument has been shared memory or a sampler, which the driver does not keep for a launch. */
  needsKeeping = false;
  /** Its raw handle has been given out, so other code may have changed the arguments. */
  isShared = false;
  lastRange: NDRange | undefined;
  /** What `tune` found, by `tuningKey`. */
  tunedGroups: Map<string, readonly number[]> | undefined;

  constructor(address: Address, program: ProgramState, name: string, limits?: readonly Limits[]) {
    super(new Native(address, program.context.strategy.releaseKernel, [program.native]));
    for (const kernel of program.kernels) if (kernel.destroyed) program.kernels.delete(kernel);
    program.kernels.add(this.native);
    this.context = program.context;
    this.program = program;
    this.name = name;
    this.limits = limits ?? program.builtFor.map((device) => ({ ...workGroupInfo(address, program, device), device }));
    this.slots = parametersOf(program, name).map((parameter, index) => new Slot(name, index, parameter));
  }

  /** It cannot tell how its launch is divided: see grid-use.ts. */
  get isSplittable(): boolean {
    return this.program.splittableKernels().includes(this.name);
  }

  resolveTypes(): void {
    resolveTypes(this.program);
    for (const [index, parameter] of parametersOf(this.program, this.name).entries()) {
      this.slots[index]?.declare(parameter);
    }
  }

  clone(): KernelState {
    this.context.requireVersion(2.1, "cloning a kernel");
    const stale = this.slots.find(({ argument }) => argument !== UNSET && argument.released);
    if (stale) throw failure("InvalidArgument", `${stale.label} was released. Set it again before cloning.`);
    const clone = new KernelState(create("clCloneKernel", this.address), this.program, this.name, this.limits);
    for (const { index, resolved: argument, localBytes } of this.slots) {
      Object.assign(clone.slots[index] as Slot, { argument, localBytes });
    }
    return Object.assign(clone, { indirect: this.indirect, needsKeeping: this.needsKeeping });
  }

  limitsOn(device: DeviceState): Limits {
    const limits = this.limits.find((entry) => entry.device === device);
    if (limits) return limits;
    throw failure(
      "InvalidArgument",
      `The kernel ${this.name} was not built for ${device.handle}. Name that device in buildProgram.`,
    );
  }

  override describe(): string {
    return this.name;
  }

  override retain(): void {
    call("clRetainKernel", this.address);
    this.isShared = true;
  }
}

function workGroupInfo(kernel: Address, program: ProgramState, device: DeviceState): KernelWorkGroupInfo {
  const table = program.origin === "builtIn" || device.facts.deviceType === "custom" ? BUILT_IN_INFO : WORK_GROUP_INFO;
  return readInfo("clGetKernelWorkGroupInfo", [kernel, device.address], table, device.version);
}

/** The kernel of this name in a built program. */
export function createKernel(program: Program, name: string): Result<Kernel> {
  return apiCall(arguments, 2, () => {
    const owner = builtProgram(program);
    const names = owner.kernelNames();
    const wanted = typeof name === "string" ? owner.sourceName(name) : name;
    if (!names.includes(wanted)) throw invalid("name", name, `one of the program's kernels: ${choices(names)}`);
    return new KernelState(create("clCreateKernel", owner.address, cString(owner.driverName(wanted))), owner, wanted)
      .handle;
  });
}

/** Every kernel of a built program, by name. */
export function createKernels(program: Program): Result<Map<string, Kernel>> {
  return apiCall(arguments, 1, () => {
    const owner = builtProgram(program);
    // Oclgrind lists a kernel that calls an undefined function, and segfaults below. Creating it singly fails cleanly.
    const names = owner.kernelNames();
    for (const name of names) parametersOf(owner, name);
    if (names.length === 0) return new Map();
    const kernels = listObjects("clCreateKernelsInProgram", owner.address).map((address) => {
      const name = owner.sourceName(string(query("clGetKernelInfo", [address], CL.KERNEL_FUNCTION_NAME)));
      return [name, new KernelState(address, owner, name).handle] as const;
    });
    return new Map(kernels);
  });
}

/** A copy of a kernel, with its arguments. OpenCL 2.1. */
export function cloneKernel(kernel: Kernel): Result<Kernel> {
  return apiCall(arguments, 1, () => live(KernelState, "kernel", kernel).clone().handle);
}

/** A kernel's name, attributes and program. */
export function kernelInfo(kernel: Kernel): Result<KernelInfo> {
  return apiCall(arguments, 1, () => {
    const { address, context, program, name } = live(KernelState, "kernel", kernel);
    return {
      ...readInfo("clGetKernelInfo", [address], KERNEL_INFO, context.version),
      name,
      context: context.handle,
      program: program.handle,
    };
  });
}

/** A kernel's parameters. If any has a typedef or a struct for its type, the first call costs one more build. */
export function kernelParameters(kernel: Kernel): Result<KernelParameter[]> {
  return apiCall(arguments, 1, () => {
    const state = live(KernelState, "kernel", kernel);
    if (state.slots.some(({ parameter }) => isUnresolved(parameter))) state.resolveTypes();
    return state.slots.map(({ parameter }) => structuredClone(parameter));
  });
}

export function kernelOn(kernel: Kernel, device: Device): [KernelState, DeviceState] {
  const state = live(KernelState, "kernel", kernel);
  return [state, state.limitsOn(state.context.device("device", device)).device];
}

/** A kernel's work-group limits and memory use on one device. */
export function kernelWorkGroupInfo(kernel: Kernel, device: Device): Result<KernelWorkGroupInfo> {
  return apiCall(arguments, 2, () => {
    const [state, target] = kernelOn(kernel, device);
    return workGroupInfo(state.address, state.program, target);
  });
}

/** Releases a kernel. Launches that were already enqueued still run. */
export function releaseKernel(kernel: Kernel): Result<void> {
  return release(KernelState, "kernel", kernel, arguments);
}
