// Expressions of the typed tree in C.

import { type Expression, isInteger, type Operation, type Range } from "../tree.ts";
import {
  type Code,
  called,
  cast,
  conditional,
  infix,
  integerLiteral,
  integerType,
  prefixed,
  primary,
  realLiteral,
} from "./code.ts";
import { asRead, integerComparison, integerOperation, integerToReal, resize, wrapped } from "./integers.ts";
import { load } from "./memory.ts";
import type { Writer } from "./writer.ts";

function converted(writer: Writer, expression: Operation): Code {
  const operand = expression.operands[0] as Expression;
  const code = expressionCode(writer, operand);
  if (expression.kind === "real") return integerToReal(writer, operand, code);
  // Neither zero nor NaN.
  if (expression.kind === "boolean") return infix(called("fabs", [code], code.type), ">", integerLiteral(0n), "bool");
  if (operand.kind === "real") return called(writer.helpers.use("js_whole", writer.real), [code], "long");
  return operand.kind === "boolean" || expression.kind === "whole"
    ? cast(code, integerType(expression.range as Range))
    : code;
}

export function expressionCode(writer: Writer, expression: Expression): Code {
  const { real } = writer;
  const { kind, operands } = expression;
  const codes = () => operands.map((operand) => expressionCode(writer, operand)) as [Code, Code, Code];
  const read = (code: Code) =>
    kind === "real" ? cast(code, real) : isInteger(expression) ? asRead(writer, expression, code) : code;
  switch (expression.op) {
    case "constant": {
      const { value } = expression;
      if (kind === "boolean") return primary(String(value), "bool");
      return kind === "real" ? realLiteral(value as number, real) : integerLiteral(BigInt(value));
    }
    case "variable":
      return read(primary(writer.nameOf(expression.variable), writer.typeOf(expression.variable)));
    case "load":
      return read(load(writer, expression.place, expressionCode));
    case "id":
      return prefixed(
        `(${integerType(expression.bounds)})`,
        primary(expression.call, "ulong"),
        integerType(expression.bounds),
      );
    case "wrap":
      return wrapped(writer, expression, expressionCode);
    case "call": {
      const { name } = expression;
      return called(
        name.startsWith("js_") ? writer.helpers.use(name, real) : name,
        codes(),
        kind === "real" ? real : "bool",
      );
    }
    case "convert":
      return converted(writer, expression);
    case "select": {
      const [condition, a, b] = codes();
      if (!isInteger(expression)) return conditional(condition, a, b);
      const type = integerType(expression.range as Range);
      return conditional(condition, resize(writer, a, type), resize(writer, b, type));
    }
    case "!":
      return prefixed("!", codes()[0], "bool");
  }
  if (isInteger(expression)) return integerOperation(writer, expression, expressionCode);
  if (isInteger(operands[0] as Expression)) return integerComparison(writer, expression, expressionCode);
  const [a, b] = codes();
  return expression.op === "negate" ? prefixed("-", a) : infix(a, expression.op, b, kind === "real" ? real : "bool");
}
