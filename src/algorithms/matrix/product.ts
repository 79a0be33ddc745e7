// Plans a calculation that has a matrix product in it. The rest of the calculation is the product's epilogue: the
// kernel that makes a sum also makes the results of it. For a plain product, the one result is the sum.

import {
  byteRange,
  type ElementType,
  lengthOf,
  mergeAxes,
  rowMajorView,
  type ScalarName,
  type Shape,
} from "../../layout/index.ts";
import {
  applied,
  type Calculation,
  combining,
  loadsIn,
  type Operand,
  type Placed,
  Planner,
  type Product,
  placed,
  planCalculation,
  planCopy,
  rewritten,
  type Value,
  valuesIn,
  type WalkedArray,
  walk,
} from "../../plan/index.ts";
import { conversion } from "../indexing/cast.ts";
import { planTotals } from "../reduce/plan.ts";
import { addition } from "../shared/operator.ts";
import { ownCode } from "../shared/own-code.ts";
import { isFloat, sizeOf, wider } from "../shared/scalars.ts";
import { asInteger } from "./integers.ts";
import { groupsFor, neighboursOf, productProgram, SERIAL_TILE } from "./kernels.ts";
import { panelBytes, type Sizes } from "./matmul-tiles.ts";
import { type Arithmetic, type Matrix, type Method, methodFor, paddedWidth, slicing, suitsTotals } from "./method.ts";
import { REPORTED_BYTES } from "./tensor-cores.ts";
import { precisionOf } from "./types.ts";

/** The operands as stacks of matrices with the same leading axes, and which axes of the result those lead along. */
interface Stacks {
  readonly a: Matrix;
  readonly b: Matrix;
  readonly sizes: Sizes;
  readonly batchAxes: readonly number[];
  /** These two are empty for a vector. */
  readonly rowAxes: readonly number[];
  readonly columnAxes: readonly number[];
}

interface Multiplication extends Stacks {
  readonly value: Product;
  /** Of the product, as it would be if it were stored. */
  readonly type: ScalarName;
  readonly sums: Arithmetic["sums"];
  readonly shape: Shape;
}

function stacksOf(left: Matrix, right: Matrix, shape: Shape): Stacks {
  const axes = [...shape.keys()];
  const columnAxes = axes.splice(right.shape.length > 1 ? -1 : Infinity);
  const rowAxes = axes.splice(left.shape.length > 1 ? -1 : Infinity);
  const lengthAlong = (some: readonly number[]) => lengthOf(some.map((axis) => shape[axis] as number));
  const [m, n, k] = [lengthAlong(rowAxes), lengthAlong(columnAxes), left.shape.at(-1) as number];
  const [batch, batches] = [shape.slice(0, axes.length), lengthAlong(axes)];
  const a = left.broadcastTo([...batch, m, k]);
  const b = (columnAxes.length === 0 ? right.reshape([k, 1]) : right).broadcastTo([...batch, k, n]);

  // A stack of matrices times one matrix is one taller product, if the rows of the stack are evenly spaced.
  const isShared = batch.every((size, axis) => size === 1 || b.strides[axis] === 0);
  const areEven = mergeAxes(a.shape, [a.strides], [...axes, axes.length]).sizes.length <= 1;
  if (!isShared || !areEven || batches * m >= 2 ** 31)
    return { a, b, sizes: { m, n, k, batches }, batchAxes: axes, rowAxes, columnAxes };
  return {
    a: a.reshape([batches * m, k]),
    b: batch.reduce((stack) => stack.at(0), b),
    sizes: { m: batches * m, n, k, batches: 1 },
    batchAxes: [],
    rowAxes: [...axes, ...rowAxes],
    columnAxes,
  };
}

/** For a result that is a float. Integers among the operands are converted. */
export function realArithmetic(a: ScalarName, b: ScalarName, result: ScalarName): Arithmetic {
  const sums = precisionOf([a, b, result]);
  const floating = (own: ScalarName, other: ScalarName) =>
    isFloat(own) ? own : sums === "float" && other === "half" ? wider(own, other) : sums;
  return { factors: [floating(a, b), floating(b, a)], sums };
}

/** Whether a kernel that wants elements of `factor` can read a matrix of `type` in place. */
export function isUsableAs(type: ScalarName, factor: ScalarName): boolean {
  return type === factor || (!isFloat(type) && !isFloat(factor) && sizeOf(type) === sizeOf(factor));
}

