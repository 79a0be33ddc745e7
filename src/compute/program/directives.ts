// Finds the preprocessor directives of one file, without running them.

import { blankComments } from "../../layout/index.ts";

export interface Directive {
  readonly keyword: string;
  readonly operand: string;
  /** Its logical line in the text, without the final newline. */
  readonly start: number;
  readonly end: number;
  /** The number of the line after it. */
  readonly nextLine: number;
}

export interface SourceFile {
  /** The real path, which is the same however the file was reached. */
  readonly identity: string;
  readonly text: string;
  readonly directives: readonly Directive[];
  /** The macro of an `#ifndef` guard around the whole file. */
  readonly guard: string | undefined;
  readonly once: boolean;
}

export function parseDirectives(text: string, identity: string): SourceFile {
  const code = blankComments(text);
  const directives: Directive[] = [];
  let line = 1;
  let counted = 0;
  for (const found of code.matchAll(/(?<![^\n])[^\S\n]*#[^\S\n]*(\w*)([^\n]*)/g)) {
    const end = found.index + found[0].length;
    for (; counted < end; counted++) if (text[counted] === "\n") line++;
    const [, keyword = "", operand = ""] = found;
    directives.push({ keyword, operand: operand.trim(), start: found.index, end, nextLine: line + 1 });
  }
  return { identity, text, directives, guard: guardOf(code, directives), once: directives.some(isOnce) };
}

/** The macro of an include guard: an `#ifndef` and its `#define` at the start, and its `#endif` at the end. */
function guardOf(code: string, directives: readonly Directive[]): string | undefined {
  const [first, second] = directives;
  const last = directives.at(-1);
  if (first === undefined || second?.keyword !== "define" || last?.keyword !== "endif") return undefined;
  const macro = macroOf(second);
  const test = `${first.keyword} ${first.operand.replace(/[\s()]/g, "")}`;
  if (test !== `ifndef ${macro}` && test !== `if !defined${macro}`) return undefined;
  if (code.slice(0, first.start).trim() !== "" || code.slice(last.end).trim() !== "") return undefined;
  let depth = 0;
  for (const { keyword } of directives.slice(1, -1)) {
    if (depth === 0 && /^(el|endif)/.test(keyword)) return undefined;
    if (keyword.startsWith("if")) depth++;
    if (keyword === "endif") depth--;
  }
  return macro;
}

export function macroOf({ operand }: Directive): string {
  return /^\w*/.exec(operand)?.[0] ?? "";
}

export function isOnce({ keyword, operand }: Directive): boolean {
  return keyword === "pragma" && operand === "once";
}
