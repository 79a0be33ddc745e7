import { checkKeys, integer, listOf } from "../../check.ts";
import type { DeviceArray } from "../../compute/index.ts";
import { submit } from "../../compute/internal.ts";
import { invalid } from "../../errors.ts";
import {
  checkAxis,
  type ElementType,
  isContiguous,
  lengthOf,
  MOST_AXES,
  mergeAxes,
  type NamedShape,
  shapeError,
  widestWord,
} from "../../layout/index.ts";
import {
  type Argument,
  defineOperation,
  type Given,
  isSerial,
  type Operand,
  type Planner,
  planCopy,
  template,
} from "../../plan/index.ts";
import { checkApart, checkElements, withOutput } from "../shared/array-checks.ts";
import source from "./concat.cl" with { type: "text" };

/** Options of `concat` and `stack`. */
export interface ConcatOptions<Type extends ElementType> {
  /** The axis of the result to join along. The default is 0. */
  readonly axis?: number | undefined;
  /** Where to write, apart from the arrays. */
  readonly out?: DeviceArray<Type>;
}

/** A longer list takes several operations, since the time to tell a call's buffers apart is quadratic. */
const MOST_PARTS = 256;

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
    for (let first = 0, end = 0; first < parts.length; first += MOST_PARTS) {
      const start = end;
      for (const size of sizes.slice(first, first + MOST_PARTS)) end += size;
      const to = parts.length > MOST_PARTS ? out.slice(start, end, { axis }) : out;
      submit(gpu, CONCAT, { axis }, { reads: parts.slice(first, first + MOST_PARTS), writes: [to] });
    }
  });
}

/**
 * Arrays of one type and shape, joined along a new axis.
 *
 * @example stack([x, y], { axis: -1 }) // pairs of coordinates
 */
export function stack<Type extends ElementType>(
  arrays: readonly DeviceArray<Type>[],
  options: ConcatOptions<NoInfer<Type>> = {},
): DeviceArray<Type> {
  const [{ shape }] = listOf("arrays", arrays, (array, name) => checkElements(name, array), 1) as [DeviceArray];
  for (const [at, array] of arrays.entries()) checkElements(`arrays[${at}]`, array, { shape }, "arrays[0]");
  if (shape.length === MOST_AXES) throw invalid("arrays[0].shape", shape, `fewer than ${MOST_AXES} axes, to gain one`);
  const { axis: given = 0 } = checkKeys("options", options, ["axis", "out"]);
  const axis = integer("axis", given, -shape.length - 1, shape.length);
  const widened = shape.toSpliced(axis < 0 ? axis + shape.length + 1 : axis, 0, 1);
  return concat(
    arrays.map((array) => array.reshape(widened)),
    options,
  );
}

const CONCAT = defineOperation(
  "concat",
  ({ reads, writes: [out] }: Given<Operand[], [Operand]>, { axis }: { axis: number }) => ({
    plan: (planner) => planConcat(planner, reads, out, axis),
  }),
);

function planConcat(planner: Planner, parts: readonly Operand[], out: Operand, axis: number): void {
  const isSmall = out.length > 0 && out.byteSize <= SMALL_BYTES;
  const pitch = rowPitch(out, axis);
  if (isSmall && !isSerial(planner.target) && pitch !== undefined && parts.every((part) => part.isContiguous)) {
    joinInKernel(planner, parts, out, axis, pitch);
    return;
  }
  let end = 0;
  for (const part of parts) {
    const start = end;
    end += part.shape[axis] as number;
    planCopy(planner, part, out.slice(start, end, { axis }));
  }
}

/** The parameters of concat.cl for each array of one launch. */
const PART_NAMES = [0, 1, 2, 3].map((n) => [`from${n}`, `offset${n}`, `words${n}`] as const);
/** On a GPU, a copy of less than this takes less time than enqueueing it does. */
const SMALL_BYTES = 2 ** 24;

const concatProgram = template((word: string) => ({ defines: { WORD: word }, files: { "concat.cl": source } }));

/** The bytes from row to row, if they have no gaps and concat.cl can count them. A row has the axes from `axis` on. */
function rowPitch({ view, shape, strides }: Operand, axis: number): number | undefined {
  const rows = mergeAxes(shape, [strides], [...shape.keys()].slice(0, axis));
  const pitch = (rows.strides[0]?.[0] ?? 0) * view.elementBytes;
  const isDense = isContiguous({ ...view, shape: shape.slice(axis), strides: strides.slice(axis) });
  return isDense && rows.sizes.length <= 1 && pitch >= 0 && pitch * lengthOf(rows.sizes) < 2 ** 32 ? pitch : undefined;
}

function joinInKernel(planner: Planner, parts: readonly Operand[], out: Operand, axis: number, pitch: number): void {
  const rows = lengthOf(out.shape.slice(0, axis));
  const [bytes, word] = widestWord([
    pitch,
    ...[out, ...parts].flatMap(({ view, byteSize }) => [view.byteOffset, byteSize / rows]),
  ]);
  const { target, launch } = concatProgram(planner, word);
  for (let first = 0, done = 0; first < parts.length; first += PART_NAMES.length) {
    const offset = out.with({ ...out.view, byteOffset: out.view.byteOffset + done * bytes }).offset(bytes);
    const named: Record<string, Argument> = { rows, to: out.storage, offset, row_words: pitch / bytes };
    let width = 0;
    for (const [at, [from, start, words]] of PART_NAMES.entries()) {
      const part = parts[first + at];
      named[from] = part?.storage ?? null;
      named[start] = part?.offset(bytes) ?? 0;
      width += named[words] = (part?.byteSize ?? 0) / rows / bytes;
    }
    launch("concat", Math.ceil((rows * width) / target.group), { ...named, width });
    done += width;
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
