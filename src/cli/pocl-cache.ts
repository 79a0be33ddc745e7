// PoCL compiles through files in a folder of its own. Where it cannot write there, as in a container with a read-only
// home, it lists no device or builds nothing, and does not say why.

import { tmpdir } from "node:os";
import { join } from "node:path";
import { scratchFolder } from "./scratch-folder.ts";

/** What to do, if a failed step `works` once PoCL has a folder that it can write. */
export function poclCacheAdvice(works: (environment: Record<string, string>) => boolean): string | undefined {
  const { POCL_CACHE_DIR, XDG_CACHE_HOME, HOME } = process.env;
  const place = POCL_CACHE_DIR ?? (XDG_CACHE_HOME ? `${XDG_CACHE_HOME}/pocl` : `${HOME}/.cache/pocl`);
  using folder = scratchFolder();
  if (!works({ POCL_CACHE_DIR: folder.path })) return undefined;
  const example = join(tmpdir(), "pocl");
  return `PoCL cannot write its cache, ${place}. Set POCL_CACHE_DIR to a folder that you may write, such as ${example}.`;
}
