// Puts a producer's formula in place of the loads of its result. A load's strides say which of the producer's indices
// it reads at each of the consumer's, so the producer's own loads get strides over the consumer's domain.

import { expressionCode } from "../../codegen/index.ts";
import { lengthOf, mergeAxes, sameShape, typeKey } from "../../layout/index.ts";
import { remember } from "../../memo.ts";
import {
  applied,
  type Calculation,
  type Counter,
  type Load,
  loadsIn,
  type Placed,
  rewritten,
  totalsIn,
  type Value,
  valuesIn,
  walkedAxes,
} from "../formula.ts";

/** A total of up to this many elements is folded where it is needed, by a loop of its own. */
const MOST_INNER = 16;

const AS_HALF = expressionCode({
  inputs: [{ name: "x", type: "widest_real" }],
  resultType: "float",
  text: "nearest_half(x)",
});

/** Where some of the consumer's axes lead among the producer's, and from which index. */
interface Mapping {
  readonly starts: readonly number[];
  /** For each of the consumer's axes, how far a step moves along each of the producer's. A diagonal moves along two. */
  readonly moves: readonly (readonly number[])[];
}

/** Undefined if the load does not stay within each axis, as when it reads a matrix as flat. */
function mappingOf(
  reader: Load,
  shape: readonly number[],
  sizes: readonly number[],
  output: Placed,
  spacings: readonly number[],
): Mapping | undefined {
  const first = (reader.array.view.byteOffset - output.array.view.byteOffset) / output.array.view.elementBytes;
  const indexAt = (offset: number) =>
    spacings.map((spacing, axis) => Math.floor(offset / spacing) % (sizes[axis] as number));
  const starts = indexAt(first);
  const reach = starts.map((start) => [start, start] as [number, number]);
  const moves = shape.map((size, axis) =>
    indexAt(first + ((size > 1 && reader.strides[axis]) || 0)).map((next, along) => {
      const step = next - (starts[along] as number);
      (reach[along] as [number, number])[step > 0 ? 1 : 0] += step * (size - 1);
      return step;
    }),
  );
  const isInside = reach.every(([least, most], axis) => least >= 0 && most < (sizes[axis] as number));
  return Number.isInteger(first) && isInside ? { starts, moves } : undefined;
}

const distanceOf = (steps: readonly number[], strides: readonly number[]): number =>
  steps.reduce((sum, step, axis) => sum + step * (strides[axis] as number), 0);

/** How the producer's totals sit in the consumer: on which of its axes, which may be new ones. */
interface Placement {
  readonly axes: readonly number[];
  readonly shape: readonly number[];
  readonly isInner: boolean;
}

function placementOf(
  consumer: Calculation,
  reader: Load,
  sizes: readonly number[],
  results: number,
): Placement | undefined {
  const { shape } = consumer;
  const walked = walkedAxes(consumer).filter((axis) => shape[axis] !== 1);
  const sizesOf = (axes: readonly number[]) => axes.map((axis) => shape[axis] as number);
  const [moving, still] = [true, false].map((moves) =>
    walked.filter((axis) => Boolean(reader.strides[axis]) === moves),
  ) as [number[], number[]];
  const isInLoop = shape.some((size, axis) => size > 1 && reader.strides[axis] && !walked.includes(axis));
  if (isInLoop || lengthOf(sizesOf(moving)) > results) return undefined;
  const folded = totalsIn(consumer.results)[0]?.axes.filter((axis) => shape[axis] !== 1);
  const added = { axes: sizes.map((_, at) => shape.length + at), shape: [...shape, ...sizes] };
  // Each total is read at every column of its row, so the kernel can fold the row first.
  if (still.length > 0) {
    const matches = sameShape(sizesOf(still), sizes) && sameShape((folded ?? still).toSorted(), still);
    return matches && !consumer.delivery ? { axes: still, shape, isInner: false } : undefined;
  }
  if (lengthOf(sizes) <= MOST_INNER) return { ...added, isInner: true };
  return folded ? undefined : { ...added, isInner: false };
}

const keyOf = ({ array, strides }: Load, shape: readonly number[]): string =>
  `${array.storage.index} ${typeKey(array.type)} ${array.view.byteOffset} ${shape.map((size, axis) => (size > 1 && strides[axis]) || 0)}`;

