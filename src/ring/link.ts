import type { ComputeDevice } from "../compute/index.ts";
import {
  BufferState,
  Command,
  createHostBuffer,
  type Direction,
  EventState,
  hasEnded,
  hasHostBuffers,
  hostQueue,
  live,
  TRANSFER_CALLS,
} from "../core/internal.ts";
import {
  type Buffer,
  createBuffer,
  createQueue,
  createSvm,
  type Event,
  finishAsync,
  type Kernel,
  mapBuffer,
  mapSvm,
  type Queue,
  type Result,
  releaseEvent,
  setArgBuffer,
  setArgSvm,
  unwrap,
  wait,
} from "../index.ts";
import type { Plan } from "./options.ts";

/**
 * How messages reach the kernel: through shared virtual memory with atomics, through host memory that an NVIDIA GPU
 * reads over the bus, by copies on a second queue while it runs, or by copies between its launches.
 */
export type RingTransport = "svm" | "hostMemory" | "secondQueue" | "sameQueue";

/** The host's way to the mailbox. Transfers run in order, and never block. */
export interface Link {
  /** The mailbox itself, or a copy that the transfers keep up to date. */
  readonly bytes: Uint8Array;
  /** Makes the mailbox a kernel's argument. */
  bind(kernel: Kernel, index: number): Result<void>;
  upload(byteOffset: number, byteSize: number): void;
  download(byteOffset: number, byteSize: number): void;
  /** Whether the transfers so far have ended. */
  settled(): boolean;
}

/** Whether a command has ended. Throws if it failed. */
export function hasCompleted(event: Event): boolean {
  if (!hasEnded(live(EventState, "event", event))) return false;
  unwrap(wait([event]));
  return true;
}

const NO_TRANSFERS = { upload() {}, download() {}, settled: () => true };

class CopyLink implements Link {
  readonly bytes: Uint8Array;
  readonly #queue: Queue;
  readonly #buffer: Buffer;
  #newest: Event | undefined;

  constructor({ gpu, byteSize, owned }: Site, queue: Queue) {
    const mirror = owned.use(unwrap(createBuffer(gpu.context, byteSize, { pinned: true })));
    this.bytes = unwrap(mapBuffer(queue, mirror, "uchar")).view;
    this.#buffer = owned.use(unwrap(createBuffer(gpu.context, byteSize)));
    this.#queue = queue;
    owned.defer(async () => {
      await finishAsync(queue);
      this.#follow(undefined);
    });
  }

  bind(kernel: Kernel, index: number): Result<void> {
    return setArgBuffer(kernel, index, this.#buffer);
  }

  upload(byteOffset: number, byteSize: number): void {
    this.#transfer("write", byteOffset, byteSize);
  }

  download(byteOffset: number, byteSize: number): void {
    this.#transfer("read", byteOffset, byteSize);
  }

  settled(): boolean {
    if (this.#newest === undefined) return true;
    hostQueue(this.#queue).start();
    if (!hasCompleted(this.#newest)) return false;
    this.#follow(undefined);
    return true;
  }

  /** The mirror is the driver's own memory, so it may keep the pointer after the call. */
  #transfer(direction: Direction, byteOffset: number, byteSize: number): void {
    const command = new Command(hostQueue(this.#queue), { event: true });
    const { address } = live(BufferState, "buffer", this.#buffer);
    const host = this.bytes.subarray(byteOffset);
    const blocking = 0;
    this.#follow(command.enqueue(direction, TRANSFER_CALLS[direction], address, blocking, byteOffset, byteSize, host));
  }

  #follow(event: Event | undefined): void {
    if (this.#newest) releaseEvent(this.#newest);
    this.#newest = event;
  }
}

/** What a link is made with. */
interface Site {
  readonly gpu: ComputeDevice;
  /** The kernel's. */
  readonly queue: Queue;
  readonly byteSize: number;
  /** Takes what must be released with the ring. */
  readonly owned: AsyncDisposableStack;
}

interface Transport {
  /** Whether it is worth a handshake, which alone shows that it works. */
  isOffered(plan: Plan): boolean;
  open(site: Site): Link;
}

/** From the fastest. All but the last serve a kernel while it runs. */
export const TRANSPORTS: Readonly<Record<RingTransport, Transport>> = {
  svm: {
    isOffered: ({ gpu }) => gpu.info.svmCapabilities?.includes("atomics") === true,
    open({ gpu, queue, byteSize, owned }) {
      const svm = owned.use(unwrap(createSvm(gpu.context, byteSize, { sharing: "atomics" })));
      const bytes = unwrap(mapSvm(queue, svm, "uchar")).view;
      return { ...NO_TRANSFERS, bytes, bind: (kernel, index) => setArgSvm(kernel, index, svm) };
    },
  },
  hostMemory: {
    isOffered: ({ gpu }) => hasHostBuffers(gpu.info),
    open({ gpu, queue, byteSize, owned }) {
      const buffer = owned.use(createHostBuffer(gpu.context, byteSize));
      const bytes = unwrap(mapBuffer(queue, buffer, "uchar")).view;
      return { ...NO_TRANSFERS, bytes, bind: (kernel, index) => setArgBuffer(kernel, index, buffer) };
    },
  },
  secondQueue: {
    // Without a fence that reaches the host, a GPU could pass the handshake and still show a position before its replies.
    isOffered: ({ gpu, quirks, mode }) =>
      mode === "persistent" || gpu.info.deviceType === "cpu" || quirks.takesInlinePtx,
    open: (site) => new CopyLink(site, site.owned.use(unwrap(createQueue(site.gpu.context, site.gpu.device)))),
  },
  sameQueue: {
    isOffered: () => true,
    open: (site) => new CopyLink(site, site.queue),
  },
};
