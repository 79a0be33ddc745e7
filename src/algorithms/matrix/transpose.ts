import { checkKeys } from "../../check.ts";
import type { DeviceArray } from "../../compute/index.ts";
import { invalid } from "../../errors.ts";
import type { ScalarName } from "../../layout/index.ts";
import { checkApart, checkArray, type ScalarArray, withOutput } from "../shared/array-checks.ts";
import { bitsOf, sizeOf } from "../shared/scalars.ts";
import { localBytesOf } from "../shared/target.ts";
import { template } from "../shared/template.ts";
import source from "./transpose.cl" with { type: "text" };

/** Options of `transpose`. */
export interface TransposeOptions<Type extends ScalarName> {
  /** Where to write: an array apart from `x`. */
  readonly out?: DeviceArray<Type>;
}

const transposeProgram = template((defines: { T: string; TILE_ROWS: number; TILE_COLUMNS: number }) => ({
  defines,
  files: { "transpose.cl": source },
}));

/** The transpose of a matrix, as a new array. `x.permute()` gives it as a view, which copies nothing. */
export function transpose<Type extends ScalarName>(
  x: DeviceArray<Type>,
  options: TransposeOptions<NoInfer<Type>> = {},
): DeviceArray<Type> {
  checkKeys("options", options, ["out"]);
  const { gpu, type, shape, length } = checkArray("x", x);
  if (shape.length !== 2) throw invalid("x.shape", shape, "two axes; reshape() gives a flat array rows and columns");
  return withOutput(options.out, { gpu, type, shape: shape.toReversed() }, (out) => {
    checkApart(out, [x]);
    if (length > 0) launch(x, out);
  });
}

function launch(from: ScalarArray, to: ScalarArray): void {
  const { gpu, type } = from;
  const [rows = 0, columns = 0] = from.shape;
  // A tile keeps its area when the matrix is thin, so that work-items do not idle.
  const area = localBytesOf(gpu) / 2 / Math.max(sizeOf(type), 4);
  const thinnest = Math.min(rows, columns);
  const short = thinnest <= 4 ? 4 : thinnest <= 16 ? 16 : Math.max(area / 64, 16);
  const [height, width] = rows <= columns ? [short, area / short] : [area / short, short];
  const { dispatch } = transposeProgram(gpu, { T: bitsOf(type), TILE_ROWS: height, TILE_COLUMNS: width });
  const placed = (name: string, { buffer, byteOffset, strides }: ScalarArray) => ({
    [name]: buffer,
    [`${name}_first`]: byteOffset / sizeOf(type),
    [`${name}_per_row`]: strides[0],
    [`${name}_per_column`]: strides[1],
  });
  const tiles = Math.ceil(rows / height) * Math.ceil(columns / width);
  dispatch("transpose", tiles, { rows, columns, ...placed("in", from), ...placed("out", to) });
}
