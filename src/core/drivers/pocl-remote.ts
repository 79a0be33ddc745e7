import { type DeviceState, devicesOn, isAvailable } from "../device/device.ts";
import type { Native } from "../object/native.ts";

// PoCL-Remote 6.0 connects all of a client's servers to each other, and each drops the client when that link breaks.
// It does not tell the client: the devices stay available, their commands never end, and a call that needs the
// server's answer, such as a release or a buffer's first use, blocks for ever.

export const isRemote = ({ facts }: DeviceState): boolean => facts.version.includes("pocl-remote");

/** Every remote device so far. The driver stops listing one when its server dies. */
const seen = new Set<DeviceState>();

/** Gives a function that finds a device whose server's death has cut `device` off, if that can happen to it. */
export function deadServerFinder(device: DeviceState): (() => DeviceState | undefined) | undefined {
  if (!isRemote(device)) return undefined;
  for (const other of devicesOn(device.platform, "all").filter(isRemote)) seen.add(other);
  return () => seen.values().find((other) => !isAvailable(other));
}

/** Once a server has died, nothing of a context on remote devices is released, because the release would block. */
export function guardAgainstDeadServers(context: Native, devices: readonly DeviceState[]): void {
  const findDeadServer = devices.map(deadServerFinder).find(Boolean);
  if (findDeadServer) context.postpone(() => findDeadServer() !== undefined);
}
