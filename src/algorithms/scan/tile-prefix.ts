import type { ComputeDevice } from "../../compute/index.ts";
import { overlap } from "../../compute/internal.ts";
import type { ScalarName } from "../../layout/index.ts";
import type { ScalarArray } from "../shared/array-checks.ts";
import inputsSource from "../shared/flat-inputs.cl" with { type: "text" };
import { type Bound, bind, expressionFunction } from "../shared/flat-inputs.ts";
import { combineFunction, type Operator } from "../shared/flat-operator.ts";
import { type Files, program } from "../shared/program.ts";
import { sizeOf } from "../shared/scalars.ts";
import { targetOf } from "../shared/target.ts";
import group from "../shared/work-group.cl" with { type: "text" };
import scan from "./scan.cl" with { type: "text" };
import source from "./tile-prefix.cl" with { type: "text" };

/** A kernel whose tiles each need the fold of `expression` over the elements before them. See carry.cl. */
interface CarriedKernel {
  readonly name: string;
  readonly files: Files;
  readonly expression: string;
  readonly expressionType: string;
  readonly operator: Operator;
}

export function launchCarried(
  inputs: Bound,
  kernel: CarriedKernel,
  args: { readonly out: ScalarArray } & Bound["args"],
): void {
  const { gpu, length: n } = inputs;
  const { operator } = kernel;
  const { type, identity } = operator;
  const target = targetOf(gpu);
  // A group that has waited too long reads another's input, which must then still be there.
  const lookBack = target.maxSpins !== undefined && !inputs.arrays.some((array) => overlap(array, args.out));
  const items = itemsFor(gpu, [type, args.out.type]);
  const files = { inputs: inputsSource, group, carry: source, ...kernel.files };
  const launch = program(gpu, files, {
    functions: [expressionFunction(inputs, kernel.expressionType, kernel.expression), combineFunction(operator)],
    defines: [
      inputs.defines,
      { T: type, OUT: args.out.type, ITEMS: items, LOOK_BACK: lookBack, MAX_SPINS: target.maxSpins ?? 0 },
    ],
  });
  const tiles = Math.ceil(n / (target.group * items));
  if (tiles === 0) return;

  using carries = lookBack ? gpu.zeros("ulong", tiles * Math.ceil(sizeOf(type) / 4)) : gpu.empty(type, tiles);
  if (!lookBack && tiles > 1) {
    launch("total_tiles", tiles, { n, identity, totals: carries, ...inputs.args });
    scanInto(carries, carries, operator, false);
  }
  launch(kernel.name, tiles, { n, carries, ...args, ...inputs.args });
}

/** Elements for each work-item. In a group it is an odd number below 32, as carry.cl and filter.cl need. */
function itemsFor(gpu: ComputeDevice, types: ScalarName[]): number {
  const { group, ptx } = targetOf(gpu);
  if (group === 1) return 8192;
  const bytes = ptx ? 128 : 64;
  return bytes / Math.max(4, ...types.map(sizeOf)) - 1;
}

/** The scan under `scan`, which also turns the totals of tiles into their carries. */
export function scanInto(out: ScalarArray, x: ScalarArray, operator: Operator, exclusive: boolean): void {
  const args = { out, identity: operator.identity, exclusive: Number(exclusive) };
  const kernel = { name: "scan", files: { scan }, expression: "x", expressionType: operator.type, operator };
  launchCarried(bind({ x }), kernel, args);
}
