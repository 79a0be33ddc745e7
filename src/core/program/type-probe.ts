import type { Address } from "../../ffi/index.ts";
import { type Arguments, CL, call, cl, create, cString, invoke, invokeOnThread, word, words } from "../../ffi/index.ts";
import { ENABLE_FLOAT_TYPES, NO_WARNINGS, NUMERIC_TYPES } from "../../layout/index.ts";
import { attempt, attemptAsync } from "../../result.ts";
import type { DeviceState } from "../device/device.ts";
import { Native } from "../object/native.ts";
import { baseName, type KernelParameter, parametersOf, withType } from "./parameters.ts";
import { deviceArguments, type ProgramState, programFromSource } from "./program.ts";

// Drivers report a typedef or a struct by its name alone, and PoCL accepts an argument of any size for one. Rather
// than guess, ask the compiler: build the source again with one more kernel, which writes down what each name means.
// Where that fails (no source, an incomplete type), the names stay unknown.

const PROBE_KERNEL = "bun_opencl_describe_types";
const CANDIDATES = [...NUMERIC_TYPES.keys(), "sampler_t", "queue_t"];
/** The types that not every compiler has, by when it does. */
const CONDITIONS: Readonly<Record<string, string>> = {
  half: "defined(cl_khr_fp16)",
  double: "defined(cl_khr_fp64)",
  queue_t: "__OPENCL_C_VERSION__ == 200 || defined(__opencl_c_device_enqueue)",
};

export function isUnresolved({ kind, typeName = "", byteSize }: KernelParameter): boolean {
  // A typedef that hides a pointer does not name what it points to.
  const isNamed = kind === "value" || kind === "pipe" || typeName.endsWith("*");
  return isNamed && byteSize === undefined && /^(?!void\b)(struct |union |enum )?\w+$/.test(baseName(typeName));
}

/** A kernel that writes, for each name, its size and its index in CANDIDATES or -1. */
function probeKernel(names: readonly string[]): string {
  const answer = (name: string, index: number): string[] => [
    `bun_opencl_out[${index}] = (int2)((int)sizeof(${name}),`,
    ...CANDIDATES.flatMap((candidate, which) => [
      `#if defined(__clang__) && (${CONDITIONS[candidate.replace(/\d+$/, "")] ?? 1})`,
      `__builtin_types_compatible_p(${name}, ${candidate}) ? ${which} :`,
      "#endif",
    ]),
    "-1);",
  ];
  return [
    "\n",
    ENABLE_FLOAT_TYPES,
    `__kernel void ${PROBE_KERNEL}(__global int2* bun_opencl_out) {`,
    ...names.flatMap(answer),
    "}\n",
  ].join("\n");
}

type Steps<T> = Generator<BlockingCall, T, number>;

/** Builds and runs the probe, and gives each name's answer. There are none if the compiler refuses. */
function* describe(program: ProgramState, names: readonly string[]): Steps<Map<string, Int32Array> | undefined> {
  const { context } = program;
  const device = program.builtFor[0] as DeviceState;
  using owned = new DisposableStack();
  const own = (address: Address, destroy: (address: Address) => unknown): Address =>
    owned.use(new Native(address, destroy)).address;
  const built = programFromSource(context, NO_WARNINGS + program.source + probeKernel(names));
  owned.use(built.handle);
  const options = cString(program.options);
  if ((yield ["clBuildProgram", built.address, ...deviceArguments([device]), options, null, null]) !== 0) return;
  const answers = new Int32Array(2 * names.length);
  const kernel = own(create("clCreateKernel", built.address, cString(PROBE_KERNEL)), cl.clReleaseKernel);
  const queue = own(create("clCreateCommandQueue", context.address, device.address, 0), cl.clReleaseCommandQueue);
  const buffer = own(
    create("clCreateBuffer", context.address, CL.MEM_WRITE_ONLY, answers.byteLength, null),
    cl.clReleaseMemObject,
  );
  call("clSetKernelArg", kernel, 0, 8, word(buffer));
  // PoCL compiles once more here.
  if ((yield ["clEnqueueNDRangeKernel", queue, kernel, 1, null, words([1]), words([1]), 0, null, null]) !== 0) return;
  if ((yield ["clFinish", queue]) !== 0) return;
  call("clEnqueueReadBuffer", queue, buffer, CL.TRUE, 0, answers.byteLength, answers, 0, null, null);
  return new Map(names.map((name, index) => [name, answers.subarray(2 * index)]));
}

const nameOf = ({ typeName = "" }: KernelParameter): string => baseName(typeName);

/** The steps, with each blocking call yielded, so that it can run on this thread or on another. */
function* probe(program: ProgramState): Steps<void> {
  const unresolved = program.kernelNames().flatMap((name) => parametersOf(program, name).filter(isUnresolved));
  if (unresolved.length === 0 || program.source === undefined) return;
  const names = new Set(unresolved.map(nameOf));
  let answers = yield* describe(program, [...names]);
  // A pointer may be to an incomplete type, which has no size. What is passed by value always has one.
  const byValue = new Set(unresolved.filter(({ kind }) => kind === "value").map(nameOf));
  if (byValue.size > 0 && byValue.size < names.size) answers ??= yield* describe(program, [...byValue]);
  const resolved = (parameter: KernelParameter): KernelParameter => {
    const [byteSize, which = -1] = (isUnresolved(parameter) && answers?.get(nameOf(parameter))) || [];
    return byteSize === undefined ? parameter : withType({ ...parameter, byteSize }, CANDIDATES[which] ?? "");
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
