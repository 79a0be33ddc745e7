import type { ScalarName } from "../../layout/index.ts";
import { remember } from "../../memo.ts";
import type { Device, Operator } from "../../plan/index.ts";
import { addition, extreme } from "../shared/operator.ts";

const additions = new Map<Operator, Operator>();

/** The operators that `scatter` and `reduceByKey` know by name. */
export const OPERATORS = {
  add(device, type) {
    const usual = addition(device, type);
    // Adding -0 changes nothing, where adding 0 would turn a -0 into 0.
    return remember(additions, usual, () => ({ ...usual, identity: -0 }));
  },
  min: (device, type) => extreme(device, type, "min"),
  max: (device, type) => extreme(device, type, "max"),
} as const satisfies Record<string, (device: Device, type: ScalarName) => Operator>;

export type OperatorName = keyof typeof OPERATORS;

export function isOperatorName(op: unknown): op is OperatorName {
  return typeof op === "string" && Object.hasOwn(OPERATORS, op);
}
