import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { homedir } from "node:os";
import { posix, win32 } from "node:path";
import { runSteps, type Steps } from "../../core/internal.ts";
import { attempt } from "../../result.ts";

/** Settings of the disk cache of binaries and tuned sizes. */
export interface CacheOptions {
  /** Default: `BUN_OPENCL_CACHE_DIR`, or a folder in the user's cache folder. */
  readonly directory?: string;
  /** Past this, the entries that were used longest ago go. Default: 256 MiB. */
  readonly byteLimit?: number;
}

export const DEFAULT_CACHE_BYTES = 2 ** 28;

export function defaultCacheDirectory(
  system: string,
  environment: Record<string, string | undefined>,
  home = homedir(),
): string {
  if (environment.BUN_OPENCL_CACHE_DIR) return environment.BUN_OPENCL_CACHE_DIR;
  if (system === "win32") {
    return win32.join(environment.LOCALAPPDATA || win32.join(home, "AppData", "Local"), "bun-opencl", "Cache");
  }
  if (system === "darwin") return posix.join(home, "Library", "Caches", "bun-opencl");
  return posix.join(environment.XDG_CACHE_HOME || posix.join(home, ".cache"), "bun-opencl");
}

/** The name of the entry that depends on exactly these values. */
export function cacheKey(...parts: readonly unknown[]): string {
  return Bun.CryptoHasher.hash("sha256", JSON.stringify(parts), "hex");
}

/** An entry, or one that is being written. Nothing else in the folder is ever deleted. */
const OUR_FILES = /^[0-9a-f]{64}\.clcache(\.[\w-]+)?$/;
const DIGEST_BYTES = 32;
/** How often, on average, old entries are looked for while `byteLimit` bytes are written. */
const SWEEPS_PER_LIMIT = 256;

function digest(key: string, value: Uint8Array): Uint8Array {
  return new Bun.CryptoHasher("sha256").update(key).update(value).digest();
}

/** Files of bytes by key. Whatever goes wrong here is a miss, and costs only time. */
export class DiskCache {
  readonly #directory: string;
  readonly #byteLimit: number;

  constructor(directory: string, byteLimit: number) {
    this.#directory = directory;
    this.#byteLimit = byteLimit;
  }

  get(key: string): Uint8Array | undefined {
    const path = this.#path(key);
    const entry = attempt(() => readFileSync(path));
    if (!entry.ok) return undefined;
    const value = entry.value.subarray(DIGEST_BYTES);
    if (Buffer.compare(entry.value.subarray(0, DIGEST_BYTES), digest(key, value)) !== 0) return undefined;
    attempt(() => utimesSync(path, new Date(), new Date()));
    return value;
  }

  has(key: string): boolean {
    return existsSync(this.#path(key));
  }

  set(key: string, value: Uint8Array): void {
    runSteps(this.setSteps(key, value));
  }

  /** The entry is written aside and renamed, so that another process sees a whole one or none. */
  *setSteps(key: string, value: Uint8Array): Steps<void> {
    const draft = `${this.#path(key)}.${crypto.randomUUID()}`;
    const written = attempt(() => {
      // Entries are machine code that this user will run.
      mkdirSync(this.#directory, { recursive: true, mode: 0o700 });
      writeFileSync(draft, Buffer.concat([digest(key, value), value]));
      renameSync(draft, this.#path(key));
    });
    if (!written.ok) return void attempt(() => rmSync(draft));
    // Listing a full folder takes longer than some builds. A key is as good as random, so it picks the writes that do.
    const draw = Number.parseInt(key.slice(0, 8), 16) / 2 ** 32;
    if (draw * this.#byteLimit <= SWEEPS_PER_LIMIT * value.length) yield* this.#evict();
  }

  #path(key: string): string {
    return `${this.#directory}/${key}.clcache`;
  }

  *#evict(): Steps<void> {
    const names = attempt(() => readdirSync(this.#directory));
    const entries: { path: string; size: number; used: number }[] = [];
    for (const name of names.ok ? names.value.filter((name) => OUR_FILES.test(name)) : []) {
      const path = `${this.#directory}/${name}`;
      const stats = attempt(() => statSync(path));
      if (stats.ok && stats.value.isFile()) entries.push({ path, size: stats.value.size, used: stats.value.mtimeMs });
      yield;
    }
    let kept = 0;
    for (const { path, size } of entries.sort((a, b) => b.used - a.used)) {
      if (kept + size <= this.#byteLimit) kept += size;
      else attempt(() => rmSync(path));
      yield;
    }
  }
}
