import { checkKeys, choice } from "../../check.ts";
import { failure, invalid } from "../../errors.ts";
import { type Address, CL, create, nativeMemory } from "../../ffi/index.ts";
import {
  MAX_VIEW_BYTES,
  SCALARS,
  type Scalar,
  type ScalarArrays,
  type ScalarName,
  type TypedArray,
} from "../../layout/index.ts";
import { attempt, type Result } from "../../result.ts";
import { apiCall } from "../api-call.ts";
import { Handle, live, Resource, resourceOf } from "../object/handle.ts";
import { Native } from "../object/native.ts";
import { tryThenWatch } from "../object/poll.ts";
import { outlastingWorker } from "../object/worker-end.ts";
import { Command, commandOptions, type Enqueued, type EnqueueOptions } from "../queue/command.ts";
import { hostQueue, type Queue, type QueueState } from "../queue/queue.ts";
import type { Dependency } from "../queue/raw-enqueue.ts";
import { type Buffer, BufferState } from "./buffer.ts";
import { ViewWatcher } from "./forgotten-view.ts";
import { type MappableState, MemoryState } from "./memory.ts";
import { elementRange, type RangeOptions } from "./range.ts";

/** Device memory as a typed array, without a copy. `unmap` or `using` ends it, and detaches the view. */
export class Mapping<View extends TypedArray = TypedArray> extends Handle<"Mapping"> {
  get view(): View {
    return (resourceOf(this) as MappingState).view as View;
  }
}

const MAP_ACCESS = {
  readWrite: CL.MAP_READ | CL.MAP_WRITE,
  read: CL.MAP_READ,
  write: CL.MAP_WRITE,
  overwrite: CL.MAP_WRITE_INVALIDATE_REGION,
} as const;

/** Options of `mapBuffer`, `mapImage` and `mapSvm`. */
export interface MapOptions extends Pick<EnqueueOptions, "waitFor"> {
  /** What the host will do. `"overwrite"` promises to write it all, which spares the download. Default: `"readWrite"`. */
  readonly access?: keyof typeof MAP_ACCESS;
}

export function mapBits({ access = "readWrite" }: MapOptions): number {
  return choice("access", access, MAP_ACCESS);
}

/** Every open mapping, by its ArrayBuffer. So a view keeps its mapping alive, and that keeps the memory. */
const mappings = new WeakMap<ArrayBufferLike, MappingState>();
/** The mappings without a watcher. None is ever finalized: its memory may live on in a transferred ArrayBuffer. */
const unwatched = new Set<MappingState>();

/** The mapping that a typed array looks into, if any. */
export function mappingUnder(view: ArrayBufferView): MappingState | undefined {
  return mappings.get(view.buffer);
}

// Apart from the state, which its closure must not keep alive: see Native.
function nativeMapping(address: Address, parents: Native[], memory?: Address, watcher?: ViewWatcher): Native {
  // The view may have been sent to another thread.
  const letGo = memory === undefined ? () => {} : outlastingWorker(memory);
  return new Native(address, () => (watcher ? watcher.end(address, letGo) : letGo()), parents);
}

export class MappingState extends Resource {
  static readonly expected = "a Mapping from mapBuffer, mapImage or mapSvm";
  readonly handle: Mapping = new Mapping("Mapping", this);
  readonly view: TypedArray;
  /** Transfers for which the driver uses this memory directly. The unmap waits for them. */
  readonly inFlight = new Set<Dependency>();
  readonly #memory: ArrayBuffer;
  readonly #watcher: ViewWatcher | undefined;
  readonly queue: QueueState;
  readonly owner: MappableState;

