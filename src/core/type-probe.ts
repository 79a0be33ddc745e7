import { type Arguments, call, create, invoke } from "../ffi/call.ts";
import { CL } from "../ffi/constants.ts";
import { cl } from "../ffi/loader.ts";
import { cString, word } from "../ffi/marshal.ts";
import type { Address } from "../ffi/symbols.ts";
import { invokeOnThread } from "../ffi/thread.ts";
import { NUMERIC_TYPES } from "../layout/elements.ts";
import { attempt, attemptAsync } from "../result.ts";
import type { DeviceState } from "./device.ts";
import { Native } from "./native.ts";
import { baseName, type KernelParameter, parametersOf, withType } from "./parameters.ts";
import { deviceArguments, type ProgramState, programFromSource } from "./program.ts";

// Drivers report a typedef or a struct by its name alone, and PoCL accepts an argument of any size for one. Rather
// than guess, ask the compiler: build the source again with one more kernel, which writes down what each name means.
// Where that fails (no source, an incomplete type), the names stay unknown.

const PROBE_KERNEL = "bun_opencl_describe_types";
const CANDIDATES = [...NUMERIC_TYPES.keys(), "sampler_t"];
const NEEDED_EXTENSION: Readonly<Record<string, string>> = { half: "cl_khr_fp16", double: "cl_khr_fp64" };

export function isUnresolved({ kind, typeName, byteSize }: KernelParameter): boolean {
  const hasElements = kind === "value" || kind === "pointer" || kind === "local";
  return (
    hasElements && byteSize === undefined && /^(?!void\b)(struct |union |enum )?\w+$/.test(baseName(typeName ?? ""))
  );
}

function probeKernel(names: readonly string[], device: DeviceState): string {
  const comparisons = CANDIDATES.flatMap((candidate, index) => {
    const extension = NEEDED_EXTENSION[candidate.replace(/\d+$/, "")];
    return extension && !device.facts.extensions.includes(extension)
      ? []
      : `__builtin_types_compatible_p(T, ${candidate}) ? ${index} :`;
  });
  const enabled = Object.values(NEEDED_EXTENSION).filter((extension) => device.facts.extensions.includes(extension));
  return [
    "\n",
    ...enabled.map((extension) => `#pragma OPENCL EXTENSION ${extension} : enable`),
    "#ifdef __clang__",
    `#define BUN_OPENCL_WHICH(T) (${comparisons.join(" ")} -1)`,
    "#else",
    "#define BUN_OPENCL_WHICH(T) -1",
    "#endif",
    `__kernel void ${PROBE_KERNEL}(__global int2* bun_opencl_out) {`,
    ...names.map(
      (name, index) => `bun_opencl_out[${index}] = (int2)((int)sizeof(${name}), BUN_OPENCL_WHICH(${name}));`,
    ),
    "}\n",
  ].join("\n");
}

/** The steps, with each blocking call yielded, so that it can run on this thread or on another. */
function* probe(program: ProgramState): Generator<BlockingCall, void, number> {
  const unresolved = program.kernelNames().flatMap((name) => parametersOf(program, name).filter(isUnresolved));
  const names = [...new Set(unresolved.map((parameter) => baseName(parameter.typeName as string)))];
  if (names.length === 0 || program.source === undefined) return;
  const { context } = program;
  const device = program.builtFor[0] as DeviceState;
  using owned = new DisposableStack();
  const own = (address: Address, destroy: (address: Address) => unknown): Address =>
    owned.use(new Native(address, destroy)).address;
  const built = programFromSource(context, program.source + probeKernel(names, device));
  owned.use(built.handle);
  if (
    (yield [
      "clBuildProgram",
      built.address,
      ...deviceArguments([device]),
      cString(`${program.options} -w`.trim()),
      null,
      null,
    ]) !== 0
  )
    return;
  const answers = new Int32Array(2 * names.length);
  const kernel = own(create("clCreateKernel", built.address, cString(PROBE_KERNEL)), cl.clReleaseKernel);
  const queue = own(create("clCreateCommandQueue", context.address, device.address, 0), cl.clReleaseCommandQueue);
  const buffer = own(
    create("clCreateBuffer", context.address, CL.MEM_WRITE_ONLY, answers.byteLength, null),
    cl.clReleaseMemObject,
  );
  call("clSetKernelArg", kernel, 0, 8, word(buffer));
  // PoCL compiles once more here.
  if ((yield ["clEnqueueNDRangeKernel", queue, kernel, 1, null, word(1).slice(), word(1).slice(), 0, null, null]) !== 0)
    return;
  if ((yield ["clFinish", queue]) !== 0) return;
  call("clEnqueueReadBuffer", queue, buffer, CL.TRUE, 0, answers.byteLength, answers, 0, null, null);
  const resolved = (parameter: KernelParameter): KernelParameter => {
    if (!isUnresolved(parameter)) return parameter;
    const [byteSize, which = -1] = answers.subarray(2 * names.indexOf(baseName(parameter.typeName as string)));
    return withType({ ...parameter, byteSize }, CANDIDATES[which] ?? "");
  };
  for (const [name, parameters] of program.parameters) program.parameters.set(name, parameters.map(resolved));
}

type BlockingName = "clBuildProgram" | "clEnqueueNDRangeKernel" | "clFinish";
type BlockingCall = { [Name in BlockingName]: [Name, ...Arguments<Name>] }[BlockingName];

/** Looks up the parameters of every kernel of a built program, and what its own type names stand for. */
export function resolveTypes(program: ProgramState): void {
  if (program.typesResolved) return;
  program.typesResolved = true;
  attempt(() => {
    const steps = probe(program);
    for (let step = steps.next(); !step.done; ) {
      const [name, ...args] = step.value;
      step = steps.next(invoke(name, ...args));
    }
  });
}

export async function resolveTypesAsync(program: ProgramState): Promise<void> {
  using _held = program.native.hold();
  await attemptAsync(async () => {
    const steps = probe(program);
    for (let step = steps.next(); !step.done; ) {
      const [name, ...args] = step.value;
      step = steps.next(await invokeOnThread(name, ...args));
    }
  });
  program.typesResolved = true;
}
