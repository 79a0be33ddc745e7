// A large blocking transfer, on threads. Each chunk is enqueued when its staging block is ready for it.

import {
  type Address,
  adviseFilling,
  bytesOf,
  CL,
  call,
  check,
  cl,
  copyThreads,
  loadWord,
  prepareCopyThreads,
  wordCells,
} from "../../ffi/index.ts";
import type { BufferState } from "../memory/buffer.ts";
import { mappingUnder } from "../memory/mapping.ts";
import type { Command, Enqueued } from "../queue/command.ts";
import { NO_GATES } from "../queue/gate.ts";
import type { QueueState } from "../queue/queue.ts";
import type { Enqueue } from "../queue/raw-enqueue.ts";
import { type Direction, StagingRing, TRANSFER_CALLS } from "./staging-ring.ts";
import { threadsFor } from "./threads.ts";

/** A transfer of less than this would be over before the threads are ready. */
const OUTLASTS_PREPARING_BYTES = 2 ** 26;

/** The ring for a blocking transfer, or undefined if the driver's own call would be as quick. */
export function ringIfQuicker(queue: QueueState, view: ArrayBufferView): StagingRing | undefined {
  const threads = threadsFor(queue.device, view.byteLength, "blocking");
  if (threads === 1 || mappingUnder(view)) return undefined;
  prepareCopyThreads();
  if (copyThreads() !== "ready" && view.byteLength < OUTLASTS_PREPARING_BYTES) return undefined;
  return new StagingRing(queue, view.byteLength, threads, "blocking");
}

export function transferThrough<WithEvent extends boolean>(
  ring: StagingRing,
  direction: Direction,
  command: Command<WithEvent>,
  [buffer, byteOffset]: readonly [BufferState, number],
  view: ArrayBufferView,
): Enqueued<WithEvent> {
  const { queue } = command;
  const name = TRANSFER_CALLS[direction];
  const host = bytesOf(view);
  if (direction === "read") adviseFilling(host);
  const ownCell = wordCells(1);
  /** The events of the chunks that are under way, oldest first. */
  const events: Address[] = [];
  let ended = 0;

  function awaitOldest(): number {
    const address = events.shift() as Address;
    const status = queue.context.strategy.wait({ address, queue, gates: NO_GATES });
    cl.clReleaseEvent(address);
    return status;
  }

  function finishOldest(): void {
    check(awaitOldest(), name);
    if (direction === "read") ring.copy(direction, ended, host);
    ended++;
  }

  const partFor =
    (chunk: number): Enqueue =>
    (target, count, waitList, commandCell) => {
      if (events.length === ring.depth) finishOldest();
      if (direction === "write") ring.copy(direction, chunk, host);
      const range = [byteOffset + chunk * ring.chunkBytes, ring.lengthOf(chunk), ring.addressOf(chunk)] as const;
      call(name, target, buffer.address, CL.FALSE, ...range, count, waitList, commandCell ?? ownCell);
      const event = loadWord(commandCell ?? ownCell) as Address;
      if (commandCell) cl.clRetainEvent(event);
      events.push(event);
      queue.start();
    };

  using onFailure = new DisposableStack();
  // The device may still be using the blocks.
  onFailure.defer(() => {
    while (events.length > 0) awaitOldest();
  });
  const parts = Array.from({ length: ring.chunks }, (_, chunk) => partFor(chunk));
  const enqueued = onFailure.use(command.enqueueParts(direction, parts));
  while (events.length > 0) finishOldest();
  onFailure.move();
  return enqueued;
}
