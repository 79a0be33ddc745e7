import { extname } from "node:path";
import { choice } from "../../check.ts";
import { choices, failure } from "../../errors.ts";
import type { Format } from "./format.ts";
import { mtx } from "./mtx.ts";
import { npy } from "./npy.ts";
import { npz } from "./npz.ts";
import { safetensors } from "./safetensors.ts";

/** A format, by its extension. */
export type FileFormat = "npy" | "npz" | "safetensors" | "mtx";

const FORMATS: Record<FileFormat, Format> = { npy, npz, safetensors, mtx };

/** The format that the caller named, or else that of the file's extension. */
export function formatFor(name: string | undefined, named: unknown): Format {
  if (named !== undefined) return choice("format", named, FORMATS);
  const extension = extname(name ?? "")
    .slice(1)
    .toLowerCase();
  if (Object.hasOwn(FORMATS, extension)) return FORMATS[extension as FileFormat];
  const problem = name === undefined ? "The source has no name" : `${JSON.stringify(name)} has no known extension`;
  throw failure(
    "InvalidArgument",
    `${problem}. Pass the option format, if it is one of ${choices(Object.keys(FORMATS))}. For tables, see docs/io.md.`,
  );
}
