import { checkKeys, flag, hostView, listOf } from "../../check.ts";
import { failure, invalid } from "../../errors.ts";
import {
  type Address,
  addressesIn,
  bytesOf,
  CL,
  call,
  cl,
  decodeWords,
  pointersTo,
  query,
  statusError,
  statusName,
  wordCells,
  words,
} from "../../ffi/index.ts";
import { attempt, type Result } from "../../result.ts";
import { apiCall } from "../api-call.ts";
import { type Context, ContextState } from "../device/context.ts";
import type { Device, DeviceState } from "../device/device.ts";
import { finishBeforeBinary } from "../drivers/pocl-binary.ts";
import { live } from "../object/handle.ts";
import { readInfo } from "../object/info.ts";
import { type Label, seal, unseal } from "./binary-format.ts";
import { BUILD_INFO, builtProgram, deviceArguments, idleProgram, type Program, ProgramState } from "./program.ts";
import type { Steps } from "./steps.ts";
import { resolveTypes } from "./type-probe.ts";

/** What was built for one device. */
export interface ProgramBinary {
  readonly device: Device;
  readonly bytes: Uint8Array;
}

/** Options of `getProgramBinaries` and `createProgramFromBinaries`. */
export interface BinaryOptions {
  /** The driver's own bytes, without the checksum around them. Loading damaged ones can crash the process. */
  readonly raw?: boolean;
}

function isRaw(options: BinaryOptions): boolean {
  return flag("raw", checkKeys("options", options, ["raw"]).raw);
}

/** The driver's own binary for each device that the program was built for. */
function rawBinaries({ address, builtFor, context, source }: ProgramState): ProgramBinary[] {
  if (context.quirks.abortsOnBinaryWhileRunning) finishBeforeBinary(source);
  const everyDevice = addressesIn(query("clGetProgramInfo", [address], CL.PROGRAM_DEVICES));
  const binaries = decodeWords(query("clGetProgramInfo", [address], CL.PROGRAM_BINARY_SIZES)).map(
    (size) => new Uint8Array(size),
  );
  call("clGetProgramInfo", address, CL.PROGRAM_BINARIES, 8 * binaries.length, pointersTo(binaries), null);
  // PoCL 3.1 leaves out the devices that have no build.
  const order = binaries.length < everyDevice.length ? builtFor.map((device) => device.address) : everyDevice;
  return builtFor.map((device) => {
    // PoCL lists a sub-device's parent in its place.
    const bytes = binaries[Math.max(0, order.indexOf(device.address))] as Uint8Array;
    device.require(bytes?.length, "program binaries");
    return { device: device.handle, bytes };
  });
}

function sealedBinaries(
  program: ProgramState,
  product: Label["product"],
  splittable?: readonly string[],
): ProgramBinary[] {
  const label: Label = {
    platform: program.context.platform.name,
    product,
    parameters: [...program.parameters],
    splittable,
  };
  return rawBinaries(program).map(({ device, bytes }) => ({ device, bytes: seal(label, bytes) }));
}

/** A built or compiled program's binaries, one for each device that it was built for. */
export function getProgramBinaries(program: Program, options: BinaryOptions = {}): Result<ProgramBinary[]> {
  return apiCall(arguments, 2, () => {
    const state = idleProgram(program);
    const { product } = state;
    const raw = isRaw(options);
    if (product === "none" || state.origin === "builtIn") {
      throw invalid("program", program, "one that was built or compiled");
    }
    if (raw) return rawBinaries(state);
    if (product !== "executable") return sealedBinaries(state, product);
    resolveTypes(state);
    return sealedBinaries(state, product, state.splittableKernels());
  });
}

/** An executable's sealed binary for the disk cache, which also has its source. Undefined if the driver gives none. */
export function* binarySteps(program: Program): Steps<Uint8Array | undefined> {
  const state = builtProgram(program);
  const { native, address, devices } = state;
  using _held = native.hold();
  // A driver that makes the binary on demand does so when it is first asked for the size.
  const sizes = wordCells(devices.length);
  yield ["clGetProgramInfo", address, CL.PROGRAM_BINARY_SIZES, sizes.byteLength, sizes, null];
  const binaries = attempt(() => sealedBinaries(state, "executable"));
  return binaries.ok ? binaries.value[0]?.bytes : undefined;
}

function declaredProduct(program: Address, { address, version }: DeviceState): string | undefined {
  const { binaryType } = BUILD_INFO;
  return readInfo("clGetProgramBuildInfo", [program, address], { binaryType }, version).binaryType;
}

/** A program from stored binaries, ready for `buildProgram`. If the driver refuses, the error gives each device's status. */
export function createProgramFromBinaries(
  context: Context,
  binaries: readonly ProgramBinary[],
  options: BinaryOptions = {},
): Result<Program> {
  return apiCall(arguments, 3, () => {
    const owner = live(ContextState, "context", context);
    const raw = isRaw(options);
    const open = (entry: ProgramBinary, name: string) => {
      const device = owner.device(`${name}.device`, checkKeys(name, entry, ["device", "bytes"]).device);
      const bytes = bytesOf(hostView(`${name}.bytes`, entry.bytes));
      if (bytes.length === 0) throw invalid(`${name}.bytes`, bytes, "a program binary");
      const { label, binary } = raw ? { label: undefined, binary: bytes } : unseal(`${name}.bytes`, bytes);
      if (label && label.platform !== owner.platform.name) {
        throw failure(
          "InvalidArgument",
          `${name} was built by ${label.platform}, not by ${owner.platform.name}. Build the source again.`,
        );
      }
      return { device, label, binary };
    };
    const entries = listOf("binaries", binaries, open, 1);
    const devices = entries.map(({ device }) => device);
    if (new Set(devices).size < devices.length) throw invalid("binaries", binaries, "one for each device");
    const images = entries.map(({ binary }) => binary);
    const [statuses, status] = [new Int32Array(entries.length), new Int32Array(1)];
    const lengths = words(images.map((image) => image.length));
    const address = cl.clCreateProgramWithBinary(
      owner.address,
      ...deviceArguments(devices),
      lengths,
      pointersTo(images),
      statuses,
      status,
    );
    if (address === null) {
      const each = devices.map((device, index) => `${device.facts.name}: ${statusName(statuses[index] as number)}`);
      throw statusError(
        status[0] as number,
        "clCreateProgramWithBinary",
        `${each.join("; ")}. Build the source again.`,
      );
    }
    const program = new ProgramState(address, owner, "binary", devices);
    const label = entries[0]?.label;
    if (label) program.setParameters(label.parameters);
    const product = label?.product ?? declaredProduct(address, devices[0] as DeviceState);
    if (product === "object" || product === "library") Object.assign(program, { product, builtFor: devices });
    program.splittable = label?.splittable;
    program.isSealed = label !== undefined;
    return program.handle;
  });
}
