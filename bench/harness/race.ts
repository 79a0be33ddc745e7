import { meets, type RivalTiming, type Target, type Timing } from "./report.ts";

/** One way to do the work of a race. */
export interface Contender {
  /** Does the work `repeats` times, to the end, and gives the seconds that it took. */
  time(repeats: number): Promise<number>;
  /** The output of the last run. */
  result(): ArrayBufferView | Promise<ArrayBufferView>;
}

/** Work in this process. `run` returns, or settles, when the work is done. */
export interface Local {
  run(repeats: number): unknown;
  result: Contender["result"];
}

export function timed({ run, result }: Local): Contender {
  return {
    async time(repeats) {
      const start = performance.now();
      const running = run(repeats);
      if (running instanceof Promise) await running;
      return (performance.now() - start) / 1000;
    },
    result,
  };
}

export function quantile(values: readonly number[], share: number): number {
  const sorted = values.toSorted((a, b) => a - b);
  const place = (sorted.length - 1) * share;
  const [below = Number.NaN, above = below] = sorted.slice(Math.floor(place));
  return below + (above - below) * (place % 1);
}

export const median = (values: readonly number[]) => quantile(values, 0.5);

export interface Schedule {
  rounds: number;
  /** Repeats of the work within one timed round. */
  repeats: number;
}

/**
 * Each contender's seconds a repeat, round by round. The order reverses every round, so that drift and
 * going first favour nobody. One that fails is reported and left out from then on.
 */
export async function interleave<Runner extends Contender>(
  runners: readonly Runner[],
  { rounds, repeats }: Schedule,
  onFailure: (runner: Runner, error: unknown) => void,
): Promise<Map<Runner, number[]>> {
  const samples = new Map(runners.map((runner) => [runner, [] as number[]]));
  for (let round = -Math.ceil(rounds / 10); round < rounds; round++) {
    for (const [runner, seconds] of round % 2 ? [...samples].reverse() : [...samples]) {
      try {
        // Untimed: the first call after another process had the device pays for the switch.
        if (repeats > 1) await runner.time(1);
        const total = await runner.time(repeats);
        if (round >= 0) seconds.push(total / repeats);
      } catch (error) {
        samples.delete(runner);
        onFailure(runner, error);
      }
    }
  }
  return samples;
}

/** A contender's rounds, and the work that each repeat did. */
export interface Rounds {
  name: string;
  seconds: number[];
  work?: number;
}

export function timing({ name, seconds, work }: Rounds): Timing {
  return { name, seconds: median(seconds), rate: work && work / median(seconds) };
}

/** Ratios are taken within a round, where both met the same clocks and the same load. */
export function compare(ours: Rounds, theirs: Rounds, target: Target | undefined): RivalTiming {
  const workRatio = (ours.work ?? 1) / (theirs.work ?? 1);
  const ratios = theirs.seconds.map((seconds, round) => (workRatio * seconds) / (ours.seconds[round] as number));
  const speed = median(ratios);
  const spread: RivalTiming["spread"] = [quantile(ratios, 0.25), quantile(ratios, 0.75)];
  return { ...timing(theirs), speed, spread, target, met: target && meets(target, speed) };
}
