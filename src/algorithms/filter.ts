import { type DeviceArray, truncateArray } from "../compute/array.ts";
import { known } from "../core/check.ts";
import { invalid } from "../errors.ts";
import type { ScalarName, TypedArray } from "../layout/elements.ts";
import { checkApart, checkArray, checkExpression, withOutput } from "./arguments.ts";
import { launchCarried } from "./carry.ts";
import source from "./filter.cl" with { type: "text" };
import { bindNamed, type Inputs } from "./inputs.ts";
import { addition } from "./operator.ts";
import { receive } from "./receive.ts";

/** Options of `filter`. */
export interface FilterOptions<Type extends ScalarName> {
  /** More names for the condition: scalars, and arrays as long as `x`. */
  readonly with?: Inputs;
  /** Where to write: an array as long as `x`, and apart from it. The result is then a view of its start. */
  readonly out?: DeviceArray<Type>;
}

/** A result that fills less of its array than this moves to one of its own size. */
const LEAST_FILL = 1 / 4;

/**
 * The elements for which an OpenCL C condition holds, in order. The condition names the element `x` and its index `i`.
 *
 * @example await filter(x, "x > least", { with: { least: 0.5 } })
 */
export async function filter<Type extends ScalarName>(
  x: DeviceArray<Type>,
  condition: string,
  options: FilterOptions<NoInfer<Type>> = {},
): Promise<DeviceArray<Type>> {
  const { gpu, length } = checkArray("x", x);
  checkExpression("condition", condition);
  known("options", options, ["with", "out"]);
  const { with: others = {} } = options;
  if (typeof others !== "object" || others === null || "x" in others) {
    throw invalid("with", others, 'an object of names other than "x"');
  }
  const inputs = bindNamed({ x, ...others });
  const operator = addition(length < 2 ** 32 ? "uint" : "ulong");
  let counted!: Promise<TypedArray>;
  const room = withOutput<Type>(options.out, x, (out) => {
    checkApart(out, inputs.arrays);
    const kernel = { name: "filter", source, expression: condition, expressionType: "bool", operator };
    counted = receive(gpu, operator.type, (counts, slot) => launchCarried(inputs, kernel, { out, counts, slot }));
  });

  const [count] = await counted;
  const kept = length === 0 ? 0 : Number(count); // no kernel runs for nothing
  if (options.out !== undefined) return room.slice(0, kept);
  if (kept >= length * LEAST_FILL) return truncateArray(room, kept);
  using sparse = room;
  return sparse.slice(0, kept).copy();
}
