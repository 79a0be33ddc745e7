// Builds a prepared source for an opened device, through the disk cache.

import {
  binarySteps,
  buildSteps,
  builtProgram,
  isSpirv,
  quirksOf,
  type Steps,
  typeSteps,
} from "../../core/internal.ts";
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
import type { Runtime } from "../runtime.ts";
import { type CacheEntry, encodeEntry, keyOf, readEntry } from "./cache-entry.ts";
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

/** A built program, and what the cache holds of it or would hold. */
type WithEntry = readonly [program: Program, entry: CacheEntry];

/** Undefined if there is no entry, or the driver refuses its binary. */
function* fromCache(runtime: Runtime, input: BuildInput, key: string): Steps<WithEntry | undefined> {
  const entry = readEntry(runtime.cache?.get(key));
  if (entry === undefined) return undefined;
  yield;
  try {
    const steps =
      entry.binary.length > 0 ? fromBinary(runtime, entry.binary, input.options) : fromSource(runtime, input);
    const program = yield* steps;
    const state = builtProgram(program);
    state.source = input.text;
    state.setParameters(entry.parameters);
    return [program, entry];
  } catch (thrown) {
    if (isOpenCLError(thrown)) return undefined;
    throw thrown;
  }
}

/** Compiles the source, asks what its types mean, and stores the outcome under `key` if there is one. */
function* fromCompiler(runtime: Runtime, input: BuildInput, key: string | undefined): Steps<WithEntry> {
  const { cache, device } = runtime.live();
  const program = yield* fromSource(runtime, input);
  const state = builtProgram(program);
  const log = formatDiagnostics(unwrap(programBuildInfo(program, device)).log, input.text);
  // The package passes its own kernels the right arrays, so those need no check.
  yield* typeSteps(state, { structs: input.structs, skipsPointers: isGenerated(input.text) });
  runtime.live();
  const entry = { log, parameters: [...state.parameters], binary: NO_BINARY };
  if (cache === undefined || key === undefined) return [program, entry];
  const binary = quirksOf(device).generatesCodeForBinary ? NO_BINARY : yield* binarySteps(program);
  if (binary) yield* cache.setSteps(key, encodeEntry({ ...entry, binary }));
  return [program, entry];
}

export function* build(runtime: Runtime, input: BuildInput): Steps<Built> {
  const key = keyOf(runtime.live(), input);
  const found = key === undefined ? undefined : yield* fromCache(runtime, input, key);
  const [program, entry] = found ?? (yield* fromCompiler(runtime, input, key));
  const { cache, device } = runtime.live();
  builtProgram(program).isSelfContained = input.cacheable;
  const lacksBinary = quirksOf(device).generatesCodeForBinary && entry.binary.length === 0;
  if (cache && key && lacksBinary) deferBinary(program, { cache, key, entry, input });
  return { program, log: entry.log, key, cached: found !== undefined };
}
