import { checkKeys } from "../../check.ts";
import type { DeviceArray } from "../../compute/index.ts";
import { submit } from "../../compute/internal.ts";
import { invalid } from "../../errors.ts";
import type { ScalarName } from "../../layout/index.ts";
import {
  defineOperation,
  type Given,
  isCalculable,
  load,
  localBytesOf,
  type OperationKind,
  type Planner,
  placed,
  type ScalarOperand,
  template,
} from "../../plan/index.ts";
import { checkApart, checkArray, withOutput } from "../shared/array-checks.ts";
import { bitsOf, sizeOf } from "../shared/scalars.ts";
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
  const { gpu, type, shape } = checkArray("x", x);
  if (shape.length !== 2) throw invalid("x.shape", shape, "two axes; reshape() gives a flat array rows and columns");
  return withOutput(options.out, { gpu, type, shape: shape.toReversed() }, (out) => {
    checkApart(out, [x]);
    submit(gpu, TRANSPOSE, {}, { reads: [x], writes: [out] });
  });
}

export const TRANSPOSE: OperationKind<object> = defineOperation(
  "transpose",
  ({ target, reads: [from], writes: [to] }: Given<[ScalarOperand], [ScalarOperand]>) => {
    const { shape, type } = to;
    const calculation = { shape, results: [load(from.permute([1, 0]), shape)], outputs: [placed(to, shape)] };
    return {
      calculation: isCalculable(target, type) ? calculation : undefined,
      plan: (planner) => planTranspose(planner, from, to),
    };
  },
);

function planTranspose(planner: Planner, from: ScalarOperand, to: ScalarOperand): void {
  const { type } = from;
  const [rows = 0, columns = 0] = from.shape;
  // A tile keeps its area when the matrix is thin, so that work-items do not idle.
  const area = localBytesOf(planner) / 2 / Math.max(sizeOf(type), 4);
  const thinnest = Math.min(rows, columns);
  const short = thinnest <= 4 ? 4 : thinnest <= 16 ? 16 : Math.max(area / 64, 16);
  const [height, width] = rows <= columns ? [short, area / short] : [area / short, short];
  const { launch } = transposeProgram(planner, { T: bitsOf(type), TILE_ROWS: height, TILE_COLUMNS: width });
  const named = (name: string, matrix: ScalarOperand) => ({
    [name]: matrix.storage,
    [`${name}_first`]: matrix.offset(sizeOf(type)),
    [`${name}_per_row`]: matrix.strides[0],
    [`${name}_per_column`]: matrix.strides[1],
  });
  const tiles = Math.ceil(rows / height) * Math.ceil(columns / width);
  launch("transpose", tiles, { rows, columns, ...named("in", from), ...named("out", to) });
}
