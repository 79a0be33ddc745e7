import { checkKeys, choice, flag, integer, listOf, text } from "../../check.ts";
import { isDebugging } from "../../debugging.ts";
import { failure, invalid, type OpenCLError } from "../../errors.ts";
import { attempt, type Result, unwrap } from "../../result.ts";
import { apiCall } from "../api-call.ts";
import { type Device, type DeviceState, devicesOn } from "./device.ts";
import { DEVICE_TYPES, type DeviceFacts } from "./device-info.ts";
import { allPlatforms, OLDEST_VERSION, type PlatformState } from "./platform.ts";

/** Which device to use. Names match in part and in any letter case. */
export interface DeviceSelection {
  /** A platform's index, or part of its name. Without it, `BUN_OPENCL_PLATFORM` applies. */
  readonly platform?: number | string;
  /** Without any of `type`, `vendor`, `name` and `index`, `BUN_OPENCL_DEVICE` applies. */
  readonly type?: keyof typeof DEVICE_TYPES;
  readonly vendor?: string;
  readonly name?: string;
  /** The position among the devices that pass `platform`, `type`, `vendor` and `name`, in the loader's order. */
  readonly index?: number;
  /** The work needs `double`. */
  readonly fp64?: boolean;
  /** The work needs these extensions. */
  readonly extensions?: readonly string[];
  /** The work needs this much device memory. */
  readonly memoryBytes?: number;
  /** What limits the work. Memory-bound work prefers a device with memory of its own. Default: `"compute"`. */
  readonly bound?: "compute" | "memory";
  /** The size of the data. It must fit; and below 1 MiB, memory-bound work prefers a CPU, which needs no transfer. */
  readonly dataBytes?: number;
}

export const SELECTION_KEYS = [
  "platform",
  "type",
  "vendor",
  "name",
  "index",
  "fp64",
  "extensions",
  "memoryBytes",
  "bound",
  "dataBytes",
] as const;

const SMALL_DATA_BYTES = 2 ** 20;

/** One condition, and its wording for when nothing meets it. */
type Filter = readonly [wanted: string, keep: (device: DeviceState, index: number) => boolean];

function contains(whole: string, part: string): boolean {
  return whole.toLowerCase().includes(part.toLowerCase());
}

function platformFilter(source: string, wanted: number | string): Filter {
  const index =
    typeof wanted === "number" ? integer(source, wanted) : /^\d+$/.test(text(source, wanted)) ? Number(wanted) : -1;
  return [
    `${source} = ${JSON.stringify(wanted)}`,
    ({ platform }) => (index < 0 ? contains(platform.name, wanted as string) : platform === allPlatforms()[index]),
  ];
}

function environmentFilter(wanted: string): Filter {
  const label = `BUN_OPENCL_DEVICE = ${JSON.stringify(wanted)}`;
  const type = wanted.toLowerCase();
  if (/^\d+$/.test(wanted)) return [label, (_, index) => index === Number(wanted)];
  if (Object.hasOwn(DEVICE_TYPES, type)) return [label, ({ facts }) => facts.deviceType === type];
  return [label, ({ facts }) => contains(facts.name, wanted)];
}

function* filters(selection: DeviceSelection): Generator<Filter> {
  const { platform, type, index, extensions = [] } = selection;
  const platformVariable = process.env.BUN_OPENCL_PLATFORM?.trim();
  const deviceVariable = process.env.BUN_OPENCL_DEVICE?.trim();
  if (platform !== undefined) yield platformFilter("platform", platform);
  else if (platformVariable) yield platformFilter("BUN_OPENCL_PLATFORM", platformVariable);
  if (deviceVariable && (type ?? selection.vendor ?? selection.name ?? index) === undefined) {
    yield environmentFilter(deviceVariable);
  }
  if (type !== undefined && choice("type", type, DEVICE_TYPES)) {
    yield [`type = "${type}"`, ({ facts }) => facts.deviceType === type];
  }
  for (const field of ["vendor", "name"] as const) {
    if (selection[field] === undefined) continue;
    const part = text(field, selection[field]);
    yield [`${field} = ${JSON.stringify(part)}`, ({ facts }) => contains(facts[field], part)];
  }
  if (index !== undefined) yield [`index = ${integer("index", index)}`, (_, position) => position === index];
  if (flag("fp64", selection.fp64)) yield ["fp64 = true", ({ facts }) => Boolean(facts.doubleFpConfig?.length)];
  for (const extension of listOf("extensions", extensions, (entry, name) => text(name, entry))) {
    yield [`the extension ${extension}`, ({ facts }) => facts.extensions.includes(extension)];
  }
  for (const field of ["memoryBytes", "dataBytes"] as const) {
    const bytes = integer(field, selection[field] ?? 0);
    yield [`${field} = ${bytes}`, ({ facts }) => facts.globalMemSize >= bytes];
  }
  yield [`OpenCL ${OLDEST_VERSION} or later`, ({ version }) => version >= OLDEST_VERSION];
}

