// The operations that an array has by itself.

import { expressionCode } from "../codegen/index.ts";
import { isScalar, type ScalarName } from "../layout/index.ts";
import { remember } from "../memo.ts";
import { applied, argument, load, placed } from "./formula.ts";
import { planCopy, planFill } from "./kernels/copy.ts";
import type { Operand } from "./operand.ts";
import { defineOperation, type Given } from "./operation.ts";
import { type Device, hasDoubles } from "./target.ts";

/** Whether a formula can hold an element of this type. Any other can only be moved, as bytes. */
export function isCalculable(device: Device, type: unknown): type is ScalarName {
  return isScalar(type) && (type !== "double" || hasDoubles(device));
}

export const COPY = defineOperation("copy", ({ target, reads: [from], writes: [to] }: Given<[Operand], [Operand]>) => {
  const { shape, type } = to;
  const calculation = { shape, results: [load(from, shape)], outputs: [placed(to, shape)] };
  return {
    calculation: isCalculable(target, type) ? calculation : undefined,
    plan: (planner) => planCopy(planner, from, to),
  };
});

const constants = new Map<ScalarName, ReturnType<typeof expressionCode>>();

/** Its numbers are the element's bytes, and for a scalar, its value. */
export const FILL = defineOperation("fill", ({ target, writes: [to], number }: Given<[], [Operand]>) => {
  const [pattern, value, { shape, type }] = [number(), number(), to];
  const plan = (planner: Parameters<typeof planFill>[0]) => planFill(planner, to, pattern);
  if (!isCalculable(target, type) || type === "half") return { plan };
  const code = remember(constants, type, () =>
    expressionCode({ inputs: [{ name: "x", type }], resultType: type, text: "x" }),
  );
  return {
    plan,
    calculation: { shape, results: [applied(code, [argument(type, value)])], outputs: [placed(to, shape)] },
  };
});
