// Waiting by polling. Event callbacks are slower (over 70 µs on NVIDIA), and PoCL gets them wrong after a failed event.

/** A short kernel ends within this long, sooner than a turn of the event loop would notice. */
const SPIN_MS = 0.1;
/** The longest that waits may run back to back without a turn of the event loop. */
const TURN_MS = 1;
/** For this long after a wait begins, poll on every turn. That takes a whole core; afterwards a timer takes over. */
const EAGER_MS = 2;
/** The timer's period grows with the wait, as this share of it. */
const BACKOFF = 1 / 32;
const MAX_PERIOD_MS = 8;
const WATCH_PERIOD_MS = 10;
const NEVER_NOTIFIED = new Int32Array(new SharedArrayBuffer(4));

interface Waiter {
  readonly isDone: () => boolean;
  readonly resolve: () => void;
}

const waiters = new Set<Waiter>();
let newestWait = 0;
let lastTurn = 0;
let timer: Timer | undefined;
let immediatePending = false;

function pollWaiters(): void {
  timer = undefined;
  immediatePending = false;
  lastTurn = performance.now();
  for (const waiter of waiters) {
    if (!waiter.isDone()) continue;
    waiters.delete(waiter);
    waiter.resolve();
  }
  if (waiters.size === 0) return;
  const waited = lastTurn - newestWait;
  if (waited < EAGER_MS) pollNextTurn();
  else pollAfter(Math.min(MAX_PERIOD_MS, waited * BACKOFF));
}

/** A timer takes at least 1 ms, which would add half to a wait of 2 ms. `Atomics.waitAsync` can time out sooner. */
async function pollAfter(periodMs: number): Promise<void> {
  // The timer is set either way, since only it keeps the process alive.
  const own = setTimeout(pollWaiters, periodMs);
  timer = own;
  if (periodMs >= 1) return;
  await Atomics.waitAsync(NEVER_NOTIFIED, 0, 0, periodMs).value;
  if (timer === own) pollNextTurn();
}

function pollNextTurn(): void {
  if (immediatePending) return;
  clearTimeout(timer);
  immediatePending = true;
  setImmediate(pollWaiters);
}

/**
 * Waits until `isDone`, which must not throw. Gives no promise if that happened within the first spin.
 * The pending timer is what keeps the process alive.
 */
export function until(isDone: () => boolean): Promise<void> | undefined {
  newestWait = performance.now();
  if (newestWait - lastTurn < TURN_MS) {
    const deadline = waiters.size === 0 ? newestWait + SPIN_MS : 0;
    do {
      if (isDone()) return undefined;
    } while (performance.now() < deadline);
  }
  return new Promise((resolve) => {
    waiters.add({ isDone, resolve });
    pollNextTurn();
  });
}

const watched = new WeakSet<() => boolean>();

/** Calls `check` now and then until it returns true, without keeping the process alive. A repeat meanwhile adds nothing. */
export function watch(check: () => boolean): void {
  if (watched.has(check)) return;
  watched.add(check);
  const interval = setInterval(() => {
    if (!check()) return;
    watched.delete(check);
    clearInterval(interval);
  }, WATCH_PERIOD_MS).unref();
}

const releases = new Set<() => boolean>();

function retryReleases(): boolean {
  for (const release of releases) if (release()) releases.delete(release);
  return releases.size === 0;
}

/** `watch` for a release that has to wait, which `finishReleases` can then hasten. */
export function watchRelease(release: () => boolean): void {
  releases.add(release);
  watch(retryReleases);
}

/** `watchRelease`, after a first try right now. */
export function tryThenWatch(release: () => boolean): void {
  if (!release()) watchRelease(release);
}

/** Blocks until the waiting releases have happened, or the time is up. It is for an exit, after which no timer fires. */
export function finishReleases(timeoutMs: number): void {
  const deadline = performance.now() + timeoutMs;
  while (!retryReleases() && performance.now() < deadline) Bun.sleepSync(1);
}
