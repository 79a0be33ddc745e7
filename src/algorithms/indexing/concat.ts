import { checkKeys, listOf } from "../../check.ts";
import type { DeviceArray } from "../../compute/index.ts";
import { checkAxis, type ElementType, type NamedShape, shapeError } from "../../layout/index.ts";
import { checkApart, checkElements, withOutput } from "../shared/array-checks.ts";

/** Options of `concat`. */
export interface ConcatOptions<Type extends ElementType> {
  /** The axis to join along. The default is 0. */
  readonly axis?: number | undefined;
  /** Where to write, apart from the arrays. */
  readonly out?: DeviceArray<Type>;
}

/** Arrays of one type, joined along an axis. Their other axes must be equal. */
export function concat<Type extends ElementType>(
  arrays: readonly DeviceArray<Type>[],
  options: ConcatOptions<NoInfer<Type>> = {},
): DeviceArray<Type> {
  const parts = listOf("arrays", arrays, (array, name) => checkElements(name, array), 1);
  const { gpu, type, shape } = parts[0] as DeviceArray;
  const { axis: given = 0 } = checkKeys("options", options, ["axis", "out"]);
  const axis = checkAxis("axis", given, shape);
  const sizes = parts.map((part, index) => {
    const name = `arrays[${index}]`;
    return sizeAlong(axis, [name, checkElements(name, part, { gpu, type }, "arrays[0]").shape], ["arrays[0]", shape]);
  });
  const total = sizes.reduce((sum, size) => sum + size);
  return withOutput(options.out, { gpu, type, shape: shape.with(axis, total) }, (out: DeviceArray) => {
    checkApart(out, parts);
    let end = 0;
    for (const [index, part] of parts.entries()) {
      const start = end;
      end += sizes[index] as number;
      part.copyTo(out.slice(start, end, { axis }));
    }
  });
}

/** The size of the joined axis, if the others are those of the first array. */
function sizeAlong(axis: number, part: NamedShape, first: NamedShape): number {
  const [[, shape], [, expected]] = [part, first];
  if (shape.length !== expected.length) {
    throw shapeError(part, first, "they must have the same number of axes; reshape() one of them");
  }
  const other = shape.findIndex((size, at) => at !== axis && size !== expected[at]);
  if (other < 0) return shape[axis] as number;
  const sizes = `on axis ${other} the sizes are ${shape[other]} and ${expected[other]}`;
  throw shapeError(part, first, `${sizes}. Only axis ${axis}, along which they are joined, may differ`);
}
