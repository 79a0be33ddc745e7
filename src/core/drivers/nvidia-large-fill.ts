import type { Address } from "../../ffi/index.ts";
import { unwrap } from "../../result.ts";
import { type BufferState, createBuffer } from "../memory/buffer.ts";
import { Command, type Enqueued, type EnqueueOptions } from "../queue/command.ts";
import type { QueueState } from "../queue/queue.ts";

/** NVIDIA counts a fill's offset and size in 32 bits: past that it fills the wrong bytes, or hangs. Its copies are right. */
export function fillWouldWrap(queue: QueueState, byteOffset: number, byteSize: number): boolean {
  return queue.context.quirks.fillsIn32Bits && byteOffset + byteSize > 2 ** 31;
}

/** The way round that: fills a small buffer, and copies it across the range. */
export function fillByTiles<WithEvent extends boolean>(
  queue: QueueState,
  target: BufferState,
  pattern: ArrayBufferView,
  [byteOffset, byteSize]: readonly [number, number],
  options: EnqueueOptions<WithEvent>,
  tileBytes = 2 ** 26,
): Enqueued<WithEvent> {
  using owned = new DisposableStack();
  const tile = owned.use(unwrap(createBuffer(queue.context.handle, Math.min(tileBytes, byteSize))));
  const source = tile.handle as Address;
  const first = new Command(queue, { waitFor: options.waitFor, event: true });
  let last = owned.use(first.enqueue("fill", "clEnqueueFillBuffer", source, pattern, pattern.byteLength, 0, tile.size));
  for (let done = 0; done < byteSize; done += tile.size) {
    const range = [0, byteOffset + done, Math.min(tile.size, byteSize - done)] as const;
    last = owned.use(
      new Command(queue, { waitFor: [last], event: true }).enqueue(
        "fill",
        "clEnqueueCopyBuffer",
        source,
        target.address,
        ...range,
      ),
    );
  }
  return new Command(queue, { waitFor: [last], event: options.event }).skip();
}
