// Indices by axes in C: their borders, the elements that they lead to, and the interior where none is outside.

import { reachOf } from "../analyze/interior.ts";
import { fits, INT, union } from "../analyze/intervals.ts";
import type { Expression, Operation, Range, Variable } from "../tree.ts";
import { type Code, called, cast, conditional, infix, integerType, prefixed, primary } from "./code.ts";
import type { Render } from "./integers.ts";
import type { Writer } from "./writer.ts";

/** A function that has an interior takes this last. It is false only within that. */
export const NEAR_EDGE = "js_near_edge";

/** Whether an index is within its axis throughout the interior, which this makes small enough for that. */
function isInteriorSafe(writer: Writer, index: Expression, size: Expression): boolean {
  const reach = size.op === "variable" ? reachOf(index) : undefined;
  if (reach) writer.interior.push({ ...reach, size: (size as { variable: Variable }).variable });
  return reach !== undefined;
}

/** A condition that an index is within its axis, which the interior need not test. */
export function unlessInterior(writer: Writer, index: Expression, size: Expression, isInside: Code): Code {
  return isInteriorSafe(writer, index, size)
    ? infix(prefixed("!", primary(NEAR_EDGE, "bool")), "||", isInside, "bool")
    : isInside;
}

export function axisOperation(writer: Writer, { op, operands, range }: Operation, render: Render): Code {
  const [index, size] = operands as [Expression, Expression];
  const own =
    op === "mad" ? integerType(range as Range) : fits(union(index.range, size.range as Range), INT) ? "int" : "long";
  const [a, b, c] = operands.map((operand) => cast(render(writer, operand), own)) as [Code, Code, Code];
  if (op === "mad") return infix(infix(a, "*", b, own), "+", c, own);
  if (op === "inside")
    return unlessInterior(
      writer,
      index,
      size,
      infix(cast(a, `u${own}` as never), "<", cast(b, `u${own}` as never), "bool"),
    );
  writer.helpers.use("js_borders", "functions");
  const bordered = called(`js_${writer.job.request.border}_${own}`, [a, b], own);
  const code = isInteriorSafe(writer, index, size) ? conditional(primary(NEAR_EDGE, "bool"), bordered, a) : bordered;
  return cast(code, integerType(range as Range));
}

/** The parameters that say whether an index is in the interior, and that condition. */
export function interiorOf(writer: Writer): [parameters: Variable[], condition: string] {
  const conditions = Map.groupBy(writer.interior, ({ from, size }) => `${writer.nameOf(from)} ${writer.nameOf(size)}`)
    .values()
    .map((reaches) => {
      const { from, size } = reaches[0] as (typeof reaches)[number];
      const [least, most] = reaches.reduce((all, { offsets }) => union(all, offsets), [0n, 0n] as Range);
      return `(${writer.nameOf(from)} >= ${-least}) & (${writer.nameOf(from)} < ${writer.nameOf(size)} - ${most})`;
    });
  return [[...new Set(writer.interior.flatMap(({ from, size }) => [from, size]))], [...conditions].join(" & ")];
}
