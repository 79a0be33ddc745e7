import type { Local, Schedule } from "../harness/race.ts";

/** The plain versions take about a second. */
export const ONCE_A_ROUND: Schedule = { rounds: 3, repeats: 1 };

/** Times `work`, and leaves turning its answer into bytes out of the time. */
export function contender<Answer>(
  work: () => Answer | Promise<Answer>,
  encode: (answer: Answer) => ArrayBufferView,
): Local {
  let answer: Answer;
  return {
    async run(repeats) {
      for (let repeat = 0; repeat < repeats; repeat++) answer = await work();
    },
    result: () => encode(answer),
  };
}
