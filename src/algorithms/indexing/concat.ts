import { checkKeys, listOf } from "../../check.ts";
import type { DeviceArray } from "../../compute/index.ts";
import { viewOf } from "../../compute/internal.ts";
import { checkAxis, type ElementType, lengthOf, type NamedShape, shapeError, widestWord } from "../../layout/index.ts";
import { checkApart, checkElements, withOutput } from "../shared/array-checks.ts";
import { isSerial } from "../shared/target.ts";
import { template } from "../shared/template.ts";
import source from "./concat.cl" with { type: "text" };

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
    if (suitsOneKernel(parts, out)) joinInKernel(parts, out, axis);
    else {
      let end = 0;
      for (const [index, part] of parts.entries()) {
        const start = end;
        end += sizes[index] as number;
        part.copyTo(out.slice(start, end, { axis }));
      }
    }
  });
}

/** The parameters of concat.cl for each array of one launch. */
const PART_NAMES = [0, 1, 2, 3].map((n) => [`from${n}`, `offset${n}`, `words${n}`] as const);
/** On a GPU, a copy of less than this takes less time than enqueueing it does. */
const SMALL_BYTES = 2 ** 24;

const concatProgram = template((word: string) => ({ defines: { WORD: word }, files: { "concat.cl": source } }));

function suitsOneKernel(parts: readonly DeviceArray[], out: DeviceArray): boolean {
  const isSmall = out.length > 0 && out.byteSize <= SMALL_BYTES;
  return isSmall && !isSerial(out.gpu) && out.isContiguous && parts.every((part) => part.isContiguous);
}

function joinInKernel(parts: readonly DeviceArray[], out: DeviceArray, axis: number): void {
  const rows = lengthOf(viewOf(out).shape.slice(0, axis));
  const [bytes, word] = widestWord(
    [out, ...parts].flatMap(({ byteOffset, byteSize }) => [byteOffset, byteSize / rows]),
  );
  const { target, dispatch } = concatProgram(out.gpu, word);
  let offset = out.byteOffset / bytes;
  for (let first = 0; first < parts.length; first += PART_NAMES.length) {
    const named: Record<string, unknown> = { rows, to: out.buffer, offset, row_words: out.byteSize / rows / bytes };
    let width = 0;
    for (const [at, [from, start, words]] of PART_NAMES.entries()) {
      const part = parts[first + at];
      named[from] = part?.buffer ?? null;
      named[start] = (part?.byteOffset ?? 0) / bytes;
      width += named[words] = (part?.byteSize ?? 0) / rows / bytes;
    }
    named.width = width;
    dispatch("concat", Math.ceil((rows * width) / target.group), named);
    offset += width;
  }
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
