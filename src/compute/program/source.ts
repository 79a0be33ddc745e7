// Turns a source and its options into the one text and the one line of options that the driver is given.

import { listOf, text } from "../../check.ts";
import { assemble, defineLines } from "../../codegen/index.ts";
import { invalid } from "../../errors.ts";
import { type CheckedStructs, isStruct, type Struct, withStructs } from "../../layout/index.ts";
import { checkedDefines, DEFINES_FILE, withoutModuleDefines } from "./defines.ts";
import { includeFlags } from "./include-flags.ts";
import { inlineIncludes } from "./includes.ts";

/** What goes into a build besides the source. */
export interface SourceOptions<Structs extends readonly Struct[] = readonly Struct[]> {
  /** Folders for `#include`. */
  readonly includes?: readonly string[];
  /** Macros. A string is OpenCL C of one line, and a boolean is 1 or 0. */
  readonly defines?: Readonly<Record<string, number | bigint | boolean | string>>;
  /** Compiler options, such as `"-cl-mad-enable"`. */
  readonly options?: string;
  /** Parameters of these types are typed, and take objects. Each is declared ahead of a source that lacks it. */
  readonly structs?: Structs;
  /** The source's name in build errors. If it is a path, quoted includes are first looked for beside it. */
  readonly file?: string;
}

/** Exactly what the driver is given, and what is known of the structs in it. */
export interface BuildInput extends Pick<CheckedStructs, "structs" | "declaredBySource" | "explain"> {
  readonly text: string;
  readonly options: string;
  /** Nothing but the text and the options decides the binary. */
  readonly cacheable: boolean;
}

export function checkedStructs(structs: readonly Struct[] = []): Struct[] {
  return listOf("structs", structs, (entry, name) => {
    if (!isStruct(entry)) throw invalid(name, entry, "a struct()");
    return entry;
  });
}

/** The values of a compiler option such as `-I`, whether quoted or not. */
function valuesOf(flag: "-D" | "-I", options: string): string[] {
  const found = options.matchAll(new RegExp(String.raw`(?<!\S)${flag}\s*(?:"([^"]*)"|(\S+))`, "g"));
  return Array.from(found, ([, quoted, plain]) => quoted ?? (plain as string));
}

/** Whether the compiler may read files in places that `inlineIncludes` does not look at. */
function readsUnseenFiles(options: string, source: string): boolean {
  const hasOtherFolders =
    /(?<!\S)-i(system|quote|dirafter)/.test(options) || process.env.CPATH || process.env.C_INCLUDE_PATH;
  return (
    /(?<!\S)(--?(include|imacros)|@)/.test(options) || (Boolean(hasOtherFolders) && /(#\s*|__has_)include/.test(source))
  );
}

/** `alwaysDeclared` names structs to declare ahead of the source even if it seems to declare them itself. */
export function prepareSource(
  source: string,
  settings: SourceOptions,
  deviceOptions: string,
  alwaysDeclared: readonly string[] = [],
): BuildInput {
  const { defines: givenDefines = {}, options: givenOptions = "", includes = [], file } = settings;
  const defines = checkedDefines(givenDefines);
  const options = `${deviceOptions} ${text("options", givenOptions)}`;
  const inlined = inlineIncludes(text("source", source), {
    includes: listOf("includes", includes, (folder, name) => text(name, folder)),
    optionFolders: valuesOf("-I", options),
    file: file === undefined ? file : text("file", file),
  });
  const macros = [...Object.keys(defines), ...valuesOf("-D", options).map((macro) => macro.replace(/\W.*/, ""))];
  const {
    before,
    source: body,
    after,
    ...structs
  } = withStructs(withoutModuleDefines(inlined.text, macros), checkedStructs(settings.structs), alwaysDeclared);
  const whole = assemble({
    "<structs>": before,
    [DEFINES_FILE]: defineLines(defines),
    "<source>": body,
    "<layouts>": after,
  });
  // PoCL would replay the log of any earlier build that was the same after preprocessing, with that build's lines.
  const distinct = `-D BUN_OPENCL_TEXT_${Bun.hash(whole).toString(16)}`;
  const readsFiles = inlined.driverFolders !== undefined || readsUnseenFiles(options, whole);
  return {
    ...structs,
    text: whole,
    options: [distinct, ...includeFlags(inlined.driverFolders ?? []), options].join(" "),
    cacheable: !readsFiles && !/__(DATE|TIME|TIMESTAMP)__/.test(whole + options),
  };
}
