import { choice, hostView, integer, properties, within } from "../../check.ts";
import { failure, invalid } from "../../errors.ts";
import { type Address, CL, create, propertyList, words } from "../../ffi/index.ts";
import type { Result } from "../../result.ts";
import { apiCall } from "../api-call.ts";
import { type Context, ContextState } from "../device/context.ts";
import { leastOf } from "../device/device.ts";
import { SubBufferReleaser } from "../drivers/sub-buffer-release.ts";
import { Handle, live, release } from "../object/handle.ts";
import { Native } from "../object/native.ts";
import {
  ACCESS,
  type Access,
  type MemoryInfo,
  type MemoryOptions,
  MemoryState,
  makeRoom,
  memoryBits,
  memoryOptions,
  nativeMemoryObject,
} from "./memory.ts";

/** Bytes on a device. */
export class Buffer extends Handle<"Buffer"> {
  readonly #state: BufferState;

  static stateOf(value: unknown): BufferState | undefined {
    return typeof value === "object" && value !== null && #state in value ? value.#state : undefined;
  }

  constructor(state: BufferState) {
    super("Buffer", state);
    this.#state = state;
  }

  /** The size in bytes. */
  get size(): number {
    return this.#state.byteSize;
  }
}

/** `resourceOf` for the fast path: it sees one class only, so it compiles to a few instructions. */
export const bufferStateOf = Buffer.stateOf;

export class BufferState extends MemoryState {
  static override readonly expected = "a Buffer from createBuffer";
  readonly handle: Buffer = new Buffer(this);
  /** Its address, as a kernel's argument. */
  readonly cell: Uint32Array = words([this.address]) as Uint32Array;
  #releaser: SubBufferReleaser | undefined;
  readonly byteSize: number;
  /** Where a sub-buffer starts in its parent. */
  readonly origin: number;
  /** Whoever has borrowed it from a pool, and must stay alive for as long as the buffer can be reached. */
  tenant: object | undefined;

  /** `object` is a new one of the driver's, or one whose last state was forgotten. */
  constructor(
    object: Address | Native,
    context: ContextState,
    bits: number,
    byteSize: number,
    parent?: BufferState,
    origin = 0,
  ) {
    const native =
      object instanceof Native
        ? object.hold()
        : nativeMemoryObject(object, context, parent, parent?.releaser?.add(object, origin, byteSize));
    super(native, context, bits, byteSize, parent);
    this.byteSize = byteSize;
    this.origin = origin;
  }

  get releaser(): SubBufferReleaser | undefined {
    this.#releaser ??= SubBufferReleaser.ifNeeded(this.context.quirks);
    return this.#releaser;
  }

  /** Whether two ranges of this length share memory, which they can through a parent. */
  overlaps(byteOffset: number, other: BufferState, otherByteOffset: number, byteSize: number): boolean {
    const distance = Math.abs(this.origin + byteOffset - other.origin - otherByteOffset);
    return (this.parent ?? this) === (other.parent ?? other) && distance < byteSize;
  }

  sharesMemoryWith(other: BufferState): boolean {
    return this.overlaps(0, other, 0, (this.origin < other.origin ? this : other).byteSize);
  }

  override describe(): string {
    return `${this.byteSize} bytes`;
  }
}

/** The size of one allocation, which every device of the context must allow. */
export function allocationSize(context: ContextState, name: string, byteSize: number): number {
  const limit = leastOf(context.devices, "maxMemAllocSize");
  if (Number.isInteger(byteSize) && byteSize >= 1 && byteSize <= limit) return byteSize;
  throw invalid(name, byteSize, `an integer from 1 to ${limit}, the most that the device allocates at once`);
}

function allocate(
  context: ContextState,
  byteSize: number,
  flags: Access | MemoryOptions,
  data: ArrayBufferView | null,
): Buffer {
  const options = memoryOptions(flags);
  const bits = memoryBits(options) | (data ? CL.MEM_COPY_HOST_PTR : 0);
  if (options.properties) context.requireVersion(3, "memory properties");
  makeRoom(context);
  const address = options.properties
    ? create(
        "clCreateBufferWithProperties",
        context.address,
        propertyList(properties(options.properties)),
        bits,
        byteSize,
        data,
      )
    : create("clCreateBuffer", context.address, bits, byteSize, data);
  return new BufferState(address, context, bits, byteSize).handle;
}

/** A buffer whose contents are undefined. */
export function createBuffer(
  context: Context,
  byteSize: number,
  flags: Access | MemoryOptions = "readWrite",
): Result<Buffer> {
  return apiCall(arguments, 3, () => {
    const owner = live(ContextState, "context", context);
    return allocate(owner, allocationSize(owner, "byteSize", byteSize), flags, null);
  });
}

/** A buffer that starts as a copy of `data`. */
export function createBufferFrom(
  context: Context,
  data: ArrayBufferView,
  flags: Access | MemoryOptions = "readWrite",
): Result<Buffer> {
  return apiCall(arguments, 3, () => {
    const owner = live(ContextState, "context", context);
    return allocate(owner, allocationSize(owner, "data.byteLength", hostView("data", data).byteLength), flags, data);
  });
}

/** A part of a buffer, as a buffer. `byteOffset` must be a multiple of the device's `memBaseAddrAlign / 8`. */
export function createSubBuffer(buffer: Buffer, byteOffset: number, byteSize: number, access?: Access): Result<Buffer> {
  return apiCall(arguments, 4, () => {
    const whole = live(BufferState, "buffer", buffer);
    if (whole.parent) throw failure("InvalidArgument", `buffer is ${buffer}, itself a sub-buffer. Divide its parent.`);
    within("buffer", whole.byteSize, integer("byteOffset", byteOffset), integer("byteSize", byteSize, 1));
    const alignment = Math.max(...whole.context.devices.map((device) => device.facts.memBaseAddrAlign / 8));
    if (byteOffset % alignment !== 0) {
      throw invalid("byteOffset", byteOffset, `a multiple of ${alignment}, the device's alignment`);
    }
    const bits = access === undefined ? 0 : choice("access", access, ACCESS);
    const address = create(
      "clCreateSubBuffer",
      whole.address,
      bits,
      CL.BUFFER_CREATE_TYPE_REGION,
      words([byteOffset, byteSize]),
    );
    return new BufferState(address, whole.context, bits || whole.bits, byteSize, whole, byteOffset).handle;
  });
}

/** A buffer's size, flags and context. */
export function bufferInfo(buffer: Buffer): Result<MemoryInfo> {
  return apiCall(arguments, 1, () => live(BufferState, "buffer", buffer).info());
}

/** Releases a buffer and ends its mappings. Commands that were already enqueued still find it. */
export function releaseBuffer(buffer: Buffer): Result<void> {
  return release(BufferState, "buffer", buffer, arguments);
}
