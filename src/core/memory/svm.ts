import { checkKeys, choice } from "../../check.ts";
import { failure } from "../../errors.ts";
import { type Address, CL, cl, offsetAddress, word, words } from "../../ffi/index.ts";
import type { ScalarArrays, ScalarName } from "../../layout/index.ts";
import type { Result } from "../../result.ts";
import { apiCall } from "../api-call.ts";
import { type Context, ContextState } from "../device/context.ts";
import { fillWouldWrap } from "../drivers/nvidia-large-fill.ts";
import { Handle, live, release, resourceOf } from "../object/handle.ts";
import type { Native } from "../object/native.ts";
import { Command, commandOptions, type Enqueued, type EnqueueOptions } from "../queue/command.ts";
import { type Destroy, Unretained } from "../queue/deferred-release.ts";
import { hostQueue, type Queue, type QueueState } from "../queue/queue.ts";
import { allocationSize } from "./buffer.ts";
import { type MapOptions, type Mapping, MappingState, mapRange } from "./mapping.ts";
import { ACCESS, type Access, MappableState } from "./memory.ts";
import { COPY_KEYS, type CopyRange, copyRange, fillRange, type RangeOptions } from "./range.ts";

/** Shared virtual memory: host and device see it at one address, which is its `handle`. OpenCL 2.0. */
export class Svm extends Handle<"Svm"> {
  get byteSize(): number {
    return (resourceOf(this) as SvmState).byteSize;
  }
}

const SHARING = {
  coarse: 0,
  fine: CL.MEM_SVM_FINE_GRAIN_BUFFER,
  atomics: CL.MEM_SVM_FINE_GRAIN_BUFFER | CL.MEM_SVM_ATOMICS,
} as const;

/** Options of `createSvm`. */
export interface SvmOptions {
  /**
   * `"coarse"` (the default) must be unmapped while kernels use it. `"fine"` may stay mapped.
   * `"atomics"` is fine-grained, and the host and a running kernel see each other's atomic operations.
   */
  readonly sharing?: keyof typeof SHARING;
  /** What kernels may do. Default: `"readWrite"`. */
  readonly access?: Access;
}

/** `clSVMFree` does not wait for commands, so memory that any queue has used is freed behind them all. */
function nativeSvm(address: Address, context: Native): Unretained {
  const free: Destroy = (_, markers, queue) => {
    if (queue === undefined) return cl.clSVMFree(context.address, address);
    cl.clEnqueueSVMFree(queue.address, 1, word(address), null, null, markers.length, words(markers), null);
    cl.clFlush(queue.address);
    for (const marker of markers) cl.clReleaseEvent(marker);
  };
  return new Unretained(address, free, context);
}

export class SvmState extends MappableState {
  static readonly expected = "an Svm from createSvm";
  readonly handle: Svm = new Svm("Svm", this);
  declare readonly native: Unretained;
  readonly byteSize: number;

  constructor(address: Address, context: ContextState, byteSize: number) {
    super(nativeSvm(address, context.native), context);
    this.byteSize = byteSize;
  }

  /** Notes that a command on `queue` uses this memory. */
  usedOn(queue: QueueState): this {
    this.native.usedOn(queue);
    return this;
  }

  overlaps(byteOffset: number, other: SvmState, otherByteOffset: number, byteSize: number): boolean {
    return this === other && Math.abs(byteOffset - otherByteOffset) < byteSize;
  }

  override describe(): string {
    return `${this.byteSize} bytes`;
  }
}

export function usedSvm(queue: QueueState, name: string, value: Svm): SvmState {
  return queue.context.member(SvmState, name, value).usedOn(queue);
}

/** Allocates shared virtual memory. Map it to reach it from JavaScript. */
export function createSvm(context: Context, byteSize: number, options: SvmOptions = {}): Result<Svm> {
  return apiCall(arguments, 3, () => {
    const owner = live(ContextState, "context", context);
    const { sharing = "coarse", access = "readWrite" } = checkKeys("options", options, ["sharing", "access"]);
    const bits = choice("sharing", sharing, SHARING) | choice("access", access, ACCESS);
    owner.require(
      ({ facts }) => facts.svmCapabilities?.includes(sharing),
      `shared virtual memory with "${sharing}" sharing (OpenCL 2.0)`,
    );
    const address = cl.clSVMAlloc(owner.address, bits, allocationSize(owner, "byteSize", byteSize), 0);
    if (address === null) {
      throw failure("OutOfMemory", `clSVMAlloc found no room for ${byteSize} bytes. Release memory.`);
    }
    return new SvmState(address, owner, byteSize).handle;
  });
}

/** Maps shared memory as a typed array of `type`. It blocks until the commands before it have ended. */
export function mapSvm<Type extends ScalarName>(
  queue: Queue,
  svm: Svm,
  type: Type,
  options: MapOptions & RangeOptions = {},
): Result<Mapping<ScalarArrays[Type]>> {
  return apiCall(arguments, 4, () => {
    const state = hostQueue(queue);
    const memory = usedSvm(state, "svm", svm);
    const { scalar, byteOffset, byteSize, bits } = mapRange("svm", memory, type, options);
    const address = offsetAddress(memory.address, byteOffset);
    new Command(state, options).blocking().enqueue("map", "clEnqueueSVMMap", CL.TRUE, bits, address, byteSize);
    return new MappingState(address, byteSize, scalar, state, memory).handle as Mapping<ScalarArrays[Type]>;
  });
}

/** Copies bytes between allocations of shared memory, or between separate parts of one. */
export function copySvm<WithEvent extends boolean = false>(
  queue: Queue,
  source: Svm,
  target: Svm,
  options: CopyRange & EnqueueOptions<WithEvent> = {},
): Result<Enqueued<WithEvent>> {
  return apiCall(arguments, 4, () => {
    const state = hostQueue(queue);
    const [from, to] = [usedSvm(state, "source", source), usedSvm(state, "target", target)];
    const [fromOffset, toOffset, byteSize] = copyRange(from, to, commandOptions(options, ...COPY_KEYS));
    const command = new Command(state, options);
    if (byteSize === 0) return command.skip();
    return command.enqueue(
      "copy",
      "clEnqueueSVMMemcpy",
      CL.FALSE,
      offsetAddress(to.address, toOffset),
      offsetAddress(from.address, fromOffset),
      byteSize,
    );
  });
}

/** Repeats a pattern of 1 to 128 bytes through shared memory. `offset` and `count` are in patterns. */
export function fillSvm<WithEvent extends boolean = false>(
  queue: Queue,
  svm: Svm,
  pattern: ArrayBufferView,
  options: RangeOptions & EnqueueOptions<WithEvent> = {},
): Result<Enqueued<WithEvent>> {
  return apiCall(arguments, 4, () => {
    const state = hostQueue(queue);
    const memory = usedSvm(state, "svm", svm);
    const [byteOffset, byteSize] = fillRange("svm", memory, pattern, commandOptions(options, "offset", "count"));
    const command = new Command(state, options);
    if (byteSize === 0) return command.skip();
    state.device.require(!fillWouldWrap(state, byteOffset, byteSize), "fills of shared memory past 2 GiB");
    return command.enqueue(
      "fill",
      "clEnqueueSVMMemFill",
      offsetAddress(memory.address, byteOffset),
      pattern,
      pattern.byteLength,
      byteSize,
    );
  });
}

/** Frees shared memory once the commands that use it have ended, and ends its mappings. */
export function releaseSvm(svm: Svm): Result<void> {
  return release(SvmState, "svm", svm, arguments);
}