function converted(planner: Planner, matrix: Matrix, type: ScalarName): Matrix {
  const { view } = matrix;
  if (isUsableAs(matrix.type, type)) return matrix.with(view, type);
  const [start, end] = byteRange(view);
  const span = rowMajorView([(end - start) / view.elementBytes], view.elementBytes, start);
  // Converting the memory under a view keeps its layout, and takes an element that it repeats only once.
  const from = lengthOf(span.shape) <= matrix.length ? matrix.with(span) : matrix;
  const to = planner.allocate(type, from.shape);
  planCalculation(planner, conversion(from, to));
  const { elementBytes } = to.view;
  const byteOffset = ((view.byteOffset - start) / view.elementBytes) * elementBytes;
  return from === matrix ? to : to.with({ ...view, byteOffset, elementBytes });
}

/** A stack of halves, or a copy of it with zeros after each row. The kernel multiplies those, but never stores them. */
function padded(planner: Planner, stack: Matrix, sizes: Sizes): Matrix {
  const width = paddedWidth(planner.target, stack, sizes);
  if (width === undefined) return stack;
  const distinct = withoutRepeats(stack);
  const copy = planner.filled(stack.type, distinct.shape.with(-1, width));
  planCopy(planner, distinct, copy.slice(0, stack.shape.at(-1), { axis: -1 }));
  return copy.broadcastTo(stack.shape.with(-1, width));
}

/** A stack that repeats one matrix, as that one. Any copy of it is then made once. */
export function withoutRepeats<Type extends ElementType>(stack: Operand<Type>): Operand<Type> {
  const { shape, strides } = stack;
  const isRepeat = (size: number, axis: number) => size > 1 && axis < shape.length - 2 && strides[axis] === 0;
  return stack.with({ ...stack.view, shape: shape.map((size, axis) => (isRepeat(size, axis) ? 1 : size)) });
}

/** The elements of `c`, which is the product of `a` and `b`. Neither is empty. */
export function productOf(a: Matrix, b: Matrix, { type, shape }: Matrix, { factors, sums }: Arithmetic): Product {
  const plan: Product["plan"] = (planner, calculation) => {
    const stacks = stacksOf(converted(planner, a, factors[0]), converted(planner, b, factors[1]), shape);
    const value = valuesIn(calculation.results).find(({ is }) => is === "product") as Product;
    const areHalves = sums === "float" && factors.every((factor) => factor === "half");
    const aligned = areHalves && {
      a: padded(planner, stacks.a, stacks.sizes),
      b: padded(planner, stacks.b, stacks.sizes),
    };
    planProduct(planner, { ...stacks, ...aligned, value, type, sums, shape }, calculation);
  };
  return { is: "product", type: type === "half" ? "float" : type, lookups: [a, b], plan };
}

function planProduct(planner: Planner, product: Multiplication, calculation: Calculation): void {
  const { target, groupLimits } = planner;
  const builds = (method: Method) => planWith(new Planner(target, groupLimits, 0, 0), product, method, calculation);
  let method = methodFor(target, product, product.sums, Infinity);
  if (suitsTotals(product.sizes, method)) {
    planAsTotals(planner, product, calculation);
    return;
  }
  // Several of NVIDIA's drivers refuse more local memory than they report. If less fails too, tensor cores are left out.
  while (method.tile?.stages && !builds(method)) {
    const localBytes = panelBytes(method.tile, product.a.type) < REPORTED_BYTES ? 0 : REPORTED_BYTES;
    method = methodFor(target, product, product.sums, localBytes);
  }
  planWith(planner, product, method, calculation);
}

/** The calculation with a total over one more axis in place of the product. */
function planWithTotal(
  planner: Planner,
  product: Multiplication,
  calculation: Calculation,
  type: Method["type"],
  term: Value,
  count: number,
): void {
  const [axes, operator] = [[calculation.shape.length], combining(addition(planner, type))];
  const total: Value = { is: "total", operands: [term], axes, operator, plan: planTotals };
  planCalculation(planner, { ...withSums(calculation, product, total, type), shape: [...calculation.shape, count] });
}

/** Each element as a dot product, which many work-items share. */
function planAsTotals(planner: Planner, product: Multiplication, calculation: Calculation): void {
  const { a, b, sums: type, sizes, shape, batchAxes, rowAxes, columnAxes } = product;
  const loadOf = (array: Matrix, sideAxes: readonly number[], side: number, alongK: number): Value => {
    // The rows of a stack that has become one tall matrix lie along several axes.
    const linesIn = (axis: number) => lengthOf(shape.filter((_, inner) => inner > axis && sideAxes.includes(inner)));
    const strideOf = (axis: number) =>
      sideAxes.includes(axis)
        ? (array.strides.at(side) as number) * linesIn(axis)
        : array.strides[batchAxes.includes(axis) ? axis : -1];
    return {
      is: "load",
      array,
      strides: [...calculation.shape.map((_, axis) => strideOf(axis) ?? 0), array.strides.at(alongK) as number],
    };
  };
  const term = applied(ownCode({ x: type, y: type }, type, "x * y"), [
    loadOf(a, rowAxes, -2, -1),
    loadOf(b, columnAxes, -1, -2),
  ]);
  planWithTotal(planner, product, calculation, type, term, sizes.k);
}

