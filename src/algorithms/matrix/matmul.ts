import { checkKeys, flag, integer } from "../../check.ts";
import type { DeviceArray } from "../../compute/index.ts";
import { invalid } from "../../errors.ts";
import { broadcastShapes, type ScalarName, type Shape, shapeError } from "../../layout/index.ts";
import { checkApart, checkArray, type ScalarArray, withOutput } from "../shared/array-checks.ts";
import { arithmeticType, type FloatName, isFloat, type Widest, wider } from "../shared/scalars.ts";
import { type FloatArray, multiply } from "./multiply.ts";
import { asMatrix } from "./sizes.ts";

/** Options of `matmul` for flat arrays, which have no rows and columns of their own. The result is then flat too. */
export interface MatmulOptions<Type extends FloatName> {
  /** The rows of the result. */
  readonly m: number;
  /** The columns of the result. */
  readonly n: number;
  /** The length of each dot product. */
  readonly k: number;
  /** `a` is stored as k rows of m. */
  readonly transposeA?: boolean;
  /** `b` is stored as n rows of k. */
  readonly transposeB?: boolean;
  /** Where to write: an array apart from `a` and `b`. */
  readonly out?: DeviceArray<Type>;
}

/** Options of `matmul` for arrays with shapes. */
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
>(
  a: DeviceArray<A>,
  b: DeviceArray<B>,
  options?: ProductOptions<Type> & { readonly m?: never },
): DeviceArray<NoInfer<Type>>;
/** The product of row-major matrices in flat arrays: `a`, m by k, times `b`, k by n. */
export function matmul<Type extends FloatName>(
  a: DeviceArray<Type>,
  b: DeviceArray<NoInfer<Type>>,
  options: MatmulOptions<NoInfer<Type>>,
): DeviceArray<Type>;
export function matmul(a: ScalarArray, b: ScalarArray, options: Options = {}): ScalarArray {
  const { m, n, k } = checkKeys("options", options, ["m", "n", "k", "transposeA", "transposeB", "type", "out"]);
  const isFlat = (m ?? n ?? k) !== undefined;
  const [left, right, shape] = isFlat ? fromSizes(a, b, options) : fromShapes(a, b, options);
  const { gpu } = left;
  checkArray("b", b, { gpu });
  const natural = wider(floating("a.type", a, a.type), floating("b.type", a, b.type));
  const type = floating(
    "type",
    a,
    options.type ?? (options.out === undefined ? natural : checkArray("out", options.out).type),
  );

  return withOutput(options.out, { gpu, type, shape }, (out) => {
    checkApart(out, [a, b]);
    const c = out.reshape([...left.shape.slice(0, -1), right.shape.at(-1) as number]);
    if (c.length === 0 || left.length === 0) c.fill(0);
    else multiply(...([left, right, c] as [FloatArray, FloatArray, FloatArray]));
  });
}

type Options = Partial<MatmulOptions<FloatName>> & ProductOptions<FloatName>;

/** Both operands as stacks of matrices with the same leading axes, and the shape of the result. */
type Operands = [a: ScalarArray, b: ScalarArray, shape: Shape];

function floating(name: string, { gpu }: ScalarArray, given: unknown): ScalarName {
  const type = arithmeticType(gpu, name, given);
  if (isFloat(type)) return type;
  throw invalid(name, type, '"half", "float" or "double"; cast() converts an array');
}

function fromSizes(a: unknown, b: unknown, options: Options): Operands {
  const [m, n, k] = (["m", "n", "k"] as const).map((name) => integer(name, options[name], 0, LONGEST_SIDE)) as [
    number,
    number,
    number,
  ];
  return [
    flag("transposeA", options.transposeA) ? asMatrix("a", a, k, m).permute() : asMatrix("a", a, m, k),
    flag("transposeB", options.transposeB) ? asMatrix("b", b, n, k).permute() : asMatrix("b", b, k, n),
    [m * n],
  ];
}

function fromShapes(givenA: unknown, givenB: unknown, options: Options): Operands {
  for (const key of ["transposeA", "transposeB"] as const) {
    if (options[key] !== undefined)
      throw invalid(key, options[key], "none without m, n and k; pass a permute() of the array");
  }
  const [a, b] = [checkArray("a", givenA), checkArray("b", givenB)];
  const [aShape, bShape] = [a.shape, b.shape];
  const mismatch = (problem: string) => shapeError(["a", aShape], ["b", bShape], problem);
  if (aShape.length === 0 || bShape.length === 0) throw mismatch("each needs an axis. To scale an array, use map");
  const [rows, columns] = [aShape.slice(-2, -1), bShape.length > 1 ? bShape.slice(-1) : []];
  const [k, bAxis] = [aShape.at(-1) as number, bShape.length > 1 ? -2 : -1];
  if (k !== bShape.at(bAxis)) {
    throw mismatch(
      `axis -1 of a and axis ${bAxis} of b must be equal, and are ${k} and ${bShape.at(bAxis)}. For flat arrays, give m, n and k`,
    );
  }
  const [m = 1, n = 1] = [rows[0], columns[0]];
  for (const side of [m, n, k]) integer("A side of a matrix", side, 0, LONGEST_SIDE);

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
  const right = columns.length === 0 ? b.reshape([k, 1]) : b;
  return [a.broadcastTo([...batch, m, k]), right.broadcastTo([...batch, k, n]), [...batch, ...rows, ...columns]];
}
