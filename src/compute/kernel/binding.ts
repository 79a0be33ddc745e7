// Turns a launch's values into the kernel's arguments. The functional API makes the checks that it can;
// those on element types are here.

import { integer } from "../../check.ts";
import {
  argumentTooLarge,
  bufferStateOf,
  type KernelState,
  resourceOf,
  type Slot,
  setBufferFast,
  setNumberFast,
  setValueFast,
} from "../../core/internal.ts";
import { failure, invalid } from "../../errors.ts";
import {
  type Buffer,
  createSubBuffer,
  type Image,
  type Pipe,
  type Queue,
  type Result,
  type Sampler,
  type Svm,
  setArgBuffer,
  setArgBytes,
  setArgImage,
  setArgLocal,
  setArgPipe,
  setArgQueue,
  setArgSampler,
  setArgSvm,
  setArgValue,
  unwrap,
} from "../../index.ts";
import { type ElementType, packOne } from "../../layout/index.ts";
import { DeviceArray, leaseOf, overlap, plainBuffer } from "../memory/array.ts";
import { DeviceImage } from "../memory/image.ts";
import type { Runtime } from "../runtime.ts";
import { checkPointee, type Parameter } from "./parameters.ts";

/** Every argument, in the order of the parameters. */
export type Values = readonly unknown[];

/**
 * Whether another argument is a later part of the same buffer, and so a sub-buffer. The standard leaves undefined a
 * launch that has both a buffer and its sub-buffer and writes either, so the first part must be one too.
 */
function precedesSibling(array: unknown, values: Values): boolean {
  if (!(array instanceof DeviceArray) || array.disposed) return false;
  const isLater = (other: unknown): boolean =>
    other instanceof DeviceArray &&
    other.byteOffset >= array.byteSize &&
    !other.disposed &&
    leaseOf(other) === leaseOf(array);
  return values.some(isLater);
}

/** The bytes that a `local` pointer gets in a work-group of this size. */
export function localBytes({ label, byteSize, base }: Parameter, value: unknown, localSize: readonly number[]): number {
  const { local, localPerItem, localBytes } = (value ?? {}) as Record<string, unknown>;
  if (localBytes !== undefined) return integer(`${label}'s localBytes`, localBytes, 1);
  if (local === undefined && localPerItem === undefined) {
    throw invalid(
      label,
      value,
      "local memory: { local: elements }, { localPerItem: elements } or { localBytes: bytes }",
    );
  }
  if (byteSize === undefined) throw invalid(label, value, `{ localBytes }, since the size of ${base} is not known`);
  if (local !== undefined) return byteSize * integer(`${label}'s local`, local, 1);
  if (localSize.length === 0) {
    throw failure(
      "InvalidArgument",
      `${label} uses localPerItem, which needs a local size. Give one, tune the kernel first, or pass roundUp: true and skip the extra work-items in the kernel.`,
    );
  }
  return localSize.reduce(
    (bytes, size) => bytes * size,
    byteSize * integer(`${label}'s localPerItem`, localPerItem, 1),
  );
}

/** The arguments of one kernel, and what a launch borrows to pass views. */
export class Binding {
  readonly #runtime: Runtime;
  readonly #kernel: KernelState;
  readonly #parameters: readonly Parameter[];
  /** What each pointer points to, if that is known exactly. */
  readonly #elementTypes: readonly (ElementType | undefined)[];
  /** The memory that the bound arguments touch, for an out-of-order queue. */
  readonly reads: object[] = [];
  readonly writes: object[] = [];
  readonly #subBuffers: Buffer[] = [];
  /** Slices that start at an unaligned byte, and the copies that the kernel gets in their place. */
  readonly #copies: { view: DeviceArray; copy: DeviceArray; isWritten: boolean }[] = [];

  constructor(runtime: Runtime, kernel: KernelState, parameters: readonly Parameter[]) {
    this.#runtime = runtime;
    this.#kernel = kernel;
    this.#parameters = parameters;
    this.#elementTypes = parameters.map(({ type, struct }) => type ?? struct);
  }

