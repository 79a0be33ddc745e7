// Drivers report a typedef or a struct by its name alone, and PoCL accepts an argument of any size for one. Rather
// than guess, ask the compiler: build the source again with one more kernel, which writes down what each name means.
// Where that fails (no source, an incomplete type), the name stays unknown.

import { isOpenCLError } from "../../errors.ts";
import { type Address, CL, call, cl, create, cString, word, words } from "../../ffi/index.ts";
import { ENABLE_FLOAT_TYPES, NO_WARNINGS, NUMERIC_TYPES, SCALARS, type ScalarName } from "../../layout/index.ts";
import type { DeviceState } from "../device/device.ts";
import { Native } from "../object/native.ts";
import { baseName, type KernelParameter, parametersOf, withType } from "./parameters.ts";
import { deviceArguments, type ProgramState, programFromSource } from "./program.ts";
import { runSteps, type Steps } from "./steps.ts";

const PROBE_KERNEL = "bun_opencl_describe_types";
const BUILT_IN_NAMES = [...NUMERIC_TYPES.keys(), "sampler_t", "queue_t"];
/** What a name may stand for. `float[]` matches an array of floats of any length. */
const CANDIDATES = [...BUILT_IN_NAMES, ...Object.keys(SCALARS).map((scalar) => `${scalar}[]`)];

const hasType = (candidate: string): string => {
  if (candidate.startsWith("half")) return candidate === "half" ? "1" : "defined(cl_khr_fp16)";
  if (candidate.startsWith("double")) return "defined(cl_khr_fp64)";
  return candidate === "queue_t" ? "__OPENCL_C_VERSION__ == 200 || defined(__opencl_c_device_enqueue)" : "1";
};

/** A parameter's type, or the type that it points to, as C spells it. Drivers put an array's address space in front. */
function nameOf({ typeName = "" }: KernelParameter): string {
  return baseName(typeName).replace(/^(__(global|constant|local) |const |volatile )+/, "");
}

/** Whether the driver gave only a name for the parameter's type, which the compiler can be asked about. */
export function isUnresolved(parameter: KernelParameter): boolean {
  const { kind, typeName = "", byteSize } = parameter;
  // A typedef that hides a pointer does not name what it points to.
  const isNamed = kind === "value" || kind === "pipe" || typeName.endsWith("*");
  return (
    isNamed && byteSize === undefined && /^(?!void\b)(struct |union |enum )?\w+ ?(\[\d+\])*$/.test(nameOf(parameter))
  );
}

/** A kernel that writes, for each name, its size and its index in CANDIDATES or -1. */
function probeKernel(names: readonly string[]): string {
  // The driver's names are those after preprocessing, so no macro of the source, such as `float`, may change them again.
  const identifiers = new Set([
    ...BUILT_IN_NAMES,
    "void",
    "sizeof",
    ...names.flatMap((name) => name.match(/\b[a-z_]\w*/gi) ?? []),
  ]);
  const answer = (name: string, index: number): string[] => [
    `bun_opencl_out[${index}] = (int2)((int)sizeof(${name}),`,
    ...CANDIDATES.flatMap((candidate, which) => [
      `#if defined(__clang__) && !defined(__cplusplus) && (${hasType(candidate)})`,
      `__builtin_types_compatible_p(${name}, ${candidate}) ? ${which} :`,
      "#endif",
    ]),
    "-1);",
  ];
  return [
    "\n",
    ...Array.from(identifiers, (identifier) => `#undef ${identifier}`),
    ENABLE_FLOAT_TYPES,
    `__kernel void ${PROBE_KERNEL}(__global int2* bun_opencl_out) {`,
    ...names.flatMap(answer),
    "}\n",
  ].join("\n");
}

/** What one name stands for. `candidate` is absent for a type of the program's own, such as a struct. */
interface Answer {
  readonly byteSize: number;
  readonly candidate?: string | undefined;
}

/** Builds and runs the probe, and gives each name's answer. There are none if the compiler refuses. */
function* probe(program: ProgramState, names: readonly string[]): Steps<[string, Answer][] | undefined> {
  const device = program.builtFor[0] as DeviceState;
  const built = programFromSource(program.context, NO_WARNINGS + program.source + probeKernel(names));
  // The last release frees the compiled code, which takes long enough to be a step of its own.
  built.retain();
  try {
    using _handle = built.handle;
    const options = cString(program.options);
    const status = yield ["clBuildProgram", built.address, ...deviceArguments([device]), options, null, null];
    return status === 0 ? yield* runProbe(built, device, names) : undefined;
  } finally {
    yield ["clReleaseProgram", built.address];
  }
}

