import { isSpirv, warmUp } from "../../core/internal.ts";
import { failure } from "../../errors.ts";
import {
  buildProgram,
  buildProgramAsync,
  createProgram,
  createProgramFromBinaries,
  createProgramFromIL,
  getProgramBinaries,
  type Program,
  platformInfo,
  programBuildInfo,
  type Result,
  releaseProgram,
  unwrap,
} from "../../index.ts";
import type { Runtime } from "../runtime.ts";
import { formatDiagnostics } from "./diagnostics.ts";
import { cacheKey } from "./disk-cache.ts";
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

/** Changes when entries of earlier releases must not be used. */
const ENTRY_FORMAT = 1;
/** Variables through which drivers take more compiler options, or another target. */
const DRIVER_VARIABLES = /^(POCL|OCLGRIND|CL_CONFIG|AMD_OCL|GPU|HSA|IGC|NEO|CUDA|__NV|RUSTICL|CLC|CLVK)_/;

function keyOf({ cache, info }: Runtime, input: BuildInput): string | undefined {
  if (cache === undefined || !input.cacheable) return undefined;
  const platform = unwrap(platformInfo(info.platform));
  const driver = [
    platform.name,
    platform.version,
    info.name,
    info.vendor,
    info.version,
    info.driverVersion,
    info.extensions,
  ];
  const variables = Object.keys(process.env)
    .filter((name) => DRIVER_VARIABLES.test(name))
    .sort();
  // A CPU driver compiles for the very processor, which its device name does not always tell.
  const processor = info.deviceType === "cpu" ? [info.nativeVectorWidthChar, info.nativeVectorWidthFloat] : [];
  return cacheKey(
    ENTRY_FORMAT,
    driver,
    processor,
    variables.map((name) => [name, process.env[name]]),
    input.options,
    input.text,
  );
}

function fromBinary({ context, device }: Runtime, bytes: Uint8Array, options: string): Result<Program> {
  const program = createProgramFromBinaries(context, [{ device, bytes }]);
  if (!program.ok) return program;
  const built = buildProgram(program.value, [device], options);
  if (!built.ok) releaseProgram(program.value);
  return built.ok ? program : built;
}

/** An entry is the log, a NUL, and the binary. */
function fromCache(runtime: Runtime, key: string | undefined, options: string): Built | undefined {
  const entry = key === undefined ? undefined : runtime.cache?.get(key);
  if (entry === undefined) return undefined;
  const logEnd = entry.indexOf(0);
  const program = fromBinary(runtime, entry.subarray(logEnd + 1), options);
  if (!program.ok) return undefined;
  return { program: runtime.own(program), log: new TextDecoder().decode(entry.subarray(0, logEnd)), key, cached: true };
}

/** Throws a failed build's error, with the user's own files and lines in it. */
function check(program: Program, built: Result<void>, { text }: BuildInput): void {
  if (built.ok) return;
  releaseProgram(program);
  if (built.error.kind !== "BuildError") throw built.error;
  const log = formatDiagnostics(built.error.log, text);
  const hasPlace = /:\d+:\d+: /.test(log);
  throw failure("BuildError", hasPlace ? `The program did not compile.\n${log}` : built.error.message, { log });
}

function conclude(runtime: Runtime, program: Program, key: string | undefined, { text }: BuildInput): Built {
  const log = formatDiagnostics(unwrap(programBuildInfo(program, runtime.device)).log, text);
  const binaries = key === undefined ? undefined : getProgramBinaries(program);
  const bytes = binaries?.ok ? binaries.value[0]?.bytes : undefined;
  if (key !== undefined && bytes) runtime.cache?.set(key, Buffer.concat([Buffer.from(`${log}\0`), bytes]));
  return { program, log, key, cached: false };
}

/** PoCL would replay the log of any earlier build that was the same after preprocessing, with that build's lines. */
export function distinctOptions({ text, options }: BuildInput): string {
  return `-D BUN_OPENCL_TEXT_${Bun.hash(text).toString(16)} ${options}`;
}

export function build(runtime: Runtime, input: BuildInput): Built {
  const key = keyOf(runtime, input);
  const options = distinctOptions(input);
  const cached = fromCache(runtime, key, options);
  if (cached) return cached;
  const program = runtime.own(createProgram(runtime.context, input.text));
  check(program, buildProgram(program, [runtime.device], options), input);
  return conclude(runtime, program, key, input);
}

export async function buildAsync(runtime: Runtime, input: BuildInput): Promise<Built> {
  const key = keyOf(runtime, input);
  const options = distinctOptions(input);
  const cached = fromCache(runtime, key, options);
  if (cached) return cached;
  const program = runtime.own(createProgram(runtime.context, input.text));
  const built = await buildProgramAsync(program, [runtime.device], options);
  runtime.live();
  check(program, built, input);
  await warmUp(program, key !== undefined);
  return conclude(runtime.live(), program, key, input);
}

/** Builds SPIR-V, or a binary that `CompiledProgram.binary` gave. */
export function buildBinary(runtime: Runtime, bytes: Uint8Array, options: string): Built {
  const program = runtime.own(
    isSpirv(bytes) ? createProgramFromIL(runtime.context, bytes) : fromBinary(runtime, bytes, options),
  );
  if (isSpirv(bytes)) {
    check(program, buildProgram(program, [runtime.device], options), { text: "", options, cacheable: false });
  }
  return { program, log: "", key: undefined, cached: false };
}
