// Reals in C. analyze/reals.ts has chosen float or double for each.

import { failure } from "../../../errors.ts";
import { FLOAT_SAFE, fits, MIRRORED, SAFE } from "../analyze/intervals.ts";
import { DIGITS, STEP, WHOLE_USES } from "../analyze/needs.ts";
import { roleOf } from "../analyze/reals.ts";
import { splitReal } from "../arguments.ts";
import { type Comparison, type Expression, isInteger, type Operation, type Precision } from "../tree.ts";
import { PROBLEMS } from "./checks.ts";
import {
  type Code,
  type CType,
  called,
  cast,
  conditional,
  INT128,
  infix,
  prefixed,
  primary,
  realLiteral,
} from "./code.ts";
import type { Render } from "./integers.ts";
import type { Writer } from "./writer.ts";

/** The integer that a real was converted from, if `type` may not hold all of it. */
function roundedInteger({ op, operands: [from] }: Expression, type: Precision): Expression | undefined {
  return op === "convert" && from?.range && !fits(from.range, type === "float" ? FLOAT_SAFE : SAFE) ? from : undefined;
}

/** An integer as three reals, as `splitReal` gives. */
function splitInteger(writer: Writer, integer: Expression, code: Code, type: Precision): Code {
  const isSigned = String((integer.range?.[0] as bigint) < 0n);
  const triple = `${type}3` as CType;
  if (code.type === INT128) return called(writer.helpers.use("js_split_wide", type), [code, isSigned], triple);
  return called(writer.helpers.use("js_split", type), [cast(code, "ulong"), isSigned], triple);
}

/** The nearest real. */
export function integerToReal(writer: Writer, integer: Expression, code: Code, type: Precision): Code {
  return code.type === INT128 ? primary(`${splitInteger(writer, integer, code, type).text}.x`, type) : cast(code, type);
}

/** Where a double would have held a whole number, and a float stands in for it, the check that it lost nothing. */
function lossOf(writer: Writer, real: Expression): "onlyFloats" | "chosenFloats" | undefined {
  const { reals } = writer.job;
  const { need = 0, precision, isWhole, isWide } = real;
  if (reals === "doubles" || precision !== "double" || !(need & DIGITS)) return undefined;
  // Past 2^24, a real that came from whole numbers is one itself, as in `n % 2 ? 3 * n + 1 : n / 2`.
  return (reals === "onlyFloats" ? isWhole || isWide : need & WHOLE_USES) ? reals : undefined;
}

function converted(writer: Writer, real: Operation, type: Precision, render: Render): Code {
  const integer = real.operands[0] as Expression;
  const code = render(writer, integer);
  const loss = lossOf(writer, real);
  const check = loss && writer.check(real, loss);
  if (check)
    return called(
      writer.helpers.use("js_unrounded", type),
      [splitInteger(writer, integer, code, type), ...check],
      type,
    );
  // JavaScript rounds a bigint to a double first.
  const first = writer.job.reals === "doubles" && roundedInteger(real, "double") ? "double" : type;
  return cast(integerToReal(writer, integer, code, first), type);
}

/** A constant that a check would always refuse is refused at once. A huge one may stand for "more than any". */
export function realConstant(writer: Writer, real: Extract<Expression, { op: "constant" }>, type: Precision): Code {
  const [value, { request, captured }] = [real.value as number, writer.job];
  const loss =
    request.checked !== false && (Number.isSafeInteger(value) || (real.need ?? 0) & WHOLE_USES) && lossOf(writer, real);
  if (loss) throw failure("InvalidArgument", `Cannot translate ${captured.label}: for ${value}, ${PROBLEMS[loss]()}`);
  return realLiteral(value, type);
}

/** A real as `type`. */
export function realAs(writer: Writer, real: Expression, type: Precision, render: Render): Code {
  if (real.op === "constant") return realConstant(writer, real, type);
  return real.op === "convert" ? converted(writer, real, type, render) : cast(render(writer, real), type);
}

function nameOf(real: Expression): string {
  return real.op === "call" ? real.name : real.op;
}

