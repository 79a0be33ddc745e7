import { checkKeys, integer } from "../../check.ts";
import type { DeviceArray } from "../../compute/index.ts";
import { submit, viewOf } from "../../compute/internal.ts";
import { invalid } from "../../errors.ts";
import { broadcastShapes, type ScalarName, type Shape, shapeError } from "../../layout/index.ts";
import { defineOperation, type Given, placed, planFill } from "../../plan/index.ts";
import { checkApart, checkArray, type ScalarArray, withOutput } from "../shared/array-checks.ts";
import { arithmeticType, type FloatName, isFloat, type Widest, wider } from "../shared/scalars.ts";
import type { Matrix } from "./method.ts";
import { productOf } from "./product.ts";

/** Options of `matmul`. */
export interface ProductOptions<Type extends FloatName> {
  /** The type of the result. The default is that of `out`, or else the wider of `a` and `b`. */
  readonly type?: Type;
  /** Where to write: an array apart from `a` and `b`. */
  readonly out?: DeviceArray<Type>;
}

/** Kernels index a side with a uint, and step past its end. */
const LONGEST_SIDE = 2 ** 31 - 1;

/**
 * The matrix product, as NumPy's `a @ b`. The last two axes are the matrices, and any others broadcast. An array of one
 * axis is a vector. Halves and floats are added in `float` at least.
 */
export function matmul<
  A extends FloatName,
  B extends FloatName,
  Type extends FloatName = Extract<Widest<A | B>, FloatName>,
>(a: DeviceArray<A>, b: DeviceArray<B>, options?: ProductOptions<Type>): DeviceArray<NoInfer<Type>>;
export function matmul(a: ScalarArray, b: ScalarArray, options: ProductOptions<FloatName> = {}): ScalarArray {
  checkKeys("options", options, ["type", "out"]);
  const shape = productShape(viewOf(checkArray("a", a)).shape, viewOf(checkArray("b", b)).shape);
  const { gpu } = a;
  checkArray("b", b, { gpu });
  const natural = wider(floating("a.type", a, a.type), floating("b.type", a, b.type));
  const type = floating(
    "type",
    a,
    options.type ?? (options.out === undefined ? natural : checkArray("out", options.out).type),
  );

  return withOutput(options.out, { gpu, type, shape }, (out) => {
    checkApart(out, [a, b]);
    submit(gpu, MATMUL, {}, { reads: [a, b], writes: [out] });
  });
}

const MATMUL = defineOperation("matmul", ({ reads: [a, b], writes: [c] }: Given<[Matrix, Matrix], [Matrix]>) => {
  if (a.length === 0 || b.length === 0) return { plan: (planner) => planFill(planner, c, 0) };
  return { calculation: { shape: c.shape, results: [productOf(a, b, c)], outputs: [placed(c, c.shape)] } };
});

function floating(name: string, { gpu }: ScalarArray, given: unknown): ScalarName {
  const type = arithmeticType(gpu, name, given);
  if (isFloat(type)) return type;
  throw invalid(name, type, '"half", "float" or "double"; cast() converts an array');
}

function productShape(aShape: Shape, bShape: Shape): Shape {
  const mismatch = (problem: string) => shapeError(["a", aShape], ["b", bShape], problem);
  if (aShape.length === 0 || bShape.length === 0) throw mismatch("each needs an axis. To scale an array, use map");
  const [k, bAxis] = [aShape.at(-1) as number, bShape.length > 1 ? -2 : -1];
  if (k !== bShape.at(bAxis)) {
    throw mismatch(
      `axis -1 of a and axis ${bAxis} of b must be equal, and are ${k} and ${bShape.at(bAxis)}. reshape() gives a flat array rows and columns`,
    );
  }
  const [m, n] = [aShape.at(-2), bShape.length > 1 ? bShape.at(-1) : undefined];
  integer("A side of a matrix", Math.max(m ?? 1, n ?? 1, k), 0, LONGEST_SIDE);
  const sides = m === undefined ? (n === undefined ? [] : [n]) : n === undefined ? [m] : [m, n];
  if (aShape.length <= 2 && bShape.length <= 2) return sides;

  const [aBatch, bBatch] = [aShape.slice(0, -2), bShape.slice(0, -2)];
  for (let axis = -1; -axis <= Math.min(aBatch.length, bBatch.length); axis--) {
    const sizes = [aBatch.at(axis), bBatch.at(axis)];
    if (sizes[0] === sizes[1] || sizes.includes(1)) continue;
    throw mismatch(`on axis ${axis - 2} the sizes are ${sizes.join(" and ")}. They must be equal, or one must be 1`);
  }
  const batch = broadcastShapes([
    ["a", aBatch],
    ["b", bBatch],
  ]);
  return [...batch, ...sides];
}
