import { checkKeys, hostView, integer, properties, within } from "../../check.ts";
import { invalid } from "../../errors.ts";
import { type Address, CL, create, imageDescriptor, propertyList, query } from "../../ffi/index.ts";
import { lengthOf } from "../../layout/index.ts";
import type { Result } from "../../result.ts";
import { apiCall } from "../api-call.ts";
import { type Context, ContextState } from "../device/context.ts";
import { leastOf } from "../device/device.ts";
import { Handle, live, release } from "../object/handle.ts";
import { type Info, number, readInfo } from "../object/info.ts";
import { allocationSize, type Buffer, BufferState } from "./buffer.ts";
import {
  alignedPixels,
  decodeFormat,
  type ImageFormat,
  type ImageType,
  type Pixel,
  pixelOf,
  supportedFormats,
} from "./image-format.ts";
import {
  ACCESS,
  type Access,
  IMAGE_TYPES,
  type MemoryInfo,
  type MemoryOptions,
  MemoryState,
  makeRoom,
  memoryBits,
  memoryOptions,
  nativeMemoryObject,
} from "./memory.ts";

/** Pixels on a device, which kernels read through a sampler. */
export class Image extends Handle<"Image"> {}

/** What image to make. Its type follows from the sizes given: `width` and `layers` make an array of 1D images. */
export interface ImageDescription {
  readonly format: ImageFormat;
  readonly width: number;
  readonly height?: number;
  readonly depth?: number;
  /** The length of an array of 1D or 2D images. */
  readonly layers?: number;
  /** The first pixels, tightly packed. */
  readonly data?: ArrayBufferView;
  /** The buffer whose memory a 1D image uses. */
  readonly buffer?: Buffer;
}

const LAYERS = ["layers", "imageMaxArraySize"] as const;
const WIDTH = ["width", "image2dMaxWidth"] as const;
const HEIGHT = ["height", "image2dMaxHeight"] as const;

/** Each type's axes, in the order of an origin or a region, with the device's limit on each. */
const AXES = {
  image1d: [WIDTH],
  image1dBuffer: [["width", "imageMaxBufferSize"]],
  image1dArray: [WIDTH, LAYERS],
  image2d: [WIDTH, HEIGHT],
  image2dArray: [WIDTH, HEIGHT, LAYERS],
  image3d: [
    ["width", "image3dMaxWidth"],
    ["height", "image3dMaxHeight"],
    ["depth", "image3dMaxDepth"],
  ],
} as const;

const IMAGE_INFO = {
  format: [CL.IMAGE_FORMAT, decodeFormat],
  elementByteSize: [CL.IMAGE_ELEMENT_SIZE, number],
  rowBytePitch: [CL.IMAGE_ROW_PITCH, number],
  sliceBytePitch: [CL.IMAGE_SLICE_PITCH, number],
  width: [CL.IMAGE_WIDTH, number],
  height: [CL.IMAGE_HEIGHT, number],
  depth: [CL.IMAGE_DEPTH, number],
  layers: [CL.IMAGE_ARRAY_SIZE, number],
  numMipLevels: [CL.IMAGE_NUM_MIP_LEVELS, number, 1.2],
  numSamples: [CL.IMAGE_NUM_SAMPLES, number, 1.2],
} as const;

/** What `imageInfo` gives. */
export interface ImageInfo extends MemoryInfo, Info<typeof IMAGE_INFO> {}

export class ImageState extends MemoryState {
  static override readonly expected = "an Image from createImage";
  readonly handle: Image = new Image("Image", this);
  readonly type: ImageType;
  readonly pixel: Pixel;
  /** The size along each axis. */
  readonly extent: readonly number[];
  declare readonly parent: BufferState | undefined;

  constructor(
    address: Address,
    context: ContextState,
    bits: number,
    type: ImageType,
    pixel: Pixel,
    extent: readonly number[],
    parent?: BufferState,
  ) {
    super(nativeMemoryObject(address, context, parent), context, bits, lengthOf(extent) * pixel.byteSize, parent);
    this.type = type;
    this.pixel = pixel;
    this.extent = extent;
  }

  override describe(): string {
    return `${this.type}, ${this.extent.join("×")}`;
  }
}

