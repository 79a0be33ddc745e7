import type { ComputeDevice } from "../../compute/index.ts";
import type { ScalarName } from "../../layout/index.ts";
import { addition, extreme, type Operator } from "../shared/operator.ts";

/** The operators that `scatter` and `reduceByKey` know by name. */
export const OPERATIONS = {
  // Adding -0 changes nothing, where adding 0 would turn a -0 into 0.
  add: (gpu, type) => ({ ...addition(gpu, type), identity: -0 }),
  min: (gpu, type) => extreme(gpu, type, "min"),
  max: (gpu, type) => extreme(gpu, type, "max"),
} as const satisfies Record<string, (gpu: ComputeDevice, type: ScalarName) => Operator>;

export type Operation = keyof typeof OPERATIONS;

export function isOperation(op: unknown): op is Operation {
  return typeof op === "string" && Object.hasOwn(OPERATIONS, op);
}
