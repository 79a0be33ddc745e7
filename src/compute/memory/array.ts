import { integer } from "../../check.ts";
import type { BufferState } from "../../core/internal.ts";
import { MAX_PATTERN_BYTES, resourceOf } from "../../core/internal.ts";
import { failure, invalid } from "../../errors.ts";
import {
  type Buffer,
  copyBuffer,
  fillBuffer,
  readBuffer,
  readBufferAsync,
  type TypedArray,
  type WaitOptions,
  writeBuffer,
  writeBufferAsync,
} from "../../index.ts";
import { type ElementType, type InputOf, MAX_VIEW_BYTES, sameStruct } from "../../layout/index.ts";
import type { ComputeDevice } from "../device.ts";
import type { Runtime } from "../runtime.ts";
import { type ContentsOf, type DataOf, type Element, elementOf, type ViewOf } from "./element.ts";
import { HostArray } from "./host-array.ts";
import type { Pool } from "./pool.ts";

/** A block of the pool, shared by an array and its views until the array is disposed. */
interface Lease {
  readonly gpu: ComputeDevice;
  readonly runtime: Runtime;
  readonly block: Buffer;
  readonly state: BufferState;
  returned: boolean;
}

const forgotten = new FinalizationRegistry<[Pool, Buffer]>(([pool, block]) => pool.give(block));

function sameType(a: ElementType, b: ElementType): boolean {
  return a === b || (typeof a === "object" && typeof b === "object" && sameStruct(a, b));
}

export function overlap(a: DeviceArray, b: DeviceArray): boolean {
  if (a.length === 0 || b.length === 0 || a.buffer !== b.buffer) return false;
  return a.byteOffset < b.byteOffset + b.byteSize && b.byteOffset < a.byteOffset + a.byteSize;
}

// These reach into an array, and are no methods so that they stay out of the public interface.
export let allocateArray: <Type extends ElementType>(
  gpu: ComputeDevice,
  runtime: Runtime,
  element: Element,
  length: number,
) => DeviceArray<Type>;
/** Shortens an array in place, for a result whose length is known only once it is written. */
export let truncateArray: <Type extends ElementType>(array: DeviceArray<Type>, length: number) => DeviceArray<Type>;

/** The buffer of a live array of this runtime and type that starts where its buffer does; otherwise undefined. */
export let plainBuffer: (value: unknown, runtime: Runtime, type: ElementType | undefined) => BufferState | undefined;

/** Elements on a device. Disposing an array returns its memory to the pool, and ends its views too. */
export class DeviceArray<out Type extends ElementType = ElementType> implements Disposable {
  readonly #lease: Lease;
  readonly #element: Element;
  readonly #byteOffset: number;
  readonly #isView: boolean;
  #length: number;
  #disposed = false;

  private constructor(lease: Lease, element: Element, byteOffset: number, length: number, isView: boolean) {
    this.#lease = lease;
    this.#element = element;
    this.#byteOffset = byteOffset;
    this.#length = length;
    this.#isView = isView;
  }

