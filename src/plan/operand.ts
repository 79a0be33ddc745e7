// Arrays as a planner sees them: a type and a view, in a buffer that is only a number. The executor binds the numbers
// to memory, so one schedule serves every call whose arrays have the same layouts.

import {
  broadcastStrides,
  checkShapeFor,
  type ElementType,
  isContiguous,
  lengthOf,
  numericType,
  permuted,
  picked,
  reinterpreted,
  reshaped,
  type ScalarName,
  type Shape,
  sliced,
  type View,
  viewsOverlap,
} from "../layout/index.ts";

/** A symbolic buffer. As a kernel's argument it is a pointer to the start of that. */
export class Storage {
  readonly index: number;

  static readonly #all: Storage[] = [];

  private constructor(index: number) {
    this.index = index;
  }

  static at(index: number): Storage {
    Storage.#all[index] ??= new Storage(index);
    return Storage.#all[index];
  }
}

/** As a kernel's argument: where a view starts in its buffer, in units of some bytes. */
export class Offset {
  readonly storage: Storage;
  readonly bytes: number;
  readonly unit: number;

  constructor(storage: Storage, bytes: number, unit: number) {
    this.storage = storage;
    this.bytes = bytes;
    this.unit = unit;
  }
}

/** One of the values that each call brings, such as a caller's number. `plus` is added to it. */
export class Input {
  readonly index: number;
  readonly plus: number;

  constructor(index: number, plus = 0) {
    this.index = index;
    this.plus = plus;
  }
}

/** What a launch passes: a constant, or one of the above. */
export type Argument = number | bigint | readonly (number | bigint)[] | Uint8Array | null | Storage | Offset | Input;

export function byteSizeOf(type: ElementType): number {
  return typeof type === "string" ? numericType("type", type).byteSize : type.byteSize;
}

export class Operand<Type extends ElementType = ElementType> {
  readonly storage: Storage;
  readonly type: Type;
  /**
   * Its `byteOffset` is true only in these ways: modulo 16, relative to other views of the buffer, and in whether it is
   * 0. A kernel is given `offset()`.
   */
  readonly view: View;

  constructor(storage: Storage, type: Type, view: View) {
    this.storage = storage;
    this.type = type;
    this.view = view;
  }

  get shape(): Shape {
    return this.view.shape;
  }

  get strides(): readonly number[] {
    return this.view.strides;
  }

  get length(): number {
    return lengthOf(this.view.shape);
  }

  get byteSize(): number {
    return this.length * this.view.elementBytes;
  }

  get isContiguous(): boolean {
    return isContiguous(this.view);
  }

  offset(unit = 1): Offset {
    return new Offset(this.storage, this.view.byteOffset, unit);
  }

  with<Other extends ElementType = Type>(view: View, type: Other = this.type as never): Operand<Other> {
    return new Operand(this.storage, type, view);
  }

  slice(start?: number, end?: number, { axis = 0, step = 1 } = {}): Operand<Type> {
    return this.with(sliced(this.view, axis < 0 ? axis + this.shape.length : axis, start, end, step));
  }

  at(index: number, { axis = 0 } = {}): Operand<Type> {
    return this.with(picked(this.view, axis < 0 ? axis + this.shape.length : axis, "index", index));
  }

  reshape(shape: number | Shape): Operand<Type> {
    return this.with(reshaped(this.view, checkShapeFor(this.length, shape)));
  }

  permute(axes: readonly number[]): Operand<Type> {
    return this.with(permuted(this.view, axes));
  }

  /** With its last two axes swapped. */
  transposed(): Operand<Type> {
    const axes = [...this.shape.keys()];
    return this.permute([...axes.slice(0, -2), ...axes.slice(-2).reverse()]);
  }

  broadcastTo(shape: Shape): Operand<Type> {
    return this.with({ ...this.view, shape, strides: broadcastStrides(this.view, shape) });
  }

  as<Other extends ElementType>(type: Other): Operand<Other> {
    return this.with(reinterpreted(this.view, byteSizeOf(type)) as View, type);
  }
}

export type ScalarOperand = Operand<ScalarName>;

export function overlaps(a: Operand, b: Operand): boolean {
  return a.storage === b.storage && viewsOverlap(a.view, b.view);
}
