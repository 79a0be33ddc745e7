import { type Address, CL, cl, create, cString, query, STATUS, word } from "../../ffi/index.ts";
import { NUMERIC_TYPES, type NumericName, type ScalarName } from "../../layout/index.ts";
import { attempt } from "../../result.ts";
import { type Info, number, oneOf, readInfo, someOf, string } from "../object/info.ts";
import { POCL_PREFIX, type ProgramState } from "./program.ts";

const ADDRESS_SPACES = {
  global: CL.KERNEL_ARG_ADDRESS_GLOBAL,
  constant: CL.KERNEL_ARG_ADDRESS_CONSTANT,
  local: CL.KERNEL_ARG_ADDRESS_LOCAL,
  private: CL.KERNEL_ARG_ADDRESS_PRIVATE,
} as const;

const IMAGE_ACCESS = {
  none: CL.KERNEL_ARG_ACCESS_NONE,
  readOnly: CL.KERNEL_ARG_ACCESS_READ_ONLY,
  writeOnly: CL.KERNEL_ARG_ACCESS_WRITE_ONLY,
  readWrite: CL.KERNEL_ARG_ACCESS_READ_WRITE,
} as const;

const QUALIFIERS = {
  const: CL.KERNEL_ARG_TYPE_CONST,
  restrict: CL.KERNEL_ARG_TYPE_RESTRICT,
  volatile: CL.KERNEL_ARG_TYPE_VOLATILE,
  pipe: CL.KERNEL_ARG_TYPE_PIPE,
} as const;

const ARGUMENT_INFO = {
  name: [CL.KERNEL_ARG_NAME, (bytes: Uint8Array) => string(bytes).replace(POCL_PREFIX, "")],
  // NVIDIA leaves "signed char" as it was written.
  typeName: [CL.KERNEL_ARG_TYPE_NAME, (bytes: Uint8Array) => string(bytes).replace(/^signed (?=char)/, "")],
  addressSpace: [CL.KERNEL_ARG_ADDRESS_QUALIFIER, oneOf(ADDRESS_SPACES)],
  access: [CL.KERNEL_ARG_ACCESS_QUALIFIER, oneOf(IMAGE_ACCESS)],
  qualifiers: [CL.KERNEL_ARG_TYPE_QUALIFIER, someOf(QUALIFIERS)],
} as const;

/** What a parameter takes. `"memory"` is an image or a pipe, where the driver does not say which. */
export type ParameterKind = "value" | "pointer" | "local" | "image" | "pipe" | "memory" | "sampler" | "queue";

/** One parameter of a kernel. Only `kind` is known where the driver keeps no argument info, as Intel's for SPIR-V. */
export interface KernelParameter extends Partial<Info<typeof ARGUMENT_INFO>> {
  readonly kind: ParameterKind;
  /** The scalar or vector that it is, or points to. */
  readonly type?: NumericName;
  /** The size of the value, or of what it points to. */
  readonly byteSize?: number;
  /** For a pointer to arrays, as in `float (*rows)[4]`, the scalar that they hold. */
  readonly arrayOf?: ScalarName;
  /** `type` is a signed integer that may be unsigned in the source. SPIR-V does not tell the two apart. */
  readonly eitherSign?: true;
}

const OPAQUE_KINDS: Readonly<Record<string, ParameterKind>> = { sampler_t: "sampler", queue_t: "queue" };

/** The name of the value's type, or of the type pointed to. */
export function baseName(typeName: string): string {
  return typeName.replace(/\s*\*$/, "");
}

/** Adds what follows from knowing that a parameter's base type is the built-in `name`. */
export function withType(parameter: KernelParameter, name: string): KernelParameter {
  const numeric = NUMERIC_TYPES.get(name);
  if (numeric) return { ...parameter, type: numeric.name, byteSize: numeric.byteSize };
  return Object.hasOwn(OPAQUE_KINDS, name) ? { ...parameter, kind: OPAQUE_KINDS[name] as ParameterKind } : parameter;
}

function declaredKind({ addressSpace, access, qualifiers, typeName }: Info<typeof ARGUMENT_INFO>): ParameterKind {
  if (qualifiers.includes("pipe")) return "pipe";
  if (/^image\dd\w*_t$/.test(typeName) || (access !== "none" && addressSpace === "global" && !typeName.endsWith("*"))) {
    return "image";
  }
  return addressSpace === "private" ? "value" : addressSpace === "local" ? "local" : "pointer";
}

const KINDS_BY_REFUSAL: Readonly<Record<number, ParameterKind>> = {
  [STATUS.INVALID_SAMPLER]: "sampler",
  [STATUS.INVALID_MEM_OBJECT]: "memory",
  [STATUS.INVALID_DEVICE_QUEUE]: "queue",
};

/**
 * No value and a null handle are both harmless, and how the driver takes them tells the kinds apart. Mixing those up
 * segfaults. Their sizes tell nothing: NVIDIA takes no value of any size for any pointer.
 */
function probedKind({ context }: ProgramState, kernel: Address, index: number): ParameterKind {
  const withNullHandle = (): number => cl.clSetKernelArg(kernel, index, 8, word(0));
  const objectKind = context.quirks.crashesOnMissingImage && KINDS_BY_REFUSAL[withNullHandle()];
  if (objectKind) return objectKind;
  const withoutValue = cl.clSetKernelArg(kernel, index, 8, null);
  if (withoutValue === 0) return withNullHandle() === 0 ? "pointer" : "local";
  return KINDS_BY_REFUSAL[withoutValue] ?? KINDS_BY_REFUSAL[withNullHandle()] ?? "value";
}

/** Intel's GPU driver invents type names, such as `__opaque_ptr;8`, for a binary that has no argument info. */
const NO_TYPE_NAME = /^$|^__opaque/;

function readParameter(program: ProgramState, kernel: Address, index: number): KernelParameter {
  const info = attempt(() => readInfo("clGetKernelArgInfo", [kernel, index], ARGUMENT_INFO, 1.2));
  if (!info.ok || NO_TYPE_NAME.test(info.value.typeName)) return { kind: probedKind(program, kernel, index) };
  const parameter = withType({ ...info.value, kind: declaredKind(info.value) }, baseName(info.value.typeName));
  // Intel's GPU driver reports SPIR-V's `uint` as `int`.
  const eitherSign = program.origin === "il" && /^(char|short|int|long)/.test(parameter.type ?? "");
  return eitherSign ? { ...parameter, eitherSign } : parameter;
}

export function parametersOf(program: ProgramState, name: string): readonly KernelParameter[] {
  const driverName = program.driverName(name);
  let parameters = program.parameters.get(driverName);
  if (parameters) return parameters;
  // A kernel of its own, since probing leaves arguments set.
  const kernel = create("clCreateKernel", program.address, cString(driverName));
  try {
    const count = number(query("clGetKernelInfo", [kernel], CL.KERNEL_NUM_ARGS));
    parameters = Array.from({ length: count }, (_, index) => readParameter(program, kernel, index));
  } finally {
    cl.clReleaseKernel(kernel);
  }
  program.parameters.set(driverName, parameters);
  return parameters;
}
