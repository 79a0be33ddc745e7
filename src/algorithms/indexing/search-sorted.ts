import { checkKeys, choice } from "../../check.ts";
import { expressionFunction } from "../../codegen/index.ts";
import type { DeviceArray } from "../../compute/index.ts";
import { submit } from "../../compute/internal.ts";
import { invalid } from "../../errors.ts";
import type { ScalarName } from "../../layout/index.ts";
import { defineOperation, type Given, type Planner, type ScalarOperand, template, walk } from "../../plan/index.ts";
import { checkApart, checkArray, withOutput } from "../shared/array-checks.ts";
import { radixKeyOf } from "../shared/radix-key.ts";
import { bitsOf, isFloat, sizeOf } from "../shared/scalars.ts";
import source from "./search-sorted.cl" with { type: "text" };

/** Options of `searchSorted`. */
export interface SearchSortedOptions {
  /** Which side of its equals an element goes to. The default is `"left"`. */
  readonly side?: "left" | "right";
  /** Where to write. */
  readonly out?: DeviceArray<"uint">;
}

const COMPARISONS = { left: "<", right: "<=" };
const MOST_SORTED = 2 ** 32 - 1;

const tuningFor = (group: number) => (group === 1 ? { ITEMS: 8, BATCHES: 512 } : { ITEMS: 2, BATCHES: 1 });

const searchProgram = template(
  ({ type, before, isDense }: { type: ScalarName; before: string; isDense: boolean }, { group }) => {
    const key = bitsOf(type);
    return {
      functions: [expressionFunction(key, "rank_of", `${key} x`, radixKeyOf(type, false).rank)],
      defines: {
        KEY: key,
        BEFORE: before,
        IS_FLOAT: isFloat(type),
        ZERO: before === COMPARISONS.left ? `((KEY)1 << ${8 * sizeOf(type) - 1})` : 0,
        STRIDE: isDense ? 1 : "stride",
        ...tuningFor(group),
      },
      files: { "search-sorted.cl": source },
    };
  },
);

/** For each element of `x`, the index at which it would go into `sorted`, which is in rising order. -0 equals 0. */
export function searchSorted<Type extends ScalarName>(
  sorted: DeviceArray<Type>,
  x: DeviceArray<NoInfer<Type>>,
  options: SearchSortedOptions = {},
): DeviceArray<"uint"> {
  const { gpu, type, length, strides } = checkArray("sorted", sorted);
  if (strides.length !== 1) throw invalid("sorted.shape", sorted.shape, "one axis; search each row with at()");
  if (length > MOST_SORTED) throw invalid("sorted.length", length, `at most ${MOST_SORTED}; search it in parts`);
  const { shape } = checkArray("x", x, { gpu, type }, "sorted");
  const { side = "left" } = checkKeys("options", options, ["side", "out"]);
  const before = choice("side", side, COMPARISONS);
  return withOutput(options.out, { gpu, type: "uint", shape }, (out) => {
    checkApart(out, [sorted]);
    checkApart(out, [x], { inPlace: true });
    submit(gpu, SEARCH, { before }, { reads: [sorted, x], writes: [out] });
  });
}

type Operands = Given<[sorted: ScalarOperand, x: ScalarOperand], [ScalarOperand]>;

const SEARCH = defineOperation(
  "searchSorted",
  ({ reads: [sorted, x], writes: [out] }: Operands, { before }: { before: string }) => ({
    plan: (planner) => planSearch(planner, sorted, x, out, before),
  }),
);

export function planSearch(
  planner: Planner,
  sorted: ScalarOperand,
  x: ScalarOperand,
  out: ScalarOperand,
  before: string = COMPARISONS.left,
): void {
  const { type, shape, length: count } = x;
  if (count === 0) return;
  const walked = walk(planner, {
    shape,
    oneByOne: true,
    arrays: [
      { name: "x", array: x.as(bitsOf(type)), role: "read" },
      { name: "out", array: out, role: "write" },
    ],
  });
  const [stride] = sorted.strides;
  const { target, launch } = searchProgram(planner, { type, before, isDense: stride === 1 }, walked);
  const { ITEMS, BATCHES } = tuningFor(target.group);
  const haystack = { sorted: sorted.storage, offset: sorted.offset(sizeOf(type)), stride, length: sorted.length };
  launch("search", Math.ceil(count / (target.group * ITEMS * BATCHES)), { count, ...haystack });
}
