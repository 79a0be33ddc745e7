import { within } from "../../check.ts";
import { CL } from "../../ffi/index.ts";
import { type Buffer, BufferState } from "../memory/buffer.ts";
import { Command } from "../queue/command.ts";
import type { Event } from "../queue/event.ts";
import { hostQueue, type Queue } from "../queue/queue.ts";
import { type Direction, TRANSFER_CALLS } from "./staging-ring.ts";

/**
 * Enqueues a transfer between a buffer and a mapping's view, and gives its event without waiting. The driver uses the
 * view after this returns, so it must be mapped memory, and stay mapped until the event has ended.
 */
export function enqueueMappedTransfer(
  direction: Direction,
  queue: Queue,
  buffer: Buffer,
  byteOffset: number,
  view: ArrayBufferView,
): Event {
  const target = hostQueue(queue);
  const { address, byteSize } = target.context.member(BufferState, "buffer", buffer);
  within("buffer", byteSize, byteOffset, view.byteLength);
  const command = new Command(target, { event: true });
  return command.enqueue(direction, TRANSFER_CALLS[direction], address, CL.FALSE, byteOffset, view.byteLength, view);
}
