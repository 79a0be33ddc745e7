import { checkKeys } from "../../check.ts";
import type { DeviceArray } from "../../compute/index.ts";
import type { ScalarName } from "../../layout/index.ts";
import { checkApart, checkArray, checkExpression, withOutput } from "../shared/array-checks.ts";
import inputsSource from "../shared/inputs.cl" with { type: "text" };
import { bindNamed, expressionFunction, type Inputs, type WidestOf } from "../shared/inputs.ts";
import { program } from "../shared/program.ts";
import { targetOf } from "../shared/target.ts";
import source from "./map.cl" with { type: "text" };

/** Options of `map`. */
export interface MapOptions<Type extends ScalarName> {
  /** The type of the result. The default is that of `out`, or else of the widest array. */
  readonly type?: Type;
  /** Where to write. It may be one of the inputs. */
  readonly out?: DeviceArray<Type>;
}

const FILES = { inputs: inputsSource, map: source };

/** Packs for each work-item. */
const ITEMS = { serial: 256, parallel: 2 };

/**
 * Evaluates an OpenCL C expression at every index, in one kernel. The expression names the keys of `inputs`, and the
 * index as `i`.
 *
 * @example map({ x, y, a: 2 }, "a * x + y")
 */
export function map<Given extends Inputs, Type extends ScalarName = WidestOf<Given>>(
  inputs: Given,
  expression: string,
  options: MapOptions<Type> = {},
): DeviceArray<NoInfer<Type>> {
  checkExpression("expression", expression);
  checkKeys("options", options, ["type", "out"]);
  const bound = bindNamed(inputs, options.type ?? (options.out && checkArray("out", options.out).type));
  const { group } = targetOf(bound.gpu);
  const items = group === 1 ? ITEMS.serial : ITEMS.parallel;
  const launch = program(bound.gpu, FILES, {
    functions: [expressionFunction(bound, bound.type, expression)],
    defines: [bound.defines, { T: bound.type, ITEMS: items }],
  });
  return withOutput(options.out, bound, (out) => {
    checkApart(out, bound.arrays, { inPlace: true });
    launch("map", Math.ceil(bound.length / (group * items * bound.pack)), { n: bound.length, out, ...bound.args });
  });
}