function imageType(description: ImageDescription): ImageType {
  const given = (["height", "depth", "layers", "buffer"] as const)
    .filter((key) => description[key] !== undefined)
    .join();
  const type = {
    "": "image1d",
    buffer: "image1dBuffer",
    layers: "image1dArray",
    height: "image2d",
    "height,layers": "image2dArray",
    "height,depth": "image3d",
  }[given];
  if (type) return type as ImageType;
  throw invalid(
    "The set of sizes",
    `width,${given}`,
    "width alone, or with height, height and depth, layers, height and layers, or buffer",
  );
}

/** An image over a read-only or write-only buffer inherits that access. */
function imageAccess({ access }: MemoryOptions, parent: BufferState | undefined): Access {
  const inherited = (["readOnly", "writeOnly"] as const).find((name) => parent && parent.bits & ACCESS[name]);
  if (inherited && access !== undefined && access !== inherited) {
    throw invalid("access", access, `"${inherited}", as that of buffer`);
  }
  return access === undefined ? (inherited ?? "readWrite") : access;
}

/** An image of one, two or three dimensions, or an array of them. */
export function createImage(
  context: Context,
  description: ImageDescription,
  flags: Access | MemoryOptions = {},
): Result<Image> {
  return apiCall(arguments, 3, () => {
    const owner = live(ContextState, "context", context);
    const keys = ["format", "width", "height", "depth", "layers", "data", "buffer"] as const;
    const {
      format,
      width,
      height = 1,
      depth = 1,
      layers = 1,
      data,
      buffer,
    } = checkKeys("description", description, keys);
    const parent = buffer === undefined ? undefined : owner.member(BufferState, "buffer", buffer);
    const options = memoryOptions(flags);
    const access = imageAccess(options, parent);
    const bits = memoryBits({ ...options, access }) | (data === undefined ? 0 : CL.MEM_COPY_HOST_PTR);
    const type = imageType(description);
    const pixel = pixelOf(format);
    const formats = supportedFormats(owner, type, access);
    const listed = formats.some((entry) => entry.order === format.order && entry.type === format.type);
    owner.require(() => listed, `the image format ${format.order} ${format.type} (getImageFormats lists the others)`);
    const extent = AXES[type].map(([axis, limit]) =>
      integer(axis, description[axis], 1, leastOf(owner.devices, limit)),
    );
    const byteSize = allocationSize(
      owner,
      "The image's size in bytes",
      extent.reduce((size, length) => size * length, pixel.byteSize),
    );
    if (parent && options.pinned) throw invalid("pinned", true, "none: the memory is that of buffer");
    if (parent && data !== undefined) throw invalid("data", data, "none: the pixels are those of buffer");
    if (parent) within("buffer", parent.byteSize, 0, byteSize);
    if (data !== undefined) within("data", hostView("data", data).byteLength, 0, byteSize);
    if (options.properties) owner.requireVersion(3, "memory properties");
    makeRoom(owner);
    const rest = [
      bits,
      pixel.encoded,
      imageDescriptor(IMAGE_TYPES[type], [width, height, depth], layers, parent?.address),
      data === undefined ? null : alignedPixels(data, pixel, byteSize),
    ] as const;
    const address = options.properties
      ? create("clCreateImageWithProperties", owner.address, propertyList(properties(options.properties)), ...rest)
      : create("clCreateImage", owner.address, ...rest);
    // Oclgrind stores no padding channel, so its "rx" pixels are half the size.
    const stored = { ...pixel, byteSize: number(query("clGetImageInfo", [address], CL.IMAGE_ELEMENT_SIZE)) };
    return new ImageState(address, owner, bits, type, stored, extent, parent).handle;
  });
}

/** An image's format and sizes. */
export function imageInfo(image: Image): Result<ImageInfo> {
  return apiCall(arguments, 1, () => {
    const state = live(ImageState, "image", image);
    return { ...state.info(), ...readInfo("clGetImageInfo", [state.address], IMAGE_INFO, state.context.version) };
  });
}

/** Releases an image and ends its mappings. */
export function releaseImage(image: Image): Result<void> {
  return release(ImageState, "image", image, arguments);
}
