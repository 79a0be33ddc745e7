import { query } from "../../ffi/index.ts";
import { type Device, DeviceState } from "../device/device.ts";
import { live } from "../object/handle.ts";
import { number } from "../object/info.ts";

const EXTENSION = "cl_nv_device_attribute_query";
const [MAJOR, MINOR] = [0x4000, 0x4001];

/** Which instructions an NVIDIA GPU has, as in 86 for compute capability 8.6. It is 0 for any other device. */
export function computeCapability(device: Device): number {
  const { address, facts } = live(DeviceState, "device", device);
  if (!facts.extensions.includes(EXTENSION)) return 0;
  const part = (parameter: number): number => number(query("clGetDeviceInfo", [address], parameter));
  return 10 * part(MAJOR) + part(MINOR);
}
