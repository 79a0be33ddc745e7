import { checkKeys, isRecord, noMore } from "../../check.ts";
import { type BufferState, MAX_PATTERN_BYTES } from "../../core/internal.ts";
import { failure, invalid } from "../../errors.ts";
import {
  type Buffer,
  readBuffer,
  readBufferAsync,
  type TypedArray,
  type WaitOptions,
  writeBuffer,
  writeBufferAsync,
} from "../../index.ts";
import {
  broadcastStrides,
  checkAxis,
  checkShape,
  checkShapeFor,
  type ElementType,
  type InputOf,
  isContiguous,
  lengthOf,
  MAX_VIEW_BYTES,
  permuted,
  picked,
  reinterpreted,
  repeatsElements,
  requireBroadcast,
  requireShape,
  reshaped,
  reversed,
  type Shape,
  sameStruct,
  showShape,
  uninitialized,
  type ValueOf,
  type View,
  viewsOverlap,
} from "../../layout/index.ts";
import { COPY, FILL } from "../../plan/index.ts";
import type { ComputeDevice } from "../device.ts";
import type { Runtime } from "../runtime.ts";
import { type ContentsOf, type DataOf, type Element, elementOf, type ViewOf } from "./element.ts";
import { HostArray } from "./host-array.ts";
import { type Layout, rowMajorLayout, stridedLayout } from "./layout.ts";
import { Lease } from "./lease.ts";
import { flatten, type Nested, nest } from "./nested-lists.ts";
import {
  type DiagonalOptions,
  diagonalView,
  flipView,
  type PerAxis,
  type SliceOptions,
  sliceView,
  type WindowsOptions,
  windowsView,
} from "./views.ts";

/** Options of `DeviceArray.at`. */
export interface AxisOptions {
  /** The default is 0. A negative axis counts from the last. */
  readonly axis?: number | undefined;
}

/** What can be written to an array. Nested lists must have its shape; anything else is taken in row-major order. */
type Writable<Type extends ElementType> = DataOf<Type> | HostArray<Type> | Nested<InputOf<Type>> | ArrayBuffer;

/** The package's own way into an array. Users have no name for it. */
const INTERNALS: unique symbol = Symbol("internals");

type Access = "reads" | "writes";

let arraysMade = 0;

/** Elements on a device. Disposing an array returns its memory to the pool, and ends its views too. */
export class DeviceArray<out Type extends ElementType = ElementType> implements Disposable {
  /** With no property of its own, an array would equal every other in the eyes of a test's `toEqual`. */
  protected readonly serialNumber: number = ++arraysMade;
  readonly #lease: Lease;
  readonly #element: Element;
  readonly #view: View;
  readonly #length: number;
  readonly #isContiguous: boolean;
  /** A view looks it up when a call first needs it. */
  #layout: Layout | undefined;
  /** Disposing it returns the block. Otherwise it is a view. */
  #isOwner: boolean;
  #disposed = false;

  /** A new array comes with its layout, which is row-major. */
  private constructor(lease: Lease, element: Element, view: View, layout?: Layout) {
    this.#lease = lease;
    this.#element = element;
    this.#view = view;
    this.#length = layout ? layout.length : lengthOf(view.shape);
    this.#isContiguous = layout !== undefined || isContiguous(view);
    this.#layout = layout;
    this.#isOwner = layout !== undefined;
  }

