// Turns the tree of an einsum into steps: matrix products, reductions and copies, over views. It needs no device.

import { lengthOf, mergeAxes, rowMajorStrides, type Shape } from "../../layout/index.ts";
import { LONGEST_SIDE } from "../matrix/matmul.ts";
import { isShortAndThin } from "../matrix/sum-of-products.ts";
import { type FactorName, isComplex } from "../matrix/types.ts";
import type { Tree } from "./order.ts";
import type { Label } from "./subscripts.ts";

/** An array between two steps. One step reads it. */
export interface Temporary {
  readonly type: FactorName;
  readonly length: number;
}

/** Elements of an array, by label. The array is an operand's position, the result or a temporary. */
export interface Tensor {
  readonly array: number | "result" | Temporary;
  readonly type: FactorName;
  /** How many elements past the array's first it starts. */
  readonly first: number;
  /** It repeats along any other label. */
  readonly strides: ReadonlyMap<Label, number>;
}

/** A view of a tensor, as a step takes it. */
export interface Part extends Pick<Tensor, "array" | "first"> {
  readonly shape: Shape;
  readonly strides: readonly number[];
}

export interface Step {
  /** A "sum" is `sumOfProducts`. */
  readonly kind: "matmul" | "sum" | "copy" | "transpose";
  readonly reads: readonly Part[];
  readonly write: Part;
}

/** One axis of a step, with a stride for each of its tensors. */
type Axis = { readonly size: number; readonly strides: readonly number[] };

/** A product with no more rows or columns than this takes less time as a reduction than a copy of its operand would. */
const THIN = 2;

export const labelsOf = ({ strides }: Tensor): Label[] => [...strides.keys()];

/** From the slowest. */
function inMemoryOrder({ strides }: Tensor, labels: readonly Label[]): Label[] {
  const spacing = (label: Label) => Math.abs(strides.get(label) ?? 0) || Number.MAX_VALUE;
  return labels.toSorted((a, b) => spacing(b) - spacing(a));
}

export class Lowering {
  readonly steps: Step[] = [];
  /** The temporary with the most elements. */
  largest: { readonly labels: readonly Label[]; readonly length: number } = { labels: [], length: 0 };
  readonly #sizes: ReadonlyMap<Label, number>;
  readonly #typeBetween: (factors: readonly FactorName[]) => FactorName;

  constructor(sizes: ReadonlyMap<Label, number>, typeBetween: (factors: readonly FactorName[]) => FactorName) {
    this.#sizes = sizes;
    this.#typeBetween = typeBetween;
  }

  /** The value of a tree, in `out` if there is one. */
  evaluate(tree: Tree, operands: readonly Tensor[], out?: Tensor): Tensor {
    if ("factors" in tree) {
      const [a, b] = tree.factors.map((factor) => this.evaluate(factor, operands)) as [Tensor, Tensor];
      return this.#multiply(a, b, tree.labels, out);
    }
    const operand = operands[tree.operand] as Tensor;
    if (operand.strides.size > tree.labels.length || (out && out.type !== operand.type))
      return this.sum([operand], tree.labels, out);
    return out ? this.#copy(operand, out) : operand;
  }

