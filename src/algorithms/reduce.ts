import { DeviceArray } from "../compute/index.ts";
import type { NumericName, ScalarName } from "../layout/elements.ts";
import { checkExpression, checkOptions } from "./arguments.ts";
import groupSource from "./group.cl" with { type: "text" };
import inputsSource from "./inputs.cl" with { type: "text" };
import { type Bound, bindNamed, expressionFunction, type Inputs, type WidestOf } from "./inputs.ts";
import { combineFunction, type Operator, operator } from "./operator.ts";
import { program } from "./program.ts";
import source from "./reduce.cl" with { type: "text" };
import type { ValueOf } from "./scalars.ts";
import { shapeOf, share } from "./shape.ts";

/** Options of `reduce`. */
export interface ReduceOptions<Type extends ScalarName> {
  /** An associative and commutative expression in `a` and `b`, such as `"max(a, b)"`. */
  readonly op: string;
  /** The value that `op` leaves the other operand unchanged by. For integers, `±Infinity` is the end of the range. */
  readonly identity: number | bigint;
  /** An expression to reduce in place of the elements, as in `map`. A lone array is named `x`. */
  readonly map?: string;
  /** The type of `a`, `b` and the result. The default is that of the widest array. */
  readonly type?: Type;
}

const FILES = { inputs: inputsSource, group: groupSource, reduce: source };

/** The fewest packs for each work-item, the most groups for each compute unit, and the loads in flight. */
const TUNING = {
  serial: { items: 1024, groups: 1024, unroll: 1 },
  parallel: { items: 8, groups: 16, unroll: 4 },
};

/**
 * Folds an array, or an expression over several, with your own operator. An empty array gives the identity.
 *
 * @example await reduce({ x, y }, { map: "fabs(x - y)", op: "max(a, b)", identity: 0 })
 */
export function reduce<Element extends ScalarName, Type extends ScalarName = Element>(
  x: DeviceArray<Element>,
  options: ReduceOptions<Type>,
): Promise<ValueOf<NoInfer<Type>>>;
export function reduce<Given extends Inputs, Type extends ScalarName = WidestOf<Given>>(
  inputs: Given,
  options: ReduceOptions<Type> & { readonly map: string },
): Promise<ValueOf<NoInfer<Type>>>;
export async function reduce(inputs: unknown, options: ReduceOptions<ScalarName>): Promise<number | bigint> {
  checkOptions(options, ["op", "identity", "map", "type"]);
  const alone = inputs instanceof DeviceArray || ArrayBuffer.isView(inputs);
  const bound = bindNamed(alone ? { x: inputs } : inputs, options.type);
  const expression = checkExpression("map", options.map ?? (alone ? "x" : undefined));
  const [result] = await fold(bound, expression, operator(bound.type, options.op, options.identity));
  return result as number | bigint;
}

/** Gives the components of the result. */
export async function fold(
  inputs: Bound,
  expression: string,
  operator: Operator<NumericName>,
): Promise<ArrayLike<number | bigint> & Iterable<number | bigint>> {
  const { gpu, length: n } = inputs;
  const { type, identity } = operator;
  const { group } = shapeOf(gpu);
  const tuning = group === 1 ? TUNING.serial : TUNING.parallel;
  const launch = program(gpu, FILES, {
    functions: [expressionFunction(inputs, type, expression), combineFunction(operator)],
    defines: [inputs.defines, { T: type, UNROLL: tuning.unroll }],
  });
  const { groups, run } = share(n / inputs.pack, group * tuning.items, gpu.info.maxComputeUnits * tuning.groups);
  using totals = gpu.empty(type, groups);
  launch("reduce", groups, { n, run, identity, totals, ...inputs.args });
  if (groups > 1) launch("finish", 1, { count: groups, identity, totals });
  return await totals.slice(0, 1).read();
}
