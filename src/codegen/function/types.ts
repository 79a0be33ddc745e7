// The types that tsc gives the parameters of a function that runs on a device.

import type { ElementType, InputOf, ScalarName, ValueOf } from "../../layout/index.ts";

/** A number for each axis. Only as many can be used as there are axes. */
export type PerAxis = readonly [number, number, number, number, number, number, number, number];

/** The index at which a function is called: a number in row-major order, or in a pattern such as `[y, x]`, its axes. */
export type Index = number & PerAxis;

interface Readable<Type extends ElementType> {
  readonly length: number;
  readonly shape: Omit<PerAxis, "length"> & { readonly length: number };
  /** The element at an index for each axis. Outside the array, the option `border` says what it is. */
  get(...indices: number[]): ValueOf<Type>;
  /** Interpolates linearly between the elements around a point. */
  sample(...coordinates: number[]): ValueOf<Type>;
}

interface Writable<Type extends ElementType> extends Readable<Type> {
  /** Takes an index for each axis, and then the value. */
  set(...args: [...indices: number[], value: Storable<Type>]): void;
}

/** An array on the device, as a function that may only read it sees it. An index in brackets counts in row-major order. */
export interface ReadonlyElements<Type extends ElementType> extends Readable<Type> {
  readonly [index: number]: ValueOf<Type>;
}

/** An array as a stencil sees it. It takes an offset for each axis, and gives the element that far from the index. */
export type Neighbours<Type extends ElementType> = (...offsets: number[]) => ValueOf<Type>;

/** What a function may give for an element of this type. A boolean is stored as 0 or 1. */
export type Storable<Type extends ElementType> = Type extends ScalarName ? number | bigint | boolean : InputOf<Type>;

/** An array on the device, as a function sees it. One of integers has the type that `Atomics` accepts. */
export type Elements<Type extends ElementType> = Writable<Type> & LocalElements<Type>;

/** An array that has only one axis. */
export type LocalElements<Type extends ElementType> = Type extends keyof AtomicArrays
  ? AtomicArrays[Type]
  : { [index: number]: ValueOf<Type>; readonly length: number };

interface AtomicArrays {
  int: Int32Array;
  uint: Uint32Array;
  long: BigInt64Array;
  ulong: BigUint64Array;
}

/** A number for each axis. */
export interface Axes {
  readonly x: number;
  readonly y: number;
  readonly z: number;
}

/** The work-item that runs a kernel's function. `x`, `y` and `z` are its global id. */
export interface WorkItem extends Axes {
  /** Its id within its work-group. */
  readonly local: Axes;
  /** Its work-group's id. */
  readonly group: Axes;
  readonly globalSize: Axes;
  readonly localSize: Axes;
  readonly groupCount: Axes;
  /** Waits for the whole work-group, whose writes are then visible. Every work-item of the group must reach it. */
  barrier(): void;
  /** An array that the work-group shares. Its elements are undefined until they are written. */
  localArray<const Type extends ElementType>(type: Type, length: number): LocalElements<Type>;
  /** `Atomics.add`, which tsc allows only for integers, for floats too. Gives the element's old value. */
  atomicAdd(array: { [index: number]: number }, index: number, value: number): number;
}
