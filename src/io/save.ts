import { resolve } from "node:path";
import { checkKeys, isRecord } from "../check.ts";
import type { DeviceArray } from "../compute/index.ts";
import { abortSignal } from "../core/internal.ts";
import { invalid } from "../errors.ts";
import type { WaitOptions } from "../index.ts";
import type { SparseMatrix } from "../sparse/index.ts";
import { isSparse } from "./download.ts";
import { type FileFormat, formatFor } from "./formats/index.ts";
import { replaceFile } from "./replace-file.ts";
import { pathOf } from "./source.ts";
import type { StoredType } from "./stored.ts";

/** Options of `save`. */
export interface SaveOptions extends WaitOptions {
  /** The default is the extension of the path. */
  readonly format?: FileFormat | undefined;
  /** The `__metadata__` of a .safetensors file. */
  readonly metadata?: Readonly<Record<string, string>> | undefined;
}

/**
 * Writes arrays as they are at the call: one to a .npy, or a record of them to a .npz or .safetensors. A sparse matrix
 * goes to a .mtx or .npz. If that fails, the old file stays whole.
 *
 * @example await save("out.npz", { mean, std })
 */
export async function save(
  path: string | URL,
  arrays: DeviceArray<StoredType> | SparseMatrix | Readonly<Record<string, DeviceArray<StoredType>>>,
  options: SaveOptions = {},
): Promise<void> {
  const { metadata, signal } = checkKeys("options", options, ["format", "metadata", "signal"]);
  const checked = pathOf("path", path, "Save to a file, and then send that");
  const format = formatFor(checked, options.format);
  if (metadata !== undefined) {
    if (!format.hasMetadata) throw invalid("metadata", metadata, "none, since only a .safetensors file has any");
    if (!isRecord(metadata) || Object.values(metadata).some((value) => typeof value !== "string")) {
      throw invalid("metadata", metadata, "an object of strings");
    }
  }
  if (isSparse(arrays) && !format.holdsSparse) {
    throw invalid("path", checked, "that of a .mtx or .npz file, since no other holds a sparse matrix");
  }
  abortSignal(signal);
  using snapshots = new DisposableStack();
  const write = format.save(arrays, { snapshots, metadata, signal });
  await replaceFile(resolve(checked), write);
}
