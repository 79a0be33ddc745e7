// Builds a prepared source for an opened device, through the disk cache.

import type { Steps } from "../../core/internal.ts";
import { binarySteps, buildSteps, builtProgram, isSpirv, quirksOf, typeSteps } from "../../core/internal.ts";
import { failure, isOpenCLError, type OpenCLError } from "../../errors.ts";
import {
  createProgram,
  createProgramFromBinaries,
  createProgramFromIL,
  type Program,
  programBuildInfo,
  type Result,
  unwrap,
} from "../../index.ts";
import { isGenerated } from "../../layout/index.ts";
import { attempt } from "../../result.ts";
import type { Runtime } from "../runtime.ts";
import { type CacheEntry, decodeEntry, encodeEntry, keyOf } from "./cache-entry.ts";
import { deferBinary } from "./deferred-binaries.ts";
import { firstError, formatDiagnostics } from "./diagnostics.ts";
import type { BuildInput } from "./source.ts";

/** A program that is ready for its kernels to be made. */
export interface Built {
  readonly program: Program;
  /** The compiler's warnings. */
  readonly log: string;
  /** Its cache key, if it has one. */
  readonly key: string | undefined;
  readonly cached: boolean;
}

const NO_BINARY = new Uint8Array();
/** How compilers begin to say that a name is no type. */
export const UNKNOWN_TYPE = /unknown type name|undeclared identifier|incomplete (?:definition of )?type/;

/** Builds a new program, and releases it if that fails. */
function* built(runtime: Runtime, created: Result<Program>, options: string): Steps<Program> {
  using onFailure = new DisposableStack();
  const program = onFailure.use(runtime.own(created));
  yield;
  runtime.live();
  yield* buildSteps(program, [runtime.device], options);
  runtime.live();
  onFailure.move();
  return program;
}

/** A failed build's error, with the user's own files and lines in it. */
function explained(error: OpenCLError<"BuildError">, { text, explain }: BuildInput): OpenCLError {
  const first = firstError(error.log, text);
  const mismatch = first && !UNKNOWN_TYPE.test(first.message) && explain(first.source ?? "", first.column);
  if (mismatch) {
    const advice = "Give both the same fields in the same order, and keep packing and macros away from the struct.";
    return failure("InvalidArgument", `${mismatch}. ${advice}`);
  }
  const log = formatDiagnostics(error.log, text);
  return failure("BuildError", /:\d+:\d+: /.test(log) ? `The program did not compile.\n${log}` : error.message, {
    log,
  });
}

function* fromSource(runtime: Runtime, input: BuildInput): Steps<Program> {
  try {
    return yield* built(runtime, createProgram(runtime.context, input.text), input.options);
  } catch (thrown) {
    throw isOpenCLError(thrown) && thrown.kind === "BuildError" ? explained(thrown, input) : thrown;
  }
}

/** Loads SPIR-V, or a sealed binary. */
export function fromBinary(runtime: Runtime, bytes: Uint8Array, options: string): Steps<Program> {
  const { context, device } = runtime;
  return built(
    runtime,
    isSpirv(bytes) ? createProgramFromIL(context, bytes) : createProgramFromBinaries(context, [{ device, bytes }]),
    options,
  );
}

/** Undefined if the driver refuses the entry's binary. */
function* fromEntry(runtime: Runtime, entry: CacheEntry, input: BuildInput): Steps<Program | undefined> {
  try {
    const program = yield* entry.binary.length > 0
      ? fromBinary(runtime, entry.binary, input.options)
      : fromSource(runtime, input);
    const state = builtProgram(program);
    state.source = input.text;
    state.setParameters(entry.parameters);
    return program;
  } catch (thrown) {
    if (isOpenCLError(thrown) && !runtime.closed) return undefined;
    throw thrown;
  }
}

export function* build(runtime: Runtime, input: BuildInput): Steps<Built> {
  const { cache, device } = runtime;
  const key = keyOf(runtime, input);
  const stored = key === undefined ? undefined : cache?.get(key);
  const found = stored && attempt(() => decodeEntry(stored));
  yield;
  let entry = found?.ok ? found.value : undefined;
  let program = entry && (yield* fromEntry(runtime.live(), entry, input));
  const cached = program !== undefined;
  const defersBinary = quirksOf(device).generatesCodeForBinary;
  if (entry === undefined || program === undefined) {
    program = yield* fromSource(runtime.live(), input);
    const state = builtProgram(program);
    const log = formatDiagnostics(unwrap(programBuildInfo(program, device)).log, input.text);
    // The package passes its own kernels the right arrays, so those need no check.
    yield* typeSteps(state, { structs: input.structs, skipsPointers: isGenerated(input.text) });
    runtime.live();
    const binary = key === undefined || defersBinary ? undefined : yield* binarySteps(program);
    entry = { log, parameters: [...state.parameters], binary: binary ?? NO_BINARY };
    if (cache && key && (binary || defersBinary)) yield* cache.setSteps(key, encodeEntry(entry));
    runtime.live();
  }
  if (cache && key && defersBinary && entry.binary.length === 0) deferBinary(program, { cache, key, entry, input });
  builtProgram(program).isSelfContained = input.cacheable;
  return { program, log: entry.log, key, cached };
}
