// Joins pieces of OpenCL C into the one text that a driver is given. Each piece keeps its own name and line numbers,
// so that a build error points into the piece that has the mistake.

import { lineDirective } from "../layout/index.ts";

/** Macros by name. A name may have parameters, as in `"TWICE(x)"`, and a string is OpenCL C of one line. */
export type Defines = Readonly<Record<string, number | bigint | boolean | string>>;

/** Pieces of source by the name that build errors give them, in order. */
export type Files = Readonly<Record<string, string>>;

function macroValue(value: Defines[string]): string {
  if (typeof value === "string") return value;
  if (typeof value === "boolean") return String(Number(value));
  const digits = Object.is(value, -0) ? "-0.0f" : String(value).replace("Infinity", "INFINITY").replace("NaN", "NAN");
  return digits.startsWith("-") ? `(${digits})` : digits;
}

/** A `#define` for each macro. Names and strings that come from a user must have been checked. */
export function defineLines(defines: Defines): string {
  return Object.entries(defines)
    .map(([name, value]) => `#define ${name} ${macroValue(value)}\n`)
    .join("");
}

/** Empty pieces are left out. The blank line after a piece ends a last line that has no newline, or a backslash. */
export function assemble(files: Files): string {
  return Object.entries(files)
    .map(([name, text]) => (text === "" ? "" : `${lineDirective(1, name)}${text}\n\n`))
    .join("");
}
