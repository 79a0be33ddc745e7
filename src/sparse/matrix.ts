import { checkArray } from "../algorithms/internal.ts";
import { type ComputeDevice, DeviceArray } from "../compute/index.ts";
import { invalid } from "../errors.ts";
import type { ScalarName } from "../layout/index.ts";
import { tilesOf } from "./tiles.ts";

/** What the entries of a sparse matrix can be. */
export type SparseType = "float" | "double";

export type Indices = DeviceArray<"uint">;

/** The package's own way into a matrix. Users have no name for it. */
const INTERNALS: unique symbol = Symbol("internals");

/** A matrix in compressed sparse rows (CSR). Disposing it disposes its arrays. */
export class SparseMatrix<out Type extends SparseType = SparseType> implements Disposable {
  readonly shape: readonly [rows: number, columns: number];
  /** A row's entries are those from `offsets[row]` up to `offsets[row + 1]`. Do not write to it. */
  readonly offsets: DeviceArray<"uint">;
  /** The column of each entry. Do not write to it. */
  readonly columns: DeviceArray<"uint">;
  /** The value of each entry. Writing to it changes the matrix. */
  readonly values: DeviceArray<Type>;
  /** See tiles.cl. A scope that returns the matrix would not find a `#tiles`, and so would dispose of it. */
  protected readonly tiles: DeviceArray<"uint">;

  private constructor(width: number, offsets: Indices, columns: Indices, values: DeviceArray<Type>) {
    this.shape = Object.freeze([offsets.length - 1, width] as const);
    this.offsets = offsets;
    this.columns = columns;
    this.values = values;
    this.tiles = tilesOf(offsets, values.length);
    Object.freeze(this);
  }

  static readonly [INTERNALS] = {
    /** It takes the arrays over. Each is contiguous, and starts where its buffer does. */
    matrixOf: <Type extends SparseType>(
      width: number,
      offsets: Indices,
      columns: Indices,
      values: DeviceArray<Type>,
    ): SparseMatrix<Type> => new SparseMatrix(width, offsets, columns, values),
    /** What an operation reads of a matrix, in the order of `CsrOperands`. */
    arraysOf: (a: SparseMatrix): DeviceArray<ScalarName>[] => [a.tiles, a.offsets, a.columns, a.values],
  };

  /** The device that it is on. */
  get gpu(): ComputeDevice {
    return this.values.gpu;
  }

  get type(): Type {
    return this.values.type;
  }

  get disposed(): boolean {
    return arraysOf(this).some(({ disposed }) => disposed);
  }

  get [Symbol.toStringTag](): "SparseMatrix" {
    return "SparseMatrix";
  }

  dispose(): void {
    for (const array of arraysOf(this)) array.dispose();
  }

  [Symbol.dispose](): void {
    this.dispose();
  }

  toString(): string {
    const facts = [this.shape.join("×"), `${this.values.length} entries`, ...(this.disposed ? ["disposed"] : [])];
    return `SparseMatrix<${this.type}>(${facts.join(", ")})`;
  }

  [Symbol.for("nodejs.util.inspect.custom")](): string {
    return this.toString();
  }
}

export const { matrixOf, arraysOf } = SparseMatrix[INTERNALS];

export function checkMatrix(name: string, given: unknown): SparseMatrix {
  if (!(given instanceof SparseMatrix)) {
    const aside = given instanceof DeviceArray ? ". Dense arrays have functions of their own" : "";
    throw invalid(name, given, `a SparseMatrix, such as fromCoordinates gives${aside}`);
  }
  if (given.disposed) throw invalid(name, given, "a matrix that is still alive; dispose of it after its last use");
  return given;
}

/** The type that a matrix and a dense array are calculated in. */
export type Promoted<A extends SparseType, B extends ScalarName> = B extends "double" ? "double" : A;

/** Checks a dense array that goes with `a`, and gives the type that the two are calculated in. */
export function promotedType(a: SparseMatrix, name: string, dense: unknown): SparseType {
  return checkArray(name, dense, { gpu: a.gpu }).type === "double" ? "double" : a.type;
}
