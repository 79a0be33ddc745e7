import { type Address, call, type words } from "../../ffi/index.ts";
import { unwrap } from "../../result.ts";
import { type BufferState, createBuffer } from "../memory/buffer.ts";
import type { ImageState } from "../memory/image.ts";
import type { Command, Enqueued } from "../queue/command.ts";
import type { QueueState } from "../queue/queue.ts";

// Copies of rectangles and of pixels that the standard allows, and that a driver gets wrong.

/** The buffer to name in such a copy, and where `buffer` starts in it. PoCL 3.1 and Rusticl need the parent. */
export function bufferForCopy({ address, context, parent, origin }: BufferState): [Address, byteOffset: number] {
  return parent && context.quirks.copiesWholeBuffersOnly ? [parent.address, origin] : [address, 0];
}

type Words = ReturnType<typeof words>;

/** Rusticl copies pixels rightly only to the start of a buffer. So they go to a new one, and from there to their place. */
export function copyPixelsAside<WithEvent extends boolean>(
  command: Command<WithEvent>,
  image: Address,
  box: readonly [origin: Words, region: Words],
  target: Address,
  [byteOffset, byteSize]: readonly [number, number],
): Enqueued<WithEvent> {
  using buffer = unwrap(createBuffer(command.queue.context.handle, byteSize));
  const aside = buffer.handle as Address;
  return command
    .uses([image, aside, target])
    .enqueueParts("copy", [
      (queue, ...events) => call("clEnqueueCopyImageToBuffer", queue, image, aside, ...box, 0, ...events),
      (queue, ...events) => call("clEnqueueCopyBuffer", queue, aside, target, 0, byteOffset, byteSize, ...events),
    ]);
}

/** NVIDIA refuses a copy between a buffer and any but the first layer of a 1D image array, without saying why. */
export function requireLayerCopy(queue: QueueState, image: ImageState, corner: number[], size: number[]): void {
  const reachesLaterLayers = image.type === "image1dArray" && (corner[1] !== 0 || size[1] !== 1);
  queue.device.require(
    !(reachesLaterLayers && queue.context.quirks.copiesFirstLayerOnly),
    "copies between a buffer and a 1D array's later layers (readImage and writeImage reach them)",
  );
}
