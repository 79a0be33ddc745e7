// How large a chunk to give a device. OpenCL reports no speeds, so each job measures them as it goes.

/** Long enough to hide the gap between two chunks, and short enough for a progress bar. */
const TARGET_MS = 100;
/** A chunk should also last this many times as long as the smallest does, which may be nearly all latency. */
const LATENCY_MULTIPLE = 16;
/** The most that a chunk grows over the last. Later items may cost more, so a device that others could relieve is wary. */
const GROWTH = { bold: 16, wary: 2 };
/** With this share of the group's speed, a device would gain little from the others' relief. */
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
  #freeSize = 1;

  record(size: number, milliseconds: number): void {
    const elapsed = Math.max(milliseconds, Number.EPSILON);
    this.#lastSize = size;
    this.#totalMs += elapsed;
    this.#rate = size / elapsed;
    this.#latencyMs = size === 1 ? elapsed : Math.min(this.#latencyMs, elapsed);
    const wasFree = elapsed <= 1.5 * this.#latencyMs + NOISE_MS;
    if (wasFree && size > 1) this.#freeSize = Math.max(this.#freeSize, size);
    else if (size <= this.#freeSize) this.#freeSize = Math.max(1, size / 2);
  }

  /** The size of the next chunk, or 0 if the busy `others` would finish the job before this device finished any. */
  next(remaining: number, others: readonly Pace[]): number {
    if (this.#lastSize === 0) return 1;
    let [ownedWork, knownRate, totalRate] = [0, 0, this.#rate];
    for (const other of others) {
      // One that has no rate yet has been at its first unit for as long as this one has worked.
      totalRate += other.#rate || 1 / this.#totalMs;
      if (other.busyWith === 0) continue;
      ownedWork += other.busyWith;
      knownRate += other.#rate;
    }
    if (this.#latencyMs * knownRate > remaining + ownedWork) return 0;

    // Half of its share, so that the others can make up for a wrong guess; more if they are too slow to do that.
    const share = this.#rate / totalRate;
    const fair = remaining * share * Math.max(share, 1 / 2);
    const timely = this.#rate * Math.max(TARGET_MS, LATENCY_MULTIPLE * this.#latencyMs);
    const isBold = this.#lastSize <= this.#freeSize || share >= DOMINANT_SHARE;
    const grown = this.#lastSize * (isBold ? GROWTH.bold : GROWTH.wary);
    const wanted = Math.max(this.#freeSize, Math.min(fair, timely, grown));
    // Powers of two: the pool then reuses its blocks, and PoCL compiles for few work-group sizes.
    return remaining <= 1.25 * wanted ? remaining : 2 ** Math.floor(Math.log2(wanted));
  }
}
