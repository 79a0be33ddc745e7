import type { Saving } from "../download.ts";
import type { Append } from "../replace-file.ts";
import type { Source } from "../source.ts";
import type { Loading } from "../upload.ts";

export interface Format {
  readonly hasMetadata?: boolean;
  readonly holdsSparse?: boolean;
  load(source: Source, loading: Loading): Promise<unknown>;
  /** Checks the caller's arrays and takes their snapshots at once, and gives the function that writes them. */
  save(given: unknown, saving: Saving): (append: Append) => Promise<void>;
}