function calculated(writer: Writer, real: Expression, type: Precision, render: Render): Code {
  const [name, [first, second]] = [nameOf(real), real.operands as [Expression, Expression]];
  const codes = (operands = real.operands) =>
    operands.map((each) => realAs(writer, each, type, render)) as [Code, Code];
  // Devices may be a few digits off in these two, and 6 / 3 must not round down to 1.
  if (type === "float" && (real.need ?? 0) & STEP && (name === "/" || name === "sqrt"))
    return called(writer.helpers.use(name === "/" ? "js_quotient" : "js_root", type), codes(), type);
  if (type === "float" && name === "/" && first.op === "constant" && first.value === 1 && nameOf(second) === "sqrt")
    if (writer.precisionOf(second) === type) return called("rsqrt", codes(second.operands), type);
  if (name === "js_modulo" && type === "float") return called(writer.helpers.use("fmod", type), codes(), type);
  if (name === "js_pow" && second.op === "constant" && Math.abs(second.value as number) === 1.5)
    return called(writer.helpers.use("js_root_cubed", type), codes(), type);
  if (real.op === "call") return called(writer.helpers.use(name, type), codes(), type);
  const [a, b] = codes();
  if (name === "*" && type === "double") writer.multipliesDoubles = true;
  return name === "negate" ? prefixed("-", a) : infix(a, name, b, type);
}

/** Any real but a constant, a variable or a load. */
export function realOperation(writer: Writer, real: Expression, render: Render): Code {
  const type = writer.precisionOf(real);
  const [first, second, third] = real.operands as [Expression, Expression, Expression];
  if (real.op === "convert") return converted(writer, real, type, render);
  if (real.op === "select")
    return conditional(
      render(writer, first),
      realAs(writer, second, type, render),
      realAs(writer, third, type, render),
    );
  if (nameOf(real) === "js_fround") return realAs(writer, first, "float", render);
  if (nameOf(real) === "js_as_half") {
    // The store rounds a float. A double must not be rounded to that on the way.
    if (writer.precisionOf(first) === "float") return realAs(writer, first, "float", render);
    return cast(
      called(writer.helpers.use("js_f16round", "double"), [realAs(writer, first, "double", render)], "double"),
      "float",
    );
  }
  const code = calculated(writer, real, type, render);
  const loss = roleOf(real) === "arithmetic" && lossOf(writer, real);
  const check = loss && writer.check(real, loss);
  return check ? called(writer.helpers.use("js_small", type), [code, ...check], type) : code;
}

/** A real as three of `type`, if it has digits that `type` would lose. */
function splitOperand(writer: Writer, real: Expression, type: Precision, render: Render): Code | undefined {
  const integer = (real.need ?? 0) & DIGITS ? roundedInteger(real, type) : undefined;
  if (integer && isInteger(integer)) return splitInteger(writer, integer, render(writer, integer), type);
  const isTriple = real.op === "variable" && writer.typeOf(real.variable) === "float3";
  return isTriple ? primary(writer.nameOf(real.variable), "float3") : undefined;
}

/** A float against a constant that no float holds. */
function againstConstant(float: Code, op: Comparison, [nearest = 0, rest = 0]: readonly number[]): Code {
  if (op === "==" || op === "!=") return primary(String(op === "!="), "bool");
  const [below, above] = rest > 0 ? ["<=", ">"] : ["<", ">="];
  return infix(float, op.startsWith("<") ? below : above, realLiteral(nearest, "float"), "bool");
}

/** It is exact, whatever the types. */
export function realComparison(writer: Writer, { op, operands }: Operation, render: Render): Code {
  const type = operands.some((each) => each.op !== "constant" && writer.precisionOf(each) === "double")
    ? "double"
    : "float";
  const constantOf = (real: Expression) =>
    real.op === "constant" && type === "float" ? splitReal(real.value as number) : undefined;
  const triples = operands.map((each) => splitOperand(writer, each, type, render));
  if (triples.some(Boolean)) {
    const tripleOf = (real: Expression) =>
      called(
        `(${type}3)`,
        constantOf(real)?.map((part) => realLiteral(part, type)) ?? [
          realAs(writer, real, type, render),
          realLiteral(0, type),
          realLiteral(0, type),
        ],
        type,
      );
    const order = called(
      writer.helpers.use("js_order", type),
      operands.map((each, at) => triples[at] ?? tripleOf(each)),
      type,
    );
    return infix(order, op, realLiteral(0, type), "bool");
  }
  const [a, b] = operands.map((each) =>
    each.op === "constant" ? realLiteral(each.value as number, type) : realAs(writer, each, type, render),
  ) as [Code, Code];
  const [left, right] = operands.map(constantOf);
  if (right?.[1]) return againstConstant(a, op as Comparison, right);
  return left?.[1] ? againstConstant(b, MIRRORED[op as Comparison], left) : infix(a, op, b, "bool");
}
