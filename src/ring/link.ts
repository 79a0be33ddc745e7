// The ways in which the host reaches a ring's mailbox.

import type { ComputeDevice } from "../compute/index.ts";
import {
  createHostBuffer,
  type Direction,
  enqueueMappedTransfer,
  hasCompleted,
  hasHostBuffers,
  hostQueue,
} from "../core/internal.ts";
import {
  type Buffer,
  createBuffer,
  createQueue,
  createSvm,
  type Event,
  type Kernel,
  mapBuffer,
  mapSvm,
  type Queue,
  type Result,
  releaseEvent,
  setArgBuffer,
  setArgSvm,
  unwrap,
} from "../index.ts";
import type { Plan } from "./options.ts";
import type { Resources } from "./resources.ts";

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

const NO_TRANSFERS = { upload() {}, download() {}, settled: () => true };

/** Keeps a pinned copy of the mailbox on the host. */
class CopyLink implements Link, Disposable {
  readonly bytes: Uint8Array;
  readonly #queue: Queue;
  readonly #buffer: Buffer;
  #newest: Event | undefined;

  constructor({ gpu, byteSize, owned }: LinkSetup, queue: Queue) {
    const mirror = owned.use(unwrap(createBuffer(gpu.context, byteSize, { pinned: true })));
    this.bytes = unwrap(mapBuffer(queue, mirror, "uchar")).view;
    this.#buffer = owned.use(unwrap(createBuffer(gpu.context, byteSize)));
    this.#queue = queue;
    owned.use(this);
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
    this.#setNewest(undefined);
    return true;
  }

  [Symbol.dispose](): void {
    this.#setNewest(undefined);
  }

  #transfer(direction: Direction, byteOffset: number, byteSize: number): void {
    const view = this.bytes.subarray(byteOffset, byteOffset + byteSize);
    this.#setNewest(enqueueMappedTransfer(direction, this.#queue, this.#buffer, byteOffset, view));
  }

  #setNewest(event: Event | undefined): void {
    if (this.#newest) releaseEvent(this.#newest);
    this.#newest = event;
  }
}

/** What a link is made with. */
interface LinkSetup {
  readonly gpu: ComputeDevice;
  /** The kernel's. */
  readonly queue: Queue;
  readonly byteSize: number;
  /** Takes what must be released with the ring. */
  readonly owned: Resources;
}

interface Transport {
  /** Whether it is worth a handshake, which alone shows that it works. */
  isOffered(plan: Plan): boolean;
  open(setup: LinkSetup): Link;
}

/** Fastest first. All but the last can reach a kernel while it runs. */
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
      !quirks.stallsCopiesDuringKernels &&
      (mode === "persistent" || gpu.info.deviceType === "cpu" || quirks.takesInlinePtx),
    open: (setup) =>
      new CopyLink(setup, setup.owned.useQueue(unwrap(createQueue(setup.gpu.context, setup.gpu.device)))),
  },
  sameQueue: {
    isOffered: () => true,
    open: (setup) => new CopyLink(setup, setup.queue),
  },
};
