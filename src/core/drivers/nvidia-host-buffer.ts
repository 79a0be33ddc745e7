import { CL, created, extensionLibrary } from "../../ffi/index.ts";
import { type Context, ContextState } from "../device/context.ts";
import type { DeviceFacts } from "../device/device-info.ts";
import { allocationSize, type Buffer, BufferState } from "../memory/buffer.ts";
import { live } from "../object/handle.ts";

// NVIDIA's extension cl_nv_create_buffer, through which the host sees what a kernel stores without a transfer.

const SYMBOLS = { clCreateBufferNV: ["ptr", "ptr", "u64", "u64", "usize", "ptr", "ptr"] } as const;
const MEM_LOCATION_HOST_NV = 1;
const EXTENSION = "cl_nv_create_buffer";

export function hasHostBuffers({ extensions }: DeviceFacts): boolean {
  return extensions.includes(EXTENSION);
}

/**
 * A buffer that stays in host memory, where kernels reach it over the bus. NVIDIA moves any
 * other buffer, pinned or not, to the device for a launch.
 */
export function createHostBuffer(context: Context, byteSize: number): Buffer {
  const owner = live(ContextState, "context", context);
  owner.require(({ facts }) => hasHostBuffers(facts), EXTENSION);
  const size = allocationSize(owner, "byteSize", byteSize);
  const { clCreateBufferNV } = extensionLibrary(owner.platform.address, SYMBOLS);
  const address = created("clCreateBufferNV", (status) =>
    clCreateBufferNV(owner.address, CL.MEM_READ_WRITE, MEM_LOCATION_HOST_NV, size, null, status),
  );
  return new BufferState(address, owner, CL.MEM_READ_WRITE, size).handle;
}