  constructor(
    address: Address,
    byteSize: number,
    scalar: Scalar,
    queue: QueueState,
    owner: MappableState,
    watcher?: ViewWatcher,
  ) {
    const memory = owner instanceof MemoryState ? owner.address : undefined;
    super(nativeMapping(address, [queue.native, owner.native], memory, watcher), 0);
    this.queue = queue;
    this.owner = owner;
    this.#watcher = watcher;
    this.#memory = watcher ? watcher.memoryAt(address, byteSize) : nativeMemory(address, byteSize);
    this.view = new scalar.array(this.#memory);
    mappings.set(this.#memory, this);
    owner.mappings.add(this);
    if (watcher === undefined) unwatched.add(this);
  }

  unmap<WithEvent extends boolean>(options: EnqueueOptions<WithEvent>): Enqueued<WithEvent> {
    const command = new Command(this.queue, options);
    if (this.#memory.detached) {
      // The memory stays mapped for good: the transferred ArrayBuffer still points at it.
      this.native.hold();
      this.#end();
      throw failure(
        "InvalidArgument",
        "The mapping's ArrayBuffer was transferred, so it can never be unmapped. Copy a view with slice() instead.",
      );
    }
    if (!this.#detach()) {
      throw failure(
        "InvalidArgument",
        "An asynchronous call, such as a file write, still uses the mapping's view. Await it first.",
      );
    }
    for (const transfer of this.inFlight) command.after(transfer);
    try {
      return this.owner instanceof MemoryState
        ? command.enqueue("unmap", "clEnqueueUnmapMemObject", this.owner.address, this.address)
        : command.enqueue("unmap", "clEnqueueSVMUnmap", this.address);
    } finally {
      this.#end();
    }
  }

  /** While Bun's file or zlib code holds an ArrayBuffer, `transfer` leaves it attached without a word. */
  #detach(): boolean {
    attempt(() => this.#memory.transfer(0));
    return this.#memory.detached;
  }

  #end(): void {
    if (this.#watcher) this.#watcher.isUnmapped = true;
    mappings.delete(this.#memory);
    unwatched.delete(this);
    this.owner.mappings.delete(this);
    super.release();
  }

  override describe(): string {
    return `${this.view.byteLength} bytes`;
  }

  /** A disposal cannot report an error, so it tries again for as long as the view is busy. */
  override release(): void {
    tryThenWatch(() => this.released || attempt(() => this.unmap({})).ok || this.released);
  }
}

/** The checked range of a buffer or of shared memory to map. */
export function mapRange(
  name: string,
  memory: { byteSize: number },
  type: ScalarName,
  options: MapOptions & RangeOptions,
) {
  const scalar = choice("type", type, SCALARS);
  const [byteOffset, byteSize] = elementRange(
    name,
    memory,
    scalar.byteSize,
    checkKeys("options", options, ["offset", "count", "access", "waitFor"]),
  );
  if (byteSize === 0 || byteSize > MAX_VIEW_BYTES) {
    throw invalid(
      "count",
      byteSize / scalar.byteSize,
      `1 to ${MAX_VIEW_BYTES / scalar.byteSize}, the most that a typed array holds`,
    );
  }
  return { scalar, byteOffset, byteSize, bits: mapBits(options) };
}

function mapBytes(
  command: Command<boolean>,
  memory: BufferState,
  bits: number,
  byteOffset: number,
  byteSize: number,
): Address {
  const { queue } = command;
  let address!: Address;
  command.blocking().submit("map", (...events) => {
    address = create(
      "clEnqueueMapBuffer",
      queue.address,
      memory.address,
      CL.TRUE,
      bits,
      byteOffset,
      byteSize,
      ...events,
    );
  });
  return address;
}

/** Maps a buffer, or a part of it, as a typed array of `type`. It blocks until the commands before it have ended. */
export function mapBuffer<Type extends ScalarName>(
  queue: Queue,
  buffer: Buffer,
  type: Type,
  options: MapOptions & RangeOptions = {},
): Result<Mapping<ScalarArrays[Type]>> {
  return apiCall(arguments, 4, () => {
    const state = hostQueue(queue);
    const memory = state.context.member(BufferState, "buffer", buffer);
    const { scalar, byteOffset, byteSize, bits } = mapRange("buffer", memory, type, options);
    const address = mapBytes(new Command(state, options), memory, bits, byteOffset, byteSize);
    return new MappingState(address, byteSize, scalar, state, memory).handle as Mapping<ScalarArrays[Type]>;
  });
}

/** Maps a whole buffer until it is released, or until both it and every view of it have been collected. */
export function mapUntilForgotten(queue: Queue, buffer: Buffer, scalar: Scalar): TypedArray {
  const state = hostQueue(queue);
  const { context, device } = state;
  const memory = context.member(BufferState, "buffer", buffer);
  const address = mapBytes(new Command(state, {}), memory, MAP_ACCESS.readWrite, 0, memory.byteSize);
  // A watcher needs Bun's C compiler and a temporary folder. Without them, only a release ends the mapping.
  const watcher = attempt(
    () => new ViewWatcher({ context: context.address, device: device.address, buffer: memory.native }),
  );
  return new MappingState(address, memory.byteSize, scalar, state, memory, watcher.ok ? watcher.value : undefined).view;
}

/** Detaches a mapping's view and gives the memory back to the device, on the queue that mapped it. */
export function unmap<WithEvent extends boolean = false>(
  mapping: Mapping,
  options: EnqueueOptions<WithEvent> = {},
): Result<Enqueued<WithEvent>> {
  return apiCall(arguments, 2, () => live(MappingState, "mapping", mapping).unmap(commandOptions(options)));
}
