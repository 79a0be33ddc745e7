/// <reference path="../cl.d.ts" />

// Copying on several threads. They are the system's own and run a little C, copy-threads.c, because a copy must be one
// native call: the JavaScript that owns the memory can then neither run, nor be terminated, while the threads use it.

import { attempt } from "../result.ts";
import source from "./copy-threads.c" with { type: "text" };
import { bindAddress } from "./library.ts";
import type { Address, NativeFunction } from "./symbols.ts";

// biome-ignore format: a list
const IMPORTS = [
  "pthread_create", "pthread_detach", "pthread_spin_init", "pthread_spin_trylock", "pthread_spin_unlock",
  "sem_init", "sem_post", "sem_timedwait", "sched_yield", "prctl", "time", "memcpy",
];
const COPY = ["void", "ptr", "ptr", "usize", "i32"] as const;
const [STARTING, FAILED] = [0n, -1n];

// Bun's C compiler takes 8 ms, so a Worker runs it, and the code outlasts that Worker. The compiler reads files only,
// and this file is in memory. The answer goes into shared memory, where a blocking transfer can see it too.
const WORKER_SOURCE = `
  const { cc, dlopen } = require("bun:ffi");
  const cString = (text) => Buffer.from(text + "\\0");
  self.addEventListener("message", ({ data: { source, imports, answer } }) => {
    try {
      // Before glibc 2.34, only this library has dlsym. It leads to the C library's functions too.
      const libc = dlopen("libdl.so.2", {
        memfd_create: { args: ["ptr", "u32"], returns: "i32" },
        write: { args: ["i32", "ptr", "usize"] },
        close: { args: ["i32"] },
        dlsym: { args: ["ptr", "ptr"], returns: "u64" },
      }).symbols;
      const file = libc.memfd_create(cString("bun-opencl"), 1 /* MFD_CLOEXEC */);
      libc.write(file, Buffer.from(source), Buffer.byteLength(source));
      const symbols = { start: { args: ["ptr"], returns: "u64" } };
      const { start } = cc({ source: "/proc/self/fd/" + file, flags: ["-nostdlib", "-xc"], symbols }).symbols;
      libc.close(file);
      const addresses = BigUint64Array.from(imports, (name) => libc.dlsym(null, cString(name)));
      Atomics.store(answer, 0, addresses.includes(0n) ? ${FAILED}n : start(addresses));
    } catch {
      Atomics.store(answer, 0, ${FAILED}n);
    }
  }, { once: true });
`;

/** STARTING, FAILED, or the address of the C function. */
let answer: BigInt64Array | undefined;
let copy: NativeFunction<typeof COPY> | undefined;

/** Whether copies can use threads. Only Linux has them, and only if the process may start a Worker. */
export function copyThreads(): "ready" | "unready" | "unavailable" {
  if (copy) return "ready";
  const address = answer && Atomics.load(answer, 0);
  if (process.platform !== "linux" || address === FAILED) return "unavailable";
  if (address === undefined || address === STARTING) return "unready";
  copy = bindAddress(Number(address) as Address, COPY) as NativeFunction<typeof COPY>;
  return "ready";
}

/** Starts to get the threads ready, unless that has begun. It does not wait. */
export function prepareCopyThreads(): void {
  if (answer !== undefined) return;
  answer = new BigInt64Array(new SharedArrayBuffer(BigInt64Array.BYTES_PER_ELEMENT));
  const url = URL.createObjectURL(new Blob([WORKER_SOURCE], { type: "text/javascript" }));
  const worker = attempt(() => new Worker(url, { ref: false }));
  if (worker.ok) worker.value.postMessage({ source, imports: IMPORTS, answer });
  else Atomics.store(answer, 0, FAILED);
}

/** `to.set(from)` for views that do not overlap, on this many threads once those are ready. `to` must have room. */
export function copyBytes(to: Uint8Array, from: Uint8Array, threads: number): void {
  if (threads > 1 && from.length > 0 && copyThreads() === "ready") copy?.(to, from, from.length, threads);
  else to.set(from);
}