/** Adds the product's kernel, and a reduction if k is sliced. It gives false if that kernel is known not to build. */
function planWith(planner: Planner, product: Multiplication, method: Method, calculation: Calculation): boolean {
  const { slices, sliceK } = slicing(planner.target, product.sizes, method);
  const sum: Product = { ...product.value, type: method.type };
  if (slices === 1)
    return planKernel(planner, product, method, {
      assignment: withSums(calculation, product, sum, method.type),
      sum,
      slices,
      sliceK,
    });

  // The slices are one more axis, after the calculation's own. The kernel stores along it, and a total folds it.
  const [shape, axis] = [[...calculation.shape, slices], calculation.shape.length];
  const array = planner.allocate(method.type, [slices, ...product.shape]);
  const [perSlice, ...within] = array.strides as [number, ...number[]];
  const partials = { array, strides: shape.map((_, at) => (at === axis ? perSlice : (within[at] ?? 0))) };
  const sliced = { ...product, batchAxes: [axis, ...product.batchAxes] };
  const assignment = { shape, results: [sum], outputs: [partials] };
  const builds = planKernel(planner, sliced, method, { assignment, sum, slices, sliceK });
  planWithTotal(planner, product, calculation, method.type, { is: "load", ...partials }, slices);
  return builds;
}

/** The calculation with sums in place of the product. If they have another type, they are converted first. */
function withSums(
  calculation: Calculation,
  { value, type }: Multiplication,
  sum: Value,
  sumType: ScalarName,
): Calculation {
  const rounding = ownCode({ sum: sumType }, value.type, type === "half" ? "rounded_to_odd(sum)" : "sum");
  const rounded =
    sumType === value.type ? sum : isFloat(type) ? applied(rounding, [sum]) : asInteger(sum, sumType, type);
  return { ...calculation, results: rewritten(calculation.results, (each) => (each === value ? rounded : each)) };
}

/** What a product's kernel does with each `sum`, which is over one of so many slices of k. */
interface Epilogue {
  readonly assignment: Calculation;
  readonly sum: Product;
  readonly slices: number;
  readonly sliceK: number;
}

function planKernel(planner: Planner, product: Multiplication, method: Method, epilogue: Epilogue): boolean {
  const { a, b, sizes, batchAxes, rowAxes, columnAxes } = product;
  const { assignment, sum, slices, sliceK } = epilogue;
  const firstsOf = (name: string, array: Matrix): WalkedArray => {
    return { name, array, role: "read", oneByOne: true, strides: array.strides.slice(0, -2) };
  };
  const arrays = [firstsOf("matrix_a", a), firstsOf("matrix_b", b)];
  if (method.kernel === "panels") {
    arrays.push({
      name: "running",
      role: "write",
      oneByOne: true,
      ...runningSums(planner, product, method, assignment),
    });
  }
  const walked = walk(planner, {
    shape: assignment.shape,
    batchAxes,
    rowAxes,
    columnAxes,
    arrays,
    assignment,
    given: sum,
    widestPack: neighboursOf(method, sizes),
  });
  const epilogueLoads = loadsIn(assignment.results).length > 0;
  const { target, hasFailed, launch } = productProgram(planner, { ...method, epilogueLoads }, walked);
  const named = {
    ...sizes,
    slice_k: sliceK,
    a_per_row: a.strides.at(-2),
    a_per_k: a.strides.at(-1),
    b_per_k: b.strides.at(-2),
    b_per_column: b.strides.at(-1),
  };
  const { m, n, k, batches } = sizes;
  launch("matmul", slices * groupsFor(sizes, method, target.group), named, batches * m * n * k);
  return !hasFailed;
}

/** Where a CPU keeps its sums from one panel of k to the next: in an output if one suits, or else in scratch memory. */
function runningSums(planner: Planner, product: Multiplication, { type }: Method, assignment: Calculation): Placed {
  const { shape, sizes, columnAxes } = product;
  const loads = loadsIn(assignment.results);
  const suits = ({ array, strides }: Placed) =>
    array.type === type &&
    columnAxes.every((axis) => strides[axis] === 1 || sizes.n === 1) &&
    !loads.some((load) => load.array.storage === array.storage);
  const hasOnePanel = sizes.k <= SERIAL_TILE.TILE_K;
  return assignment.outputs.find(suits) ?? placed(planner.allocate(type, hasOnePanel ? [] : shape), shape);
}
