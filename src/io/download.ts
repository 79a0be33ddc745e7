// Brings the arrays that are to be saved from the device.

import { checkElements } from "../algorithms/internal.ts";
import { isRecord } from "../check.ts";
import { prepare, runtimeOf, Snapshot } from "../compute/internal.ts";
import { invalid } from "../errors.ts";
import { isScalar, NUMERIC_TYPES, type Shape, type TypedArray } from "../layout/index.ts";
import type { SparseMatrix } from "../sparse/index.ts";
import { PIECE_BYTES, piecesOf } from "./pieces.ts";
import { byteSizeOf, type StoredType } from "./stored.ts";

/** An array as it was when `save` was called. */
export interface SavedArray {
  readonly type: StoredType;
  readonly shape: Shape;
  readonly byteSize: number;
  /** Its elements in row-major order. This can be called once. */
  bytes(): AsyncGenerator<Uint8Array>;
}

/** What a `save` has besides its arrays. */
export interface Saving {
  /** It is disposed when the save ends. */
  readonly snapshots: DisposableStack;
  readonly metadata: Readonly<Record<string, string>> | undefined;
  readonly signal: AbortSignal | undefined;
}

/** By its tag, since `instanceof` would load bun-opencl/sparse. */
export function isSparse(given: unknown): given is SparseMatrix {
  return (given as SparseMatrix | undefined)?.[Symbol.toStringTag] === "SparseMatrix";
}

export function savedArray(name: string, given: unknown, { snapshots, signal }: Saving): SavedArray {
  const array = checkElements(name, given);
  const { gpu, type, shape, byteSize } = array;
  if (!isScalar(type) && type !== "float2" && type !== "double2") {
    const part = NUMERIC_TYPES.get(type as string)?.scalar.name ?? "uchar";
    const fix = `${array.isContiguous ? "" : ".copy()"}.as("${part}") views its memory as scalars`;
    throw invalid(`${name}.type`, type, `a scalar type, "float2" or "double2"; ${fix}`);
  }
  const snapshot = snapshots.use(new Snapshot(array));
  async function* bytes(): AsyncGenerator<Uint8Array> {
    using _untilRead = snapshot;
    for (const piece of piecesOf(shape, PIECE_BYTES / byteSizeOf(type as StoredType))) {
      const view = piece.of(snapshot.array);
      // Gathering a view with gaps takes a program.
      const read = () => view.read({ signal }) as Promise<TypedArray>;
      const { buffer, byteOffset, byteLength } = await (view.isContiguous ? read() : prepare(runtimeOf(gpu), read));
      yield new Uint8Array(buffer, byteOffset, byteLength);
    }
  }
  return { type, shape, byteSize, bytes };
}

export function savedRecord(given: unknown, saving: Saving): [name: string, array: SavedArray][] {
  if (!isRecord(given)) {
    throw invalid("arrays", given, "an object of named arrays, such as { x }, since this format holds several");
  }
  return Object.entries(given as object).map(([name, array]) => {
    if (isSparse(array))
      throw invalid(
        `arrays[${JSON.stringify(name)}]`,
        array,
        "a DeviceArray; pass a sparse matrix alone, as in save(path, a)",
      );
    // Python would read another name.
    if (name.includes("\0") || !name.isWellFormed()) throw invalid("A name", name, "Unicode text without NUL");
    return [name, savedArray(`arrays[${JSON.stringify(name)}]`, array, saving)];
  });
}
