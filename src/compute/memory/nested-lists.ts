// Plain lists of lists, such as [[1, 2], [3, 4]], to and from the flat elements of an array.

import { invalid } from "../../errors.ts";
import { lengthOf, MOST_AXES, type Shape } from "../../layout/index.ts";
import type { Element } from "./element.ts";

/** Elements in lists that nest to any depth. */
export type Nested<Value> = readonly (Value | Nested<Value>)[];

function isList(value: unknown): value is ArrayLike<unknown> {
  return Array.isArray(value) || (ArrayBuffer.isView(value) && "length" in value);
}

/** The shape of some data and its elements in row-major order, or undefined if it is flat already. */
export function flatten(name: string, data: unknown, element: Element): [Shape, unknown[]] | undefined {
  if (!Array.isArray(data)) return undefined;
  const shape: number[] = [];
  for (let list: unknown = data; isList(list) && shape.length <= MOST_AXES + 1; list = list[0]) shape.push(list.length);
  // The innermost lists of a vector type are the vectors.
  if (element.width > 1 && shape.at(-1) !== 0) shape.pop();
  if (shape.length <= 1) return undefined;
  if (shape.length > MOST_AXES) throw invalid(name, data, `lists that nest at most ${MOST_AXES} deep`);

  const values: unknown[] = [];
  const visit = (path: string, list: unknown, axis: number): void => {
    const size = shape[axis] as number;
    if (!isList(list) || list.length !== size) throw invalid(path, list, `a list of ${size}, as the first one is`);
    for (let index = 0; index < size; index++) {
      if (axis + 1 < shape.length) visit(`${path}[${index}]`, list[index], axis + 1);
      else values.push(list[index]);
    }
  };
  visit(name, data, 0);
  return [shape, values];
}

/** Row-major values as nested lists. For the shape `[]` that is the one value itself. */
export function nest(values: readonly unknown[], [size, ...rest]: Shape, start = 0): unknown {
  if (size === undefined) return values[start];
  if (rest.length === 0) return values.slice(start, start + size);
  return Array.from({ length: size }, (_, index) => nest(values, rest, start + index * lengthOf(rest)));
}
