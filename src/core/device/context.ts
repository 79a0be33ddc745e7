import { callable, checkKeys, flag, listOf, type Properties, properties } from "../../check.ts";
import { failure, invalid } from "../../errors.ts";
import {
  type Address,
  addressesIn,
  CallbackQueue,
  CL,
  call,
  cl,
  create,
  propertyList,
  query,
  startingDriver,
  words,
} from "../../ffi/index.ts";
import type { Result } from "../../result.ts";
import { apiCall } from "../api-call.ts";
import { guardAgainstDeadServers } from "../drivers/pocl-remote.ts";
import { releaseContextBeforeDevices } from "../drivers/pocl-sub-device-release.ts";
import type { Quirks } from "../drivers/quirks.ts";
import { strategyFor } from "../drivers/strategy.ts";
import { Handle, live, Resource, type ResourceClass, release } from "../object/handle.ts";
import { type Info, number, numbers, readInfo } from "../object/info.ts";
import { Native } from "../object/native.ts";
import { watch } from "../object/poll.ts";
import type { QueueStrategy } from "../queue/strategy.ts";
import { type Device, DeviceState, type DeviceType, deviceTypeBits, requireDevices, rootDevice } from "./device.ts";
import { OLDEST_VERSION, type Platform, PlatformState } from "./platform.ts";
import { StagingPool } from "./staging.ts";

/** Devices of one platform that share memory objects, programs and events. */
export class Context extends Handle<"Context"> {}

/** Options of `createContext` and `createContextFromType`. */
export interface ContextOptions {
  /** Gets the driver's own error reports, from the event loop. It does not keep the process alive. */
  readonly onError?: (message: string) => void;
  /** You synchronize with Direct3D yourself. */
  readonly interopUserSync?: boolean;
  /** Extensions' context properties. They are unchecked. */
  readonly properties?: Properties;
}

const CONTEXT_INFO = {
  numDevices: [CL.CONTEXT_NUM_DEVICES, number],
  properties: [CL.CONTEXT_PROPERTIES, numbers],
  referenceCount: [CL.CONTEXT_REFERENCE_COUNT, number],
} as const;

/** What `contextInfo` gives. */
export interface ContextInfo extends Info<typeof CONTEXT_INFO> {
  readonly devices: Device[];
}

// Apart from the state, which its closure must not keep alive: see Native.
function nativeContext(address: Address, devices: readonly DeviceState[], staging: StagingPool): Native {
  const destroy = (): void => {
    staging.clear();
    const subDevices = devices.filter((device) => device.parent).map((device) => device.address);
    if (subDevices.length === 0) cl.clReleaseContext(address);
    else releaseContextBeforeDevices(address, subDevices);
  };
  return new Native(
    address,
    destroy,
    devices.map((device) => device.native),
  );
}

export class ContextState extends Resource {
  static readonly expected = "a Context from createContext";
  readonly handle: Context = new Context("Context", this);
  readonly platform: PlatformState;
  readonly quirks: Quirks;
  readonly strategy: QueueStrategy;
  /** The OpenCL version that all of its devices have. */
  readonly version: number;
  readonly staging: StagingPool;
  /** Its memory objects, by their addresses. */
  readonly memoryAt = new Map<unknown, Native>();
  readonly devices: readonly DeviceState[];
  /** Whether any command in any of its queues has ever waited for a gate. */
  wasGated = false;

  constructor(address: Address, devices: readonly DeviceState[]) {
    const staging = new StagingPool(address);
    super(nativeContext(address, devices, staging));
    this.devices = devices;
    this.staging = staging;
    staging.prepare(devices[0] as DeviceState);
    this.platform = (devices[0] as DeviceState).platform;
    this.quirks = this.platform.quirks;
    this.strategy = strategyFor(this.quirks);
    guardAgainstDeadServers(this.native, devices);
    this.version = Math.min(...devices.map((device) => device.version));
  }

  /** Throws Unsupported unless every device `has` what is needed. */
  require(has: (device: DeviceState) => unknown, needed: string): void {
    for (const device of this.devices) device.require(has(device), needed);
  }

