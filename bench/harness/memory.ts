import type { Bench } from "./bench.ts";

/** Less than a leak of one small object each round, and more than the allocators wander. */
const FLAT_MIB = 4;

async function residentMiB(): Promise<number> {
  Bun.gc(true);
  // Finalizers and the allocator's scavenger run between turns of the event loop.
  await Bun.sleep(100);
  Bun.gc(true);
  return process.memoryUsage.rss() / 2 ** 20;
}

/** Records how far the process grows over `rounds`, once a tenth as many have warmed the JIT and the driver. */
export async function measureGrowth(bench: Bench, title: string, rounds: number, run: (rounds: number) => unknown) {
  await run(rounds / 10);
  const before = await residentMiB();
  await run(rounds);
  bench.figure(`memory growth over ${title}`, (await residentMiB()) - before, "MiB", { atMost: FLAT_MIB });
}
