/** What `Ring.metrics` gives, for the time since the launch or the last reset. */
export interface RingMetrics {
  readonly seconds: number;
  /** Messages processed in a second. */
  readonly throughput: number;
  /** From the queue's accepting a message until the host saw it processed. 0 before the first. */
  readonly meanLatencyMs: number;
  readonly maxLatencyMs: number;
  /** The share of the time, from 0 to 1, in which an active ring had a message pending. */
  readonly busy: number;
  /** Launches of the kernel that have ended, and the longest by the device's clock. */
  readonly slices: number;
  readonly longestSliceMs: number;
}

function blank(since: number) {
  return { since, processed: 0, latency: 0, maxLatency: 0, busy: 0, slices: 0, longestSlice: 0 };
}

/** Times a ring. Milliseconds throughout. */
export class Meter {
  /** The pending messages, in runs that were accepted together. */
  readonly #runs: { count: number; readonly accepted: number }[] = [];
  #totals = blank(performance.now());
  #busySince: number | undefined;
  #stoppedAt: number | undefined;

  accepted(count: number): void {
    this.#runs.push({ count, accepted: performance.now() });
  }

  /** The oldest `count` messages are done. */
  processed(count: number): void {
    const now = performance.now();
    const totals = this.#totals;
    totals.processed += count;
    for (let left = count, run = this.#runs[0]; run && left > 0; run = this.#runs[0]) {
      const done = Math.min(left, run.count);
      totals.latency += done * (now - run.accepted);
      totals.maxLatency = Math.max(totals.maxLatency, now - run.accepted);
      left -= done;
      run.count -= done;
      if (run.count === 0) this.#runs.shift();
    }
  }

  sliceEnded(milliseconds: number): void {
    this.#totals.slices++;
    this.#totals.longestSlice = Math.max(this.#totals.longestSlice, milliseconds);
  }

  setBusy(isBusy: boolean): void {
    if (isBusy === (this.#busySince !== undefined)) return;
    const now = performance.now();
    this.#totals.busy += now - (this.#busySince ?? now);
    this.#busySince = isBusy ? now : undefined;
  }

  /** Stops the clock for good. */
  stop(): void {
    this.setBusy(false);
    this.#stoppedAt ??= performance.now();
  }

  read(reset: boolean): RingMetrics {
    const now = this.#stoppedAt ?? performance.now();
    const { since, processed, latency, maxLatency, busy, slices, longestSlice } = this.#totals;
    const seconds = (now - since) / 1000;
    const metrics = {
      seconds,
      throughput: processed / seconds || 0,
      meanLatencyMs: latency / processed || 0,
      maxLatencyMs: maxLatency,
      busy: (busy + now - (this.#busySince ?? now)) / (now - since) || 0,
      slices,
      longestSliceMs: longestSlice,
    };
    if (reset) {
      this.#totals = blank(now);
      this.#busySince &&= now;
    }
    return metrics;
  }
}
