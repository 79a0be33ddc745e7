import { checkKeys, integer } from "../../check.ts";
import type { DeviceArray } from "../../compute/index.ts";
import type { ScalarName } from "../../layout/index.ts";
import { checkApart, checkMatrix, withOutput } from "../shared/array-checks.ts";
import { program } from "../shared/program.ts";
import { bitsOf, sizeOf } from "../shared/scalars.ts";
import { localBytesOf } from "../shared/target.ts";
import source from "./transpose.cl" with { type: "text" };

/** Options of `transpose`. */
export interface TransposeOptions<Type extends ScalarName> {
  /** The rows of `x`. */
  readonly rows: number;
  /** The columns of `x`. */
  readonly columns: number;
  /** Where to write: an array apart from `x`. */
  readonly out?: DeviceArray<Type>;
}

/** The transpose of a row-major matrix. */
export function transpose<Type extends ScalarName>(
  x: DeviceArray<Type>,
  options: TransposeOptions<NoInfer<Type>>,
): DeviceArray<Type> {
  checkKeys("options", options, ["rows", "columns", "out"]);
  const rows = integer("rows", options.rows);
  const columns = integer("columns", options.columns);
  const { gpu, type } = checkMatrix("x", x, rows, columns);

  // A tile keeps its area when the matrix is thin, so that work-items do not idle.
  const area = localBytesOf(gpu) / 2 / Math.max(sizeOf(type), 4);
  const thinnest = Math.min(rows, columns);
  const short = thinnest <= 4 ? 4 : thinnest <= 16 ? 16 : Math.max(area / 64, 16);
  const [height, width] = rows <= columns ? [short, area / short] : [area / short, short];
  const bits = bitsOf(type);
  const launch = program(
    gpu,
    { transpose: source },
    { defines: [{ T: bits, TILE_ROWS: height, TILE_COLUMNS: width }] },
  );
  return withOutput(options.out, x, (out) => {
    checkApart(out, [x]);
    const groups = Math.ceil(rows / height) * Math.ceil(columns / width);
    launch("transpose", groups, { rows, columns, in: x.as(bits), out: out.as(bits) });
  });
}
