// How large a chunk to give a device. OpenCL reports no speeds, so each job measures them as it goes.

/** Long enough to hide the gap between two chunks, and short enough for a progress bar. */
const TARGET_MS = 100;
/** A chunk should also last this many times as long as the smallest does, which may be nearly all latency. */
const LATENCY_MULTIPLE = 16;
/** The most that a chunk grows over the last. Later items may cost more, so it grows slowly if others could share them. */
const GROWTH = { fast: 16, slow: 2 };
/** A device with this share of the group's speed would gain little from sharing. */
const DOMINANT_SHARE = 0.9;
/** Times closer than this are the same, as far as polling can tell. */
const NOISE_MS = 0.25;

/** What a job knows of one device's speed. Sizes are in units, the smallest chunk being one. */
export class Pace {
  /** The size of the chunk in hand. */
  busyWith = 0;
  #lastSize = 0;
  #totalMs = 0;
  /** Units a millisecond, over the last chunk. */
  #rate = 0;
  /** The time of the smallest chunk. */
  #latencyMs = Infinity;
  /** Up to this size a chunk takes no longer than the smallest: a GPU runs thousands of items in the time of one. */
  #latencyBoundSize = 1;

  record(size: number, milliseconds: number): void {
    const elapsed = Math.max(milliseconds, Number.EPSILON);
    this.#lastSize = size;
    this.#totalMs += elapsed;
    this.#rate = size / elapsed;
    this.#latencyMs = size === 1 ? elapsed : Math.min(this.#latencyMs, elapsed);
    const wasLatencyBound = elapsed <= 1.5 * this.#latencyMs + NOISE_MS;
    if (wasLatencyBound && size > 1) this.#latencyBoundSize = Math.max(this.#latencyBoundSize, size);
    else if (size <= this.#latencyBoundSize) this.#latencyBoundSize = Math.max(1, size / 2);
  }

  /** The size of the next chunk, or 0 if the busy `others` would finish the job before this device finished any. */
  next(remaining: number, others: readonly Pace[]): number {
    if (this.#lastSize === 0) return 1;
    let [workInHand, busyRate, totalRate] = [0, 0, this.#rate];
    for (const other of others) {
      // A device that is still at its first unit has no rate yet. It is at most one unit in all the time so far.
      totalRate += other.#rate || 1 / this.#totalMs;
      if (other.busyWith === 0) continue;
      workInHand += other.busyWith;
      busyRate += other.#rate;
    }
    if (this.#latencyMs * busyRate > remaining + workInHand) return 0;

    // It takes half of its fair share of what remains, so that the others can make up for a wrong estimate. If they are
    // too slow to do that, it takes more.
    const share = this.#rate / totalRate;
    const fair = remaining * share * Math.max(share, 1 / 2);
    const timely = this.#rate * Math.max(TARGET_MS, LATENCY_MULTIPLE * this.#latencyMs);
    const growsFast = this.#lastSize <= this.#latencyBoundSize || share >= DOMINANT_SHARE;
    const grown = this.#lastSize * (growsFast ? GROWTH.fast : GROWTH.slow);
    const wanted = Math.max(this.#latencyBoundSize, Math.min(fair, timely, grown));
    // With powers of two the pool reuses its blocks, and PoCL compiles for few work-group sizes.
    return remaining <= 1.25 * wanted ? remaining : 2 ** Math.floor(Math.log2(wanted));
  }
}
