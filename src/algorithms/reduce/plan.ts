import type { ComputeDevice } from "../../compute/index.ts";
import type { NumericName, TypedArray } from "../../layout/index.ts";
import { remember } from "../../memo.ts";
import type { ScalarArray } from "../shared/array-checks.ts";
import inputsSource from "../shared/flat-inputs.cl" with { type: "text" };
import { type Bound, bind, expressionFunction } from "../shared/flat-inputs.ts";
import { combineFunction, type Operator } from "../shared/flat-operator.ts";
import { keyOf, program, type Recipe } from "../shared/program.ts";
import receiveSource from "../shared/readback.cl" with { type: "text" };
import { receive } from "../shared/readback.ts";
import { share, targetOf } from "../shared/target.ts";
import groupSource from "../shared/work-group.cl" with { type: "text" };
import source from "./reduce.cl" with { type: "text" };

/** What to fold, and with what. */
export interface Folding {
  readonly expression: string;
  readonly operator: Operator<NumericName>;
}

/** All of a fold that does not depend on the length or the values of its inputs. */
interface Plan {
  readonly recipe: Recipe;
  readonly key: string;
  readonly operator: Operator<NumericName>;
  readonly pack: number;
  readonly leastRun: number;
  readonly mostGroups: number;
}

const FILES = { inputs: inputsSource, group: groupSource, receive: receiveSource, reduce: source };

/** The fewest packs for each work-item, the most groups for each compute unit, and the loads in flight. */
const TUNING = {
  serial: { items: 1024, groups: 1024, unroll: 1 },
  parallel: { items: 8, groups: 16, unroll: 4 },
};

/** Gives the components of the result. */
export function fold(inputs: Bound, folding: Folding): Promise<TypedArray> {
  return carryOut(inputs.gpu, planFor(inputs, folding), inputs.length, inputs.args);
}

const plans = new WeakMap<ComputeDevice, Map<string, Plan>>();

/**
 * A fold of ours over `x`, or `x` and `y` of one type. `name` and that type must determine it. The device idles while
 * a plan is made, for as long as a fifth of a large sum, so each is made once.
 */
export function foldKnown(name: string, describe: () => Folding, x: ScalarArray, y?: ScalarArray): Promise<TypedArray> {
  const { gpu } = x;
  const known = remember(plans, gpu, () => new Map<string, Plan>());
  const plan = remember(known, `${name} ${x.type}`, () => planFor(bind(y ? { x, y } : { x }), describe()));
  return carryOut(gpu, plan, x.length, y ? { in0: x, in1: y } : { in0: x });
}

function planFor(inputs: Bound, { expression, operator }: Folding): Plan {
  const { gpu, pack } = inputs;
  const { group } = targetOf(gpu);
  const { items, groups, unroll } = group === 1 ? TUNING.serial : TUNING.parallel;
  const recipe = {
    functions: [expressionFunction(inputs, operator.type, expression), combineFunction(operator)],
    defines: [inputs.defines, { T: operator.type, UNROLL: unroll }],
  };
  const mostGroups = groups * gpu.info.maxComputeUnits;
  return { recipe, key: keyOf(FILES, recipe), operator, pack, leastRun: group * items, mostGroups };
}

function carryOut(gpu: ComputeDevice, plan: Plan, n: number, args: Bound["args"]): Promise<TypedArray> {
  const { type, identity } = plan.operator;
  const launch = program(gpu, FILES, plan.recipe, plan.key);
  const { groups, run } = share(n / plan.pack, plan.leastRun, plan.mostGroups);
  using totals = gpu.empty(type, groups);
  launch("reduce", groups, { n, run, identity, totals, ...args });
  return receive(gpu, type, (slots, slot) => launch("finish", 1, { count: groups, identity, totals, slots, slot }));
}
