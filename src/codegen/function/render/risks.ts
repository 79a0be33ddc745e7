// Operations on integers with the checks of their risks. One that fails gives 0, which the ranges allow for.

import { showsZeroDivisor } from "../analyze/holding.ts";
import { fits, LONG, narrow, RESULTS } from "../analyze/intervals.ts";
import { rangeOfScalar } from "../stored.ts";
import { constant, type Expression, type Operation, operation, type Range, type Statement } from "../tree.ts";
import { misfit } from "./checks.ts";
import { type Code, called, cast, conditional, infix, integerLiteral, integerType, prefixed, primary } from "./code.ts";
import { integerComparison, integerOperation, type Render, resize } from "./integers.ts";
import { integerToReal, realComparison } from "./reals.ts";
import type { CheckArguments, Writer } from "./writer.ts";

function guarded(condition: Code, check: CheckArguments | undefined, value: Code): Code {
  if (check === undefined) return value;
  return conditional(called("js_check", [condition, ...check], "bool"), value, integerLiteral(0n, value.type));
}

function compared(
  writer: Writer,
  value: Expression,
  op: Operation["op"],
  bound: number | bigint,
  render: Render,
): Code {
  const other = value.kind === "real" ? { kind: "real" as const } : { range: [BigInt(bound), BigInt(bound)] as const };
  const comparison = operation(op, { kind: "boolean" }, [value, Object.assign(constant(bound), other)]);
  return (value.kind === "real" ? realComparison : integerComparison)(writer, comparison, render);
}

/** Whether a result is below `limit` in size, going by floats. So it errs by a millionth, towards saying no. */
function isBelow(writer: Writer, { op, operands }: Operation, limit: string, render: Render): Code {
  const [a, b] = operands.map((each) => integerToReal(writer, each, render(writer, each), "float")) as [Code, Code];
  const count = () => cast(called("clamp", [op === "<<" ? b : prefixed("-", b), "-300.0f", "300.0f"], "float"), "int");
  const estimate =
    op === "+" || op === "-" || op === "*"
      ? infix(a, op, b, "float")
      : op === "<<" || op === ">>"
        ? called("ldexp", [a, count()], "float")
        : op === "power"
          ? called("pow", [a, b], "float")
          : a;
  return infix(called("fabs", [estimate], "float"), "<", primary(limit, "float"), "bool");
}

function converted(writer: Writer, expression: Operation, render: Render): Code {
  const operand = expression.operands[0] as Expression;
  const code = render(writer, operand);
  const type = integerType(expression.range as Range);
  if (operand.kind === "real") {
    const check = writer.check(expression, "notWhole");
    return check ? called(writer.helpers.use("js_whole", code.type), [code, ...check], type) : cast(code, type);
  }
  if (!expression.risks?.has("overflow"))
    return operand.kind === "boolean" || expression.kind === "whole" ? cast(code, type) : code;
  const [from, to] = [
    compared(writer, operand, ">=", -(2n ** 53n), render),
    compared(writer, operand, "<=", 2n ** 53n, render),
  ];
  return guarded(infix(from, "&&", to, "bool"), writer.check(expression, "overflow"), cast(code, type));
}

function checkedWhole(writer: Writer, expression: Operation, render: Render): Code {
  const { op, operands } = expression;
  const check = writer.check(expression, "overflow");
  const [a, b] = operands as [Expression, Expression];
  const staysInLong = fits(RESULTS[op]?.(a.range as Range, b.range as Range) as Range, LONG);
  const helper = (name: string, ...values: Code[]) =>
    called(writer.helpers.use(name, "long"), [...values, ...(check as CheckArguments)], "long");
  if (check && !staysInLong)
    return helper(op === "*" ? "js_safe_product" : "js_safe_power", render(writer, a), render(writer, b));
  const code = integerOperation(writer, expression, render);
  return check ? helper("js_safe", code) : code;
}

/** Any integer but a constant, a read, a choice or a `wrap`. */
export function checkedInteger(writer: Writer, expression: Operation, render: Render): Code {
  const { op, kind, operands, risks } = expression;
  const last = operands.at(-1) as Expression;
  if (op === "convert") return converted(writer, expression, render);
  if (kind === "whole" && risks?.has("overflow")) return checkedWhole(writer, expression, render);
  let code =
    op === "divided" ? render(writer, operands[0] as Expression) : integerOperation(writer, expression, render);
  if (risks === undefined) return code;
  if (op === "divided") code = resize(writer, code, integerType(expression.range as Range));
  if (risks.has("overflow"))
    code = guarded(
      isBelow(writer, expression, "0x1.ffffp126f", render),
      writer.check(expression, "bigintOverflow"),
      code,
    );
  if (risks.has("negativeExponent"))
    code = guarded(compared(writer, last, ">=", 0n, render), writer.check(expression, "negativeExponent"), code);
  if (risks.has("zeroDivisor") && (kind === "bigint" || showsZeroDivisor(expression)))
    code = guarded(compared(writer, last, "!=", 0n, render), writer.check(expression, "zeroDivisor"), code);
  return code;
}

export function fitLines(writer: Writer, statement: Extract<Statement, { is: "fit" }>, render: Render): string[] {
  const { value, type, name } = statement;
  const text = misfit(name, type, !writer.job.request.lacksDoubles);
  const check = writer.job.mayFail.has(statement) && writer.check(statement, { text });
  if (!check) return [];
  const [min, max] = rangeOfScalar(type) as Range;
  const code = render(writer, value);
  if (code.type === "int" || code.type === "uint" || code.type === "long" || code.type === "ulong") {
    // Compared with its bounds, a sum or a product is optimized to an instruction that Oclgrind lacks.
    const held = narrow(rangeOfScalar(code.type) as Range, "==", [min, max]);
    const bounds = held.map((end) => integerLiteral(end, code.type));
    const fitting = infix(called("clamp", [code, ...bounds], code.type), "==", code, "bool");
    return [`${called("js_check", [fitting, ...check], "bool").text};`];
  }
  const bound = value.kind === "real" ? Number : BigInt;
  const ends = [
    ...(value.range && value.range[0] >= min ? [] : [compared(writer, value, ">=", bound(min), render)]),
    ...(value.range && value.range[1] <= max ? [] : [compared(writer, value, "<", bound(max + 1n), render)]),
  ];
  return [`${called("js_check", [ends.reduce((a, b) => infix(a, "&&", b, "bool")), ...check], "bool").text};`];
}
