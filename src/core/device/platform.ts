import { text } from "../../check.ts";
import { failure } from "../../errors.ts";
import {
  type Address,
  CL,
  call,
  extensionAddress,
  installAdvice,
  listObjects,
  orNone,
  query,
  STATUS,
  startingDriver,
} from "../../ffi/index.ts";
import type { Result } from "../../result.ts";
import { apiCall } from "../api-call.ts";
import { detectQuirks, type Quirks } from "../drivers/quirks.ts";
import { Handle, live, Resource } from "../object/handle.ts";
import {
  type Info,
  namedVersions,
  number,
  packedVersion,
  readInfo,
  spaced,
  string,
  versionIn,
} from "../object/info.ts";
import { Native } from "../object/native.ts";

/** One vendor's driver. It needs no release. */
export class Platform extends Handle<"Platform"> {
  /** The raw `cl_platform_id`. */
  get id(): number {
    return this.handle;
  }
}

const PLATFORM_INFO = {
  name: [CL.PLATFORM_NAME, string],
  vendor: [CL.PLATFORM_VENDOR, string],
  version: [CL.PLATFORM_VERSION, string],
  profile: [CL.PLATFORM_PROFILE, string],
  extensions: [CL.PLATFORM_EXTENSIONS, spaced],
  hostTimerResolution: [CL.PLATFORM_HOST_TIMER_RESOLUTION, number, 2.1],
  numericVersion: [CL.PLATFORM_NUMERIC_VERSION, packedVersion, 3],
  extensionsWithVersion: [CL.PLATFORM_EXTENSIONS_WITH_VERSION, namedVersions, 3],
} as const;

/** What `platformInfo` gives. */
export interface PlatformInfo extends Info<typeof PLATFORM_INFO> {}

/** Older drivers are refused: the loader exports every call, and crashes on one that the driver lacks. */
export const OLDEST_VERSION = 1.2;

export class PlatformState extends Resource {
  static readonly expected = "a Platform from getPlatforms";
  readonly handle: Platform = new Platform("Platform", this);
  readonly name: string = string(query("clGetPlatformInfo", [this.address], CL.PLATFORM_NAME));
  readonly #versionText: string = string(query("clGetPlatformInfo", [this.address], CL.PLATFORM_VERSION));
  readonly version: number = versionIn(this.#versionText);
  /** A context keeps those that hold when it is made. Only tests replace them. */
  quirks: Quirks = detectQuirks(this.name, this.#versionText);

  override describe(): string {
    return this.name;
  }

  override release(): void {}
}

/** The address of a platform, for a call that OpenCL 1.2 brought. */
function recentPlatform(platform: Platform): Address {
  const { address, name, version } = live(PlatformState, "platform", platform);
  if (version >= OLDEST_VERSION) return address;
  throw failure("Unsupported", `This needs OpenCL ${OLDEST_VERSION}, which ${name} (${version.toFixed(1)}) lacks.`);
}

let platforms: readonly PlatformState[] = [];

export function allPlatforms(): readonly PlatformState[] {
  if (platforms.length > 0) return platforms;
  const addresses = startingDriver(() =>
    orNone([STATUS.PLATFORM_NOT_FOUND_KHR], () => listObjects("clGetPlatformIDs")),
  );
  if (addresses.length === 0) {
    const advice = installAdvice(process.platform).driver;
    throw failure("NoPlatforms", `The OpenCL loader is installed, but it found no driver. ${advice}`);
  }
  platforms = addresses.map((address) => new PlatformState(Native.permanent(address)));
  return platforms;
}

/** The installed drivers, in the loader's order. The first is not always the best: see `selectDevice`. */
export function getPlatforms(): Result<Platform[]> {
  return apiCall(arguments, 0, () => allPlatforms().map((platform) => platform.handle));
}

/** A platform's name, vendor, version and extensions. */
export function platformInfo(platform: Platform): Result<PlatformInfo> {
  return apiCall(arguments, 1, () => {
    const { address, version } = live(PlatformState, "platform", platform);
    return readInfo("clGetPlatformInfo", [address], PLATFORM_INFO, version);
  });
}

/** Hints that the platform's compiler can give back its memory. A later build loads it again. */
export function unloadCompiler(platform: Platform): Result<void> {
  return apiCall(arguments, 1, () => call("clUnloadPlatformCompiler", recentPlatform(platform)));
}

/** The address of an extension's C function, for `CFunction` of bun:ffi. Calls through it are unchecked. */
export function getExtensionFunction(platform: Platform, name: string): Result<number> {
  return apiCall(arguments, 2, () => extensionAddress(recentPlatform(platform), text("name", name)));
}
