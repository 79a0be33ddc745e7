import { checkKeys } from "../../check.ts";
import type { DeviceArray } from "../../compute/index.ts";
import { asOwner } from "../../compute/internal.ts";
import { invalid } from "../../errors.ts";
import type { ScalarName, TypedArray } from "../../layout/index.ts";
import { checkApart, checkArray, withOutput } from "../shared/array-checks.ts";
import { checkExpression } from "../shared/expression.ts";
import { bindNamed, type Inputs } from "../shared/flat-inputs.ts";
import { addition } from "../shared/flat-operator.ts";
import receiveSource from "../shared/readback.cl" with { type: "text" };
import { receive } from "../shared/readback.ts";
import source from "./filter.cl" with { type: "text" };
import { launchCarried } from "./tile-prefix.ts";

/** Options of `filter`. */
export interface FilterOptions<Type extends ScalarName> {
  /** More names for the condition: scalars, and arrays as long as `x`. */
  readonly with?: Inputs;
  /** Where to write: an array as long as `x`, and apart from it. The result is then a view of its start. */
  readonly out?: DeviceArray<Type>;
}

const FILES = { receive: receiveSource, filter: source };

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
  checkKeys("options", options, ["with", "out"]);
  const { with: others = {} } = options;
  if (typeof others !== "object" || others === null || "x" in others) {
    throw invalid("with", others, 'an object of names other than "x"');
  }
  const inputs = bindNamed({ x, ...others });
  const operator = addition(length < 2 ** 32 ? "uint" : "ulong");
  let counted: Promise<TypedArray> | undefined;
  const room = withOutput<Type>(options.out, x, (out) => {
    checkApart(out, inputs.arrays);
    if (length === 0) return;
    const kernel = { name: "filter", files: FILES, expression: condition, expressionType: "bool", operator };
    counted = receive(gpu, operator.type, (slots, slot) => launchCarried(inputs, kernel, { out, slots, slot }));
  });

  using unlessKept = new DisposableStack();
  if (options.out === undefined) unlessKept.use(room);
  const kept = Number((await counted)?.[0] ?? 0);
  if (options.out !== undefined) return room.slice(0, kept);
  if (kept < length * LEAST_FILL) return room.slice(0, kept).copy();
  unlessKept.move();
  return asOwner(room.slice(0, kept));
}
