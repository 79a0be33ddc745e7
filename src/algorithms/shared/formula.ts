// What to calculate from a call's inputs at each index: a TypeScript function, or an expression in OpenCL C.

import type { Code } from "../../codegen/index.ts";
import type { DeviceArray } from "../../compute/index.ts";
import type { NumericName, ScalarName } from "../../layout/index.ts";
import { checkExpression, expressionCode, widestOf } from "./expression.ts";
import type { CheckedInputs } from "./inputs.ts";
import { arithmeticType, valueType } from "./scalars.ts";
import type { WalkedArray } from "./walk.ts";

/** A formula with the inputs of one call. */
export interface Formula {
  readonly code: Code;
  readonly arrays: readonly WalkedArray[];
  /** The arrays that it reads at indices of its own. */
  readonly lookups: readonly DeviceArray[];
  /** For the code's parameters. */
  readonly values: readonly unknown[];
  /** The type of its result: as asked, or else that of the widest array. */
  readonly type: ScalarName;
}

export interface FormulaOptions {
  /** What errors call it. */
  readonly name: string;
  /** The type that the caller asked for, unchecked. */
  readonly type?: unknown;
  /** What the C function gives, if not a value of `type`. `"bool"` makes it a condition. */
  readonly returns?: NumericName | "bool";
}

export function formula(inputs: CheckedInputs, given: unknown, options: FormulaOptions): Formula {
  const { gpu } = inputs;
  const expression = checkExpression(options.name, given);
  const type = options.type === undefined ? widestOf(inputs) : arithmeticType(gpu, "type", options.type);
  const [code, values] = expressionCode(inputs, expression, type, options.returns ?? valueType(gpu, type));
  return {
    code,
    values,
    type,
    lookups: [],
    arrays: inputs.arrays.map((array, at) => ({ name: `in${at}`, array, role: "read" })),
  };
}
