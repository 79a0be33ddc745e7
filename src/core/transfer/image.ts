import { checkKeys, hostView, integer, triple, within } from "../../check.ts";
import { failure, invalid } from "../../errors.ts";
import { type Address, bytesOf, CL, create, loadWord, wordCells, words } from "../../ffi/index.ts";
import { MAX_VIEW_BYTES, numericType, storeNumeric } from "../../layout/index.ts";
import type { Result } from "../../result.ts";
import { apiCall } from "../api-call.ts";
import { bufferForCopy, copyPixelsAside, requireLayerCopy } from "../drivers/copy-limits.ts";
import { type Buffer, BufferState } from "../memory/buffer.ts";
import { type Image, ImageState } from "../memory/image.ts";
import { alignedPixels } from "../memory/image-format.ts";
import { type MapOptions, type Mapping, MappingState, mapBits } from "../memory/mapping.ts";
import { Command, commandOptions, type Enqueued, type EnqueueOptions } from "../queue/command.ts";
import { hostQueue, type Queue } from "../queue/queue.ts";
import type { Direction } from "./staging-ring.ts";

/** A box of pixels. The layer of an image array is the axis after its last dimension. */
export interface ImageRegion {
  /** Default: zeros. */
  readonly origin?: readonly number[];
  /** Default: up to the far corner. */
  readonly region?: readonly number[];
}

/** A mapped image. Its rows may be padded. */
export interface ImageMapping extends Mapping {
  readonly rowBytePitch: number;
  readonly sliceBytePitch: number;
}

/** The checked box, and its size when tightly packed. */
function box(image: ImageState, { origin = [0], region }: ImageRegion, originName = "origin") {
  const extent = triple("extent", image.extent, 1);
  const corner = triple(originName, origin, 0).map((start, axis) =>
    integer(`${originName}[${axis}]`, start, 0, (extent[axis] as number) - 1),
  );
  const room = extent.map((length, axis) => length - (corner[axis] as number));
  const size = triple("region", region ?? room, 1).map((length, axis) =>
    integer(`region[${axis}]`, length, 1, room[axis]),
  );
  const byteSize = size.reduce((product, length) => product * length, image.pixel.byteSize);
  return { corner, size, byteSize, cells: [words(corner), words(size)] as const };
}

function transferImage<WithEvent extends boolean>(
  direction: Direction,
  queue: Queue,
  image: Image,
  view: ArrayBufferView,
  options: ImageRegion & EnqueueOptions<WithEvent>,
): Enqueued<WithEvent> {
  const state = hostQueue(queue);
  const memory = state.context.member(ImageState, "image", image);
  const { cells, byteSize } = box(memory, commandOptions(options, "origin", "region"));
  const [viewName, name] =
    direction === "read" ? (["into", "clEnqueueReadImage"] as const) : (["data", "clEnqueueWriteImage"] as const);
  within(viewName, hostView(viewName, view).byteLength, 0, byteSize);
  const host = alignedPixels(view, memory.pixel, byteSize);
  const command = new Command(state, options).blocking();
  const event = command.enqueue(direction, name, memory.address, CL.TRUE, ...cells, 0, 0, host);
  if (direction === "read" && host !== view) bytesOf(view).set(bytesOf(host));
  return event;
}

/** Reads pixels, tightly packed, and blocks until that is done. */
export function readImage<WithEvent extends boolean = false>(
  queue: Queue,
  image: Image,
  into: ArrayBufferView,
  options: ImageRegion & EnqueueOptions<WithEvent> = {},
): Result<Enqueued<WithEvent>> {
  return apiCall(arguments, 4, () => transferImage("read", queue, image, into, options));
}

/** Writes tightly packed pixels, and blocks until that is done. */
export function writeImage<WithEvent extends boolean = false>(
  queue: Queue,
  image: Image,
  data: ArrayBufferView,
  options: ImageRegion & EnqueueOptions<WithEvent> = {},
): Result<Enqueued<WithEvent>> {
  return apiCall(arguments, 4, () => transferImage("write", queue, image, data, options));
}

/** Paints pixels in one color: red, green, blue and alpha, as a kernel would write them. */
export function fillImage<WithEvent extends boolean = false>(
  queue: Queue,
  image: Image,
  color: readonly [number, number, number, number],
  options: ImageRegion & EnqueueOptions<WithEvent> = {},
): Result<Enqueued<WithEvent>> {
  return apiCall(arguments, 4, () => {
    const state = hostQueue(queue);
    const memory = state.context.member(ImageState, "image", image);
    const { cells } = box(memory, commandOptions(options, "origin", "region"));
    const type = numericType("color", `${memory.pixel.color}4`);
    const channels = new type.scalar.array(4);
    storeNumeric(type, channels, 0, "color", color);
    return new Command(state, options).enqueue("fill", "clEnqueueFillImage", memory.address, channels, ...cells);
  });
}

