import { listOf, text } from "../../check.ts";
import { invalid } from "../../errors.ts";
import { isStruct, lineDirective, type Struct } from "../../layout/index.ts";
import { inlineIncludes } from "./includes.ts";

/** What goes into a build besides the source. */
export interface SourceOptions<Structs extends readonly Struct[] = readonly Struct[]> {
  /** Folders for `#include`. */
  readonly includes?: readonly string[];
  /** Macros. A string is OpenCL C of one line, and a boolean is 1 or 0. */
  readonly defines?: Readonly<Record<string, number | bigint | boolean | string>>;
  /** Compiler options, such as `"-cl-mad-enable"`. */
  readonly options?: string;
  /** Declared ahead of the source. Parameters of these types are then typed, and take objects. */
  readonly structs?: Structs;
  /** The source's name in build errors. If it is a path, quoted includes are first looked for beside it. */
  readonly file?: string;
}

/** Exactly what the driver is given. */
export interface BuildInput {
  readonly text: string;
  readonly options: string;
  /** Nothing but the text and the options decides the binary. */
  readonly cacheable: boolean;
}

function macroValue(name: string, value: unknown): string {
  if (typeof value === "boolean") return String(Number(value));
  if (typeof value === "number" || typeof value === "bigint") {
    const digits = Object.is(value, -0) ? "-0.0f" : String(value).replace("Infinity", "INFINITY").replace("NaN", "NAN");
    return digits.startsWith("-") ? `(${digits})` : digits;
  }
  // Any of these would reach into the lines that follow.
  if (typeof value === "string" && !/[\0\r\n]|\/\*|(\\|\?\?\/)\s*$/.test(value)) return value;
  throw invalid(`defines.${name}`, value, "a number, a boolean, or one line of OpenCL C without a block comment");
}

function defineLines(defines: NonNullable<SourceOptions["defines"]>): string {
  if (typeof defines !== "object" || defines === null || Array.isArray(defines)) {
    throw invalid("defines", defines, "an object, such as { N: 4 }");
  }
  const lines = Object.entries(defines).map(([name, value]) => {
    if (!/^[A-Za-z_]\w*$/.test(name)) throw invalid("A name in defines", name, "an identifier of C");
    return `#define ${name} ${macroValue(name, value)}\n`;
  });
  return lines.length > 0 ? lineDirective(1, "<defines>") + lines.join("") : "";
}

export function checkedStructs(structs: readonly Struct[] = []): Struct[] {
  return listOf("structs", structs, (entry, name) => {
    if (!isStruct(entry)) throw invalid(name, entry, "a struct()");
    return entry;
  });
}

export function assemble(source: string, settings: SourceOptions, defaultOptions: string): BuildInput {
  const { defines = {}, options = "", file } = settings;
  const includes = listOf("includes", settings.includes ?? [], (folder, name) => text(name, folder));
  const inlined = inlineIncludes(text("source", source), {
    includes,
    file: file === undefined ? file : text("file", file),
  });
  const declarations = checkedStructs(settings.structs).map((entry) => entry.declaration);
  const head =
    (declarations.length > 0 ? lineDirective(1, "<structs>") + declarations.join("") : "") + defineLines(defines);
  // What could not be inlined is left to the driver. Most drivers split a folder's name at its spaces.
  const folders = inlined.complete
    ? []
    : includes.filter((folder) => /^[^\s"]+$/.test(folder)).map((folder) => `-I ${folder}`);
  const line = [defaultOptions, text("options", options), ...folders].filter(Boolean).join(" ");
  const whole = head + inlined.text;
  const readsMore = !inlined.complete || /(^|\s)(--?(include|imacros)|@)/.test(line);
  return { text: whole, options: line, cacheable: !readsMore && !/__(DATE|TIME|TIMESTAMP)__/.test(whole + line) };
}
