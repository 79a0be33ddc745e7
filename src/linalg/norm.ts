// Norms of vectors and matrices, composed from reductions.

import { map, reduce } from "../algorithms/index.ts";
import { checkKeys, flag } from "../check.ts";
import type { DeviceArray } from "../compute/index.ts";
import { invalid } from "../errors.ts";
import { checkAxes, type Shape } from "../layout/index.ts";
import { svd } from "./decompose.ts";
import { checkReals, type Reals } from "./shared/arguments.ts";
import type { Real } from "./shared/stack.ts";

/** Options of `norm`. */
export interface NormOptions {
  /**
   * Which norm, as in NumPy. For vectors it is any number. For matrices it is `"fro"`, `"nuc"`, ±1, ±2 or `±Infinity`.
   * The default is the root of the sum of squares.
   */
  readonly ord?: number | "fro" | "nuc" | undefined;
}

/** Options that make `norm` give an array. */
export interface NormAlongAxes extends NormOptions {
  /** One axis for norms of vectors, or the rows and the columns for norms of matrices. */
  readonly axis: number | readonly number[];
  /** Keeps those axes with a size of 1. */
  readonly keepDims?: boolean | undefined;
}

/** The norms along one axis or two, as an array. */
export function norm<Type extends Real>(a: DeviceArray<Type>, options: NormAlongAxes): DeviceArray<Type>;
/** The norm of a vector or a matrix. Without `ord`, it takes any shape. No square overflows or underflows on the way. */
export function norm(a: DeviceArray<Real>, options?: NormOptions): Promise<number>;
export function norm(a: Reals, options: Partial<NormAlongAxes> = {}): Reals | Promise<number> {
  if (options?.axis !== undefined) return normsOf(a, options);
  return Promise.try(async () => {
    using result = normsOf(a, options);
    return (await result.read())[0] as number;
  });
}

function normsOf(a: Reals, options: Partial<NormAlongAxes>): Reals {
  const { ord, axis, keepDims } = checkKeys("options", options, ["ord", "axis", "keepDims"]);
  const { gpu, shape } = checkReals("a", a);
  if (axis === undefined && keepDims !== undefined)
    throw invalid("keepDims", keepDims, "none without axis, as the result is then a number");
  const axes = axis === undefined ? [...shape.keys()] : checkAxes("axis", axis, shape);
  if (axes.length !== 1 && axes.length !== 2) {
    if (axis !== undefined) throw invalid("axis", axis, "one axis for vectors, or two for matrices");
    if (ord !== undefined) throw invalid("a.shape", shape, "one axis or two with ord; pass axis to name them");
  }
  const kept: Shape = shape.map((size, at) => (axes.includes(at) ? 1 : size));
  const result = flag("keepDims", keepDims) ? kept : kept.filter((_, at) => !axes.includes(at));
  return gpu.scope(() => {
    const norms =
      ord === undefined
        ? vectorNorm(a, axes, 2)
        : axes.length === 2
          ? matrixNorm(a, axes, ord)
          : vectorNorm(a, axes, ord);
    return norms.reshape(result);
  });
}

type Axes = readonly number[];

const sumOf = (x: Reals, axis: Axes, term: string): Reals => reduce(x, { map: term, axis, keepDims: true });

/** The greatest or the least magnitude, by the sign of `ord`. NaN wins. */
function extreme(x: Reals, axis: Axes, ord: number): Reals {
  const [op, identity] = ord > 0 ? ["a > b || a != a ? a : b", 0] : ["a < b || a != a ? a : b", Infinity];
  return reduce(x, { map: "fabs(x)", op, identity, axis, keepDims: true });
}

/** For an `ord` near 0, the root alone may leave the range. */
const SCALED_ROOT = "isnormal(pow(total, 1 / ord)) ? unit * pow(total, 1 / ord) : exp2(log2(unit) + log2(total) / ord)";

function vectorNorm(x: Reals, axis: Axes, ord: NormOptions["ord"]): Reals {
  if (typeof ord !== "number" || Number.isNaN(ord)) throw invalid("ord", ord, "a number, for the norm of a vector");
  if (ord === 0) return sumOf(x, axis, "x != 0");
  if (ord === 1) return sumOf(x, axis, "fabs(x)");
  const unit = extreme(x, axis, ord);
  if (!Number.isFinite(ord)) return unit;
  // In units of the extreme element, every power is at most 1.
  const [term, result] =
    ord === 2 ? ["(x / unit) * (x / unit)", "unit * sqrt(total)"] : ["pow(fabs(x) / unit, ord)", SCALED_ROOT];
  const total = reduce({ x, unit, ord }, { map: term, axis, keepDims: true });
  return map({ total, unit, ord }, `unit == 0 || isinf(unit) ? unit : ${result}`);
}

function matrixNorm(a: Reals, axes: Axes, ord: NormOptions["ord"]): Reals {
  const [rows, columns] = axes as [number, number];
  if (ord === "fro") return vectorNorm(a, axes, 2);
  if (ord === 1 || ord === -1) return extreme(sumOf(a, [rows], "fabs(x)"), [columns], ord);
  if (ord === Infinity || ord === -Infinity) return extreme(sumOf(a, [columns], "fabs(x)"), [rows], ord);
  if (ord !== "nuc" && ord !== 2 && ord !== -2)
    throw invalid("ord", ord, '"fro", "nuc", ±1, ±2 or ±Infinity, for the norm of a matrix');
  const { s } = svd(a.permute([...[...a.shape.keys()].filter((axis) => !axes.includes(axis)), ...axes]));
  return ord === "nuc" ? sumOf(s, [-1], "fabs(x)") : extreme(s, [-1], ord);
}
