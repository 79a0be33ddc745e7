import { listOf, text } from "../../check.ts";
import { choices, failure, invalid } from "../../errors.ts";
import type { Address } from "../../ffi/index.ts";
import {
  CL,
  call,
  cl,
  create,
  cString,
  decodeString,
  keepingSignalHandlers,
  orNone,
  pointersTo,
  query,
  STATUS,
  words,
} from "../../ffi/index.ts";
import { attempt, type Result } from "../../result.ts";
import { type Context, ContextState } from "../device/context.ts";
import type { Device, DeviceState } from "../device/device.ts";
import { Handle, live, Resource, release } from "../object/handle.ts";
import { boolean, type Info, number, numbers, oneOf, readInfo, separated, string } from "../object/info.ts";
import { Native } from "../object/native.ts";
import type { KernelParameter } from "./parameters.ts";

/** Kernels' source or binary, and what was built from it. */
export class Program extends Handle<"Program"> {}

const PROGRAM_INFO = {
  numDevices: [CL.PROGRAM_NUM_DEVICES, number],
  referenceCount: [CL.PROGRAM_REFERENCE_COUNT, number],
  source: [CL.PROGRAM_SOURCE, decodeString, 1],
  il: [CL.PROGRAM_IL, (bytes: Uint8Array) => bytes, 2.1],
} as const;

const EXECUTABLE_INFO = {
  ...PROGRAM_INFO,
  binaryByteSizes: [CL.PROGRAM_BINARY_SIZES, numbers, 1],
  hasGlobalConstructors: [CL.PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT, boolean, 2.2],
  hasGlobalDestructors: [CL.PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT, boolean, 2.2],
} as const;

/** What `programInfo` gives. The fields about kernels and binaries appear once the program is built. */
export interface ProgramInfo extends Info<typeof EXECUTABLE_INFO> {
  readonly context: Context;
  readonly devices: Device[];
  readonly numKernels?: number;
  readonly kernelNames?: string[];
}

const BINARY_TYPES = {
  none: CL.PROGRAM_BINARY_TYPE_NONE,
  object: CL.PROGRAM_BINARY_TYPE_COMPILED_OBJECT,
  library: CL.PROGRAM_BINARY_TYPE_LIBRARY,
  executable: CL.PROGRAM_BINARY_TYPE_EXECUTABLE,
} as const;

export const BUILD_INFO = {
  status: [
    CL.PROGRAM_BUILD_STATUS,
    oneOf({ none: CL.BUILD_NONE, error: CL.BUILD_ERROR, success: CL.BUILD_SUCCESS, inProgress: CL.BUILD_IN_PROGRESS }),
  ],
  options: [CL.PROGRAM_BUILD_OPTIONS, string],
  log: [CL.PROGRAM_BUILD_LOG, string, 1],
  binaryType: [CL.PROGRAM_BINARY_TYPE, oneOf(BINARY_TYPES), 1.2],
  globalVariableByteSize: [CL.PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE, number, 2],
} as const;

/** What `programBuildInfo` gives. */
export interface ProgramBuildInfo extends Info<typeof BUILD_INFO> {
  /** The compiler's output. After a successful build, that is its warnings. */
  readonly log: string;
}

type Origin = "source" | "binary" | "il" | "builtIn" | "link";

export class ProgramState extends Resource {
  static readonly expected = "a Program from createProgram";
  readonly handle: Program = new Program("Program", this);
  declare address: Address;
  /** Makes the driver's program once more, unbuilt. A binary cannot. */
  createAgain: (() => Address) | undefined;
  /** By id, what sets each of its specialization constants. */
  readonly constants = new Map<number, (program: Address) => void>();
  /** It came with the label of `getProgramBinaries`. */
  isSealed = false;
  /** What the last build made, for which devices, and with which options. */
  product: keyof typeof BINARY_TYPES = "none";
  builtFor: readonly DeviceState[] = [];
  options = "";
  /** Another thread is building it. */
  building = false;
  /** Kernels of the driver's present program. Once there was one, this is never empty. */
  readonly kernels = new Set<Native>();
  /** By kernel name, as far as they have been looked up. A binary brings them along. */
  readonly parameters = new Map<string, readonly KernelParameter[]>();
  typesResolved = false;

  constructor(
    address: Address,
    readonly context: ContextState,
    readonly origin: Origin,
    readonly devices: readonly DeviceState[],
    readonly source?: string,
  ) {
    super(new Native(address, cl.clReleaseProgram, [context.native]));
  }

  /** Leaves the driver's program to the queued launches of its kernels, and takes a new one. */
  renew(): void {
    if (!this.createAgain) {
      throw failure("InvalidArgument", `program is ${this.handle}, a binary that has had kernels. Create another.`);
    }
    this.address = this.createAgain();
    this.native.replace(this.address);
    this.kernels.clear();
    for (const set of this.constants.values()) set(this.address);
  }