  requireVersion(version: number, feature: string): void {
    for (const device of this.devices) device.requireVersion(version, feature);
  }

  /** The argument `name`, which must be one of this context's devices. */
  device(name: string, value: unknown): DeviceState {
    const device = live(DeviceState, name, value);
    if (this.devices.includes(device)) return device;
    throw invalid(name, value, `one of the context's devices: ${this.describe()}`);
  }

  /** The argument `name`, which must be a live handle of this type that was made in this context. */
  member<R extends Resource & { readonly context: ContextState }>(
    type: ResourceClass<R>,
    name: string,
    value: unknown,
  ): R {
    const resource = live(type, name, value);
    if (resource.context === this) return resource;
    throw failure("InvalidArgument", `${name} is ${value}, of another context. Create it in ${this.handle}.`);
  }

  override describe(): string {
    return this.devices.map((device) => device.facts.name).join(", ");
  }

  override retain(): void {
    call("clRetainContext", this.address);
  }
}

/** `callbacks` is never freed: a driver may report for as long as its own references to the context last. */
function forwardReports(callbacks: CallbackQueue, context: Native, onError: (message: string) => void): void {
  watch(() => {
    for (const report of callbacks.collect()) queueMicrotask(() => onError(report));
    return context.destroyed;
  });
}

type Opener = (properties: BigInt64Array, callback: Address | null, userData: Address | null) => ContextState;

function openContext(devices: readonly DeviceState[], options: ContextOptions, open: Opener): Context {
  for (const device of devices) device.requireVersion(OLDEST_VERSION, "a context");
  const { platform } = devices[0] as DeviceState;
  const { onError, interopUserSync } = checkKeys("options", options, ["onError", "interopUserSync", "properties"]);
  const list = [CL.CONTEXT_PLATFORM, platform.address, ...properties(options.properties)];
  if (flag("interopUserSync", interopUserSync)) list.push(CL.CONTEXT_INTEROP_USER_SYNC, CL.TRUE);
  const callbacks = onError !== undefined && callable("onError", onError) ? new CallbackQueue("reported") : undefined;
  const context = startingDriver(() =>
    open(propertyList(list), callbacks?.callback ?? null, callbacks?.address ?? null),
  );
  if (callbacks && onError) forwardReports(callbacks, context.native, onError);
  return context.handle;
}

/** A context over devices of one platform. */
export function createContext(devices: readonly Device[], options: ContextOptions = {}): Result<Context> {
  return apiCall(arguments, 2, () => {
    const members = [...new Set(listOf("devices", devices, (device, name) => live(DeviceState, name, device), 1))];
    const { platform } = members[0] as DeviceState;
    if (members.some((device) => device.platform !== platform)) {
      throw invalid("devices", devices, "devices of one platform; make a context for each platform");
    }
    const addresses = words(members.map((device) => device.address));
    return openContext(members, options, (list, ...callback) => {
      return new ContextState(create("clCreateContext", list, members.length, addresses, ...callback), members);
    });
  });
}

/** A context over all of a platform's devices of one type. */
export function createContextFromType(
  platform: Platform,
  type: DeviceType = "all",
  options: ContextOptions = {},
): Result<Context> {
  return apiCall(arguments, 3, () => {
    const owner = live(PlatformState, "platform", platform);
    return openContext(requireDevices(owner, type), options, (list, ...callback) => {
      const address = create("clCreateContextFromType", list, deviceTypeBits(type), ...callback);
      const devices = addressesIn(query("clGetContextInfo", [address], CL.CONTEXT_DEVICES));
      return new ContextState(
        address,
        devices.map((device) => rootDevice(owner, device)),
      );
    });
  });
}

/** A context's devices and properties. */
export function contextInfo(context: Context): Result<ContextInfo> {
  return apiCall(arguments, 1, () => {
    const { address, version, devices } = live(ContextState, "context", context);
    return {
      ...readInfo("clGetContextInfo", [address], CONTEXT_INFO, version),
      devices: devices.map((device) => device.handle),
    };
  });
}

/** Releases a context. What was made in it stays usable until that is released too. */
export function releaseContext(context: Context): Result<void> {
  return release(ContextState, "context", context, arguments);
}
