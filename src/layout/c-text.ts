import { invalid } from "../errors.ts";
import { NUMERIC_TYPES } from "./elements.ts";

const KEYWORDS = new Set(
  `auto break case const continue default do else enum extern for goto if inline register restrict return signed sizeof
  static struct switch typedef union unsigned void volatile while bool true false defined NULL
  kernel global local constant private generic read_only write_only read_write pipe vec_step`.split(/\s+/),
);

/** C reserves names that start with two underscores, or with one and a capital. The rest are OpenCL's own types. */
const RESERVED = /^_[_A-Z]|^(image[123]d\w*|sampler|event|queue|clk_event|reserve_id|size|ptrdiff|u?intptr)_t$/;

/** Refuses a name that OpenCL C would not take for a type, a field or a variable. */
export function checkIdentifier(argument: string, name: unknown): void {
  if (typeof name !== "string" || !/^[A-Za-z_]\w*$/.test(name)) {
    throw invalid(argument, name, "a C identifier: letters, digits and underscores, with no digit first");
  }
  if (KEYWORDS.has(name) || NUMERIC_TYPES.has(name) || RESERVED.test(name)) {
    throw invalid(argument, name, "a name that OpenCL C does not reserve");
  }
}

/** A source without its byte order mark, and with every line ending as "\n". */
export function cleanSource(text: string): string {
  return text.replace(/^\uFEFF/, "").replace(/\r\n?/g, "\n");
}

/** A string or a character. */
export const LITERAL = /"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'/gs;
const LITERAL_OR_COMMENT = new RegExp(String.raw`${LITERAL.source}|//(?:\\\n|[^\n])*|/\*.*?(?:\*/|$)|\\\n`, "gs");

/**
 * The source with spaces in place of its comments and line continuations. Every offset stays as it was, and each
 * line of the result is one logical line, as the preprocessor sees it.
 */
export function blankComments(source: string): string {
  return source.replace(LITERAL_OR_COMMENT, (found) => (/^["']/.test(found) ? found : " ".repeat(found.length)));
}

/** Intel's compiler reads no escapes in the name, so what would need one is replaced. "??" could start a trigraph. */
export function lineDirective(line: number, file: string): string {
  return `#line ${line} "${file.replaceAll("\\", "/").replace(/["\p{Cc}]|\?(?=\?)/gu, "_")}"\n`;
}

/** Turns on `half` and `double` where the device has them. */
export const ENABLE_FLOAT_TYPES: string = ["cl_khr_fp16", "cl_khr_fp64"]
  .map((name) => `#ifdef ${name}\n#pragma OPENCL EXTENSION ${name} : enable\n#endif`)
  .join("\n");

/**
 * Leads a program whose log nobody reads, since drivers print a count of the warnings. The option `-w` would not do:
 * NVIDIA keeps it for every later build of the process.
 */
export const NO_WARNINGS = '#pragma clang diagnostic ignored "-Weverything"\n';