  kernelNames(): string[] {
    const ask = (parameter: number): Uint8Array => query("clGetProgramInfo", [this.address], parameter);
    // Of a program without kernels, NVIDIA segfaults when asked for the names, and Intel says that it is no executable.
    return orNone([STATUS.INVALID_PROGRAM_EXECUTABLE], () =>
      number(ask(CL.PROGRAM_NUM_KERNELS)) > 0 ? separated(ask(CL.PROGRAM_KERNEL_NAMES)) : [],
    );
  }

  /** The argument `name`, which must be one of this program's devices. */
  device(name: string, value: unknown): DeviceState {
    const device = this.context.device(name, value);
    if (this.devices.includes(device)) return device;
    throw invalid(name, value, "one of the devices that the program was created for");
  }

  override describe(): string {
    return this.product === "none" ? this.origin : this.product;
  }

  override retain(): void {
    call("clRetainProgram", this.address);
  }
}

/** The argument `name`, a program that no other thread is building. */
export function idleProgram(value: unknown, name = "program"): ProgramState {
  const program = live(ProgramState, name, value);
  if (program.building) {
    throw failure("InvalidArgument", `${name} is ${value}, which is being built. Await that build first.`);
  }
  return program;
}

export function builtProgram(value: unknown): ProgramState {
  const program = idleProgram(value);
  if (program.product === "executable") return program;
  throw failure("InvalidArgument", `program is ${value}, which has no successful build. Call buildProgram first.`);
}

/** Distinct devices of `owner`, at least one. */
export function deviceList(owner: ContextState | ProgramState, devices: readonly Device[]): DeviceState[] {
  return [...new Set(listOf("devices", devices, (device, name) => owner.device(name, device), 1))];
}

export function deviceArguments(devices: readonly DeviceState[]): [count: number, list: Uint32Array | null] {
  return [devices.length, words(devices.map((device) => device.address))];
}

export function programFromSource(context: ContextState, source: string): ProgramState {
  // Compilers take a byte order mark for a stray character, and some refuse a source of no length.
  const clean = source.replace(/^\uFEFF/, "") || "\n";
  const createAgain = (): Address =>
    create("clCreateProgramWithSource", context.address, 1, pointersTo([cString(clean)]), null);
  return Object.assign(new ProgramState(createAgain(), context, "source", context.devices, clean), { createAgain });
}

/** A program of OpenCL C source, ready for `buildProgram`. */
export function createProgram(context: Context, source: string): Result<Program> {
  return attempt(() => programFromSource(live(ContextState, "context", context), text("source", source)).handle);
}

/** A program of kernels that the devices bring along, as `deviceInfo(device).builtInKernels` lists them. */
export function createProgramFromBuiltIns(
  context: Context,
  devices: readonly Device[],
  names: readonly string[],
): Result<Program> {
  return attempt(() => {
    const owner = live(ContextState, "context", context);
    const targets = deviceList(owner, devices);
    const wanted = listOf("names", names, (entry, name) => text(name, entry), 1);
    for (const device of targets) {
      for (const name of wanted) {
        device.require(device.facts.builtInKernels?.includes(name), `the built-in kernel ${name}`);
      }
    }
    const address = create(
      "clCreateProgramWithBuiltInKernels",
      owner.address,
      ...deviceArguments(targets),
      cString(wanted.join(";")),
    );
    const program = new ProgramState(address, owner, "builtIn", targets);
    // The standard says that such a program needs no build. PoCL needs one, and the others refuse it harmlessly.
    keepingSignalHandlers(() => cl.clBuildProgram(address, 0, null, null, null, null));
    // PoCL's packages leave out the file that it builds them from, and 7.1 loses their names even with it.
    const made = program.kernelNames();
    if (!wanted.every((name) => made.includes(name))) {
      program.release();
      const problem = `${owner.platform.name} lists ${choices(wanted)}, but could not make a program of that`;
      throw failure("Unsupported", `${problem}. This needs a driver whose built-in kernels are installed and work.`);
    }
    return Object.assign(program, { product: "executable", builtFor: targets }).handle;
  });
}

/** A program's source, devices and kernel names. */
export function programInfo(program: Program): Result<ProgramInfo> {
  return attempt(() => {
    const state = idleProgram(program);
    const { address, context, devices } = state;
    const kernelNames = state.product === "executable" ? state.kernelNames() : undefined;
    return {
      ...readInfo("clGetProgramInfo", [address], kernelNames ? EXECUTABLE_INFO : PROGRAM_INFO, context.version),
      ...(kernelNames && { kernelNames, numKernels: kernelNames.length }),
      context: context.handle,
      devices: devices.map((device) => device.handle),
    };
  });
}

/** The status, options and log of a program's last build for one device. */
export function programBuildInfo(program: Program, device: Device): Result<ProgramBuildInfo> {
  return attempt(() => {
    const state = idleProgram(program);
    const { address, version } = state.device("device", device);
    // PoCL 3.1 has no log to give before the first build.
    return { log: "", ...readInfo("clGetProgramBuildInfo", [state.address, address], BUILD_INFO, version) };
  });
}

/** Releases a program. Its kernels stay usable. */
export function releaseProgram(program: Program): Result<void> {
  return release(ProgramState, "program", program);
}
