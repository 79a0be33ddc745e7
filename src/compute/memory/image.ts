import { checkKeys, noMore } from "../../check.ts";
import { type ChannelScalar, pixelOf } from "../../core/internal.ts";
import { invalid } from "../../errors.ts";
import {
  type Access,
  copyImage,
  copyImageToBuffer,
  createImage,
  fillImage,
  type Image,
  type ImageDescription,
  type ImageFormat,
  readImage,
  releaseImage,
  type TypedArray,
  type WaitOptions,
  writeImage,
} from "../../index.ts";
import { type Scalar, type ScalarArrays, scalarOfArray } from "../../layout/index.ts";
import type { ComputeDevice } from "../device.ts";
import type { Runtime } from "../runtime.ts";
import { HostArray } from "./host-array.ts";

type ChannelType = ImageFormat["type"];

/** The typed array of an image's channels, tightly packed, row by row. */
export type PixelsOf<Type extends ChannelType> = ScalarArrays[ChannelScalar<Type>];

type Pixels<Type extends ChannelType> = PixelsOf<Type> | HostArray<ChannelScalar<Type>>;

/** What image `gpu.image` makes. */
export interface ImageOptions<Type extends ChannelType = ChannelType>
  extends Pick<ImageDescription, "width" | "height" | "depth" | "layers"> {
  /** Defaults: `"rgba"` and `"unormInt8"`, which kernels read as floats from 0 to 1. */
  readonly format?: { readonly order?: ImageFormat["order"]; readonly type?: Type };
  /** Without it, the pixels are undefined. */
  readonly data?: TypedArray;
}

let imagesMade = 0;

/** An image on a device, for a kernel's `image2d_t` parameter and its like. */
export class DeviceImage<Type extends ChannelType = ChannelType> implements Disposable {
  /** With no number of its own, an image would equal every other of its size in the eyes of a test's `toEqual`. */
  protected readonly serialNumber: number = ++imagesMade;
  readonly gpu: ComputeDevice;
  /** The core image. */
  readonly image: Image;
  readonly format: ImageFormat;
  readonly width: number;
  readonly height: number;
  readonly #runtime: Runtime;
  readonly #shape: ImageOptions<Type>;
  readonly #scalar: Scalar;
  /** In channels. */
  readonly #length: number;

  constructor(gpu: ComputeDevice, runtime: Runtime, options: ImageOptions<Type>) {
    const { data, ...shape } = checkKeys("options", options, ["format", "width", "height", "depth", "layers", "data"]);
    const { order = "rgba", type = "unormInt8" } = checkKeys("format", shape.format ?? {}, ["order", "type"]);
    const format = { order, type } as ImageFormat;
    const { width, height = 1, depth = 1, layers = 1 } = shape;
    const { scalar, byteSize } = pixelOf(format);
    this.gpu = gpu;
    this.format = format;
    this.width = width;
    this.height = height;
    this.#runtime = runtime;
    this.#shape = shape;
    this.#scalar = scalar;
    using onFailure = new DisposableStack();
    const create = (access: Access) =>
      runtime.pool.withRoom(() => createImage(runtime.context, { ...shape, format }, access));
    const made = create("readWrite");
    // Kernels may be able to read a format or a shape that they cannot write, such as sRGB or 3D.
    const isUnsupported = !made.ok && made.error.kind === "Unsupported";
    this.image = onFailure.use(runtime.own(isUnsupported ? create("readOnly") : made));
    this.#length = (width * height * depth * layers * byteSize) / scalar.byteSize;
    if (data !== undefined) this.write(data);
    onFailure.move();
  }

  /** The pixels as they are after the commands so far. The event loop keeps running. */
  read(options?: WaitOptions): Promise<PixelsOf<Type>>;
  /** Reads into memory of the same length, which for a host array is at bus speed. */
  read(into: Pixels<Type> | ArrayBuffer | undefined, options?: WaitOptions): Promise<PixelsOf<Type>>;
  async read(...args: unknown[]): Promise<unknown> {
    const { hazards, queue, faults } = this.#runtime;
    // By way of an array, because the functional API reads images only by blocking.
    using flat = this.gpu.empty(this.#scalar.name, this.#length);
    const { buffer } = flat;
    hazards.run({ reads: [this.image], writes: [buffer] }, (events) =>
      copyImageToBuffer(queue, this.image, buffer, events),
    );
    faults.trace([this], [flat]);
    return await flat.read(...(args as []));
  }

  /** `read`, blocking until the pixels are there. */
  readSync(into?: Pixels<Type>, ...extra: []): PixelsOf<Type> {
    noMore("readSync", extra, "To read a part, use readImage of the functional API");
    const { hazards, queue, faults } = this.#runtime.live();
    const pixels = into === undefined ? new this.#scalar.array(this.#length) : this.#channels("into", into);
    hazards.run({ reads: [this.image] }, (options) => readImage(queue, this.image, pixels, options));
    faults.guardSync(faults.taintOf(this), pixels);
    return pixels as PixelsOf<Type>;
  }

  /** Replaces every pixel, and blocks until that is done. */
  write(data: TypedArray | HostArray, ...extra: []): this {
    noMore("write", extra, "To write a part, use writeImage of the functional API");
    const { hazards, queue, faults } = this.#runtime.live();
    const pixels = this.#channels("data", data);
    hazards.run({ writes: [this.image] }, (options) => writeImage(queue, this.image, pixels, options));
    faults.trace([], [this]);
    return this;
  }

  /** Paints every pixel in one color, as a kernel would write it. */
  fill(color: readonly [red: number, green: number, blue: number, alpha: number], ...extra: []): this {
    noMore("fill", extra, "Give the color as one list. To fill a part, use fillImage of the functional API");
    const { hazards, queue, faults } = this.#runtime.live();
    hazards.run({ writes: [this.image] }, (options) => fillImage(queue, this.image, color, options));
    faults.trace([], [this]);
    return this;
  }

  /** A new image with the same pixels. */
  copy(...extra: []): DeviceImage<Type> {
    noMore("copy", extra, "To copy into an image, use copyTo(target)");
    return this.copyTo(this.gpu.image(this.#shape));
  }

  /** Copies the pixels to an image of the same format, and gives that image. */
  copyTo(target: DeviceImage<Type>, ...extra: []): DeviceImage<Type> {
    noMore("copyTo", extra, "To copy a part, use copyImage of the functional API");
    if (!(target instanceof DeviceImage)) throw invalid("target", target, "a DeviceImage");
    const { hazards, queue, faults } = this.#runtime.live();
    hazards.run({ reads: [this.image], writes: [target.image] }, (options) =>
      copyImage(queue, this.image, target.image, options),
    );
    faults.trace([this], [target]);
    return target;
  }

  dispose(): void {
    releaseImage(this.image);
  }

  [Symbol.dispose](): void {
    this.dispose();
  }

  toString(): string {
    return `DeviceImage<${this.format.order} ${this.format.type}>(${this.width}×${this.height}${this.image.released ? ", disposed" : ""})`;
  }

  [Symbol.for("nodejs.util.inspect.custom")](): string {
    return this.toString();
  }

  #channels(name: string, memory: unknown): TypedArray {
    const view = (memory instanceof HostArray ? memory.view : memory) as TypedArray;
    if (scalarOfArray(view) === this.#scalar && view.length === this.#length) return view;
    throw invalid(name, view, `${this.#scalar.array.name}(${this.#length}), the channels of ${this}`);
  }
}
