import { libc } from "./libc.ts";
import { cString } from "./marshal.ts";
import { keepingSignalHandlers } from "./signals.ts";

const O_CLOEXEC = 0o2000000;
const [LOCK_EX, LOCK_NB] = [2, 4];
/** A Worker that is terminated inside the lock never gives it back. */
const LOCK_TIMEOUT_MS = 5000;

let lockIsLost = false;

/**
 * Runs a call that may start a driver, on one thread at a time: PoCL segfaults, or finds no device, when two Workers
 * start it at once. Workers share no memory of ours, so the lock is on a file that is this process's own.
 * It is `status`, and not `stat`, because QEMU gives each opener of `stat` a copy, which no other would find locked.
 */
export function startingDriver<T>(work: () => T): T {
  const file = process.platform === "linux" && !lockIsLost ? libc.open(cString("/proc/self/status"), O_CLOEXEC) : -1;
  if (file < 0) return keepingSignalHandlers(work);
  try {
    const deadline = performance.now() + LOCK_TIMEOUT_MS;
    while (!lockIsLost && libc.flock(file, LOCK_EX | LOCK_NB) !== 0) {
      Bun.sleepSync(1);
      lockIsLost = performance.now() > deadline;
    }
    return keepingSignalHandlers(work);
  } finally {
    libc.close(file);
  }
}
