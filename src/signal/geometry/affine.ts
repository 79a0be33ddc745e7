import { checkApart, isFloat, withOutput } from "../../algorithms/internal.ts";
import { checkKeys, listOf } from "../../check.ts";
import type { Border } from "../../codegen/index.ts";
import type { DeviceArray } from "../../compute/index.ts";
import { submit } from "../../compute/internal.ts";
import { failure, invalid } from "../../errors.ts";
import { SCALARS, type ScalarName } from "../../layout/index.ts";
import { type Device, defineOperation, type Given, hasDoubles, type ScalarOperand } from "../../plan/index.ts";
import { borderNumbers } from "../shared/border.ts";
import { checkSamples, chosenAxes, perAxis, type ResultOptions, resultType } from "../shared/options.ts";
import type { Real } from "../shared/samples.ts";
import { planAffine, type Warping } from "./affine-plan.ts";
import { requireElements, resultShape, typesFor } from "./pictures.ts";
import { checkSpline, marginFor } from "./spline.ts";

type Numbers = readonly number[];

/** Options of `affineTransform`. */
export interface AffineTransformOptions<Type extends ScalarName> extends ResultOptions<Type> {
  /** Where in `m` the result's first element lies: one number for all the axes, or one for each. The default is 0. */
  readonly offset?: number | Numbers | undefined;
  /** 0 takes the nearest element, 1 interpolates linearly, and 3, the default, by a cubic spline. */
  readonly order?: 0 | 1 | 3 | undefined;
  /** What lies outside `m`. The default is `"reflect"`. */
  readonly border?: Border | undefined;
  /** The one to three axes that the matrix is for. The default is all. */
  readonly axes?: number | Numbers | undefined;
  /** The result's sizes along those axes. By default they are those of `m`. */
  readonly shape?: Numbers | undefined;
}

const KEYS = ["offset", "order", "border", "axes", "shape", "type", "out"] as const;
const FARTHEST = 2 ** 30;

/**
 * Turns, scales, shears or shifts an array. The result's element at the index `i` is `m` at the position
 * `matrix · i + offset`, as in SciPy. A flat `matrix` is the diagonal, and a further column is the offset.
 *
 * @example affineTransform(photo, [[cos, -sin], [sin, cos]], { offset, axes: [0, 1], order: 1, border: 0 })
 */
export function affineTransform<Element extends ScalarName, Type extends ScalarName = Element>(
  m: DeviceArray<Element>,
  matrix: Numbers | readonly Numbers[],
  options: AffineTransformOptions<Type> = {},
): DeviceArray<NoInfer<Type>> {
  const samples = checkSamples("m", m);
  const { gpu, shape: from } = samples;
  const { order = 3, border = "reflect" } = checkKeys("options", options, KEYS);
  if (![0, 1, 3].includes(order)) throw invalid("order", order, "0, 1 or 3");
  const axes = chosenAxes(options.axes, from);
  if (axes.length < 1 || axes.length > 3)
    throw invalid("The number of axes", axes.length, "1 to 3; name those of one picture, as in { axes: [1, 2] }");
  const rows = checkMatrix(matrix, options.offset, axes);
  const sizes = options.shape ?? axes.map((axis) => from[axis] as number);
  const shape = resultShape(from, axes, sizes);
  for (const row of rows) checkPositions(row, sizes);
  const [mode, fill] = borderNumbers(border);
  if (typeof border === "string") requireElements(from, shape);
  const type = resultType(samples, options, samples.type, order === 0);
  const { held } = typesFor(gpu, samples.type, type, order === 0);
  const margin = order === 3 ? marginFor(border, held as Real) : 0;
  if (order === 3) checkSpline(from, axes, held as Real, margin);
  const numbers = [kernelMatrix(gpu, rows, margin), mode, nearestOf(held, fill)];

  return withOutput(options.out, { gpu, type, shape }, (out) => {
    checkApart(out, [m]);
    if (out.length === 0) return;
    if (m.length === 0) return void out.fill(nearestOf(type, fill) as never);
    submit(gpu, AFFINE, { axes, order, margin }, { reads: [m], writes: [out], numbers });
  });
}

const AFFINE = defineOperation(
  "affineTransform",
  ({ reads: [x], writes: [out], number }: Given<[ScalarOperand], [ScalarOperand]>, job: Warping) => {
    const numbers = { matrix: number(), border: number(), fill: number() };
    return { plan: (planner) => planAffine(planner, x, out, job, numbers) };
  },
);

function finite(value: unknown, name: string): number {
  if (Number.isFinite(value)) return value as number;
  throw invalid(name, value, "a finite number");
}

/** A row for each axis, which ends with its offset. */
function checkMatrix(given: Numbers | readonly Numbers[], offset: unknown, axes: Numbers): Numbers[] {
  const rank = axes.length;
  const rows =
    Array.isArray(given) && given.some(Array.isArray)
      ? listOf("matrix", given as Numbers[], (row, name) => listOf(name, row, finite))
      : listOf("matrix", given as Numbers, finite).map((scale, at) =>
          axes.map((_, other) => (other === at ? scale : 0)),
        );
  const has = (height: number, width: number) => rows.length === height && rows.every(({ length }) => length === width);
  if (has(rank, rank)) return perAxis("offset", offset ?? 0, axes, finite).map((by, at) => [...(rows[at] ?? []), by]);
  const isHomogeneous = has(rank + 1, rank + 1) && rows[rank]?.every((value, at) => value === Number(at === rank));
  if (!has(rank, rank + 1) && !isHomogeneous) {
    const forms = `${rank} rows of ${rank} numbers, or of ${rank + 1} with the offset`;
    throw invalid("matrix", given, `${forms}, for the axes [${axes.join(", ")}]; the option axes names others`);
  }
  if (offset !== undefined) throw invalid("offset", offset, "none, since the last column of the matrix is the offset");
  return rows.slice(0, rank);
}

function checkPositions(row: Numbers, sizes: Numbers): void {
  const reach = row.reduce((sum, value, at) => sum + Math.abs(value) * Math.max((sizes[at] ?? 0) - 1, 1), 0);
  if (reach <= FARTHEST) return;
  const problem = `The matrix and the offset reach positions as far as ${reach}, and the limit is ${FARTHEST}`;
  throw failure("InvalidArgument", `${problem}. Use smaller numbers, or a smaller shape.`);
}

/** Four rows of four, as affine.cl reads them. */
function kernelMatrix(device: Device, rows: readonly Numbers[], margin: number): (number | bigint)[] {
  const [matrix, first] = [Array<number>(16).fill(0), 3 - rows.length];
  for (let at = first; at < 3; at++) {
    const row = rows[at - first] as Numbers;
    for (let axis = first; axis < 4; axis++)
      matrix[4 * at + axis] = (row[axis - first] as number) + (axis === 3 ? margin : 0);
  }
  return hasDoubles(device) ? matrix : matrix.map((value) => BigInt(Math.round(value * 2 ** 32)));
}

/** As a kernel would round it. */
function nearestOf(type: ScalarName, value: number): number | bigint {
  if (isFloat(type)) return value;
  const [least, most] = SCALARS[type].range as readonly [number | bigint, number | bigint];
  const whole = Math.abs(value % 1) === 0.5 ? 2 * Math.round(value / 2) : Math.round(value) || 0;
  return whole <= least ? least : whole >= most ? most : typeof most === "bigint" ? BigInt(whole) : whole;
}
