import { checkKeys, choice, flag, type Properties } from "../../check.ts";
import { type Address, CL, call, cl } from "../../ffi/index.ts";
import type { Context, ContextState } from "../device/context.ts";
import type { DeviceState } from "../device/device.ts";
import { isRemote } from "../drivers/pocl-remote.ts";
import { Resource } from "../object/handle.ts";
import { boolean, type Info, number, numbers, oneOf, readInfo, someOf } from "../object/info.ts";
import { Native } from "../object/native.ts";
import { collectIfDue, type WeakResource } from "../object/weak-resource.ts";
import { endingWithWorker } from "../object/worker-end.ts";
import type { Buffer } from "./buffer.ts";
import type { Image } from "./image.ts";
import type { Pipe } from "./pipe.ts";

// What buffers, images and pipes have in common.

/** Any OpenCL memory object. */
export type Memory = Buffer | Image | Pipe;

export const ACCESS = {
  readWrite: CL.MEM_READ_WRITE,
  readOnly: CL.MEM_READ_ONLY,
  writeOnly: CL.MEM_WRITE_ONLY,
} as const;

const HOST_ACCESS = {
  readWrite: 0,
  readOnly: CL.MEM_HOST_READ_ONLY,
  writeOnly: CL.MEM_HOST_WRITE_ONLY,
  none: CL.MEM_HOST_NO_ACCESS,
} as const;

/** What kernels may do with a memory object. */
export type Access = keyof typeof ACCESS;

/** How a buffer or an image may be used, and where it lives. */
export interface MemoryOptions {
  /** What kernels may do. Default: `"readWrite"`. */
  readonly access?: Access;
  /** What the host may do. Default: `"readWrite"`. */
  readonly hostAccess?: keyof typeof HOST_ACCESS;
  /** Allocate in host memory that the device reaches at bus speed. Map it to get a view. */
  readonly pinned?: boolean;
  /** Extensions' memory properties. They are unchecked. OpenCL 3.0. */
  readonly properties?: Properties;
}

export function memoryOptions(flags: Access | MemoryOptions): MemoryOptions {
  return typeof flags === "string"
    ? { access: flags }
    : checkKeys("flags", flags, ["access", "hostAccess", "pinned", "properties"]);
}

export function memoryBits({ access = "readWrite", hostAccess = "readWrite", pinned }: MemoryOptions): number {
  const placement = flag("pinned", pinned) ? CL.MEM_ALLOC_HOST_PTR : 0;
  return choice("access", access, ACCESS) | choice("hostAccess", hostAccess, HOST_ACCESS) | placement;
}

export const IMAGE_TYPES = {
  image1d: CL.MEM_OBJECT_IMAGE1D,
  image1dArray: CL.MEM_OBJECT_IMAGE1D_ARRAY,
  image1dBuffer: CL.MEM_OBJECT_IMAGE1D_BUFFER,
  image2d: CL.MEM_OBJECT_IMAGE2D,
  image2dArray: CL.MEM_OBJECT_IMAGE2D_ARRAY,
  image3d: CL.MEM_OBJECT_IMAGE3D,
} as const;

const MEMORY_FLAGS = {
  ...ACCESS,
  hostReadOnly: CL.MEM_HOST_READ_ONLY,
  hostWriteOnly: CL.MEM_HOST_WRITE_ONLY,
  hostNoAccess: CL.MEM_HOST_NO_ACCESS,
  pinned: CL.MEM_ALLOC_HOST_PTR,
  fromData: CL.MEM_COPY_HOST_PTR,
} as const;

const MEMORY_INFO = {
  memoryType: [CL.MEM_TYPE, oneOf({ buffer: CL.MEM_OBJECT_BUFFER, pipe: CL.MEM_OBJECT_PIPE, ...IMAGE_TYPES })],
  flags: [CL.MEM_FLAGS, someOf(MEMORY_FLAGS)],
  byteSize: [CL.MEM_SIZE, number],
  byteOffset: [CL.MEM_OFFSET, number],
  mapCount: [CL.MEM_MAP_COUNT, number],
  referenceCount: [CL.MEM_REFERENCE_COUNT, number],
  hostPointer: [CL.MEM_HOST_PTR, number, 1],
  usesSvmPointer: [CL.MEM_USES_SVM_POINTER, boolean, 2],
  properties: [CL.MEM_PROPERTIES, numbers, 3],
} as const;

/** What `bufferInfo` gives, and `imageInfo` and `pipeInfo` add to. */
export interface MemoryInfo extends Info<typeof MEMORY_INFO> {
  readonly context: Context;
  /** The buffer that a sub-buffer or an image was made from. */
  readonly parent: Buffer | undefined;
}

/** Comes before an allocation: frees forgotten memory, if there may be much of it. */
export function makeRoom({ devices }: ContextState): void {
  collectIfDue((devices[0] as DeviceState).facts);
}

/** Memory that the host can map. Releasing it ends its mappings, so that no view outlives it. */
export abstract class MappableState extends Resource {
  readonly mappings = new Set<Resource>();
  readonly context: ContextState;

  constructor(native: Native, context: ContextState, byteSize?: number) {
    super(native, byteSize);
    this.context = context;
  }

  override release(): void {
    for (const mapping of this.mappings) mapping.release();
    super.release();
  }
}

/** `release` is for a sub-buffer that must wait its turn. */
export function nativeMemoryObject(
  address: Address,
  context: ContextState,
  parent?: MemoryState,
  release?: (address: Address) => unknown,
): Native {
  // The end of a Worker releases in any order, and waits for each release. Some drivers crash or hang on that.
  const mayEndWithWorker = parent === undefined && !context.devices.some(isRemote);
  const ordinary = mayEndWithWorker ? endingWithWorker(address) : cl.clReleaseMemObject;
  return listedNative(address, (parent ?? context).native, context.memoryAt, release ?? ordinary);
}

// Apart from the states, which its closure must not keep alive: see Native.
function listedNative(
  address: Address,
  parent: Native,
  memoryAt: Map<unknown, Native>,
  release: (address: Address) => unknown,
): Native {
  const destroy = (): void => {
    memoryAt.delete(address);
    release(address);
  };
  const native = new Native(address, destroy, [parent]);
  memoryAt.set(address, native);
  return native;
}

export abstract class MemoryState extends MappableState {
  static readonly expected: string = "a Buffer, an Image or a Pipe";
  declare readonly weak: WeakResource<this>;
  readonly bits: number;
  readonly parent: MemoryState | undefined;

  constructor(native: Native, context: ContextState, bits: number, byteSize: number, parent?: MemoryState) {
    super(native, context, parent ? 0 : byteSize);
    this.bits = bits;
    this.parent = parent;
  }

  info(): MemoryInfo {
    const info = readInfo("clGetMemObjectInfo", [this.address], MEMORY_INFO, this.context.version);
    return { ...info, context: this.context.handle, parent: this.parent?.handle as Buffer | undefined };
  }

  override retain(): void {
    call("clRetainMemObject", this.address);
  }
}
