import { checkKeys, choice, integer, listOf } from "../../check.ts";
import { failure, invalid } from "../../errors.ts";
import {
  type Address,
  CL,
  call,
  cl,
  listObjects,
  orNone,
  propertyList,
  query,
  STATUS,
  startingDriver,
} from "../../ffi/index.ts";
import type { Result } from "../../result.ts";
import { apiCall } from "../api-call.ts";
import type { Quirks } from "../drivers/quirks.ts";
import { Handle, live, Resource, release } from "../object/handle.ts";
import { readInfo, string, versionIn } from "../object/info.ts";
import { Native } from "../object/native.ts";
import { AFFINITY_DOMAINS, DEVICE_INFO, DEVICE_TYPES, type DeviceFacts, PARTITIONS } from "./device-info.ts";
import { OLDEST_VERSION, type Platform, PlatformState } from "./platform.ts";

/** A GPU, a CPU or an accelerator. Only a sub-device needs a release. */
export class Device extends Handle<"Device"> {
  /** The raw `cl_device_id`. */
  get id(): number {
    return this.handle;
  }
}

/** A kind of device to look for. */
export type DeviceType = keyof typeof DEVICE_TYPES | "default" | "all";

/** What `deviceInfo` gives. Sizes are in bytes, `maxClockFreq` in MHz and `memBaseAddrAlign` in bits. */
export interface DeviceInfo extends DeviceFacts {
  readonly platform: Platform;
  readonly parentDevice: Device | undefined;
}

export class DeviceState extends Resource {
  static readonly expected = "a Device from getDevices or selectDevice";
  readonly handle: Device = new Device("Device", this);
  /** The OpenCL version that both the device and its platform have. */
  readonly version: number;
  /** A copy of `deviceInfo` for the package's own checks, which no caller can change. */
  readonly facts: DeviceFacts;
  readonly platform: PlatformState;
  readonly parent: DeviceState | undefined;

  constructor(native: Native, platform: PlatformState, parent?: DeviceState) {
    super(native);
    this.platform = platform;
    this.parent = parent;
    this.version = Math.min(
      platform.version,
      versionIn(string(query("clGetDeviceInfo", [this.address], CL.DEVICE_VERSION))),
    );
    this.facts = readInfo("clGetDeviceInfo", [this.address], DEVICE_INFO, this.version);
  }

  /** Throws Unsupported unless `has`. Some drivers end the process over a call that they lack, so this comes first. */
  require(has: unknown, needed: string): void {
    if (has) return;
    throw failure("Unsupported", `This needs ${needed}, which ${this.facts.name} (${this.facts.version}) lacks.`);
  }

  requireVersion(version: number, feature: string): void {
    this.require(this.version >= version, `OpenCL ${version.toFixed(1)} for ${feature}`);
  }

  override describe(): string {
    return this.facts.name;
  }

  override retain(): void {
    this.requireVersion(OLDEST_VERSION, "references to devices");
    call("clRetainDevice", this.address);
  }

  override release(): void {
    if (this.parent) super.release();
  }
}

type Limit = {
  [Name in keyof DeviceFacts]-?: DeviceFacts[Name] extends number | undefined ? Name : never;
}[keyof DeviceFacts];

/** A limit that holds on all of these devices. */
export function leastOf(devices: readonly DeviceState[], limit: Limit): number {
  return Math.min(...devices.map(({ facts }) => facts[limit] ?? 0));
}

/** What sets the device's driver apart. */
export function quirksOf(device: Device): Quirks {
  return live(DeviceState, "device", device).platform.quirks;
}

const availableCell = new Uint32Array(1);

/** When its server dies, PoCL-Remote refuses every query about a device, and never ends the commands that it has. */
export function isAvailable({ address }: DeviceState): boolean {
  return cl.clGetDeviceInfo(address, CL.DEVICE_AVAILABLE, 4, availableCell, null) === 0 && availableCell[0] !== 0;
}

const rootDevices = new Map<Address, DeviceState>();

export function rootDevice(platform: PlatformState, address: Address): DeviceState {
  const device = rootDevices.get(address) ?? new DeviceState(Native.permanent(address), platform);
  rootDevices.set(address, device);
  return device;
}

export function deviceTypeBits(type: DeviceType): number {
  return choice("type", type, { ...DEVICE_TYPES, default: CL.DEVICE_TYPE_DEFAULT, all: CL.DEVICE_TYPE_ALL });
}

/** NVIDIA calls "custom" an invalid type. */
const NO_DEVICES = [STATUS.DEVICE_NOT_FOUND, STATUS.INVALID_DEVICE_TYPE];

