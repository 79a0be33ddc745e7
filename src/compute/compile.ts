// From a source and its options to a program with typed kernels.

import { checkKeys, hostView, text } from "../check.ts";
import { invalid } from "../errors.ts";
import { build, buildAsync, buildBinary } from "./program/build.ts";
import { CompiledProgram, type CompileOptions, declarationsOf, type LoadOptions } from "./program/program.ts";
import { assemble } from "./program/source.ts";
import type { Runtime } from "./runtime.ts";

const LOAD_KEYS = ["signature", "structs", "options"] as const;
const COMPILE_KEYS = [...LOAD_KEYS, "includes", "defines", "file"] as const;

function prepare(runtime: Runtime, source: string, options: CompileOptions) {
  const input = assemble(source, checkKeys("options", options, COMPILE_KEYS), runtime.live().buildOptions);
  return [input, declarationsOf(options, input.text)] as const;
}

export function compile(runtime: Runtime, source: string, options: CompileOptions = {}): CompiledProgram {
  const [input, declarations] = prepare(runtime, source, options);
  return new CompiledProgram(runtime, build(runtime, input), declarations);
}

export async function compileAsync(
  runtime: Runtime,
  source: string,
  options: CompileOptions = {},
): Promise<CompiledProgram> {
  const [input, declarations] = prepare(runtime, source, options);
  return new CompiledProgram(runtime, await buildAsync(runtime, input), declarations);
}

export function load(runtime: Runtime, binary: Uint8Array, options: LoadOptions): CompiledProgram {
  const { buildOptions } = runtime.live();
  if (!(binary instanceof Uint8Array)) throw invalid("binary", binary, "a Uint8Array");
  const declarations = declarationsOf(checkKeys("options", options, LOAD_KEYS), "");
  const line = `${buildOptions} ${text("options", options.options ?? "")}`;
  return new CompiledProgram(runtime, buildBinary(runtime, hostView("binary", binary), line), declarations);
}
