// The public call. subscripts.ts reads its string, order.ts pairs its operands, and plan.ts and lower.ts make the steps
// that run here.

import { checkKeys, isRecord } from "../../check.ts";
import type { DeviceArray } from "../../compute/index.ts";
import { newArray, runtimeOf, submit, viewOf, withView } from "../../compute/internal.ts";
import { invalid } from "../../errors.ts";
import { checkShape, type Shape } from "../../layout/index.ts";
import { Memo, remember } from "../../memo.ts";
import { COPY, defineOperation, type Given } from "../../plan/index.ts";
import { MATMUL } from "../matrix/matmul.ts";
import { type Factor, sumOfProducts } from "../matrix/sum-of-products.ts";
import { TRANSPOSE } from "../matrix/transpose.ts";
import {
  checkFactor,
  type FactorName,
  isComplex,
  namedType,
  type ProductOptions,
  type ProductType,
  productType,
} from "../matrix/types.ts";
import { checkApart, withOutput } from "../shared/array-checks.ts";
import type { Part, Step, Temporary } from "./lower.ts";
import { type Layout, stepsOf } from "./plan.ts";
import { parseSubscripts, type Subscripts } from "./subscripts.ts";

type Operand = DeviceArray<FactorName>;
type Result<Operands extends readonly Operand[]> = ProductType<Operands[number]["type"]>;

/** What follows from a string and its operands' layouts. */
interface Contraction {
  readonly subscripts: Subscripts;
  readonly shape: Shape;
}

const contractions = new Memo<Contraction>();
const plans = new Memo<readonly Step[]>();

const SUM_OF_PRODUCTS = defineOperation(
  "einsum",
  (given: Given<Factor[], [Factor]>, { wraps }: { wraps: boolean }) => ({
    calculation: sumOfProducts(given, given.reads, given.writes[0], wraps),
  }),
);

const OPERATIONS = { matmul: MATMUL, sum: SUM_OF_PRODUCTS, copy: COPY, transpose: TRANSPOSE };

/**
 * Sums of products, in NumPy's notation. Each operand has a letter for each axis. Axes with one letter are multiplied
 * together, and those that the result lacks are added up. The result is a new array, with the type that `matmul` gives.
 *
 * @example einsum("bij,jk->bik", a, b)
 */
export function einsum<Operands extends readonly Operand[]>(
  subscripts: string,
  ...operands: Operands
): DeviceArray<Result<Operands>>;
/** `einsum`, with options after the operands. */
export function einsum<Operands extends readonly Operand[], Type extends FactorName = Result<Operands>>(
  subscripts: string,
  ...rest: [...operands: Operands, options: ProductOptions<Type>]
): DeviceArray<NoInfer<Type>>;
export function einsum(text: string, ...rest: unknown[]): DeviceArray {
  if (typeof text !== "string") throw invalid("subscripts", text, 'a string such as "ij,jk->ik", before the operands');
  const hasOptions = rest.length > 1 && (rest.at(-1) === undefined || isRecord(rest.at(-1)));
  const options = checkKeys("options", ((hasOptions ? rest.pop() : undefined) ?? {}) as ProductOptions<FactorName>, [
    "type",
    "out",
  ]);
  const first = checkFactor("operand 0", rest[0]);
  const operands = rest.map((operand, at) => (at === 0 ? first : checkFactor(`operand ${at}`, operand, first)));
  const natural = productType(operands.map(({ type }) => type));
  const named = namedType(first, natural, options);
  const contraction = contractionOf(text, operands);
  return withOutput(
    options.out,
    { gpu: first.gpu, type: named ?? natural, shape: contraction.shape },
    (out: Operand) => {
      checkApart(out, operands);
      if (operands.some(({ length }) => length === 0)) out.fill(isComplex(out.type) ? [0, 0] : 0);
      else run(planOf(contraction, operands, out, named !== undefined), operands, out, named !== undefined);
    },
  );
}

function contractionOf(text: string, operands: readonly Operand[]): Contraction {
  let key = contractions.key().and(text);
  for (const operand of operands) key = key.andEach(viewOf(operand).shape);
  return key.remember(() => {
    const subscripts = parseSubscripts(
      text,
      operands.map(({ shape }) => shape),
    );
    return {
      subscripts,
      shape: checkShape(
        "The result's shape",
        subscripts.output.map((label) => subscripts.sizes.get(label)),
      ),
    };
  });
}

function planOf(contraction: Contraction, operands: readonly Operand[], out: Operand, wraps: boolean): readonly Step[] {
  let key = plans.key().and(contraction).and(wraps);
  for (const array of [out, ...operands])
    key = key.and(array.type).andEach(array.isContiguous ? undefined : viewOf(array).strides);
  const layoutOf = (array: Operand): Layout => ({ type: array.type, view: viewOf(array) });
  return key.remember(() => stepsOf(contraction.subscripts, operands.map(layoutOf), layoutOf(out), wraps));
}

function run(steps: readonly Step[], operands: readonly Operand[], out: Operand, wraps: boolean): void {
  const { gpu } = out;
  const temporaries = new Map<Part["array"], DeviceArray>();
  const made = (array: Temporary) => remember(temporaries, array, () => newArray(gpu, array.type, [array.length]));
  const arrayOf = ({ array, first, shape, strides }: Part): DeviceArray => {
    const whole = array === "result" ? out : typeof array === "number" ? (operands[array] as Operand) : made(array);
    const { byteOffset, elementBytes } = viewOf(whole);
    return withView(whole, { shape, strides, byteOffset: byteOffset + first * elementBytes, elementBytes });
  };
  const submitAll = (): void => {
    for (const { kind, reads, write } of steps) {
      submit(gpu, OPERATIONS[kind], { wraps }, { reads: reads.map(arrayOf), writes: [arrayOf(write)], name: "einsum" });
      for (const { array } of reads) temporaries.get(array)?.dispose();
    }
  };
  // The end of a scope starts its calls. In the caller's own, the last step can still fuse with what comes next.
  if (steps.length === 1 || runtimeOf(gpu).openScope) submitAll();
  else gpu.scope(submitAll);
}
