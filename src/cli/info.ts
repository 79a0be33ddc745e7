import {
  type DeviceInfo,
  deviceInfo,
  getDevices,
  getPlatforms,
  type PlatformInfo,
  platformInfo,
  selectDevice,
  unwrap,
} from "../index.ts";
import { type Command, table } from "./command.ts";

interface ListedDevice extends Omit<DeviceInfo, "platform" | "parentDevice"> {
  /** Whether `open()` picks it. */
  readonly selected: boolean;
}

interface ListedPlatform extends PlatformInfo {
  readonly devices: readonly ListedDevice[];
  /** Why the driver could not list them. */
  readonly problem?: string;
}

export interface Listing {
  readonly platforms: readonly ListedPlatform[];
  /** Why no device is selected. */
  readonly problem?: string;
}

export function listPlatforms(): Listing {
  const selected = selectDevice();
  const platforms = unwrap(getPlatforms()).map((platform) => {
    const found = getDevices(platform);
    const devices = (found.ok ? found.value : []).map((device) => {
      const { platform: _platform, parentDevice: _parent, ...facts } = unwrap(deviceInfo(device));
      return { selected: selected.ok && selected.value.id === device.id, ...facts };
    });
    const failed = !found.ok && found.error.kind !== "NoDevices";
    return { ...unwrap(platformInfo(platform)), devices, ...(failed && { problem: found.error.message }) };
  });
  return selected.ok ? { platforms } : { platforms, problem: selected.error.message };
}

function bytes(size: number): string {
  const power = Math.min(Math.floor(Math.log2(Math.max(size, 1)) / 10), 4);
  return `${Number((size / 1024 ** power).toFixed(1))} ${["B", "KiB", "MiB", "GiB", "TiB"][power]}`;
}

/** What a person wants to know of a device, as labels and texts. */
export function deviceFacts(device: ListedDevice): [string, string][] {
  const features = {
    double: device.doubleFpConfig?.length,
    half: device.extensions.includes("cl_khr_fp16"),
    images: device.imageSupport,
    "SPIR-V": device.ilVersion?.length,
    "shared virtual memory": device.svmCapabilities?.length,
    "sub-groups": device.maxNumSubGroups,
    pipes: device.maxPipeArgs,
    "out-of-order queues": device.queueOnHostProperties.includes("outOfOrder"),
  };
  const present = Object.entries(features).flatMap(([name, has]) => (has ? name : []));
  return [
    ["Type", `${device.deviceType}, from ${device.vendor}`],
    ["Version", `${device.version}; ${device.openclCVersion}; driver ${device.driverVersion}`],
    ["Compute units", `${device.maxComputeUnits} at ${device.maxClockFreq} MHz`],
    ["Work-group", `up to ${device.maxWorkGroupSize} work-items, with ${bytes(device.localMemSize)} of local memory`],
    ["Memory", `${bytes(device.globalMemSize)}, and up to ${bytes(device.maxMemAllocSize)} in one buffer`],
    ["Features", present.join(", ") || "none"],
  ];
}

function describe(device: ListedDevice, index: number): string {
  return `  Device ${index}: ${device.name}${device.selected ? " (selected)" : ""}\n${table(deviceFacts(device), "    ")}`;
}

export const info: Command = {
  summary: "List the platforms and devices, and mark the one that open() selects",
  takesFiles: false,
  flags: ["json"],
  run() {
    const listing = listPlatforms();
    const sections = listing.platforms.map(({ name, version, devices, problem = "No devices" }, index) =>
      [
        `Platform ${index}: ${name} (${version})`,
        ...(devices.length > 0 ? devices.map(describe) : [`  ${problem}`]),
      ].join("\n"),
    );
    return {
      ok: listing.problem === undefined,
      text: sections.concat(listing.problem ?? []).join("\n\n"),
      json: listing,
    };
  },
};
