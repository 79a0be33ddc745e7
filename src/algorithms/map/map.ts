import { checkKeys } from "../../check.ts";
import type { DeviceArray } from "../../compute/index.ts";
import type { ScalarName } from "../../layout/index.ts";
import { requireBroadcast } from "../../layout/index.ts";
import { checkApart, checkArray, withOutput } from "../shared/array-checks.ts";
import { formula } from "../shared/formula.ts";
import { checkInputs, type Inputs, type WidestOf } from "../shared/inputs.ts";
import { template } from "../shared/template.ts";
import { walk } from "../shared/walk.ts";
import source from "./map.cl" with { type: "text" };

/** Options of `map`. */
export interface MapOptions<Type extends ScalarName> {
  /** The type of the result. The default is that of `out`, or else of the widest array. */
  readonly type?: Type;
  /** Where to write. It may be one of the inputs. */
  readonly out?: DeviceArray<Type>;
}

/** Packs for each work-item. */
const itemsFor = (group: number, pack: number): number => (group === 1 ? 4096 / pack : pack === 1 ? 4 : 2);

const mapProgram = template(({ type, pack }: { type: string; pack: number }, { group }) => ({
  defines: { T: type, ITEMS: itemsFor(group, pack), put: "store_out0", put_pack: "store_pack_out0" },
  files: { "map.cl": source },
}));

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
  checkKeys("options", options, ["type", "out"]);
  const checked = checkInputs(inputs);
  const { gpu } = checked;
  const given = options.out === undefined ? undefined : checkArray("out", options.out);
  const mapping = formula(checked, expression, { name: "expression", type: options.type ?? given?.type });
  const shape = given?.shape ?? checked.shape;
  if (given) requireBroadcast(["The result", checked.shape], ["out", shape]);
  return withOutput(given, { gpu, type: mapping.type, shape }, (out) => {
    checkApart(out, checked.arrays, { inPlace: true });
    const walked = walk({ gpu, shape, formula: mapping, arrays: [{ name: "out0", array: out, role: "write" }] });
    const { pack, columns: count } = walked;
    const { target, dispatch } = mapProgram(gpu, { type: mapping.code.resultType, pack }, walked);
    dispatch("map", Math.ceil(count / (target.group * itemsFor(target.group, pack) * pack)), { count });
  });
}
