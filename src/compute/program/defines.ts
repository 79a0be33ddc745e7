import { isRecord } from "../../check.ts";
import { type Defines, defineLines } from "../../codegen/index.ts";
import { invalid } from "../../errors.ts";
import { lineDirective } from "../../layout/index.ts";

/** What build errors call the macros of the option `defines`. */
export const DEFINES_FILE = "<defines>";

/** Any of these would reach into the lines that follow: a line break, a block comment, or a backslash at the end. */
const LEAVES_ITS_LINE = /[\0\r\n]|\/\*|(\\|\?\?\/)\s*$/;

export function checkedDefines(defines: Defines): Defines {
  if (!isRecord(defines)) throw invalid("defines", defines, "an object, such as { N: 4 }");
  const entries = Object.entries(defines);
  for (const [name, value] of entries) {
    if (!/^[A-Za-z_]\w*$/.test(name)) throw invalid("A name in defines", name, "an identifier of C");
    if (typeof value === "string" ? LEAVES_ITS_LINE.test(value) : !/^(number|bigint|boolean)$/.test(typeof value)) {
      throw invalid(`defines.${name}`, value, "a number, a boolean, or one line of OpenCL C without a block comment");
    }
  }
  return Object.fromEntries(entries);
}

/** The macros at the head of a module that `bun-opencl types` writes. Users keep those modules, so the form is fixed. */
export function moduleDefines(defines: Defines): string {
  const lines = defineLines(checkedDefines(defines));
  return lines && lineDirective(1, DEFINES_FILE) + lines;
}

const MODULE_DEFINES = /^#line 1 "<defines>"\n(?:#define .*\n)+/gm;

/** A module's macros are defaults. This blanks those that the caller sets, which would otherwise be redefined. */
export function withoutModuleDefines(source: string, names: readonly string[]): string {
  return source.replace(MODULE_DEFINES, (lines) =>
    lines.replace(/^#define (\w+).*/gm, (line, name: string) => (names.includes(name) ? "" : line)),
  );
}
