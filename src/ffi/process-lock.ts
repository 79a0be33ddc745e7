import { libc } from "./libc.ts";
import { cString } from "./marshal.ts";

const O_CLOEXEC = 0o2000000;
const MODES = { shared: 1, exclusive: 2 };
const LOCK_NB = 4;
/** A Worker that is terminated inside a lock never gives it back. */
const TIMEOUT_MS = 5000;

/**
 * A lock among the threads of this process. Workers share no memory of ours, so it is on a file in /proc/self.
 * QEMU gives each opener of some of those, such as `stat`, a copy that no other would find locked.
 * Only Linux has them: elsewhere, taking the lock always succeeds.
 */
export class ProcessLock implements Disposable {
  readonly #name: string;
  #file = -1;
  #isLost = false;

  constructor(name: "status" | "limits") {
    this.#name = name;
  }

  /** Takes the lock, or changes its mode, if that needs no wait. If it fails, this thread holds nothing. */
  tryTake(mode: keyof typeof MODES): boolean {
    if (process.platform !== "linux") return true;
    if (this.#file < 0) this.#file = libc.open(cString(`/proc/self/${this.#name}`), O_CLOEXEC);
    return this.#file < 0 || libc.flock(this.#file, MODES[mode] | LOCK_NB) === 0;
  }

  /** Waits for the lock. After one wait in vain, this thread goes on without it. */
  take(mode: keyof typeof MODES): this {
    const deadline = performance.now() + TIMEOUT_MS;
    while (!this.#isLost && !this.tryTake(mode)) {
      Bun.sleepSync(1);
      this.#isLost = performance.now() > deadline;
    }
    return this;
  }

  /** Gives the lock back. It can be taken again. */
  [Symbol.dispose](): void {
    if (this.#file >= 0) libc.close(this.#file);
    this.#file = -1;
  }
}
