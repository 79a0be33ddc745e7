import { checkKeys, hostView, integer } from "../../check.ts";
import { invalid } from "../../errors.ts";
import { CL } from "../../ffi/index.ts";
import { NUMERIC_TYPES, type NumericType, numericArray, type ScalarArrays, uninitialized } from "../../layout/index.ts";
import type { Result } from "../../result.ts";
import { apiCall } from "../api-call.ts";
import { fillByTiles, fillWouldWrap } from "../drivers/nvidia-large-fill.ts";
import { type Buffer, BufferState } from "../memory/buffer.ts";
import {
  COPY_KEYS,
  type CopyRange,
  copyRange,
  elementRange,
  fillRange,
  type RangeOptions,
  type TransferOptions,
  transferOffset,
} from "../memory/range.ts";
import { Command, commandOptions, type Enqueued, type EnqueueOptions } from "../queue/command.ts";
import { hostQueue, type Queue } from "../queue/queue.ts";
import { ringIfQuicker, transferThrough } from "./staged.ts";
import { type Direction, TRANSFER_CALLS } from "./staging-ring.ts";

// Reads and writes here block. That is what makes it safe to hand the driver the caller's own memory.

function transfer<WithEvent extends boolean>(
  direction: Direction,
  queue: Queue,
  buffer: Buffer,
  view: ArrayBufferView,
  options: TransferOptions<WithEvent>,
): Enqueued<WithEvent> {
  const target = hostQueue(queue);
  const memory = target.context.member(BufferState, "buffer", buffer);
  const { offset } = commandOptions(options, "offset");
  const command = new Command(target, options);
  const byteOffset = transferOffset("buffer", memory, hostView(direction === "read" ? "into" : "data", view), offset);
  if (view.byteLength === 0) return command.skip();
  command.blocking();
  using ring = ringIfQuicker(target, view);
  if (ring) return transferThrough(ring, direction, command, [memory, byteOffset], view);
  return command.enqueue(
    direction,
    TRANSFER_CALLS[direction],
    memory.address,
    CL.TRUE,
    byteOffset,
    view.byteLength,
    view,
  );
}

/** Writes any typed array to a buffer, and blocks until that is done. */
export function writeBuffer<WithEvent extends boolean = false>(
  queue: Queue,
  buffer: Buffer,
  data: ArrayBufferView,
  options: TransferOptions<WithEvent> = {},
): Result<Enqueued<WithEvent>> {
  return apiCall(arguments, 4, () => transfer("write", queue, buffer, data, options));
}

/** Fills any typed array from a buffer, and blocks until that is done. */
export function readBuffer<WithEvent extends boolean = false>(
  queue: Queue,
  buffer: Buffer,
  into: ArrayBufferView,
  options: TransferOptions<WithEvent> = {},
): Result<Enqueued<WithEvent>> {
  return apiCall(arguments, 4, () => transfer("read", queue, buffer, into, options));
}

function writerOf<Name extends "float" | "int">(name: Name) {
  return function write<WithEvent extends boolean = false>(
    queue: Queue,
    buffer: Buffer,
    data: ScalarArrays[Name] | readonly number[],
    options: TransferOptions<WithEvent> = {},
  ): Result<Enqueued<WithEvent>> {
    return apiCall(arguments, 4, () =>
      transfer("write", queue, buffer, numericArray(NUMERIC_TYPES.get(name) as NumericType, "data", data), options),
    );
  };
}

function readerOf<Name extends "float" | "int">(name: Name) {
  return function read(
    queue: Queue,
    buffer: Buffer,
    count: number,
    options: Omit<TransferOptions, "event"> = {},
  ): Result<ScalarArrays[Name]> {
    return apiCall(arguments, 4, () => {
      const { scalar } = NUMERIC_TYPES.get(name) as NumericType;
      const { byteSize } = scalar;
      const { offset } = checkKeys("options", options, ["offset", "waitFor"]);
      // Checked before the array is made, so that an absurd count is refused and not allocated.
      const memory = hostQueue(queue).context.member(BufferState, "buffer", buffer);
      const room = elementRange("buffer", memory, byteSize, { offset })[1] / byteSize;
      if (integer("count", count) > room) {
        throw invalid("count", count, `at most ${room}, the ${name}s up to the end of ${buffer}`);
      }
      const into = uninitialized(scalar, count);
      transfer("read", queue, buffer, into, options);
      return into as ScalarArrays[Name];
    });
  };
}

/** Writes floats to a buffer, and blocks until that is done. */
export const writeBufferF32 = writerOf("float");
/** Writes 32-bit integers to a buffer, and blocks until that is done. Plain numbers are range-checked. */
export const writeBufferI32 = writerOf("int");
/** Reads `count` floats from a buffer, once the commands before it have ended. */
export const readBufferF32 = readerOf("float");
/** Reads `count` 32-bit integers from a buffer, once the commands before it have ended. */
export const readBufferI32 = readerOf("int");

/** Copies bytes between buffers, or between separate parts of one. */
export function copyBuffer<WithEvent extends boolean = false>(
  queue: Queue,
  source: Buffer,
  target: Buffer,
  options: CopyRange & EnqueueOptions<WithEvent> = {},
): Result<Enqueued<WithEvent>> {
  return apiCall(arguments, 4, () => {
    const state = hostQueue(queue);
    const from = state.context.member(BufferState, "source", source);
    const to = state.context.member(BufferState, "target", target);
    const range = copyRange(from, to, commandOptions(options, ...COPY_KEYS));
    const command = new Command(state, options);
    return range[2] === 0
      ? command.skip()
      : command.enqueue("copy", "clEnqueueCopyBuffer", from.address, to.address, ...range);
  });
}

/** Repeats a pattern of 1 to 128 bytes through a buffer. `offset` and `count` are in patterns. */
export function fillBuffer<WithEvent extends boolean = false>(
  queue: Queue,
  buffer: Buffer,
  pattern: ArrayBufferView,
  options: RangeOptions & EnqueueOptions<WithEvent> = {},
): Result<Enqueued<WithEvent>> {
  return apiCall(arguments, 4, () => {
    const state = hostQueue(queue);
    const memory = state.context.member(BufferState, "buffer", buffer);
    const range = fillRange("buffer", memory, pattern, commandOptions(options, "offset", "count"));
    const command = new Command(state, options);
    if (range[1] === 0) return command.skip();
    if (fillWouldWrap(state, ...range)) return fillByTiles(state, memory, pattern, range, options);
    return command.enqueue("fill", "clEnqueueFillBuffer", memory.address, pattern, pattern.byteLength, ...range);
  });
}
