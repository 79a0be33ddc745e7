import type { Bench } from "./bench.ts";

/** Less than a leak of one small object each round. */
const FLAT_MIB = 4;
const PARTS = 10;

async function residentMiB(): Promise<number> {
  Bun.gc(true);
  // Finalizers and the allocator's scavenger run between turns of the event loop.
  await Bun.sleep(100);
  Bun.gc(true);
  return process.memoryUsage.rss() / 2 ** 20;
}

/** How far the least-squares line through evenly spaced readings rises, from the first to the last. */
function trend(readings: number[]): number {
  const steps = readings.length - 1;
  const weighted = (weight: (reading: number, offset: number) => number) =>
    readings.reduce((sum, reading, index) => sum + weight(reading, index - steps / 2), 0);
  return (steps * weighted((reading, offset) => reading * offset)) / weighted((_, offset) => offset ** 2);
}

/** Records how far the process grows over `rounds`, once one part more has warmed the JIT and the driver. */
export async function measureGrowth(bench: Bench, title: string, rounds: number, run: (rounds: number) => unknown) {
  const readings: number[] = [];
  while (readings.length <= PARTS) {
    await run(rounds / PARTS);
    readings.push(await residentMiB());
  }
  const changes = readings.map((reading) => reading - (readings[0] as number));
  bench.figure(`memory growth over ${title}`, changes.at(-1) as number, "MiB", { atMost: FLAT_MIB });
  // A leak shows in both figures. One stray reading moves the first by all of its error, and this one by under half.
  bench.figure(`memory trend over ${title}`, trend(changes), "MiB", { atMost: FLAT_MIB });
  bench.note(`memory by tenths of ${title}`, `${changes.map((change) => change.toFixed(1)).join(", ")} MiB`);
}
