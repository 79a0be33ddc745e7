import { failure } from "../errors.ts";
import { keepModulesAcrossReloads } from "../hot-reload.ts";
import { installAdvice } from "./advice.ts";
import { bindAddress, bindSymbol, type Library, lazyLibrary } from "./library.ts";
import { cString } from "./marshal.ts";
import { statusName } from "./status.ts";
import { type Address, type Signature, SYMBOLS } from "./symbols.ts";

const LINUX_FOLDERS = [
  "/usr/lib/x86_64-linux-gnu",
  "/usr/lib/aarch64-linux-gnu",
  "/usr/lib64",
  "/usr/lib",
  "/usr/local/cuda/lib64",
  "/opt/rocm/lib",
];

/** Where the loader may be, best first. */
export function loaderCandidates(system: string, environment: Record<string, string | undefined>): string[] {
  if (environment.BUN_OPENCL_LIBRARY) return [environment.BUN_OPENCL_LIBRARY];
  if (system === "darwin") return ["/System/Library/Frameworks/OpenCL.framework/OpenCL"];
  if (system === "win32") return [`${environment.SystemRoot ?? "C:\\Windows"}\\System32\\OpenCL.dll`];
  // Bun tries a bare name in the working directory too, where anyone may have left a library.
  const names = ["libOpenCL.so.1", "libOpenCL.so"].filter((name) => Bun.file(name).size === 0);
  return [...names, ...LINUX_FOLDERS.map((folder) => `${folder}/libOpenCL.so.1`)];
}

let found: string | undefined;

/** The path of the OpenCL loader, which the first call opens. */
export function loaderPath(): string {
  if (found !== undefined) return found;
  const reasons: string[] = [];
  for (const path of loaderCandidates(process.platform, process.env)) {
    try {
      bindSymbol(path, "clGetPlatformIDs", SYMBOLS.clGetPlatformIDs);
    } catch (thrown) {
      reasons.push((thrown as Error).message);
      continue;
    }
    found = path;
    keepModulesAcrossReloads();
    return path;
  }
  const override = process.env.BUN_OPENCL_LIBRARY ? "Correct or unset BUN_OPENCL_LIBRARY. " : "";
  const advice = installAdvice(process.platform).loader;
  throw failure("NoPlatforms", `The OpenCL loader library could not be opened (${reasons[0]}). ${override}${advice}`);
}

const isTracing = (): boolean => process.env.BUN_OPENCL_DEBUG === "1";

function shown(value: unknown): string {
  if (ArrayBuffer.isView(value)) return `<${value.byteLength} bytes>`;
  return typeof value === "number" && value > 0xffff ? `0x${value.toString(16)}` : String(value);
}

/** Logs a call that has returned, under `BUN_OPENCL_DEBUG`, and passes its result on. */
export function trace<T>(name: string, [returns]: Signature, args: readonly unknown[], result: T): T {
  if (!isTracing()) return result;
  const last = args.at(-1);
  // A function that returns an object reports its status through its last parameter.
  const status = returns === "i32" ? (result as number) : last instanceof Int32Array ? last[0] : undefined;
  const outcome = [returns === "ptr" ? shown(result) : "", status === undefined ? "" : statusName(status)];
  console.error(`[opencl] ${name}(${args.map(shown).join(", ")}) -> ${outcome.join(" ").trim() || "void"}`);
  return result;
}

function traced(name: string, signature: Signature, native: CallableFunction): CallableFunction {
  return isTracing() ? (...args: unknown[]) => trace(name, signature, args, native(...args)) : native;
}

/** The OpenCL entry points, unchecked. An exported symbol is not always a safe one: gate on the device first. */
export const cl: Library<typeof SYMBOLS> = lazyLibrary(SYMBOLS, (name, signature) => {
  const path = loaderPath();
  try {
    return traced(name, signature, bindSymbol(path, name, signature));
  } catch {
    throw failure("Unsupported", `${path} does not export ${name}; this needs a newer OpenCL library.`);
  }
});

export function extensionAddress(platform: Address, name: string): Address {
  const address = cl.clGetExtensionFunctionAddressForPlatform(platform, cString(name));
  if (address === null) throw failure("Unsupported", `The platform has no extension function ${name}.`);
  return address;
}

/** One platform's functions for an extension. */
export function extensionLibrary<Table extends Record<string, Signature>>(
  platform: Address,
  table: Table,
): Library<Table> {
  return lazyLibrary(table, (name, signature) =>
    traced(name, signature, bindAddress(extensionAddress(platform, name), signature)),
  );
}