function* runProbe(built: ProgramState, device: DeviceState, names: readonly string[]): Steps<[string, Answer][]> {
  const { context } = built;
  using owned = new DisposableStack();
  const own = (address: Address, destroy: (address: Address) => unknown): Address =>
    owned.use(new Native(address, destroy)).address;
  const answers = new Int32Array(2 * names.length);
  const kernel = own(create("clCreateKernel", built.address, cString(PROBE_KERNEL)), cl.clReleaseKernel);
  const queue = own(create("clCreateCommandQueue", context.address, device.address, 0), cl.clReleaseCommandQueue);
  const buffer = own(
    create("clCreateBuffer", context.address, CL.MEM_WRITE_ONLY, answers.byteLength, null),
    cl.clReleaseMemObject,
  );
  call("clSetKernelArg", kernel, 0, 8, word(buffer));
  // PoCL compiles once more here.
  const status = yield ["clEnqueueNDRangeKernel", queue, kernel, 1, null, words([1]), words([1]), 0, null, null];
  if (status !== 0 || (yield ["clFinish", queue]) !== 0) return [];
  call("clEnqueueReadBuffer", queue, buffer, CL.TRUE, 0, answers.byteLength, answers, 0, null, null);
  return names.map((name, index) => {
    const [byteSize = 0, which = -1] = answers.subarray(2 * index);
    return [name, { byteSize, candidate: CANDIDATES[which] }];
  });
}

/** One incomplete type fails the whole probe. Each half is then asked about apart, so that the others get answers. */
function* answersFor(program: ProgramState, names: readonly string[]): Steps<[string, Answer][]> {
  const answers = yield* probe(program, names);
  if (answers || names.length === 1) return answers ?? [];
  const half = names.length >> 1;
  return [...(yield* answersFor(program, names.slice(0, half))), ...(yield* answersFor(program, names.slice(half)))];
}

function withAnswer(parameter: KernelParameter, { byteSize, candidate = "" }: Answer): KernelParameter {
  if (candidate.endsWith("[]")) return { ...parameter, byteSize, arrayOf: candidate.slice(0, -2) as ScalarName };
  return withType({ ...parameter, byteSize }, candidate);
}

/** Ways to spare the probe's build. */
export interface ProbeOptions {
  /** Structs whose sizes the caller knows. */
  readonly structs?: readonly { readonly name: string; readonly byteSize: number }[];
  /** Leave unknown what `global` and `constant` pointers point to. Only checks need that, and not the launch itself. */
  readonly skipsPointers?: boolean;
}

/** Looks up the parameters of every kernel of a built program, and what its own type names stand for. */
export function* typeSteps(program: ProgramState, { structs = [], skipsPointers }: ProbeOptions = {}): Steps<void> {
  if (program.typesResolved) return;
  program.typesResolved = true;
  using _held = program.native.hold();
  const answers = new Map<string, Answer>();
  for (const { name, byteSize } of structs) answers.set(name, { byteSize }).set(`struct ${name}`, { byteSize });
  try {
    const names = new Set<string>();
    for (const kernel of program.kernelNames()) {
      for (const parameter of parametersOf(program, kernel).filter(isUnresolved)) {
        if (!answers.has(nameOf(parameter)) && !(skipsPointers && parameter.kind === "pointer"))
          names.add(nameOf(parameter));
      }
      yield;
    }
    if (names.size > 0 && program.source !== undefined) {
      for (const [name, answer] of yield* answersFor(program, [...names])) answers.set(name, answer);
    }
  } catch (thrown) {
    if (!isOpenCLError(thrown)) throw thrown;
  }
  const resolved = (parameter: KernelParameter): KernelParameter => {
    const answer = isUnresolved(parameter) && answers.get(nameOf(parameter));
    return answer ? withAnswer(parameter, answer) : parameter;
  };
  for (const [name, parameters] of program.parameters) program.parameters.set(name, parameters.map(resolved));
}

export function resolveTypes(program: ProgramState): void {
  runSteps(typeSteps(program));
}
