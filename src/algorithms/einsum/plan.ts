// The steps of one einsum. If an array between two of them would be too large, the job is done in halves.

import { failure } from "../../errors.ts";
import { byteRange, lengthOf, type View } from "../../layout/index.ts";
import { type FactorName, isComplex, isInteger, precisionOf, productType } from "../matrix/types.ts";
import { Lowering, labelsOf, type Step, type Tensor } from "./lower.ts";
import { orderOf, type Tree } from "./order.ts";
import type { Label, Subscripts } from "./subscripts.ts";

export interface Layout {
  readonly type: FactorName;
  readonly view: View;
}

/** A temporary may have this many elements, or twice those of the largest operand or the result. */
const LEAST_LIMIT = 2 ** 24;
/** A job of more pieces is refused. Each would have millions of elements. */
const MOST_PIECES = 2 ** 15;
/** Counts the halves of a sum. It is no letter. */
const HALF: Label = "/";

/** An axis of size 1 is left out, so that it repeats. Axes with one label make a diagonal. */
function tensorOf(array: Tensor["array"], { type, view }: Layout, labels: readonly Label[]): Tensor {
  const strides = new Map<Label, number>();
  for (const [axis, label] of labels.entries())
    if (view.shape[axis] !== 1) strides.set(label, (strides.get(label) ?? 0) + (view.strides[axis] as number));
  return { array, type, first: 0, strides };
}

/** A view that repeats elements takes less memory than its length says. */
function distinctElements({ view }: Layout): number {
  const [start, end] = byteRange(view);
  return Math.min(lengthOf(view.shape), (end - start) / view.elementBytes);
}

function from(index: number, label: Label, tensor: Tensor): Tensor {
  return { ...tensor, first: tensor.first + index * (tensor.strides.get(label) ?? 0) };
}

interface Job {
  readonly tree: Tree;
  /** The most elements in a temporary. */
  readonly limit: number;
  readonly steps: Step[];
  pieces: number;
  typeBetween(factors: readonly FactorName[]): FactorName;
}

function addSteps(job: Job, operands: readonly Tensor[], out: Tensor, sizes: ReadonlyMap<Label, number>): void {
  const whole = new Lowering(sizes, job.typeBetween);
  whole.evaluate(job.tree, operands, out);
  const { labels, length } = whole.largest;
  if (length <= job.limit) {
    job.steps.push(...whole.steps);
    return;
  }
  if (job.pieces++ + length / job.limit > MOST_PIECES) {
    const problem = `In the best order that was found, this einsum goes through ${length} elements between two steps, or more`;
    throw failure("InvalidArgument", `${problem}, which is too many. Give it slices of its operands.`);
  }

  const sizeOf = (label: Label) => sizes.get(label) as number;
  const label = labels.reduce((a, b) => (sizeOf(b) > sizeOf(a) ? b : a));
  const middle = Math.ceil(sizeOf(label) / 2);
  // The halves of a label that is added up each give a whole result, and those two are then added.
  const adding = out.strides.has(label) ? undefined : new Lowering(new Map(sizes).set(HALF, 2), job.typeBetween);
  const partials = adding?.temporary([HALF, ...labelsOf(out)], job.typeBetween(operands.map(({ type }) => type)));
  for (const [half, size] of [middle, sizeOf(label) - middle].entries()) {
    const own = operands.map((operand) => from(half * middle, label, operand));
    const to = partials
      ? { ...from(half, HALF, partials), strides: new Map([...partials.strides].slice(1)) }
      : from(half * middle, label, out);
    addSteps(job, own, to, new Map(sizes).set(label, size));
  }
  if (partials) adding?.sum([partials], labelsOf(out), out);
  job.steps.push(...(adding?.steps ?? []));
}

/** No size is 0. If the result `wraps`, so may the integers on the way. */
export function stepsOf(
  { inputs, output, sizes }: Subscripts,
  layouts: readonly Layout[],
  result: Layout,
  wraps: boolean,
): Step[] {
  const operands = layouts.map((layout, at) => tensorOf(at, layout, inputs[at] as Label[]));
  const out = tensorOf("result", result, output);
  const real = precisionOf([result, ...layouts].map(({ type }) => type));
  const job: Job = {
    tree: orderOf(operands.map(labelsOf), labelsOf(out), (labels) =>
      lengthOf(labels.map((label) => sizes.get(label) as number)),
    ),
    limit: [result, ...layouts].reduce((most, layout) => Math.max(most, 2 * distinctElements(layout)), LEAST_LIMIT),
    steps: [],
    pieces: 0,
    typeBetween(factors) {
      if (isInteger(result.type)) return wraps ? result.type : productType(factors);
      return factors.some(isComplex) ? `${real}2` : real;
    },
  };
  addSteps(job, operands, out, sizes);
  return job.steps;
}
