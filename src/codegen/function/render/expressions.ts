// Expressions of the typed tree in C.

import { type Expression, isInteger, type Operation, type Range } from "../tree.ts";
import { axisOperation } from "./axes.ts";
import { type Code, called, cast, conditional, infix, integerLiteral, integerType, prefixed, primary } from "./code.ts";
import { asRead, integerComparison, resize, wrapped } from "./integers.ts";
import { load } from "./memory.ts";
import { realComparison, realConstant, realOperation } from "./reals.ts";
import { checkedInteger } from "./risks.ts";
import type { Writer } from "./writer.ts";

/** Whether it is what `Math.random` gave, under any name. */
function isDraw(real: Expression): boolean {
  if (real.op !== "variable" || !real.isDrawn || real.variable.isMutable) return false;
  return real.variable.definition === undefined || isDraw(real.variable.definition);
}

/** What was read from a variable or from memory, as the type of its expression. */
function asOwnType(writer: Writer, expression: Expression, code: Code): Code {
  if (expression.kind !== "real") return isInteger(expression) ? asRead(expression, code) : code;
  const type = writer.precisionOf(expression);
  // It keeps the bits that a float draws, since the nearest float could be 1.
  if (type === "float" && code.type === "double" && isDraw(expression))
    return primary(`((int)(${code.text} * 0x1p24) * 0x1p-24f)`, type);
  return cast(code.type === "float3" ? primary(`${code.text}.x`, "float") : code, type);
}

function booleanOperation(writer: Writer, expression: Expression): Code {
  const first = expression.operands[0] as Expression;
  const codes = () => expression.operands.map((operand) => expressionCode(writer, operand)) as [Code, Code, Code];
  if (expression.op === "call") {
    const [{ name }, [code]] = [expression, codes()];
    return called(writer.helpers.use(name, code.type), [code], "bool");
  }
  // Neither zero nor NaN.
  if (expression.op === "convert") return infix(called("fabs", codes(), "float"), ">", integerLiteral(0n), "bool");
  if (first.kind === "real") return realComparison(writer, expression as Operation, expressionCode);
  if (isInteger(first)) return integerComparison(writer, expression as Operation, expressionCode);
  const [a, b, c] = codes();
  if (expression.op === "select") return conditional(a, b, c);
  return expression.op === "!" ? prefixed("!", a, "bool") : infix(a, expression.op, b, "bool");
}

export function expressionCode(writer: Writer, expression: Expression): Code {
  const { kind, operands } = expression;
  switch (expression.op) {
    case "constant": {
      const { value } = expression;
      if (kind === "boolean") return primary(String(value), "bool");
      return kind === "real"
        ? realConstant(writer, expression, writer.precisionOf(expression))
        : integerLiteral(BigInt(value));
    }
    case "variable":
      return asOwnType(
        writer,
        expression,
        primary(writer.nameOf(expression.variable), writer.typeOf(expression.variable)),
      );
    case "load":
      return asOwnType(writer, expression, load(writer, expression.place, expressionCode));
    case "id":
      writer.asksForGroups ||= !expression.call.startsWith("get_global_id");
      return prefixed(
        `(${integerType(expression.bounds)})`,
        primary(expression.call, "ulong"),
        integerType(expression.bounds),
      );
    case "wrap":
      return wrapped(writer, expression, expressionCode);
    case "mad":
    case "inside":
    case "border":
      return axisOperation(writer, expression, expressionCode);
  }
  if (kind === "real") return realOperation(writer, expression, expressionCode);
  if (kind === "boolean") return booleanOperation(writer, expression);
  if (expression.op !== "select") return checkedInteger(writer, expression as Operation, expressionCode);
  const [condition, a, b] = operands.map((operand) => expressionCode(writer, operand)) as [Code, Code, Code];
  const type = integerType(expression.range as Range);
  return conditional(condition, resize(writer, a, type), resize(writer, b, type));
}
