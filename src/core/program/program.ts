import { listOf, text } from "../../check.ts";
import { recordSource } from "../../debugging.ts";
import { choices, failure, invalid } from "../../errors.ts";
import {
  type Address,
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
import type { Result } from "../../result.ts";
import { apiCall } from "../api-call.ts";
import { type Context, ContextState } from "../device/context.ts";
import type { Device, DeviceState } from "../device/device.ts";
import { finishBeforeBinary } from "../drivers/pocl-binary.ts";
import { splittableKernels } from "../kernel/grid-use.ts";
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

const BINARY_INFO = { binaryByteSizes: [CL.PROGRAM_BINARY_SIZES, numbers, 1] } as const;

const EXECUTABLE_INFO = {
  ...PROGRAM_INFO,
  hasGlobalConstructors: [CL.PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT, boolean, 2.2],
  hasGlobalDestructors: [CL.PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT, boolean, 2.2],
} as const;

/** What `programInfo` gives. The fields about kernels and binaries appear once the program is built. */
export interface ProgramInfo extends Info<typeof EXECUTABLE_INFO & typeof BINARY_INFO> {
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

/** PoCL puts this before any kernel or parameter that is named like a built-in function, such as `step` or `length`. */
export const POCL_PREFIX = /^_cl_/;

type Origin = "source" | "binary" | "il" | "builtIn" | "link";

export class ProgramState extends Resource {
  static readonly expected = "a Program from createProgram";
  readonly handle: Program = new Program("Program", this);
  declare address: Address;
  readonly context: ContextState;
  readonly origin: Origin;
  readonly devices: readonly DeviceState[];
  /** The OpenCL C that it was built from. A binary has none, unless the disk cache supplied it for that source. */
  source: string | undefined;
  /** Creates a new, unbuilt driver program with the same contents. A binary cannot. */
  createAgain: (() => Address) | undefined;
  /** By id, a function that sets each of its specialization constants. */
  readonly constants = new Map<number, (program: Address) => void>();
  /** It is a binary from `getProgramBinaries`, and so has a label that describes it. */
  isSealed = false;
  /** What the last build made, for which devices, and with which options. */
  product: keyof typeof BINARY_TYPES = "none";
  builtFor: readonly DeviceState[] = [];
  options = "";
  /** Another thread is building it. */
  building = false;
  /** The kernels made from the driver's program. The last one stays listed after its release, to show that one existed. */
  readonly kernels = new Set<Native>();
  /** The names of the kernels that have been launched. */
  readonly launched = new Set<string>();
  /** By the driver's name for each kernel, as far as they have been looked up. A sealed binary brings them along. */
  readonly parameters = new Map<string, readonly KernelParameter[]>();
  /** The compiler has been asked what the type names among the parameters mean, so it is not asked again. */
  typesResolved = false;
  /** Any `#include` that is left in its source names a file that does not exist, and so is in a dead branch. */
  isSelfContained = false;
  /** What `splittableKernels` gives, once it is known. A sealed binary brings it along. */
  splittable: readonly string[] | undefined;
  /** From each kernel's name in the source to the driver's name for it. */
  #driverNames: Map<string, string> | undefined;

  constructor(
    address: Address,
    context: ContextState,
    origin: Origin,
    devices: readonly DeviceState[],
    source?: string,
  ) {
    super(new Native(address, cl.clReleaseProgram, [context.native]));
    this.context = context;
    this.origin = origin;
    this.devices = devices;
    this.source = source;
  }

  /** Forgets the last build, before the next one. */
  reset(): void {
    // A released kernel lasts until its launches end, and no query tells when. Intel and Oclgrind would rebuild under them.
    if (this.kernels.size > 0) this.#renew();
    this.product = "none";
    this.#driverNames = undefined;
    if (this.origin === "binary") return;
    this.parameters.clear();
    this.splittable = undefined;
    this.typesResolved = false;
  }

  /** Leaves the driver's program to the queued launches of its kernels, and takes a new one. */
  #renew(): void {
    if (!this.createAgain) {
      throw failure("InvalidArgument", `program is ${this.handle}, a binary that has had kernels. Create another.`);
    }
    this.address = this.createAgain();
    this.native.replace(this.address);
    this.kernels.clear();
    for (const set of this.constants.values()) set(this.address);
  }

  /** Takes the parameters that an earlier build of the same program looked up. */
  setParameters(known: Iterable<readonly [driverName: string, readonly KernelParameter[]]>): void {
    for (const [name, parameters] of known) this.parameters.set(name, parameters);
    this.typesResolved = true;
  }

  /** Its kernels, named as in the source. */
  kernelNames(): string[] {
    return [...this.#names().keys()];
  }

  /** The name under which the driver knows a kernel. */
  driverName(name: string): string {
    return this.#names().get(name) ?? name;
  }

  /** The name in the source of a kernel that the driver has named. */
  sourceName(driverName: string): string {
    return this.#names().has(driverName) ? driverName : driverName.replace(POCL_PREFIX, "");
  }

  /** The kernels whose launches may be split into parts. Without a source, none is known to be. */
  splittableKernels(): readonly string[] {
    if (this.splittable === undefined && this.source !== undefined) {
      const source = this.isSelfContained
        ? this.source.replace(/^[ \t]*#[ \t]*include[ \t]*("[^"\n]*"|<[^>\n]*>)/gm, "")
        : this.source;
      this.splittable = splittableKernels(source, this.options, this.kernelNames());
    }
    return this.splittable ?? [];
  }

  #names(): Map<string, string> {
    if (this.#driverNames) return this.#driverNames;
    const ask = (parameter: number): Uint8Array => query("clGetProgramInfo", [this.address], parameter);
    // Of a program without kernels, NVIDIA segfaults when asked for the names, and Intel says that it is no executable.
    const listed = orNone([STATUS.INVALID_PROGRAM_EXECUTABLE], () =>
      number(ask(CL.PROGRAM_NUM_KERNELS)) > 0 ? separated(ask(CL.PROGRAM_KERNEL_NAMES)) : [],
    );
    const inSource = (name: string): string => {
      const plain = name.replace(POCL_PREFIX, "");
      return plain === name || listed.includes(plain) || this.source?.includes(name) ? name : plain;
    };
    this.#driverNames = new Map(listed.map((name) => [inSource(name), name]));
    return this.#driverNames;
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

export function notLinked({ handle }: ProgramState): Error {
  return failure("InvalidArgument", `program is ${handle}, which is no executable. Pass it to linkProgram.`);
}

export function builtProgram(value: unknown): ProgramState {
  const program = idleProgram(value);
  if (program.product === "executable") return program;
  if (program.product !== "none") throw notLinked(program);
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
  const given = recordSource(clean);
  const createAgain = (): Address =>
    create("clCreateProgramWithSource", context.address, 1, pointersTo([cString(given)]), null);
  return Object.assign(new ProgramState(createAgain(), context, "source", context.devices, clean), { createAgain });
}

/** A program of OpenCL C source, ready for `buildProgram`. */
export function createProgram(context: Context, source: string): Result<Program> {
  return apiCall(
    arguments,
    2,
    () => programFromSource(live(ContextState, "context", context), text("source", source)).handle,
  );
}

/** A program of kernels that the devices bring along, as `deviceInfo(device).builtInKernels` lists them. */
export function createProgramFromBuiltIns(
  context: Context,
  devices: readonly Device[],
  names: readonly string[],
): Result<Program> {
  return apiCall(arguments, 3, () => {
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
  return apiCall(arguments, 1, () => {
    const state = idleProgram(program);
    const { address, context, devices } = state;
    const kernelNames = state.product === "executable" ? state.kernelNames() : undefined;
    const info = {
      ...readInfo("clGetProgramInfo", [address], kernelNames ? EXECUTABLE_INFO : PROGRAM_INFO, context.version),
      ...(kernelNames && { kernelNames, numKernels: kernelNames.length }),
      context: context.handle,
      devices: devices.map((device) => device.handle),
    };
    if (!kernelNames) return info;
    const sizes = () => readInfo("clGetProgramInfo", [address], BINARY_INFO, context.version);
    if (!context.quirks.generatesCodeForBinary) return { ...info, ...sizes() };
    // PoCL generates code for every kernel to answer, which can take minutes. So it is asked only if the field is read.
    const isCurrent = () => !state.released && state.address === address && state.product === "executable";
    return {
      ...info,
      get binaryByteSizes() {
        if (!isCurrent()) return undefined;
        finishBeforeBinary(state.source);
        return sizes().binaryByteSizes;
      },
    };
  });
}

/** The status, options and log of a program's last build for one device. */
export function programBuildInfo(program: Program, device: Device): Result<ProgramBuildInfo> {
  return apiCall(arguments, 2, () => {
    const state = idleProgram(program);
    const { address, version } = state.device("device", device);
    // PoCL 3.1 has no log to give before the first build.
    return { log: "", ...readInfo("clGetProgramBuildInfo", [state.address, address], BUILD_INFO, version) };
  });
}

/** Releases a program. Its kernels stay usable. */
export function releaseProgram(program: Program): Result<void> {
  return release(ProgramState, "program", program, arguments);
}