export function devicesOn(platform: PlatformState, type: DeviceType): DeviceState[] {
  const bits = deviceTypeBits(type);
  const addresses = startingDriver(() =>
    orNone(NO_DEVICES, () => listObjects("clGetDeviceIDs", platform.address, bits)),
  );
  return addresses.map((address) => rootDevice(platform, address));
}

export function requireDevices(platform: PlatformState, type: DeviceType): DeviceState[] {
  const devices = devicesOn(platform, type);
  if (devices.length > 0) return devices;
  const present = devicesOn(platform, "all").map(({ facts }) => `${facts.name} (${facts.deviceType})`);
  const fix = present.length > 0 ? `It has ${present.join(", ")}: use type "all", or` : "Check its driver, or use";
  throw failure("NoDevices", `${platform.name} has no device of type "${type}". ${fix} another platform.`);
}

/** A platform's devices of one type. None is a `NoDevices` error. */
export function getDevices(platform: Platform, type: DeviceType = "all"): Result<Device[]> {
  return apiCall(arguments, 2, () =>
    requireDevices(live(PlatformState, "platform", platform), type).map((device) => device.handle),
  );
}

/** Everything that the driver tells about a device. */
export function deviceInfo(device: Device): Result<DeviceInfo> {
  return apiCall(arguments, 1, () => {
    const { address, version, platform, parent } = live(DeviceState, "device", device);
    const facts = readInfo("clGetDeviceInfo", [address], DEVICE_INFO, version);
    return { ...facts, platform: platform.handle, parentDevice: parent?.handle };
  });
}

/** How to split a device: into parts of so many compute units each, into parts of these sizes, or by shared cache. */
export type Partition =
  | { readonly equally: number }
  | { readonly counts: readonly number[] }
  | { readonly affinity: keyof typeof AFFINITY_DOMAINS };

function partitionProperties(device: DeviceState, partition: Partition): number[] {
  const schemes = Object.keys(checkKeys("partition", partition, Object.keys(PARTITIONS) as never[]));
  const [scheme] = schemes as (keyof typeof PARTITIONS)[];
  if (scheme === undefined || schemes.length > 1) {
    throw invalid("partition", partition, "one of equally, counts or affinity");
  }
  device.require(device.facts.partitionProperties?.includes(scheme), `sub-devices by "${scheme}"`);
  const units = device.facts.maxComputeUnits;
  if ("equally" in partition) return [PARTITIONS.equally, integer("equally", partition.equally, 1, units)];
  if ("affinity" in partition) return [PARTITIONS.affinity, choice("affinity", partition.affinity, AFFINITY_DOMAINS)];
  const counts = listOf("counts", partition.counts, (count, name) => integer(name, count, 1, units), 1);
  integer(
    "The sum of counts",
    counts.reduce((sum, count) => sum + count),
    1,
    units,
  );
  return [PARTITIONS.counts, ...counts, CL.DEVICE_PARTITION_BY_COUNTS_LIST_END];
}

/** Splits a device's compute units into devices of their own. */
export function createSubDevices(device: Device, partition: Partition): Result<Device[]> {
  return apiCall(arguments, 2, () => {
    const parent = live(DeviceState, "device", device);
    const list = propertyList(partitionProperties(parent, partition));
    return listObjects("clCreateSubDevices", parent.address, list).map(
      (address) =>
        new DeviceState(new Native(address, cl.clReleaseDevice, [parent.native]), parent.platform, parent).handle,
    );
  });
}

/** Releases a sub-device. It does nothing to a root device. */
export function releaseDevice(device: Device): Result<void> {
  return release(DeviceState, "device", device, arguments);
}

function withTimers(device: Device): Address {
  const state = live(DeviceState, "device", device);
  state.requireVersion(2.1, "timers");
  const resolution = query("clGetPlatformInfo", [state.platform.address], CL.PLATFORM_HOST_TIMER_RESOLUTION);
  state.require(resolution.some(Boolean), "device and host timer synchronization");
  return state.address;
}

/** The host's clock as the device sees it, in nanoseconds. OpenCL 2.1. */
export function getHostTimer(device: Device): Result<bigint> {
  return apiCall(arguments, 1, () => {
    const host = new BigUint64Array(1);
    call("clGetHostTimer", withTimers(device), host);
    return host[0] as bigint;
  });
}

/** The device's profiling clock and the host's clock at one moment, in nanoseconds. OpenCL 2.1. */
export function getDeviceAndHostTimer(device: Device): Result<{ device: bigint; host: bigint }> {
  return apiCall(arguments, 1, () => {
    const times = new BigUint64Array(2);
    call("clGetDeviceAndHostTimer", withTimers(device), times, times.subarray(1));
    return { device: times[0] as bigint, host: times[1] as bigint };
  });
}
