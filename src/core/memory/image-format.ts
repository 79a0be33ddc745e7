import { checkKeys, choice } from "../../check.ts";
import { invalid } from "../../errors.ts";
import { bytesOf, CL, listEntries } from "../../ffi/index.ts";
import { SCALARS, type Scalar } from "../../layout/index.ts";
import type { Result } from "../../result.ts";
import { apiCall } from "../api-call.ts";
import { type Context, ContextState } from "../device/context.ts";
import { live } from "../object/handle.ts";
import { ACCESS, type Access, IMAGE_TYPES } from "./memory.ts";

const CHANNEL_ORDERS = {
  r: [CL.R, 1],
  a: [CL.A, 1],
  intensity: [CL.INTENSITY, 1],
  luminance: [CL.LUMINANCE, 1],
  depth: [CL.DEPTH, 1],
  rg: [CL.RG, 2],
  ra: [CL.RA, 2],
  rx: [CL.Rx, 2],
  rgb: [CL.RGB, 3],
  rgx: [CL.RGx, 3],
  srgb: [CL.sRGB, 3],
  rgba: [CL.RGBA, 4],
  bgra: [CL.BGRA, 4],
  argb: [CL.ARGB, 4],
  abgr: [CL.ABGR, 4],
  rgbx: [CL.RGBx, 4],
  srgbx: [CL.sRGBx, 4],
  srgba: [CL.sRGBA, 4],
  sbgra: [CL.sBGRA, 4],
} as const satisfies Record<string, readonly [code: number, channels: number]>;

/** For each type: how the host stores a channel, what kernels read it as, and whether one value packs the whole pixel. */
const CHANNEL_TYPES = {
  unormInt8: [CL.UNORM_INT8, "uchar", "float"],
  unormInt16: [CL.UNORM_INT16, "ushort", "float"],
  snormInt8: [CL.SNORM_INT8, "char", "float"],
  snormInt16: [CL.SNORM_INT16, "short", "float"],
  unsignedInt8: [CL.UNSIGNED_INT8, "uchar", "uint"],
  unsignedInt16: [CL.UNSIGNED_INT16, "ushort", "uint"],
  unsignedInt32: [CL.UNSIGNED_INT32, "uint", "uint"],
  signedInt8: [CL.SIGNED_INT8, "char", "int"],
  signedInt16: [CL.SIGNED_INT16, "short", "int"],
  signedInt32: [CL.SIGNED_INT32, "int", "int"],
  half: [CL.HALF_FLOAT, "half", "float"],
  float: [CL.FLOAT, "float", "float"],
  unormShort565: [CL.UNORM_SHORT_565, "ushort", "float", "packed"],
  unormShort555: [CL.UNORM_SHORT_555, "ushort", "float", "packed"],
  unormInt101010: [CL.UNORM_INT_101010, "uint", "float", "packed"],
  unormInt1010102: [CL.UNORM_INT_101010_2, "uint", "float", "packed"],
} as const;

/** Which channels a pixel has, and how each is stored. */
export interface ImageFormat {
  readonly order: keyof typeof CHANNEL_ORDERS;
  readonly type: keyof typeof CHANNEL_TYPES;
}

/** The shape of an image. */
export type ImageType = keyof typeof IMAGE_TYPES;

/** The typed array's scalar for a channel type. */
export type ChannelScalar<Type extends ImageFormat["type"]> = (typeof CHANNEL_TYPES)[Type][1];

export interface Pixel {
  /** As a cl_image_format. */
  readonly encoded: Uint32Array;
  readonly byteSize: number;
  readonly scalar: Scalar;
  readonly color: "float" | "int" | "uint";
}

export function pixelOf(format: ImageFormat): Pixel {
  if (format === undefined) {
    throw invalid("format", format, '{ order, type }, such as { order: "rgba", type: "unormInt8" }');
  }
  const [order, channels] = choice(
    "format.order",
    checkKeys("format", format, ["order", "type"]).order,
    CHANNEL_ORDERS,
  );
  const [type, stored, color, packed] = choice("format.type", format.type, CHANNEL_TYPES);
  const scalar = SCALARS[stored];
  return { encoded: Uint32Array.of(order, type), byteSize: scalar.byteSize * (packed ? 1 : channels), scalar, color };
}

/** The standard wants host pixels aligned to their size. This is `view` if they are, and otherwise a copy. */
export function alignedPixels(view: ArrayBufferView, pixel: Pixel, byteSize: number): ArrayBufferView {
  return view.byteOffset % pixel.byteSize === 0 ? view : bytesOf(view).slice(0, byteSize);
}

/** Undefined for a vendor's own format. */
export function decodeFormat(bytes: Uint8Array): ImageFormat | undefined {
  const [orderCode, typeCode] = new Uint32Array(bytes.buffer, bytes.byteOffset, 2);
  const order = Object.entries(CHANNEL_ORDERS).find(([, [code]]) => code === orderCode)?.[0];
  const type = Object.entries(CHANNEL_TYPES).find(([, [code]]) => code === typeCode)?.[0];
  return order && type ? ({ order, type } as ImageFormat) : undefined;
}

export function supportedFormats(context: ContextState, type: ImageType, access: Access): ImageFormat[] {
  context.require((device) => device.facts.imageSupport, "images");
  const entries = listEntries(
    "clGetSupportedImageFormats",
    context.address,
    choice("access", access, ACCESS),
    choice("type", type, IMAGE_TYPES),
  );
  return Array.from(
    { length: entries.length / 8 },
    (_, index) => decodeFormat(entries.subarray(8 * index)) ?? [],
  ).flat();
}

/** The formats that images of one type can have in this context. */
export function getImageFormats(
  context: Context,
  type: ImageType = "image2d",
  access: Access = "readWrite",
): Result<ImageFormat[]> {
  return apiCall(arguments, 3, () => supportedFormats(live(ContextState, "context", context), type, access));
}
