import type { DeviceArray } from "../compute/index.ts";
import { failure } from "../errors.ts";
import type { ScalarName } from "../layout/elements.ts";
import { checkArray, checkOptions, type ScalarArray } from "./arguments.ts";
import { bind } from "./inputs.ts";
import { addition } from "./operator.ts";
import { fold } from "./reduce.ts";
import { arithmeticType, isFloat, isSigned, sizeOf, type ValueOf, wider } from "./scalars.ts";

/** Options of `sum` and `dot`. */
export interface SumOptions<Type extends ScalarName> {
  /** The type to add in, and of the result. Integers wrap in it. */
  readonly type?: Type;
}

/**
 * The sum of the elements. Halves and floats add in `float`, doubles in `double`, and integers in 64 bits. A sum of
 * integers that a number cannot hold exactly is an error; `{ type: "long" }` gives it as a bigint.
 */
export async function sum<Element extends ScalarName, Type extends ScalarName = Element>(
  x: DeviceArray<Element>,
  options: SumOptions<Type> = {},
): Promise<ValueOf<NoInfer<Type>>> {
  return (await addUp({ x: checkArray("x", x) }, options, () => "x")) as ValueOf<Type>;
}

/** The sum of `x[i] * y[i]`. It multiplies and adds in the type that `sum` adds in. */
export async function dot<Element extends ScalarName, Type extends ScalarName = Element>(
  x: DeviceArray<Element>,
  y: DeviceArray<NoInfer<Element>>,
  options: SumOptions<Type> = {},
): Promise<ValueOf<NoInfer<Type>>> {
  const inputs = { x: checkArray("x", x), y: checkArray("y", y, x) };
  const product = (type: ScalarName) => `(${isFloat(type) ? type : "ulong"})(${type})x * (${type})y`;
  return (await addUp(inputs, options, product)) as ValueOf<Type>;
}

async function addUp(
  inputs: { readonly x: ScalarArray },
  options: SumOptions<ScalarName>,
  term: (type: ScalarName) => string,
): Promise<number | bigint> {
  checkOptions(options, ["type"]);
  const { gpu, type: element } = inputs.x;
  const roomy = isFloat(element) ? wider(element, "float") : isSigned(element) ? "long" : "ulong";
  const type = arithmeticType(gpu, "type", options.type ?? roomy);
  const [total = 0] = await fold(bind(inputs), term(type), addition(type));
  if (options.type !== undefined || sizeOf(element) === 8 || typeof total === "number") return total;
  if (Number.isSafeInteger(Number(total))) return Number(total);
  throw failure(
    "InvalidArgument",
    `The sum, ${total}, is more than a number holds exactly. Pass { type: "${type}" } to get it as a bigint.`,
  );
}
