// What the disk cache keeps of a build, and under which key.

import { type KernelParameter, platformInfo, unwrap } from "../../index.ts";
import { attempt } from "../../result.ts";
import type { Runtime } from "../runtime.ts";
import { cacheKey } from "./disk-cache.ts";
import type { BuildInput } from "./source.ts";

export interface CacheEntry {
  /** The compiler's warnings. */
  readonly log: string;
  /** Of each kernel, with their types resolved, which may have cost a build of its own. */
  readonly parameters: readonly (readonly [kernel: string, readonly KernelParameter[]])[];
  /** A sealed binary. It is empty where the driver is slow to give one: see deferred-binaries.ts. */
  readonly binary: Uint8Array;
}

/** Changes when entries of earlier releases must not be used. */
const ENTRY_FORMAT = 2;
/** Variables through which drivers take more compiler options, or another target. */
const DRIVER_VARIABLES = /^(POCL|OCLGRIND|CL_CONFIG|AMD_OCL|GPU|HSA|IGC|NEO|CUDA|__NV|RUSTICL|CLC|CLVK)_/;

/** Undefined if the build is not to be cached. */
export function keyOf({ cache, info }: Runtime, input: BuildInput): string | undefined {
  if (cache === undefined || !input.cacheable) return undefined;
  const platform = unwrap(platformInfo(info.platform));
  const driver = [
    platform.name,
    platform.version,
    info.name,
    info.vendor,
    info.version,
    info.driverVersion,
    info.extensions,
  ];
  const variables = Object.keys(process.env)
    .filter((name) => DRIVER_VARIABLES.test(name))
    .sort()
    .map((name) => [name, process.env[name]]);
  // A CPU driver compiles for the very processor, which its device name does not always tell.
  const processor = info.deviceType === "cpu" ? [info.nativeVectorWidthChar, info.nativeVectorWidthFloat] : [];
  return cacheKey(ENTRY_FORMAT, driver, processor, variables, input.options, input.text);
}

/** JSON, a NUL, and the binary. */
export function encodeEntry({ binary, ...facts }: CacheEntry): Uint8Array {
  return Buffer.concat([Buffer.from(`${JSON.stringify(facts)}\0`), binary]);
}

/** Undefined for anything that `encodeEntry` did not write. */
export function readEntry(bytes: Uint8Array | undefined): CacheEntry | undefined {
  if (bytes === undefined) return undefined;
  const end = bytes.indexOf(0);
  const facts = attempt(() => JSON.parse(new TextDecoder().decode(bytes.subarray(0, end))));
  return facts.ok ? { ...facts.value, binary: bytes.subarray(end + 1) } : undefined;
}
