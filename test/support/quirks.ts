import { PlatformState } from "../../src/core/device/platform.ts";
import { detectQuirks } from "../../src/core/drivers/quirks.ts";
import { live } from "../../src/core/object/handle.ts";
import { getPlatforms, unwrap } from "../../src/index.ts";

/** NVIDIA's workarounds, which any driver can run. Its abilities, which others lack, are left out. */
export const NVIDIA_WORKAROUNDS = Object.fromEntries(
  Object.entries(detectQuirks("NVIDIA CUDA", "OpenCL 3.0 CUDA")).filter(
    ([name, isOn]) => isOn && !/^(takes|understates)/.test(name),
  ),
);

/**
 * Switches quirks on or off, as in `{ fillsIn32Bits: true }`, on every driver until the result is disposed.
 * Contexts and devices that are opened meanwhile keep them for good; those that were open already do not get them.
 */
export function forceQuirks(changes) {
  const restore = new DisposableStack();
  for (const handle of unwrap(getPlatforms())) {
    const platform = live(PlatformState, "platform", handle);
    const { quirks } = platform;
    const unknown = Object.keys(changes).find((name) => !(name in quirks));
    if (unknown) throw new Error(`There is no quirk named ${unknown}.`);
    platform.quirks = { ...quirks, ...changes };
    restore.defer(() => {
      platform.quirks = quirks;
    });
  }
  return restore;
}