  /**
   * Sets a number, a vector, null, a whole array or a core buffer, without noting a read or a write. For any other argument,
   * and for any mistake, it gives false.
   */
  bindFast(index: number, value: unknown): boolean {
    const kernel = this.#kernel;
    const slot = kernel.slots[index] as Slot;
    if (typeof value === "number") return setNumberFast(kernel, slot, value);
    const buffer = plainBuffer(value, this.#runtime, this.#elementTypes[index]) ?? bufferStateOf(value);
    // Weakly, or a kernel would keep the arrays of its last launch from being collected.
    return buffer === undefined ? setValueFast(kernel, slot, value) : setBufferFast(kernel, slot, buffer, buffer.weak);
  }

  /** Sets arguments of every kind. `release` must follow, also if this throws. */
  bind(values: Values, localSize: readonly number[]): void {
    for (const parameter of this.#parameters) unwrap(this.#bindOne(parameter, values, localSize));
  }

  /** Follows the launch: what the kernel wrote to a slice's copy goes to the slice. */
  writeBack(): void {
    for (const { view, copy, isWritten } of this.#copies) if (isWritten) copy.copyTo(view);
  }

  release(): void {
    if (this.reads.length + this.writes.length === 0) return;
    this.reads.length = 0;
    this.writes.length = 0;
    for (const slot of this.#kernel.slots) slot.weaken();
    for (const part of this.#subBuffers.splice(0)) part[Symbol.dispose]();
    for (const { copy } of this.#copies.splice(0)) copy.dispose();
  }

  #bindOne(parameter: Parameter, values: Values, localSize: readonly number[]): Result<void> {
    const kernel = this.#kernel.handle;
    const { index, label } = parameter;
    const value = values[index];
    switch (parameter.kind) {
      case "pointer":
        if (value instanceof DeviceArray) return setArgBuffer(kernel, index, this.#bufferFor(parameter, value, values));
        if (value === null) return setArgBuffer(kernel, index, null);
        switch (resourceOf(value)?.handle.kind) {
          case "Buffer":
            return setArgBuffer(kernel, index, this.#touch(parameter, value as Buffer));
          case "Svm":
            return setArgSvm(kernel, index, this.#touch(parameter, value as Svm));
          default:
            throw invalid(
              label,
              value,
              `a DeviceArray<${parameter.type ?? parameter.base}>, as gpu.array(type, values) makes from host data`,
            );
        }
      case "value":
        if (parameter.type) return setArgValue(kernel, index, value as number, parameter.type);
        if (ArrayBuffer.isView(value)) return setArgBytes(kernel, index, value);
        if (parameter.struct) {
          const [{ name, byteSize }, limit] = [parameter.struct, this.#runtime.info.maxParameterSize];
          if (byteSize > limit) {
            throw argumentTooLarge(
              label,
              byteSize,
              limit,
              `Make it a global const ${name}*, and pass gpu.array(${name}, [value])`,
            );
          }
          return setArgBytes(kernel, index, packOne(parameter.struct, parameter.name, value));
        }
        throw invalid(
          label,
          value,
          `the bytes of a ${parameter.base}; to pass a value, name its struct() in structs, or its type in signature`,
        );
      case "local":
        return setArgLocal(kernel, index, localBytes(parameter, value, localSize));
      case "image":
      case "memory":
        return setArgImage(kernel, index, this.#imageFor(parameter, value));
      case "pipe":
        return setArgPipe(kernel, index, this.#touch(parameter, value as Pipe));
      case "sampler":
        if (resourceOf(value) === undefined) throw invalid(label, value, "a Sampler from gpu.sampler()");
        return setArgSampler(kernel, index, value as Sampler);
      case "queue":
        return setArgQueue(kernel, index, value as Queue);
    }
  }

  #touch<Memory extends object>(parameter: Parameter, memory: Memory): Memory {
    (parameter.isReadOnly ? this.reads : this.writes).push(memory);
    return memory;
  }

  #imageFor(parameter: Parameter, value: unknown): Image {
    const image = value instanceof DeviceImage ? value.image : (value as Image);
    if (resourceOf(image) === undefined) throw invalid(parameter.label, value, "a DeviceImage from gpu.image()");
    // The standard leaves the result undefined.
    if (parameter.access !== undefined && (parameter.isReadOnly ? this.writes : this.reads).includes(image)) {
      throw invalid(parameter.label, value, "an image that the launch does not both read and write; use copy()");
    }
    return this.#touch(parameter, image);
  }

  /** OpenCL has no offset for a buffer argument. An aligned view goes as a sub-buffer, and any other as a copy. */
  #bufferFor(parameter: Parameter, array: DeviceArray, values: Values): Buffer | null {
    if (array.disposed) {
      throw invalid(parameter.label, array, "an array that is still alive; dispose of it after its last use");
    }
    if (array.gpu.context !== this.#runtime.context) {
      throw invalid(parameter.label, array, "an array of the device that compiled the kernel");
    }
    checkPointee(parameter, array);
    if (!array.isContiguous && !parameter.takesOffset) {
      const fix = parameter.isReadOnly ? "pass its copy()" : "pass its copy(), and then write that back with copyTo()";
      throw invalid(parameter.label, array, `contiguous elements, which this view does not have; ${fix}`);
    }
    const { buffer } = leaseOf(array);
    if (parameter.takesOffset) return this.#touch(parameter, buffer);
    const { byteOffset, byteSize } = array;
    const { info } = this.#runtime;
    const fitsConstant = parameter.addressSpace !== "constant" || buffer.size <= info.maxConstantBufferSize;
    const isWhole = byteOffset === 0 && fitsConstant && !precedesSibling(array, values);
    if (isWhole || byteSize === 0) return fitsConstant ? this.#touch(parameter, buffer) : null;
    if (byteOffset % (info.memBaseAddrAlign / 8) !== 0) {
      return this.#touch(parameter, this.#alignedCopy(parameter, array, values).buffer);
    }
    const part = unwrap(createSubBuffer(this.#touch(parameter, buffer), byteOffset, byteSize));
    this.#subBuffers.push(part);
    return part;
  }

  #alignedCopy(parameter: Parameter, view: DeviceArray, values: Values): DeviceArray {
    const isSame = (other: DeviceArray): boolean =>
      overlap(other, view) && other.byteOffset === view.byteOffset && other.byteSize === view.byteSize;
    // Writing the copy back would undo writes through an overlapping argument, so that is refused. An overlap that is
    // only read is harmless: it shows the elements as they were at the launch.
    for (const other of this.#parameters) {
      const array = values[other.index];
      if (
        parameter.isReadOnly ||
        other.isReadOnly ||
        !(array instanceof DeviceArray) ||
        isSame(array) ||
        !overlap(array, view)
      ) {
        continue;
      }
      const alignment = this.#runtime.info.memBaseAddrAlign / 8;
      const fix = `Make one of them const, or start the slice at a multiple of ${alignment} bytes.`;
      throw failure(
        "InvalidArgument",
        `${parameter.label} is a slice that overlaps ${other.name}, and both can be written. ${fix}`,
      );
    }
    let entry = this.#copies.find((candidate) => isSame(candidate.view));
    if (entry === undefined) {
      entry = { view, copy: view.copy(), isWritten: false };
      this.#copies.push(entry);
    }
    entry.isWritten ||= !parameter.isReadOnly;
    return entry.copy;
  }
}
