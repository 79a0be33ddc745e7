import { checkKeys, flag, integer } from "../../check.ts";
import type { DeviceArray } from "../../compute/index.ts";
import { invalid } from "../../errors.ts";
import { checkApart, checkMatrix, type ScalarArray, withOutput } from "../shared/array-checks.ts";
import { program } from "../shared/program.ts";
import { arithmeticType, sizeOf } from "../shared/scalars.ts";
import { isSerial, share } from "../shared/target.ts";
import parallelSource from "./matmul.cl" with { type: "text" };
import serialSource from "./matmul-serial.cl" with { type: "text" };
import { arrange, chooseTile } from "./matmul-tiles.ts";

/** Options of `matmul`. */
export interface MatmulOptions<Type extends "float" | "double"> {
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

/** Kernels index a side with a uint, and step past its end. */
const LONGEST_SIDE = 2 ** 31 - 1;

/** The product of row-major matrices: `a`, m by k, times `b`, k by n. */
export function matmul<Type extends "float" | "double">(
  a: DeviceArray<Type>,
  b: DeviceArray<NoInfer<Type>>,
  options: MatmulOptions<NoInfer<Type>>,
): DeviceArray<Type> {
  checkKeys("options", options, ["m", "n", "k", "transposeA", "transposeB", "out"]);
  const m = integer("m", options.m, 0, LONGEST_SIDE);
  const n = integer("n", options.n, 0, LONGEST_SIDE);
  const k = integer("k", options.k, 0, LONGEST_SIDE);
  const transposeA = flag("transposeA", options.transposeA);
  const transposeB = flag("transposeB", options.transposeB);
  const { gpu, type } = checkMatrix("a", a, transposeA ? k : m, transposeA ? m : k);
  if (type !== "float" && type !== "double") throw invalid("a.type", type, '"float" or "double"');
  arithmeticType(gpu, "a.type", type);
  checkMatrix("b", b, transposeB ? n : k, transposeB ? k : n, { gpu, type });

  return withOutput(options.out, { gpu, type, shape: [m * n] }, (c) => {
    checkApart(c, [a, b]);
    const multiply = isSerial(gpu) ? multiplySerial : multiplyParallel;
    if (m * n * k === 0) c.fill(0);
    else multiply({ m, n, k, a, b, c }, { T: type, TRANSPOSE_A: transposeA, TRANSPOSE_B: transposeB });
  });
}

type Product = Record<"m" | "n" | "k", number> & Record<"a" | "b" | "c", ScalarArray>;
type Layout = { readonly T: string; readonly TRANSPOSE_A: boolean; readonly TRANSPOSE_B: boolean };

/** Six rows of 64 bytes are twelve of AVX2's sixteen registers. */
const SERIAL_TILE = { TILE_M: 192, TILE_N: 64, TILE_K: 256, ROWS: 6 };
/** Up to either of these, dot products beat packing on PoCL. */
const DOT_LIMITS = { m: 8, n: 4 };

function multiplySerial(product: Product, layout: Layout): void {
  const { m, n, c } = product;
  const defines = [layout, SERIAL_TILE, { WIDTH: 64 / sizeOf(c.type) }];
  const launch = program(c.gpu, { "matmul-serial": serialSource }, { defines });
  const { TILE_M, TILE_N } = SERIAL_TILE;
  const bothAlongK = (!layout.TRANSPOSE_A || m === 1) && (layout.TRANSPOSE_B || n === 1);
  if (bothAlongK && (m <= DOT_LIMITS.m || n <= DOT_LIMITS.n)) {
    launch("dot_rows", Math.ceil(Math.max(m, n) / TILE_M), product);
  } else {
    launch("matmul", Math.ceil(m / TILE_M) * Math.ceil(n / TILE_N), product);
  }
}

/** A slice of k is a multiple of this, which every tile's depth divides. */
const SLICE_UNIT = 128;

function multiplyParallel(product: Product, layout: Layout): void {
  const { m, n, k, c } = product;
  const { gpu, type } = c;
  const tile = chooseTile(gpu, m, n, sizeOf(type));
  const { group, defines } = arrange(tile);
  const alignment = {
    ALIGNED_A: (layout.TRANSPOSE_A ? m : k) % 4 === 0,
    ALIGNED_B: (layout.TRANSPOSE_B ? k : n) % 4 === 0,
    ALIGNED_C: n % 4 === 0,
  };
  const launch = program(gpu, { matmul: parallelSource }, { group, defines: [layout, defines, alignment] });

  // Too few tiles would leave compute units idle, so several groups then share the k of each.
  const tiles = Math.ceil(m / tile.m) * Math.ceil(n / tile.n);
  const idle = tiles < gpu.info.maxComputeUnits;
  const { groups: slices, run } = share(k, SLICE_UNIT, idle ? Math.floor((4 * gpu.info.maxComputeUnits) / tiles) : 1);
  using parts = slices > 1 ? gpu.empty(type, slices * c.length) : undefined;
  launch("matmul", tiles, { ...product, slice_k: run, c: parts ?? c }, slices);
  if (parts) launch("add_slices", Math.ceil(c.length / group), { size: c.length, slices, parts, c });
}