  static readonly [INTERNALS] = {
    /** An array for a call to write. It gets its memory when the call runs, if it needs any. */
    pendingArray<Type extends ElementType>(
      gpu: ComputeDevice,
      runtime: Runtime,
      element: Element,
      shape: Shape,
    ): DeviceArray<Type> {
      const layout = rowMajorLayout(runtime, element, shape);
      const byteSize = layout.length * element.byteSize;
      runtime.live().pool.checkSize(byteSize);
      const lease = new Lease(gpu, runtime, byteSize);
      lease.moveTo(runtime.openScope);
      return new DeviceArray(lease, element, layout.view, layout);
    },
    /** Makes a view's disposal free the memory, for one that is handed out in place of its array. */
    asOwner<Type extends ElementType>(array: DeviceArray<Type>): DeviceArray<Type> {
      array.#isOwner = true;
      return array;
    },
    leaseOf: (array: DeviceArray): Lease => array.#lease,
    viewOf: (array: DeviceArray): View => array.#view,
    layoutOf(array: DeviceArray): Layout {
      array.#layout ??= array.#isContiguous
        ? rowMajorLayout(array.#lease.runtime, array.#element, array.#view.shape)
        : stridedLayout(array.#lease.runtime, array.#element, array.#view);
      return array.#layout;
    },
    /** Another view of an array's memory, with any number of axes. Nothing checks that it stays within the array. */
    withView: <Type extends ElementType>(array: DeviceArray<Type>, view: View): DeviceArray<Type> => array.#with(view),
    /** The buffer of a live, contiguous array of this runtime and type that starts where its buffer does. */
    plainBuffer(value: unknown, runtime: Runtime, type: ElementType | undefined): BufferState | undefined {
      if (typeof value !== "object" || value === null || !(#lease in value)) return undefined;
      const lease = value.#lease;
      const fits = lease.runtime === runtime && value.#element.type === type && value.#view.byteOffset === 0;
      return fits && value.#isContiguous && !value.#disposed && !lease.returned ? lease.state : undefined;
    },
  };

  /** The device that it is on. */
  get gpu(): ComputeDevice {
    return this.#lease.gpu;
  }

  get type(): Type {
    return this.#element.type as Type;
  }

  /** The size of each axis, from the outermost. */
  get shape(): readonly number[] {
    return this.#view.shape.slice();
  }

  /** For each axis, how many elements apart its neighbours lie in `buffer`. */
  get strides(): readonly number[] {
    return this.#view.strides.slice();
  }

  /** Whether the elements lie in row-major order with no gaps, as a hand-written kernel needs. */
  get isContiguous(): boolean {
    return this.#isContiguous;
  }

  /** The number of elements, over all axes. */
  get length(): number {
    return this.#length;
  }

  get byteSize(): number {
    return this.#length * this.#element.byteSize;
  }

  /** Where its first element is in `buffer`. */
  get byteOffset(): number {
    return this.#view.byteOffset;
  }

  /** The core buffer under it, which may be larger. It belongs to the pool: use it only while the array lives. */
  get buffer(): Buffer {
    this.#live().scheduler.beforeUse(this, true);
    return this.#lease.buffer;
  }

  get disposed(): boolean {
    return this.#disposed || this.#lease.returned || this.#lease.runtime.closed;
  }

  /** The elements as they are after the commands so far, flat and in row-major order. The event loop keeps running. */
  read(options?: WaitOptions): Promise<ContentsOf<Type>>;
  read(into: undefined, options?: WaitOptions): Promise<ContentsOf<Type>>;
  /** Reads into memory of the same length, which for a host array is at bus speed. */
  read(into: ViewOf<Type> | HostArray<Type> | ArrayBuffer, options?: WaitOptions): Promise<ViewOf<Type>>;
  read(
    into: ViewOf<Type> | HostArray<Type> | undefined,
    options?: WaitOptions,
  ): Promise<ContentsOf<Type> | ViewOf<Type>>;
  async read(first?: unknown, second?: unknown): Promise<unknown> {
    const hasInto = first !== undefined && first !== null && (second !== undefined || !isRecord(first));
    const runtime = this.#live();
    const { faults, scheduler } = runtime;
    const { signal } = runtime.waitOptions((hasInto ? second : (first ?? second)) ?? {});
    const view = this.#destination(hasInto ? first : undefined);
    const source = this.#isContiguous ? this : this.copy();
    const start = () =>
      faults.guard(faults.taintOf(source), () => source.#transferAsync("reads", readBufferAsync, view, signal), view);
    const reading = Promise.try(() => scheduler.read(source.#lease, start));
    if (source !== this) source.dispose();
    await reading;
    return hasInto ? view : this.#element.decode(view);
  }

  /** `read`, blocking until the elements are there. */
  readSync(): ContentsOf<Type>;
  readSync(into: ViewOf<Type> | HostArray<Type> | ArrayBuffer): ViewOf<Type>;
  readSync(into?: unknown, ...extra: unknown[]): unknown {
    noMore("readSync", extra, "To read a part, read a slice()");
    const { faults, scheduler } = this.#live();
    const view = this.#destination(into);
    using gathered = this.#isContiguous ? undefined : this.copy();
    const source = gathered ?? this;
    scheduler.beforeRead(source.#lease);
    source.#transfer("reads", readBuffer, view);
    faults.guardSync(faults.taintOf(source), view);
    return into === undefined ? this.#element.decode(view) : view;
  }

  /** The elements as nested lists, one level for each axis. For the shape `[]` that is the one value. */
  async toList(options: WaitOptions = {}): Promise<Nested<ValueOf<Type>> | ValueOf<Type>> {
    const values = this.#element.valuesOf(await this.read(undefined, options));
    return nest(values, this.#view.shape) as Nested<ValueOf<Type>>;
  }

  /** One element, by an index for each axis. An array of one element needs none. */
  async item(...indices: number[]): Promise<ValueOf<Type>> {
    const { shape } = this.#view;
    if (indices.length !== shape.length && (indices.length > 0 || this.#length !== 1)) {
      throw invalid("The number of indices", indices.length, `${shape.length}, for the shape ${showShape(shape)}`);
    }
    const view = indices.reduceRight((view, index, axis) => picked(view, axis, `Index ${axis}`, index), this.#view);
    return this.#element.valuesOf(await this.#with(view).read())[0] as ValueOf<Type>;
  }

  /** Replaces every element. It blocks until that, and so the commands before it, are done. */
  write(data: Writable<Type>, ...extra: []): this {
    noMore("write", extra, "To write a part, write to a slice()");
    const view = this.#hostView("data", data);
    using packed = this.#writable().#isContiguous ? undefined : this.#emptyLike();
    (packed ?? this).#overwritten().#transfer("writes", writeBuffer, view);
    packed?.copyTo(this);
    return this;
  }

  /** `write`, leaving the event loop running. Later commands see the data. It reads `data` until it has settled. */
  async writeAsync(data: Writable<Type>, options: WaitOptions = {}): Promise<void> {
    const { signal } = this.#writable().#lease.runtime.waitOptions(options);
    const view = this.#hostView("data", data);
    using packed = this.#isContiguous ? undefined : this.#emptyLike();
    const written = (packed ?? this).#overwritten().#transferAsync("writes", writeBufferAsync, view, signal);
    packed?.copyTo(this);
    await written;
  }

  /** Sets every element to one value. */
  fill(value: InputOf<Type>, ...extra: []): this {
    noMore("fill", extra, "To fill a part, fill a slice(start, end)");
    const { gpu, runtime } = this.#writable().#lease;
    const pattern = this.#element.encodeOne("value", value);
    // OpenCL fills with patterns whose size is a power of two only.
    if (MAX_PATTERN_BYTES % pattern.byteLength === 0 && this.byteOffset % pattern.byteLength === 0) {
      runtime.scheduler.submit(FILL, {}, { reads: [], writes: [this], numbers: [pattern, pattern[0]] });
    } else if (this.#length > 0) {
      using one = allocateArray<Type>(gpu, runtime, this.#element, []);
      one
        .write(pattern as DataOf<Type>)
        .broadcastTo(this.#view.shape)
        .copyTo(this);
    }
    return this;
  }

  /** A new, contiguous array with the same shape and elements. */
  copy(...extra: []): DeviceArray<Type> {
    noMore("copy", extra, "To copy into an array, use copyTo(target)");
    using onFailure = new DisposableStack();
    const copy = this.copyTo(onFailure.use(this.#emptyLike()));
    onFailure.move();
    return copy;
  }

  /** Copies the elements to an array of the same device, type and shape, and gives that array. */
  copyTo(target: DeviceArray<Type>, ...extra: []): DeviceArray<Type> {
    noMore("copyTo", extra, "To copy a part, or to a part, use slice()");
    const isFlat = this.#view.shape.length === 1;
    if (
      !(target instanceof DeviceArray) ||
      !sameType(target.type, this.type) ||
      (isFlat && target.length !== this.#length)
    ) {
      throw invalid("target", target, `a DeviceArray of ${this.#length} ${this.#element.name}`);
    }
    if (target.gpu !== this.gpu) {
      throw failure("InvalidArgument", "target is on another opened device. Read this array, and write to that one.");
    }
    requireShape(["target", target.#view.shape], ["this array", this.#view.shape]);
    this.#live().scheduler.submit(COPY, {}, { reads: [this], writes: [target.#writable()] });
    return target;
  }

  /**
   * A view of the indices from `start` up to `end` of one axis, or with lists, of several. A negative index counts from
   * the end, as in a typed array's `subarray`. Like every view, it copies nothing and needs no disposal.
   *
   * @example image.slice([1, 1], [-1, -1]) // without its border
   */
  slice(
    start?: PerAxis<number | undefined>,
    end?: PerAxis<number | undefined>,
    options: SliceOptions = {},
  ): DeviceArray<Type> {
    return this.#with(sliceView(this.#view, start, end, options));
  }

  /** A view in which an axis, or each of a list, runs backwards. By default all do. */
  flip(axis?: PerAxis<number>, ...extra: []): DeviceArray<Type> {
    noMore("flip", extra, "Give the axes as one list, as in flip([0, 1])");
    return this.#with(flipView(this.#view, axis));
  }

  /** A view of the diagonal of two axes, by default the first two. It lacks those, and has the diagonal as its last. */
  diagonal(options: DiagonalOptions = {}): DeviceArray<Type> {
    return this.#with(diagonalView(this.#view, options));
  }

  /**
   * A view of every run of `size` neighbours along an axis, as NumPy's `sliding_window_view`. That axis then counts the
   * windows, and a new last one goes along each. Windows that overlap cannot be written.
   *
   * @example sound.windows(400, { step: 160 }) // the shape is [frames, 400]
   */
  windows(size: PerAxis<number>, options: WindowsOptions = {}): DeviceArray<Type> {
    return this.#with(windowsView(this.#view, size, options));
  }

  /** A view of one index of an axis, which the view then lacks: `matrix.at(0)` is the first row. */
  at(index: number, options: AxisOptions = {}): DeviceArray<Type> {
    const { axis = 0 } = checkKeys("options", options, ["axis"]);
    return this.#with(picked(this.#view, checkAxis("axis", axis, this.#view.shape), "index", index));
  }

  /** A view of the same elements, in the same order, under another shape. One size may be -1, for whatever is left. */
  reshape(shape: number | readonly number[], ...extra: []): DeviceArray<Type> {
    noMore("reshape", extra, "Give the sizes as one list, as in reshape([2, 3])");
    return this.#with(reshaped(this.#view, checkShapeFor(this.#length, shape)));
  }

  /** A view with the axes in another order. By default they are reversed, which transposes a matrix. */
  permute(axes?: readonly number[]): DeviceArray<Type> {
    return this.#with(axes === undefined ? reversed(this.#view) : permuted(this.#view, axes));
  }

  /** A read-only view that repeats the elements along new leading axes, and along those of size 1. */
  broadcastTo(shape: number | readonly number[], ...extra: []): DeviceArray<Type> {
    noMore("broadcastTo", extra, "Give the sizes as one list, as in broadcastTo([2, 3])");
    const sizes = checkShape("shape", shape);
    requireBroadcast(["This array", this.#view.shape], ["the result", sizes]);
    return this.#with({ ...this.#view, shape: sizes, strides: broadcastStrides(this.#view, sizes) });
  }

  /** A view of the same bytes as elements of another type. Nothing is converted; the last axis grows or shrinks. */
  as<Other extends ElementType>(type: Other, ...extra: []): DeviceArray<Other> {
    noMore("as", extra, "To view a part, use slice() first");
    const element = elementOf(type);
    const view = reinterpreted(this.#view, element.byteSize);
    if (view === undefined || this.byteOffset % element.alignment !== 0) {
      const where = `the last axis of ${this}, from byte ${this.byteOffset},`;
      throw invalid("type", type, `one that ${where} holds a whole, aligned number of with no gaps`);
    }
    return this.#with(view, element);
  }

  /** Queued commands may still use the array. Disposing a view ends only that view. */
  dispose(): void {
    this.#disposed = true;
    if (this.#isOwner) this.#lease.return();
  }

  [Symbol.dispose](): void {
    this.dispose();
  }

  toString(): string {
    const facts = [this.#view.shape.join("×"), this.disposed ? "disposed" : ""];
    return `DeviceArray<${this.#element.name}>(${facts.filter(Boolean).join(", ")})`;
  }

  [Symbol.for("nodejs.util.inspect.custom")](): string {
    return this.toString();
  }

  /** The runtime of an array that can still be used. */
  #live(): Runtime {
    if (!this.disposed) return this.#lease.runtime;
    this.#lease.runtime.live();
    throw failure(
      "InvalidArgument",
      `${this} cannot be used. Dispose of an array after the last use of it and of its views, and return it from a scope that it must outlive.`,
    );
  }

  /** Comes before the host writes it. */
  #overwritten(): this {
    const { scheduler, faults } = this.#lease.runtime;
    scheduler.beforeUse(this, true);
    faults.trace([], [this]);
    return this;
  }

  #with<Other extends ElementType = Type>(view: View, element = this.#element): DeviceArray<Other> {
    this.#live();
    return new DeviceArray(this.#lease, element, view);
  }

  #emptyLike(): DeviceArray<Type> {
    return pendingArray(this.gpu, this.#live(), this.#element, this.#view.shape);
  }

  #writable(): this {
    this.#live();
    if (this.#isContiguous || !repeatsElements(this.#view)) return this;
    throw failure(
      "InvalidArgument",
      `${this} is broadcast, or has windows that overlap, so it cannot be written. Write to a copy() of it.`,
    );
  }

  #transfer(access: Access, transfer: typeof readBuffer, view: TypedArray): void {
    const { buffer } = this.#lease;
    const { hazards, queue } = this.#lease.runtime;
    const offset = this.byteOffset / view.BYTES_PER_ELEMENT;
    hazards.run({ [access]: [buffer] }, ({ waitFor, event }) =>
      transfer(queue, buffer, view, { waitFor, event, offset }),
    );
  }

  #transferAsync(
    access: Access,
    transfer: typeof readBufferAsync,
    view: TypedArray,
    signal: WaitOptions["signal"],
  ): Promise<void> {
    const { buffer } = this.#lease;
    const { runtime } = this.#lease;
    const offset = this.byteOffset / view.BYTES_PER_ELEMENT;
    return runtime.hazards
      .start({ [access]: [buffer] }, ({ waitFor }) =>
        transfer(runtime.queue, buffer, view, { offset, waitFor, signal }),
      )
      .then((result) => runtime.settle(result));
  }

  #hostView(name: string, data: unknown): TypedArray {
    const [shape, flat = data] = flatten(name, data, this.#element) ?? [];
    if (shape !== undefined) requireShape([name, shape], ["this array", this.#view.shape]);
    const view = this.#element.encode(name, flat instanceof HostArray ? flat.view : flat);
    if (view.byteLength === this.byteSize) return view;
    throw invalid(
      `The length of ${name}`,
      view.byteLength / this.#element.byteSize,
      `${this.#length}, that of ${this}; use slice() for a part`,
    );
  }

  #destination(into: unknown): TypedArray {
    const { storage } = this.#element;
    if (Array.isArray(into)) throw invalid("into", into, `a ${storage.array.name} or a host array`);
    if (into !== undefined) return this.#hostView("into", into);
    if (this.byteSize > MAX_VIEW_BYTES) {
      throw invalid(
        "The array's size in bytes",
        this.byteSize,
        "at most 2^32, which a typed array holds; read it in slices",
      );
    }
    return uninitialized(storage, this.byteSize / storage.byteSize);
  }
}

export const { pendingArray, asOwner, leaseOf, viewOf, layoutOf, withView, plainBuffer } = DeviceArray[INTERNALS];

/** An array that has its memory at once. */
export function allocateArray<Type extends ElementType>(
  gpu: ComputeDevice,
  runtime: Runtime,
  element: Element,
  shape: Shape,
): DeviceArray<Type> {
  const array = pendingArray<Type>(gpu, runtime, element, shape);
  try {
    runtime.scheduler.place(leaseOf(array));
    return array;
  } catch (error) {
    array.dispose();
    throw error;
  }
}

/** The error for what should be an array. Only a typed array brings its own element type. */
export function notAnArray(name: string, given: unknown, type: unknown = "float"): Error {
  const call = Array.isArray(given)
    ? `gpu.array(${typeof type === "string" ? `"${type}"` : "type"}, values)`
    : "gpu.array(values)";
  return invalid(name, given, `a DeviceArray, such as ${call} gives`);
}

export function sameType(a: ElementType, b: ElementType): boolean {
  return a === b || (typeof a === "object" && typeof b === "object" && sameStruct(a, b));
}

/** Whether two arrays may share memory. */
export function overlap(a: DeviceArray, b: DeviceArray): boolean {
  return leaseOf(a) === leaseOf(b) && viewsOverlap(viewOf(a), viewOf(b));
}
