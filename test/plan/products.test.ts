// How products are planned for an H100. It takes no driver.

import { expect, test } from "bun:test";
import { productOf, realArithmetic } from "../../src/algorithms/matrix/product.ts";
import { ownCode } from "../../src/algorithms/shared/own-code.ts";
import { rowMajorView } from "../../src/layout/index.ts";
import {
  applied,
  formatSchedule,
  load,
  Operand,
  Planner,
  placed,
  planCalculation,
  Storage,
} from "../../src/plan/index.ts";
import { H100 } from "../algorithms/targets.ts";

const floats = (index, shape) => new Operand(Storage.at(index), "float", rowMajorView(shape, 4));
const turned = (index, shape) => floats(index, shape.toReversed()).permute([1, 0]);

/** The schedule of `b3 = f(b0 @ b1, b2)`, in which b2 has the shape `other`. */
function scheduleOf([m, k, n], left, right, other) {
  const [shape, out] = [[m, n], floats(3, [m, n])];
  const product = productOf(left(0, [m, k]), right(1, [k, n]), out, realArithmetic("float", "float", "float"));
  const result = applied(ownCode({ x: "float", y: "float" }, "float", "x + y"), [
    product,
    load(floats(2, other), shape),
  ]);
  const planner = new Planner(H100, new Map(), 4, 0);
  planCalculation(planner, { shape, results: [result], outputs: [placed(out, shape)] });
  return formatSchedule(planner.finish());
}

test("a training step of a 784-256-10 network, with a batch of 128, takes one launch for each product", () => {
  expect({
    hidden: scheduleOf([128, 784, 256], floats, floats, [256]),
    logits: scheduleOf([128, 256, 10], floats, floats, [10]),
    hiddenGradient: scheduleOf([128, 10, 256], floats, turned, [128, 256]),
    secondWeights: scheduleOf([256, 128, 10], turned, floats, [256, 10]),
    firstWeights: scheduleOf([784, 128, 256], turned, floats, [784, 256]),
  }).toEqual({
    hidden: ["launch matmul(b2, b0, b1, b3) on 32"],
    // One tile would leave all but one compute unit idle, so these are dot products.
    logits: ["launch reduce(b0, b1, b2, b3) on 160"],
    hiddenGradient: ["launch matmul(b2, b0, b1, b3) on 32"],
    secondWeights: ["launch matmul(b2, b0, b1, b3) on 4"],
    firstWeights: ["launch matmul(b2, b0, b1, b3) on 104"],
  });
});
