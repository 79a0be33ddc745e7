import { checkKeys } from "../../check.ts";
import type { DeviceArray } from "../../compute/index.ts";
import { failure } from "../../errors.ts";
import type { ScalarName, ValueOf } from "../../layout/index.ts";
import { checkArray, type ScalarArray } from "../shared/array-checks.ts";
import { addition } from "../shared/flat-operator.ts";
import { arithmeticType, isFloat, isSigned, sizeOf } from "../shared/scalars.ts";
import { foldKnown } from "./plan.ts";

/** Options of `sum` and `dot`. */
export interface SumOptions<Type extends ScalarName> {
  /** The type to add in, and of the result. Integers wrap in it. */
  readonly type?: Type;
}

/**
 * The sum of the elements. Halves and floats add in `float`, doubles in `double`, and integers in 64 bits. A sum of
 * integers that a number cannot hold exactly is an error; `{ type: "long" }` gives it as a bigint.
 */
export function sum<Element extends ScalarName, Type extends ScalarName = Element>(
  x: DeviceArray<Element>,
  options: SumOptions<Type> = {},
): Promise<ValueOf<NoInfer<Type>>> {
  return addUp("sum", options, x) as Promise<ValueOf<Type>>;
}

/** The sum of `x[i] * y[i]`. It multiplies and adds in the type that `sum` adds in. */
export function dot<Element extends ScalarName, Type extends ScalarName = Element>(
  x: DeviceArray<Element>,
  y: DeviceArray<NoInfer<Element>>,
  options: SumOptions<Type> = {},
): Promise<ValueOf<NoInfer<Type>>> {
  return addUp("dot", options, x, y) as Promise<ValueOf<Type>>;
}

/** Integers multiply as unsigned, as they add. */
const TERMS = {
  sum: () => "x",
  dot: (type: ScalarName) => `(${isFloat(type) ? type : "ulong"})(${type})x * (${type})y`,
};

async function addUp(
  name: keyof typeof TERMS,
  options: SumOptions<ScalarName>,
  x: ScalarArray,
  y?: ScalarArray,
): Promise<number | bigint> {
  const { gpu, type: element } = checkArray("x", x);
  if (name === "dot") checkArray("y", y, x);
  const asked = checkKeys("options", options, ["type"]).type;
  const type = asked === undefined ? roomyType(element) : arithmeticType(gpu, "type", asked);
  const describe = () => ({ expression: TERMS[name](type), operator: addition(type) });
  const total = (await foldKnown(`${name} in ${type}`, describe, x, y))[0] as number | bigint;
  if (typeof total === "number" || asked !== undefined || sizeOf(element) === 8) return total;
  if (Number.isSafeInteger(Number(total))) return Number(total);
  throw failure(
    "InvalidArgument",
    `The sum, ${total}, is more than a number holds exactly. Pass { type: "${type}" } to get it as a bigint.`,
  );
}

function roomyType(element: ScalarName): ScalarName {
  if (isFloat(element)) return element === "half" ? "float" : element;
  return isSigned(element) ? "long" : "ulong";
}