/** Loads of the same elements become one, so that a kernel reads each once. */
function withoutRepeats(calculation: Calculation): Calculation {
  const loads = new Map<string, Value>();
  const results = rewritten(calculation.results, (value) =>
    value.is === "load" ? remember(loads, keyOf(value, calculation.shape), () => value) : value,
  );
  return { ...calculation, results };
}

/** The producer's results at the indices that a load reads, and the consumer's shape with any axes that they add. */
function resultsAt(
  consumer: Calculation,
  reader: Load,
  producer: Calculation,
): [Value[], readonly number[]] | undefined {
  const output = producer.outputs.find(({ array }) => array.storage === reader.array.storage) as Placed;
  // A vector of halves is rounded only by being stored.
  if (reader.array.type !== output.array.type || /^half\d/.test(typeKey(output.array.type) as string)) return undefined;
  const values = valuesIn(producer.results);
  const hasProduct = (calculation: Calculation) => valuesIn(calculation.results).some(({ is }) => is === "product");
  const [total] = totalsIn(producer.results);
  if (hasProduct(producer)) {
    const isWhole =
      sameShape(consumer.shape, producer.shape) &&
      keyOf(reader, consumer.shape) === keyOf({ ...output, is: "load" }, consumer.shape);
    // An epilogue gets one element of the product at a time, so even an inner total cannot fold them.
    const isPlain = !valuesIn(consumer.results).some(({ is }) => is === "product" || is === "total");
    return isWhole && isPlain ? [[...producer.results], consumer.shape] : undefined;
  }

  const folded = total?.axes.filter((axis) => producer.shape[axis] !== 1) ?? [];
  const foldedSizes = folded.map((axis) => producer.shape[axis] as number);
  const placement = total && placementOf(consumer, reader, foldedSizes, output.array.length);
  if (total && (placement === undefined || (!placement.isInner && hasProduct(consumer)))) return undefined;
  const tracks = values.filter((value): value is Load | Counter => "strides" in value);
  const kept = [...producer.shape.keys()].filter((axis) => !folded.includes(axis));
  const merged = mergeAxes(
    producer.shape,
    [output, ...tracks].map(({ strides }) => strides),
    kept,
  );
  const mapping = mappingOf(reader, consumer.shape, merged.sizes, output, merged.strides[0] as number[]);
  if (mapping === undefined) return undefined;

  const shape = placement?.shape ?? consumer.shape;
  const results = rewritten(producer.results, (value) => {
    if (value.is === "total") return { ...value, axes: placement?.axes ?? [], isInner: placement?.isInner };
    if (value.is !== "load" && value.is !== "counter") return value;
    const own = merged.strides[tracks.indexOf(value) + 1] as number[];
    const strides = shape.map((_, axis) => {
      const foldedAxis = folded[placement?.axes.indexOf(axis) ?? -1];
      return (foldedAxis === undefined ? distanceOf(mapping.moves[axis] ?? [], own) : value.strides[foldedAxis]) || 0;
    });
    const ahead = distanceOf(mapping.starts, own);
    if (value.is === "counter") return { ...value, strides, start: value.start + ahead };
    const { view } = value.array;
    return {
      ...value,
      strides,
      array: value.array.with({ ...view, byteOffset: view.byteOffset + ahead * view.elementBytes }),
    };
  });
  return [results, shape];
}

/** The consumer without any load of the producer's outputs. Undefined if no one kernel has that form. */
export function substituted(given: Calculation, producer: Calculation): Calculation | undefined {
  const storages = producer.outputs.map(({ array }) => array.storage);
  let consumer = withoutRepeats(given);
  for (;;) {
    const readers = loadsIn(consumer.results).filter(({ array }) => storages.includes(array.storage));
    const [first] = readers;
    if (first === undefined) return withoutRepeats(consumer);
    const [made, shape] = resultsAt(consumer, first, producer) ?? [];
    if (made === undefined || shape === undefined) return undefined;
    // Several outputs that are read at the same indices come from one call.
    const indexOf = ({ array: { view }, strides }: Load) => `${view.byteOffset / view.elementBytes} ${strides}`;
    const results = rewritten(consumer.results, (value) => {
      if (value.is !== "load" || !readers.includes(value) || indexOf(value) !== indexOf(first)) return value;
      const at = storages.indexOf(value.array.storage);
      if (value.array.type !== producer.outputs[at]?.array.type) return value;
      const result = made[at] as Value;
      return value.array.type === "half" && result.is !== "load" ? applied(AS_HALF, [result]) : result;
    });
    consumer = { ...consumer, shape, results };
  }
}
