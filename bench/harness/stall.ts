import type { Bench } from "./bench.ts";
import { median } from "./race.ts";
import { digits } from "./report.ts";

/** The longest time in milliseconds that a 1 ms timer went without firing, from the call of `work` to its end. */
export async function longestStall(work: () => Promise<unknown>): Promise<number> {
  let longest = 0;
  let last = performance.now();
  const tick = () => {
    const now = performance.now();
    longest = Math.max(longest, now - last);
    last = now;
  };
  using _timer = setInterval(tick, 1);
  await work();
  tick();
  return longest;
}

/** Records the worst stall of several runs, the first included, and what the work takes in all. */
export async function measureStall(
  bench: Bench,
  title: string,
  work: () => Promise<unknown>,
  mostMs = 5,
): Promise<void> {
  const stalls: number[] = [];
  const times: number[] = [];
  // Collecting what the set-up left behind is no part of the work.
  Bun.gc(true);
  for (let run = 0; run < 6; run++) {
    const start = performance.now();
    stalls.push(await longestStall(work));
    times.push(performance.now() - start);
  }
  bench.figure(`${title}: longest stall of the event loop`, Math.max(...stalls), "ms", { atMost: bench.pick(mostMs) });
  bench.note(
    `${title}: stall of each run`,
    `${stalls.map(digits).join(", ")} ms, in about ${digits(median(times))} ms each`,
  );
}