  static {
    allocateArray = (gpu, runtime, element, length) => {
      const block = runtime.live().pool.take(integer("length", length) * element.byteSize);
      const lease: Lease = { gpu, runtime, block, state: resourceOf(block) as BufferState, returned: false };
      forgotten.register(lease, [runtime.pool, block], lease);
      return new DeviceArray(lease, element, 0, length, false);
    };
    plainBuffer = (value, runtime, type) => {
      if (typeof value !== "object" || value === null || !(#lease in value)) return undefined;
      const lease = value.#lease;
      const fits = lease.runtime === runtime && value.#element.type === type && value.#byteOffset === 0;
      return fits && !value.#disposed && !lease.returned ? lease.state : undefined;
    };
    truncateArray = (array, length) => {
      array.#length = integer("length", length, 0, array.#length);
      return array;
    };
  }

  /** The device that it is on. */
  get gpu(): ComputeDevice {
    return this.#lease.gpu;
  }

  get type(): Type {
    return this.#element.type as Type;
  }

  /** In elements. */
  get length(): number {
    return this.#length;
  }

  get byteSize(): number {
    return this.#length * this.#element.byteSize;
  }

  /** Where it starts in `buffer`. */
  get byteOffset(): number {
    return this.#byteOffset;
  }

  /** The core buffer under it, which may be larger. It belongs to the pool: use it only while the array lives. */
  get buffer(): Buffer {
    if (!this.disposed) return this.#lease.block;
    this.#lease.runtime.live();
    throw failure(
      "InvalidArgument",
      `${this} cannot be used. Dispose of an array after the last use of it and of its views.`,
    );
  }

  get disposed(): boolean {
    return this.#disposed || this.#lease.returned || this.#lease.runtime.closed;
  }

  /** The elements as they are after the commands so far. The event loop keeps running. */
  read(options?: WaitOptions): Promise<ContentsOf<Type>>;
  /** Reads into memory of the same length, which for a host array is at bus speed. */
  read(into: ViewOf<Type> | HostArray<Type>, options?: WaitOptions): Promise<ViewOf<Type>>;
  async read(first?: unknown, second: WaitOptions = {}): Promise<unknown> {
    const into = ArrayBuffer.isView(first) || first instanceof HostArray ? first : undefined;
    const { buffer } = this;
    const { runtime } = this.#lease;
    const { signal } = runtime.waitOptions(into === undefined ? ((first as WaitOptions) ?? second) : second);
    const view = this.#destination(into);
    const offset = this.#offsetIn(view);
    runtime.settle(
      await runtime.hazards.start({ reads: [buffer] }, ({ waitFor }) =>
        readBufferAsync(runtime.queue, buffer, view, { offset, waitFor, signal }),
      ),
    );
    return into === undefined ? this.#element.decode(view) : view;
  }

  /** `read`, blocking until the elements are there. */
  readSync(): ContentsOf<Type>;
  readSync(into: ViewOf<Type> | HostArray<Type>): ViewOf<Type>;
  readSync(into?: unknown): unknown {
    const { buffer } = this;
    const { hazards, queue } = this.#lease.runtime;
    const view = this.#destination(into);
    hazards.run({ reads: [buffer] }, (options) =>
      readBuffer(queue, buffer, view, { ...options, offset: this.#offsetIn(view) }),
    );
    return into === undefined ? this.#element.decode(view) : view;
  }

  /** Replaces every element, and blocks until that is done. To write a part, write to a slice. */
  write(data: DataOf<Type> | HostArray<Type>): this {
    const { buffer } = this;
    const { hazards, queue } = this.#lease.runtime;
    const view = this.#hostView("data", data);
    hazards.run({ writes: [buffer] }, (options) =>
      writeBuffer(queue, buffer, view, { ...options, offset: this.#offsetIn(view) }),
    );
    return this;
  }

  /** `write`, leaving the event loop running. Later commands see the data; leave it unchanged until this resolves. */
  async writeAsync(data: DataOf<Type> | HostArray<Type>, options: WaitOptions = {}): Promise<void> {
    const { buffer } = this;
    const { runtime } = this.#lease;
    const { signal } = runtime.waitOptions(options);
    const view = this.#hostView("data", data);
    const offset = this.#offsetIn(view);
    runtime.settle(
      await runtime.hazards.start({ writes: [buffer] }, ({ waitFor }) =>
        writeBufferAsync(runtime.queue, buffer, view, { offset, waitFor, signal }),
      ),
    );
  }

  /** Sets every element to one value. */
  fill(value: InputOf<Type>): this {
    const { buffer, length } = this;
    const { hazards, queue } = this.#lease.runtime;
    const pattern = this.#element.encodeOne("value", value);
    const offset = this.#byteOffset / pattern.byteLength;
    if (MAX_PATTERN_BYTES % pattern.byteLength === 0 && Number.isInteger(offset)) {
      hazards.run({ writes: [buffer] }, (options) =>
        fillBuffer(queue, buffer, pattern, { ...options, offset, count: length }),
      );
    } else if (length > 0) {
      // OpenCL fills with powers of two only. Any other struct is written once, and then doubled.
      this.slice(0, 1).write(pattern as DataOf<Type>);
      for (let done = 1; done < length; done *= 2) {
        this.slice(0, Math.min(done, length - done)).copyTo(this.slice(done, 2 * done));
      }
    }
    return this;
  }

  /** A new array with the same elements. */
  copy(): DeviceArray<Type> {
    const { gpu, runtime } = this.#lease;
    // The slice fails for a disposed array, before anything is allocated.
    return this.slice().copyTo(allocateArray(gpu, runtime, this.#element, this.#length));
  }

  /** Copies the elements to an array of the same device, type and length, and gives that array. */
  copyTo(target: DeviceArray<Type>): DeviceArray<Type> {
    if (!(target instanceof DeviceArray) || !sameType(target.type, this.type) || target.length !== this.#length) {
      throw invalid("target", target, `a DeviceArray of ${this.#length} ${this.#element.name}`);
    }
    if (target.gpu !== this.gpu) {
      throw failure("InvalidArgument", "target is on another opened device. Read this array, and write to that one.");
    }
    const [from, to] = [this.buffer, target.buffer];
    const { hazards, queue } = this.#lease.runtime;
    const range = { sourceByteOffset: this.#byteOffset, targetByteOffset: target.#byteOffset, byteSize: this.byteSize };
    if (overlap(this, target)) {
      using apart = this.copy();
      return apart.copyTo(target);
    }
    hazards.run({ reads: [from], writes: [to] }, (options) => copyBuffer(queue, from, to, { ...options, ...range }));
    return target;
  }

  /** A view of some elements, not a copy. Indices work as in a typed array's `subarray`. It needs no disposal. */
  slice(start = 0, end: number = this.#length): DeviceArray<Type> {
    const position = (name: string, index: number): number =>
      integer(name, index, Number.MIN_SAFE_INTEGER) < 0
        ? Math.max(0, this.#length + index)
        : Math.min(index, this.#length);
    const first = position("start", start);
    return this.#view(this.#element, first * this.#element.byteSize, Math.max(0, position("end", end) - first));
  }

  /** A view of the same bytes as elements of another type. Nothing is converted. */
  as<Other extends ElementType>(type: Other): DeviceArray<Other> {
    const element = elementOf(type);
    if (this.byteSize % element.byteSize !== 0 || this.#byteOffset % element.alignment !== 0) {
      throw invalid(
        "type",
        type,
        `one that ${this.byteSize} bytes at byte ${this.#byteOffset} hold a whole, aligned number of`,
      );
    }
    return this.#view(element, 0, this.byteSize / element.byteSize);
  }

  /** Queued commands may still use the array. Disposing a view ends only that view. */
  dispose(): void {
    this.#disposed = true;
    const lease = this.#lease;
    if (this.#isView || lease.returned) return;
    lease.returned = true;
    forgotten.unregister(lease);
    lease.runtime.pool.give(lease.block);
  }

  [Symbol.dispose](): void {
    this.dispose();
  }

  toString(): string {
    return `DeviceArray<${this.#element.name}>(${this.#length}${this.disposed ? ", disposed" : ""})`;
  }

  [Symbol.for("nodejs.util.inspect.custom")](): string {
    return this.toString();
  }

  #view<Other extends ElementType>(element: Element, byteOffset: number, length: number): DeviceArray<Other> {
    void this.buffer;
    return new DeviceArray(this.#lease, element, this.#byteOffset + byteOffset, length, true);
  }

  #offsetIn(view: TypedArray): number {
    return this.#byteOffset / view.BYTES_PER_ELEMENT;
  }

  #hostView(name: string, data: unknown): TypedArray {
    const view = this.#element.encode(name, data instanceof HostArray ? data.view : data);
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
    return new storage.array(this.byteSize / storage.byteSize);
  }
}