/** Intel's runtimes may list software on the CPU as an "accelerator". It is chosen only if nothing else fits. */
function isEmulator({ facts }: DeviceState): boolean {
  return facts.name.includes("FPGA Emulation");
}

/** Scores to sort by: the first that differs decides, and higher is better. OpenCL reports no speeds, so they estimate. */
function merit(facts: DeviceFacts, { bound = "compute", dataBytes = Infinity }: DeviceSelection): number[] {
  const isCpu = facts.deviceType === "cpu";
  const isBetterKind = bound === "memory" && dataBytes < SMALL_DATA_BYTES ? isCpu : !isCpu;
  const speed = facts.maxComputeUnits * facts.maxClockFreq;
  const rest = bound === "memory" ? [facts.globalMemSize, speed] : [speed, facts.globalMemSize];
  return [
    Number(facts.available && facts.compilerAvailable),
    Number(isBetterKind),
    Number(facts.hostUnifiedMemory === false),
    ...rest,
  ];
}

/** To a driver, "all" need not include custom devices. */
function listed(platform: PlatformState, { type }: DeviceSelection): DeviceState[] {
  const wantsCustom = (type ?? process.env.BUN_OPENCL_DEVICE?.trim().toLowerCase()) === "custom";
  return [...new Set([...devicesOn(platform, "all"), ...(wantsCustom ? devicesOn(platform, "custom") : [])])];
}

function noDevices(problem: string, listings: ReadonlyMap<PlatformState, Result<DeviceState[]>>): OpenCLError {
  const describe = ({ facts, version }: DeviceState): string =>
    `    ${facts.name} (${facts.deviceType}, ${facts.vendor}, OpenCL ${version.toFixed(1)}, ${facts.globalMemSize} bytes)`;
  const lines = [...listings].flatMap(([platform, listing], index) => [
    `  platform ${index}: ${platform.name}`,
    ...(listing.ok ? listing.value.map(describe) : [`    ${listing.error.message}`]),
  ]);
  return failure("NoDevices", [problem, ...lines].join("\n"));
}

/** Every device, on any platform, that fits the selection and the environment. The best comes first. */
export function selectDevices(selection: DeviceSelection = {}): Result<Device[]> {
  return apiCall(arguments, 1, () => {
    const { bound = "compute" } = checkKeys("selection", selection, SELECTION_KEYS);
    if (bound !== "compute" && bound !== "memory") throw invalid("bound", bound, '"compute" or "memory"');
    // One driver's failure to list its devices must not hide those of the others.
    const listings = new Map(allPlatforms().map((platform) => [platform, attempt(() => listed(platform, selection))]));
    let devices = [...listings.values()].flatMap((listing) => (listing.ok ? listing.value : []));
    if (devices.length === 0) throw noDevices("No driver has a device. The drivers are:", listings);
    for (const [wanted, keep] of filters(selection)) {
      // Under `bun-opencl debug` the simulator stands in for whichever device the script asks for.
      if (isDebugging()) continue;
      devices = devices.filter(keep);
      if (devices.length === 0) throw noDevices(`No device matches ${wanted}. The choices are:`, listings);
    }
    if (!devices.every(isEmulator)) devices = devices.filter((device) => !isEmulator(device));
    const ranked = devices.map(({ handle, facts }) => ({ handle, merits: merit(facts, selection) }));
    ranked.sort((a, b) => b.merits.map((value, index) => value - (a.merits[index] as number)).find(Boolean) ?? 0);
    return ranked.map(({ handle }) => handle);
  });
}

/** The best device that fits the selection and the environment: a GPU before a CPU, on whichever platform. */
export function selectDevice(selection?: DeviceSelection): Result<Device> {
  return apiCall(arguments, 1, () => unwrap(selectDevices(selection))[0] as Device);
}
