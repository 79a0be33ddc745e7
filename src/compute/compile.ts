// From a source and its options to a program with typed kernels.

import { checkKeys, hostView } from "../check.ts";
import { quirksOf, runSteps, runStepsAsync, type Steps } from "../core/internal.ts";
import { invalid, isOpenCLError } from "../errors.ts";
import { type Built, build, fromBinary, UNKNOWN_TYPE } from "./program/build.ts";
import { checkedLoadOptions } from "./program/load-options.ts";
import {
  type CompiledProgram,
  type CompileOptions,
  checkedSignatures,
  type LoadOptions,
  withKernels,
} from "./program/program.ts";
import { checkedStructs, prepareSource } from "./program/source.ts";
import type { Runtime } from "./runtime.ts";

const LOAD_KEYS = ["signature", "structs", "options"] as const;
const COMPILE_KEYS = [...LOAD_KEYS, "includes", "defines", "file"] as const;

/** Those of `names` that a failed build did not know as types. */
function unknownTypes(thrown: unknown, names: readonly string[]): string[] {
  const log = isOpenCLError(thrown) && thrown.kind === "BuildError" ? thrown.log : "";
  return names.filter((name) => new RegExp(`(${UNKNOWN_TYPE.source}) '(struct )?${name}'`).test(log));
}

function* compileSteps(runtime: Runtime, source: string, options: CompileOptions): Steps<CompiledProgram> {
  const { buildOptions } = runtime.live();
  const input = prepareSource(source, checkKeys("options", options, COMPILE_KEYS), buildOptions);
  const signatures = checkedSignatures(options.signature);
  yield;
  let built: Built;
  try {
    built = yield* build(runtime, input);
  } catch (thrown) {
    // The source's own declaration of a struct may be in a dead branch of an `#if`, such as one for the host.
    const undeclared = unknownTypes(thrown, input.declaredBySource);
    if (undeclared.length === 0) throw thrown;
    built = yield* build(runtime, prepareSource(source, options, buildOptions, undeclared));
  }
  return yield* withKernels(runtime, built, { signatures, structs: input.structs });
}

export function compile(runtime: Runtime, source: string, options: CompileOptions = {}): CompiledProgram {
  return runSteps(compileSteps(runtime, source, options));
}

export function compileAsync(runtime: Runtime, source: string, options: CompileOptions = {}): Promise<CompiledProgram> {
  return runStepsAsync(compileSteps(runtime, source, options), quirksOf(runtime.live().device));
}

export function load(runtime: Runtime, binary: Uint8Array, options: LoadOptions): CompiledProgram {
  const { buildOptions } = runtime.live();
  if (!(binary instanceof Uint8Array)) throw invalid("binary", binary, "a Uint8Array");
  const { signature, structs, options: given } = checkKeys("options", options, LOAD_KEYS);
  const declarations = { signatures: checkedSignatures(signature), structs: checkedStructs(structs) };
  const bytes = hostView("binary", binary);
  const program = runSteps(fromBinary(runtime, bytes, `${buildOptions} ${checkedLoadOptions(bytes, given)}`));
  return runSteps(withKernels(runtime, { program, log: "", key: undefined, cached: false }, declarations));
}
