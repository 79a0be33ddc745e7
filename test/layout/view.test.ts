import { expect, test } from "bun:test";
import { lengthOf } from "../../src/layout/shape.ts";
import {
  diagonalOf,
  permuted,
  repeatsElements,
  reshaped,
  rowMajorView,
  sliced,
  viewsOverlap,
  windowed,
} from "../../src/layout/view.ts";
import { NumPy } from "../support/numpy.ts";

const random = new NumPy();

/** Where each element starts, in row-major order. */
function placesOf({ shape, strides, byteOffset, elementBytes }) {
  const along = (starts, size, axis) =>
    starts.flatMap((start) => Array.from({ length: size }, (_, index) => start + index * strides[axis] * elementBytes));
  return shape.reduce(along, [byteOffset]);
}

function anySlice() {
  const end = () => random.choose([undefined, undefined, random.below(13) - 6]);
  let view = rowMajorView([4, 6, 4], 4);
  for (const axis of [0, 1, 2]) view = sliced(view, axis, end(), end(), random.choose([1, 1, 1, 2, -1]));
  return random.below(3) ? view : permuted(view, random.shuffled([0, 1, 2]));
}

function anyView() {
  const view = anySlice();
  const [axis, other] = random.shuffled([0, 1, 2]);
  return random.choose([
    () => view,
    () => diagonalOf(view, axis, other, random.below(5) - 2),
    () => windowed(view, axis, random.below(view.shape[axis] + 1), 1 + random.below(3)),
  ])();
}

test("a view is said to repeat elements just if it does", () => {
  const repeats = (view) => new Set(placesOf(view)).size < lengthOf(view.shape);
  let found = 0;
  for (let round = 0; round < 3000; round++) {
    const view = anyView();
    found += Number(repeats(view));
    expect(repeatsElements(view)).toBe(repeats(view));
    // A part of windows may be taken to repeat when it does not, but never the other way round.
    const part = sliced(view, random.below(view.shape.length), undefined, undefined, 2);
    if (repeats(part)) expect(repeatsElements(part)).toBe(true);
  }
  expect(found).toBeGreaterThan(30);
});

test("views that are said to be apart share no element", () => {
  let apart = 0;
  for (let round = 0; round < 3000; round++) {
    const [a, b] = [anyView(), anyView()];
    if (viewsOverlap(a, b)) continue;
    apart++;
    expect(new Set(placesOf(a)).isDisjointFrom(new Set(placesOf(b)))).toBe(true);
  }
  expect(apart).toBeGreaterThan(1000);
});

test("different columns, different diagonals, and even and odd elements are apart", () => {
  const [matrix, flat] = [rowMajorView([5, 4], 4), rowMajorView([9], 4)];
  expect(viewsOverlap(sliced(matrix, 1, 0, 2, 1), sliced(matrix, 1, 2, 4, 1))).toBe(false);
  expect(viewsOverlap(diagonalOf(matrix, 0, 1, 0), diagonalOf(matrix, 0, 1, 1))).toBe(false);
  expect(viewsOverlap(sliced(flat, 0, 0, 9, 2), sliced(flat, 0, 1, 9, 2))).toBe(false);
});

test("a reshaped view has the same elements in the same order", () => {
  let succeeded = 0;
  for (let round = 0; round < 3000; round++) {
    const view = anyView();
    const length = lengthOf(view.shape);
    const first = random.choose([1, 2, 3, 4, 6, 8].filter((size) => length % size === 0));
    const second = random.choose([1, 2, 3, 4].filter((size) => (length / first) % size === 0));
    let result = view;
    try {
      result = reshaped(view, [first, second, length / first / second]);
    } catch (error) {
      expect(error.message).toContain("copy()");
      continue;
    }
    succeeded++;
    expect(placesOf(result)).toEqual(placesOf(view));
  }
  expect(succeeded).toBeGreaterThan(1000);
});
