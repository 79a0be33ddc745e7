import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { posix, win32 } from "node:path";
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

  /** Written aside and renamed, so that another process sees a whole entry or none. */
  set(key: string, value: Uint8Array): void {
    const draft = `${this.#path(key)}.${crypto.randomUUID()}`;
    const written = attempt(() => {
      // Entries are machine code that this user will run.
      mkdirSync(this.#directory, { recursive: true, mode: 0o700 });
      writeFileSync(draft, Buffer.concat([digest(key, value), value]));
      renameSync(draft, this.#path(key));
    });
    attempt(() => (written.ok ? this.#evict() : rmSync(draft)));
  }

  #path(key: string): string {
    return `${this.#directory}/${key}.clcache`;
  }

  #evict(): void {
    const entries = readdirSync(this.#directory).flatMap((name) => {
      const path = `${this.#directory}/${name}`;
      const stats = OUR_FILES.test(name) ? statSync(path, { throwIfNoEntry: false }) : undefined;
      return stats?.isFile() ? { path, size: stats.size, used: stats.mtimeMs } : [];
    });
    let kept = 0;
    for (const { path, size } of entries.sort((a, b) => b.used - a.used)) {
      if (kept + size <= this.#byteLimit) kept += size;
      else rmSync(path, { force: true });
    }
  }
}
