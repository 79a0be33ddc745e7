import { sessionOf } from "../compute/device.ts";
import type { ComputeDevice, DeviceArray } from "../compute/index.ts";
import { type Buffer, createQueue, mapBuffer, ok, unwrap } from "../index.ts";
import { type NumericName, numericType, type TypedArray } from "../layout/elements.ts";
import { remember } from "./memo.ts";
import { type Shape, shapeOf } from "./shape.ts";

const SLOT_BYTES = 16;
const SLOTS = 256;

/** Host memory that kernels store results in. That spares a read, which takes NVIDIA 8 µs however short it is. */
class Inbox implements Disposable {
  readonly buffer: Buffer;
  readonly freeOffsets = Array.from({ length: SLOTS }, (_, slot) => slot * SLOT_BYTES);
  bytes: Uint8Array;
  readonly #handles: DisposableStack;

  constructor(gpu: ComputeDevice, create: NonNullable<Shape["hostBuffer"]>) {
    using handles = new DisposableStack();
    // Mapping blocks, so it takes a queue with nothing in it.
    const queue = handles.use(unwrap(createQueue(gpu.context, gpu.device)));
    this.buffer = handles.use(create(gpu.context, SLOTS * SLOT_BYTES));
    this.bytes = handles.use(unwrap(mapBuffer(queue, this.buffer, "uchar", { access: "read" }))).view;
    this.#handles = handles.move();
    sessionOf(gpu).own(ok(this));
    forgotten.register(gpu, this);
  }

  get released(): boolean {
    return this.#handles.disposed;
  }

  /** A device finishes its work before it closes, so the copy holds every result that is still awaited. */
  [Symbol.dispose](): void {
    this.bytes = this.bytes.slice();
    this.#handles.dispose();
  }
}

const inboxes = new WeakMap<ComputeDevice, Inbox>();
/** A mapping has no finalizer of its own, and would keep the context for good. */
const forgotten = new FinalizationRegistry<Inbox>((inbox) => inbox[Symbol.dispose]());

/** Has `enqueue` launch a kernel that stores one value at `results[slot]`, and gives that value's components. */
export function receive(
  gpu: ComputeDevice,
  type: NumericName,
  enqueue: (results: DeviceArray | Buffer, slot: number) => void,
): Promise<TypedArray> {
  const { hostBuffer } = shapeOf(gpu);
  const inbox = hostBuffer && remember(inboxes, gpu, () => new Inbox(gpu, hostBuffer));
  const offset = inbox?.freeOffsets.at(-1);
  if (inbox === undefined || offset === undefined) {
    using results = gpu.empty(type, 1);
    enqueue(results, 0);
    return results.read();
  }

  const { byteSize, scalar } = numericType("type", type);
  enqueue(inbox.buffer, offset / byteSize);
  inbox.freeOffsets.pop();
  return gpu.finish().then(() => {
    inbox.freeOffsets.push(offset);
    return new scalar.array(inbox.bytes.slice(offset, offset + byteSize).buffer);
  });
}
