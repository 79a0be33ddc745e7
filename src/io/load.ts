import type { DisposableRecord } from "../algorithms/internal.ts";
import { checkKeys, flag, listOf } from "../check.ts";
import type { ComputeDevice, DeviceArray } from "../compute/index.ts";
import { checkDevice, runtimeOf } from "../compute/internal.ts";
import { abortSignal } from "../core/internal.ts";
import { invalid } from "../errors.ts";
import type { WaitOptions } from "../index.ts";
import { isScalar, type ScalarName } from "../layout/index.ts";
import type { SparseMatrix, SparseType } from "../sparse/index.ts";
import { type FileFormat, formatFor } from "./formats/index.ts";
import { checkSource, type FileSource, nameOf, openSource } from "./source.ts";
import type { StoredType } from "./stored.ts";

/** Options of `load`. */
export interface LoadFileOptions<
  Format extends FileFormat = FileFormat,
  Type extends StoredType = StoredType,
  Name extends string = string,
  IsSparse extends boolean = boolean,
> extends WaitOptions {
  /** The default is the extension of the file's name. */
  readonly format?: Format | undefined;
  /** Converts the elements, as `cast` does. By default each array keeps the type that it has in the file. */
  readonly type?: Type | undefined;
  /** Which arrays of a file of several to load. The default is all. */
  readonly names?: readonly Name[] | undefined;
  /** Says whether the file holds a sparse matrix, and fails if that is not so. tsc otherwise takes only a .mtx to hold one. */
  readonly sparse?: IsSparse | undefined;
}

/** The arrays of a file, by name. Disposing it disposes them all. */
export type LoadedArrays<Type extends StoredType = ScalarName, Name extends string = string> = {
  [Key in Name]: DeviceArray<Type>;
} & DisposableRecord;

type FormatOf<Source> = Source extends `${string}.npy`
  ? "npy"
  : Source extends `${string}.${"npz" | "safetensors"}`
    ? "npz"
    : Source extends `${string}.mtx`
      ? "mtx"
      : Exclude<FileFormat, "mtx">;

type Dense<Format, Type extends StoredType, Name extends string> = Format extends "npy" | "mtx"
  ? string extends Name
    ? DeviceArray<Type>
    : never
  : LoadedArrays<Type, Name>;

type Loaded<Format, Type extends StoredType, Name extends string, IsSparse> = IsSparse extends true
  ? SparseMatrix<Extract<Type, SparseType>>
  : Dense<Format, Type, Name>;

/**
 * Reads a file onto the device, leaving the event loop running. A .npy gives an array, and a .npz or .safetensors gives
 * a record of them. A .mtx of coordinates gives a sparse matrix, and so does a .npz that SciPy's `save_npz` wrote.
 *
 * @example using weights = await load(gpu, "model.safetensors")
 */
export function load<
  Source extends FileSource,
  Format extends FileFormat = FormatOf<Source>,
  Type extends StoredType = ScalarName,
  Name extends string = string,
  IsSparse extends boolean = [Format] extends ["mtx"] ? true : false,
>(
  gpu: ComputeDevice,
  source: Source,
  options?: LoadFileOptions<Format, Type, Name, IsSparse>,
): Promise<NoInfer<Loaded<Format, Type, Name, IsSparse>>>;
export async function load(gpu: ComputeDevice, given: FileSource, options: LoadFileOptions = {}): Promise<unknown> {
  checkDevice(gpu);
  runtimeOf(gpu).live();
  const { type, signal } = checkKeys("options", options, ["format", "type", "names", "sparse", "signal"]);
  const checked = checkSource(given);
  const format = formatFor(nameOf(checked), options.format);
  if (type !== undefined && !isScalar(type) && type !== "float2" && type !== "double2") {
    throw invalid("type", type, 'a scalar type such as "float", or "float2" or "double2" for complex numbers');
  }
  const names = options.names === undefined ? undefined : listOf("names", options.names, checkName);
  const sparse = options.sparse === undefined ? undefined : flag("sparse", options.sparse);
  if (sparse && !format.holdsSparse)
    throw invalid("sparse", sparse, "none, since only a .mtx or .npz file can be sparse");
  if (sparse && names) throw invalid("names", names, "none, since a sparse matrix is loaded whole");
  abortSignal(signal);
  await using source = await openSource(checked);
  return await format.load(source, { gpu, type, names, sparse, signal });
}

function checkName(name: unknown, argument: string): string {
  if (typeof name === "string") return name;
  throw invalid(argument, name, "a string");
}
