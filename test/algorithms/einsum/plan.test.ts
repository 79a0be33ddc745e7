import { expect, test } from "bun:test";
import { stepsOf } from "../../../src/algorithms/einsum/plan.ts";
import { parseSubscripts } from "../../../src/algorithms/einsum/subscripts.ts";
import { rowMajorView, windowed } from "../../../src/layout/index.ts";

/** For floats. An operand is a shape or a view. */
function plan(text, ...operands) {
  const layoutOf = (given) => ({ type: "float", view: Array.isArray(given) ? rowMajorView(given, 4) : given });
  const layouts = operands.map(layoutOf);
  const subscripts = parseSubscripts(
    text,
    layouts.map(({ view }) => view.shape),
  );
  return stepsOf(subscripts, layouts, layoutOf(subscripts.output.map((label) => subscripts.sizes.get(label))), false);
}

const kindsOf = (steps) => steps.map(({ kind }) => kind).join();
const largestIn = (steps) =>
  Math.max(0, ...steps.map(({ write }) => (write.array === "result" ? 0 : write.array.length)));

test("an operand is copied only if the axes that are added up are not evenly spaced", () => {
  expect(kindsOf(plan("bqhd,bkhd->bhqk", [2, 30, 4, 8], [2, 40, 4, 8]))).toBe("matmul");
  expect(kindsOf(plan("ijk,jl->kli", [20, 30, 40], [30, 50]))).toBe("matmul");
  expect(kindsOf(plan("ijk,jkl->il", [20, 3, 4], [3, 4, 50]))).toBe("matmul");
  // Either could be copied, and it is the smaller.
  const steps = plan("ijk,kjl->il", [20, 3, 4], [4, 3, 50]);
  expect([kindsOf(steps), steps[0].reads[0].array]).toEqual(["copy,matmul", 0]);
  const patches = windowed(windowed(rowMajorView([90, 90], 4), 0, 3, 1), 1, 3, 1);
  expect(kindsOf(plan("yxij,ij->yx", patches, [3, 3]))).toBe("sum");
});

test("a chain is multiplied from its narrow end, however long it is", () => {
  const letters = "abcdefghijklmnopqrstuvwxyz";
  for (const count of [2, 7, 25]) {
    const terms = Array.from({ length: count }, (_, at) => letters.slice(at, at + 2));
    const steps = plan(`${terms},${letters[count]}`, ...Array(count).fill([500, 500]), [500]);
    expect([steps.length, largestIn(steps)]).toEqual([count, 500]);
  }
});

test("a label of one operand alone is added up first", () => {
  expect(largestIn(plan("ij,kl->", [900, 900], [900, 900]))).toBe(1);
});

test("no temporary is much larger than the operands and the result", () => {
  const steps = plan("ia,ib,ic->abc", ...Array(3).fill([100_001, 64]));
  expect(largestIn(steps)).toBeLessThanOrEqual(2 ** 24);
  expect(steps.filter(({ kind }) => kind === "matmul")).toHaveLength(32);
  const patches = windowed(windowed(rowMajorView([4000, 4000], 4), 0, 9, 1), 1, 9, 1);
  expect(largestIn(plan("yxij,fij->yxf", patches, [3, 9, 9]))).toBeLessThanOrEqual(2 * 3 * 4000 ** 2);
});

test("a job that no order makes feasible is refused", () => {
  expect(() => plan("ab,ac,ad,ae,bc,bd,be,cd,ce,de", ...Array(10).fill([2000, 2000]))).toThrow("too many");
});
