// Whether a device can run a translated function, be it a kernel, an algorithm's formula or a ring's handler.

import type { Translation } from "../../codegen/index.ts";
import { quirksOf } from "../../core/internal.ts";
import { failure } from "../../errors.ts";
import type { Device, DeviceInfo } from "../../index.ts";

/** PoCL keeps the arrays of all a group's work-items on a stack of 8 MiB, some twice, and crashes if they overflow it. */
const STACK_BYTES = 2 ** 21;
/** The package itself chooses groups of up to this size there, and the limits on a function's arrays allow for them. */
const ALWAYS_FITS = 256;

/** `label` names the function in the error. */
export function requireExtensions(info: DeviceInfo, label: string, extensions: readonly string[]): void {
  for (const name of extensions) {
    if (info.extensions.includes(name)) continue;
    throw failure("Unsupported", `${label} needs ${name}, which ${info.name} lacks. Use 32-bit types, such as float.`);
  }
}

/** The most work-items that a group has room for, given the arrays that the function makes in each. */
export function largestGroupFor(device: Device, { privateBytes }: Translation): number {
  return quirksOf(device).keepsGroupOnStack ? Math.max(ALWAYS_FITS, Math.floor(STACK_BYTES / privateBytes)) : Infinity;
}
