import { until } from "../core/internal.ts";
import { attempt, type Result, unwrap } from "../result.ts";

/** Work that yields wherever it waits for the device. Unlike an async function, it can be driven from a spin. */
export type Task<Value = void> = Generator<undefined, Value, void>;

export async function runToEnd<Value>(task: Task<Value>): Promise<Value> {
  let step!: Result<IteratorResult<undefined, Value>>;
  await until(() => {
    step = attempt(() => task.next());
    return !step.ok || step.value.done === true;
  });
  return unwrap(step).value as Value;
}
