// Atomic operations, random numbers and printing in C.

import { type Expression, rootOf, type Statement } from "../tree.ts";
import { type CType, called, cast, conditional, INT128, primary } from "./code.ts";
import { expressionCode } from "./expressions.ts";
import { access } from "./memory.ts";
import { integerToReal } from "./reals.ts";
import type { Writer } from "./writer.ts";

function atomicFunction(writer: Writer, name: string, space: string, type: CType): string {
  if (type === "int" || type === "uint") return `atomic_${name}`;
  if (type !== "float")
    writer.extensions.add(`cl_khr_int64_${["and", "or", "xor"].includes(name) ? "extended" : "base"}_atomics`);
  if (type === "long" || type === "ulong") return `atom_${name}`;
  return writer.helpers.use(
    writer.job.request.ptx && space === "global" && type === "float" ? "js_ptx_add" : `js_atomic_add_${space}`,
    type,
  );
}

export function atomicText(
  writer: Writer,
  { name, place, operands, result }: Extract<Statement, { is: "atomic" }>,
): string {
  const { text, check } = access(writer, place, expressionCode);
  rootOf(place).memory.isRead = true;
  const type = writer.typeName(place.type) as CType;
  const values = operands.map((operand) => cast(expressionCode(writer, operand), type));
  const call = called(atomicFunction(writer, name, rootOf(place).memory.space, type), [`&${text}`, ...values], type);
  if (!result.need) return check ? `if (${check.text}) ${call.text};` : `${call.text};`;
  return `const ${writer.typeOf(result)} ${writer.nameOf(result)} = ${(check ? conditional(check, call, primary("0", type)) : call).text};`;
}

/** The name of the variable that `Math.random` draws from. */
export const GENERATOR = "js_draws";

export function randomText(writer: Writer, { result }: Extract<Statement, { is: "random" }>): string {
  const type = writer.typeOf(result);
  writer.needScalar(type);
  return `const ${type} ${writer.nameOf(result)} = ${writer.helpers.use("js_random", type)}(&${GENERATOR});`;
}

/** For a C string. All but plain characters are written as the octal escapes of their bytes, so text stays text. */
function escaped(text: string): string {
  const octal = (byte: number) => `\\${byte.toString(8).padStart(3, "0")}`;
  return text
    .replaceAll("\0", "")
    .replaceAll("%", "%%")
    .replace(/[^ -~]|["\\?$]/gu, (character) => Array.from(Buffer.from(character), octal).join(""));
}

const FORMATS: Partial<Record<CType, string>> = {
  uint: "%u",
  long: "%ld",
  ulong: "%lu",
  float: "%.7g",
  double: "%.16g",
};

function printed(writer: Writer, value: Expression): [format: string, argument: string] {
  const exact = expressionCode(writer, value);
  const code =
    exact.type === INT128 ? integerToReal(writer, value, exact, writer.precisionOf({ precision: "double" })) : exact;
  const format = FORMATS[code.type];
  return format ? [format, code.text] : ["%d", cast(code, "int").text];
}

export function printText(writer: Writer, { pieces }: Extract<Statement, { is: "print" }>): string {
  const parts = pieces.map((piece) => (typeof piece === "string" ? [escaped(piece)] : printed(writer, piece)));
  const format = `"${parts.map(([text]) => text).join("")}\\n"`;
  return `printf(${[format, ...parts.flatMap((part) => part.slice(1))].join(", ")});`;
}
