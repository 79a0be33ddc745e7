import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { failure } from "../errors.ts";

/** A new, empty folder, for `using`. */
export function scratchFolder(): { readonly path: string } & Disposable {
  try {
    const path = mkdtempSync(join(tmpdir(), "bun-opencl-"));
    return { path, [Symbol.dispose]: () => rmSync(path, { recursive: true }) };
  } catch (cause) {
    throw failure("Unsupported", `${tmpdir()} cannot be written. Set TMPDIR to a folder that you may write.`, {
      cause,
    });
  }
}