  /** Multiplies one or two tensors, and adds up along all their labels but `kept`. */
  sum(factors: readonly Tensor[], kept: readonly Label[], out?: Tensor): Tensor {
    const lengthOfOne = (tensor: Tensor) => this.#lengthOf(labelsOf(tensor));
    const largest = factors.reduce((a, b) => (lengthOfOne(b) > lengthOfOne(a) ? b : a));
    const to = out ?? this.temporary(inMemoryOrder(largest, kept), this.#typeBetween(factors.map(({ type }) => type)));
    const summed = [...new Set(factors.flatMap(labelsOf))].filter((label) => !kept.includes(label));
    const axes = this.#axes([...inMemoryOrder(to, kept), ...summed], [...factors, to]);
    const reads = factors.map((factor, at) => partOf(factor, at, axes));
    this.steps.push({ kind: "sum", reads, write: partOf(to, factors.length, axes.slice(0, kept.length)) });
    return to;
  }

  temporary(labels: readonly Label[], type: FactorName): Tensor {
    const [length, strides] = [this.#lengthOf(labels), rowMajorStrides(this.#shapeOf(labels))];
    if (length > this.largest.length) this.largest = { labels, length };
    return {
      array: { type, length },
      type,
      first: 0,
      strides: new Map(labels.map((label, at) => [label, strides[at] as number])),
    };
  }

  #multiply(left: Tensor, right: Tensor, kept: readonly Label[], out: Tensor | undefined): Tensor {
    // A product's kernels store fastest along its rows.
    const fastest = out && inMemoryOrder(out, kept).at(-1);
    const isTurned =
      fastest !== undefined && !right.strides.has(fastest) && kept.some((label) => !left.strides.has(label));
    const [a, b] = isTurned ? [right, left] : [left, right];
    const [rows, columns] = [
      kept.filter((label) => !b.strides.has(label)),
      kept.filter((label) => !a.strides.has(label)),
    ];
    const batch = kept.filter((label) => a.strides.has(label) && b.strides.has(label));
    const { inner, scattered } = this.#innerSide(a, b, kept);
    const [m, n, k] = [this.#lengthOf(rows), this.#lengthOf(columns), this.#lengthOf(inner)];
    const isTooLong = Math.max(m, n, k) > LONGEST_SIDE[isComplex(a.type) || isComplex(b.type) ? "complex" : "real"];
    const isThin = (scattered.includes(a) && n <= THIN) || (scattered.includes(b) && m <= THIN);
    if (k === 1 || m * n === 1 || isShortAndThin(m * n, k, (m + n) * k) || isThin || isTooLong)
      return this.sum([a, b], kept, out);

    const x = scattered.includes(a) ? this.#gathered(a, batch, rows, inner) : a;
    const y = scattered.includes(b) ? this.#gathered(b, batch, columns, inner) : b;
    const sides = [inMemoryOrder(x, rows), inMemoryOrder(y, columns)] as const;
    const c = out ?? this.temporary([...inMemoryOrder(x, batch), ...sides.flat()], this.#typeBetween([x.type, y.type]));
    this.#matmul([x, y, c], inMemoryOrder(c, batch), ...sides, inner);
    return c;
  }

  /** The labels that a product adds up along, and the factors in which those are not evenly spaced, as one axis must be. */
  #innerSide(a: Tensor, b: Tensor, kept: readonly Label[]): { inner: Label[]; scattered: Tensor[] } {
    const summed = labelsOf(a).filter((label) => !kept.includes(label));
    const choices = [a, b].map((leader) => {
      const inner = inMemoryOrder(leader, summed);
      const scattered = [a, b].filter((factor) => this.#merged(inner, [factor]).length > 1);
      return { inner, scattered, copied: scattered.reduce((sum, factor) => sum + this.#lengthOf(labelsOf(factor)), 0) };
    });
    return choices.reduce((best, other) => (other.copied < best.copied ? other : best));
  }

  /** A copy in which `inner` is one axis. Neighbours in memory stay so if they can. */
  #gathered(from: Tensor, batch: readonly Label[], side: readonly Label[], inner: readonly Label[]): Tensor {
    const [fastest, own] = [inMemoryOrder(from, labelsOf(from)).at(-1) as Label, inMemoryOrder(from, side)];
    const labels = [...batch, ...(side.includes(fastest) ? [...inner, ...own] : [...own, ...inner])];
    return this.#copy(from, this.temporary(labels, from.type));
  }

  /** The longest evenly spaced stretch of each side makes the matrices. The rest of it joins the batch, so needs no copy. */
  #matmul(
    tensors: readonly [Tensor, Tensor, Tensor],
    batch: Label[],
    rows: Label[],
    columns: Label[],
    inner: Label[],
  ): void {
    const [a, b, c] = tensors;
    const longestLast = (axes: Axis[]) =>
      axes.length > 0 ? axes.sort((x, y) => x.size - y.size) : [{ size: 1, strides: [0, 0, 0] }];
    const across = longestLast(this.#merged(columns, tensors));
    // matmul joins these itself. Left apart, they give it the result's own shape, which the maps after it need to fuse.
    const isStack = rows.length > 0 && batch.length === 0 && across.length === 1 && this.#merged(rows, [a]).length <= 1;
    const down = isStack ? this.#axes(rows, tensors) : longestLast(this.#merged(rows, tensors));
    const [m, n, k] = [down.pop(), across.pop(), this.#merged(inner, tensors)[0]] as [Axis, Axis, Axis];
    const outer = [...this.#axes(batch, tensors), ...down, ...across];
    const reads = [partOf(a, 0, [...outer, m, k]), partOf(b, 1, [...outer, k, n])];
    this.steps.push({ kind: "matmul", reads, write: partOf(c, 2, [...outer, m, n]) });
  }

  #copy(from: Tensor, to: Tensor): Tensor {
    const axes = this.#merged(inMemoryOrder(to, labelsOf(to)), [from, to]);
    const isTranspose = axes.length === 2 && axes[0]?.strides[0] === 1 && !isComplex(to.type);
    const reads = [partOf(from, 0, isTranspose ? axes.toReversed() : axes)];
    this.steps.push({ kind: isTranspose ? "transpose" : "copy", reads, write: partOf(to, 1, axes) });
    return to;
  }

  #axes(labels: readonly Label[], tensors: readonly Tensor[]): Axis[] {
    return labels.map((label) => ({
      size: this.#sizes.get(label) as number,
      strides: tensors.map(({ strides }) => strides.get(label) ?? 0),
    }));
  }

  /** `#axes`, with neighbours joined where every tensor allows it. */
  #merged(labels: readonly Label[], tensors: readonly Tensor[]): Axis[] {
    const each = tensors.map(({ strides }) => labels.map((label) => strides.get(label) ?? 0));
    const { sizes, strides } = mergeAxes(this.#shapeOf(labels), each, [...labels.keys()]);
    return sizes.map((size, at) => ({ size, strides: strides.map((own) => own[at] as number) }));
  }

  #shapeOf(labels: readonly Label[]): Shape {
    return labels.map((label) => this.#sizes.get(label) as number);
  }

  #lengthOf(labels: readonly Label[]): number {
    return lengthOf(this.#shapeOf(labels));
  }
}

/** The tensor is at `position` among those that the axes have strides for. */
function partOf({ array, first }: Tensor, position: number, axes: readonly Axis[]): Part {
  return {
    array,
    first,
    shape: axes.map(({ size }) => size),
    strides: axes.map(({ strides }) => strides[position] as number),
  };
}