/** Copies pixels between images of one format. `origin` is the source's. */
export function copyImage<WithEvent extends boolean = false>(
  queue: Queue,
  source: Image,
  target: Image,
  options: ImageRegion & { readonly targetOrigin?: readonly number[] } & EnqueueOptions<WithEvent> = {},
): Result<Enqueued<WithEvent>> {
  return apiCall(arguments, 4, () => {
    const state = hostQueue(queue);
    const sourceImage = state.context.member(ImageState, "source", source);
    const targetImage = state.context.member(ImageState, "target", target);
    if (!Bun.deepEquals(sourceImage.pixel.encoded, targetImage.pixel.encoded)) {
      throw invalid("target", target, "an image of the source's format");
    }
    const from = box(sourceImage, commandOptions(options, "origin", "region", "targetOrigin"));
    const to = box(targetImage, { origin: options.targetOrigin, region: from.size }, "targetOrigin");
    const meet = (length: number, axis: number): boolean =>
      Math.abs((from.corner[axis] as number) - (to.corner[axis] as number)) < length;
    const areAliases = targetImage.parent && sourceImage.parent?.sharesMemoryWith(targetImage.parent);
    if (sourceImage === targetImage ? from.size.every(meet) : areAliases) {
      throw failure("InvalidArgument", "The memory of source and target overlaps. Copy by way of another image.");
    }
    return new Command(state, options).enqueue(
      "copy",
      "clEnqueueCopyImage",
      sourceImage.address,
      targetImage.address,
      from.cells[0],
      ...to.cells,
    );
  });
}

/** Options of the copies between an image and a buffer. */
export interface ImageBufferOptions<WithEvent extends boolean = boolean>
  extends ImageRegion,
    EnqueueOptions<WithEvent> {
  /** Where the tightly packed pixels start in the buffer. */
  readonly byteOffset?: number;
}

function imageAndBuffer<WithEvent extends boolean>(
  queue: Queue,
  image: Image,
  buffer: Buffer,
  options: ImageBufferOptions<WithEvent>,
) {
  const state = hostQueue(queue);
  const pixels = state.context.member(ImageState, "image", image);
  const bytes = state.context.member(BufferState, "buffer", buffer);
  const { cells, byteSize, corner, size } = box(pixels, commandOptions(options, "origin", "region", "byteOffset"));
  const byteOffset = integer("byteOffset", options.byteOffset ?? 0);
  within("buffer", bytes.byteSize, byteOffset, byteSize);
  if (pixels.parent?.sharesMemoryWith(bytes)) throw invalid("buffer", buffer, "other memory than the image is made of");
  requireLayerCopy(state, pixels, corner, size);
  const [address, start] = bufferForCopy(bytes);
  const command = new Command(state, options);
  return { command, pixels: pixels.address, bytes: address, cells, byteOffset: start + byteOffset, byteSize };
}

/** Copies pixels into a buffer. */
export function copyImageToBuffer<WithEvent extends boolean = false>(
  queue: Queue,
  image: Image,
  buffer: Buffer,
  options: ImageBufferOptions<WithEvent> = {},
): Result<Enqueued<WithEvent>> {
  return apiCall(arguments, 4, () => {
    const { command, pixels, bytes, cells, byteOffset, byteSize } = imageAndBuffer(queue, image, buffer, options);
    if (byteOffset > 0 && command.queue.context.quirks.misplacesCopiedPixels)
      return copyPixelsAside(command, pixels, cells, bytes, [byteOffset, byteSize]);
    return command.enqueue("copy", "clEnqueueCopyImageToBuffer", pixels, bytes, ...cells, byteOffset);
  });
}

/** Copies pixels out of a buffer. */
export function copyBufferToImage<WithEvent extends boolean = false>(
  queue: Queue,
  buffer: Buffer,
  image: Image,
  options: ImageBufferOptions<WithEvent> = {},
): Result<Enqueued<WithEvent>> {
  return apiCall(arguments, 4, () => {
    const { command, pixels, bytes, cells, byteOffset } = imageAndBuffer(queue, image, buffer, options);
    return command.enqueue("copy", "clEnqueueCopyBufferToImage", bytes, pixels, byteOffset, ...cells);
  });
}

/** Maps pixels as a typed array of their channel type. It blocks until the commands before it have ended. */
export function mapImage(queue: Queue, image: Image, options: ImageRegion & MapOptions = {}): Result<ImageMapping> {
  return apiCall(arguments, 3, () => {
    const state = hostQueue(queue);
    const memory = state.context.member(ImageState, "image", image);
    const {
      cells,
      size,
      byteSize: packedSize,
    } = box(memory, checkKeys("options", options, ["origin", "region", "access", "waitFor"]));
    integer("The region's size in bytes", packedSize, 1, MAX_VIEW_BYTES / 2);
    const bits = mapBits(options);
    const pitches = [wordCells(1), wordCells(1)] as const;
    let address!: Address;
    new Command(state, options).blocking().submit("map", (...events) => {
      address = create(
        "clEnqueueMapImage",
        state.address,
        memory.address,
        CL.TRUE,
        bits,
        ...cells,
        ...pitches,
        ...events,
      );
    });
    const [rowBytePitch, sliceBytePitch] = [loadWord(pitches[0]), loadWord(pitches[1])];
    const [width, rows, slices] = size as [number, number, number];
    // The second axis of a 1D array is its layers, which lie a slice apart.
    const rowStep = memory.type === "image1dArray" ? sliceBytePitch || rowBytePitch : rowBytePitch;
    const byteSize = (slices - 1) * sliceBytePitch + (rows - 1) * rowStep + width * memory.pixel.byteSize;
    const { handle } = new MappingState(address, byteSize, memory.pixel.scalar, state, memory);
    return Object.assign(handle, { rowBytePitch, sliceBytePitch });
  });
}
