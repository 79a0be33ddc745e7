import { failure } from "../errors.ts";
import { bindSymbol, type Library, lazyLibrary } from "./library.ts";
import type { Address } from "./symbols.ts";

const LIBC_SYMBOLS = {
  calloc: ["ptr", "usize", "usize"],
  free: ["void", "ptr"],
  open: ["i32", "ptr", "i32"],
  flock: ["i32", "i32", "i32"],
  close: ["i32", "i32"],
  setenv: ["i32", "ptr", "ptr", "i32"],
  unsetenv: ["i32", "ptr"],
  getauxval: ["usize", "usize"],
  madvise: ["i32", "ptr", "usize", "i32"],
  sigaction: ["i32", "i32", "ptr", "ptr"],
} as const;

// musl answers to glibc's name too.
const PATHS: Record<string, string> = { darwin: "/usr/lib/libSystem.B.dylib", win32: "ucrtbase.dll" };

export const libc: Library<typeof LIBC_SYMBOLS> = lazyLibrary(LIBC_SYMBOLS, (name, signature) =>
  bindSymbol(PATHS[process.platform] ?? "libc.so.6", name, signature),
);

/** Zeroed memory that neither the collector nor the end of a Worker takes away. `libc.free` does. */
export function allocate(byteSize: number): Address {
  const address = libc.calloc(1, byteSize);
  if (address === null) throw failure("OutOfMemory", `The host has no room for ${byteSize} bytes.`);
  return address;
}
