import { baseName, withType } from "../../core/internal.ts";
import { failure, invalid } from "../../errors.ts";
import type { KernelParameter } from "../../index.ts";
import { NUMERIC_TYPES, type ParameterDeclaration, type Struct, sameStruct } from "../../layout/index.ts";
import type { DeviceArray } from "../memory/array.ts";

/** What a program's author said about its kernels, besides what the driver knows. */
export interface Declarations {
  readonly signatures: ReadonlyMap<string, readonly ParameterDeclaration[]>;
  readonly structs: readonly Struct[];
}

/** A parameter, as a launch needs to know it. */
export interface Parameter extends KernelParameter {
  readonly name: string;
  readonly index: number;
  /** The name of the value's type, or of the type pointed to. */
  readonly base: string;
  readonly isReadOnly: boolean;
  /** Set if `struct()` declared its type. Only arrays of that very struct then fit. */
  readonly struct: Struct | undefined;
  /** The kernel reads none of what it points to. Only a function kernel knows that. */
  readonly isWriteOnly?: boolean;
  /** The next parameter is the array's offset, so any view is passed as its whole buffer. */
  readonly takesOffset?: boolean;
  /** How messages name it. */
  readonly label: string;
}

function declaredKind({ typeName, addressSpace, isPipe }: ParameterDeclaration): KernelParameter["kind"] {
  if (isPipe) return "pipe";
  if (typeName.endsWith("*")) return addressSpace === "local" ? "local" : "pointer";
  return typeName.startsWith("image") && addressSpace === "global" ? "image" : "value";
}

function takesType({ type, eitherSign }: KernelParameter, given: string): boolean {
  return given === type || (eitherSign === true && given === `u${type}`);
}

/** The signature fills in what the driver does not know, and must agree with what it does. */
function merge(kernel: string, index: number, found: KernelParameter, declared: ParameterDeclaration): KernelParameter {
  const { name, typeName, addressSpace, isConst } = declared;
  const claimed = withType(
    { kind: declaredKind(declared), name, typeName, addressSpace, qualifiers: isConst ? ["const"] : [] },
    baseName(typeName),
  );
  const kindsAgree =
    found.kind === claimed.kind || (found.kind === "memory" && (claimed.kind === "image" || claimed.kind === "pipe"));
  const sizesAgree = (found.byteSize ?? claimed.byteSize) === (claimed.byteSize ?? found.byteSize);
  if (!kindsAgree || !sizesAgree || (found.type && claimed.type && !takesType(found, claimed.type))) {
    const actual = found.typeName ?? `a ${found.kind}`;
    throw failure(
      "InvalidArgument",
      `signature gives parameter ${index} of ${kernel} as ${typeName} ${name}, but it is ${actual}. Correct the signature.`,
    );
  }
  // The signature settles a sign that the driver could not.
  const { eitherSign: _, ...known } = found;
  return { ...claimed, ...known, kind: claimed.kind, name, typeName, type: claimed.type ?? found.type };
}

export function describeParameters(
  kernel: string,
  found: readonly KernelParameter[],
  { signatures, structs }: Declarations,
): Parameter[] {
  const declared = signatures.get(kernel);
  if (declared && declared.length !== found.length) {
    throw failure(
      "InvalidArgument",
      `signature gives ${kernel} ${declared.length} parameters, but it has ${found.length}. Correct the signature.`,
    );
  }
  return found.map((reported, index) => {
    const parameter = declared ? merge(kernel, index, reported, declared[index] as ParameterDeclaration) : reported;
    const { name = "", typeName = "", qualifiers = [], addressSpace, access } = parameter;
    const base = baseName(typeName).replace(/^struct /, "");
    const struct = structs.find((entry) => entry.name === base);
    // A binary was built without the checks of each field, so only its size is left to compare.
    if (struct && (parameter.byteSize ?? struct.byteSize) !== struct.byteSize) {
      const problem = `${base} takes ${parameter.byteSize} bytes in the kernel ${kernel}, and ${struct.byteSize} in its struct()`;
      throw failure("InvalidArgument", `${problem}. Give struct() the fields that the program was built with.`);
    }
    return {
      ...parameter,
      name,
      index,
      base,
      struct,
      byteSize: parameter.byteSize ?? struct?.byteSize,
      isReadOnly:
        qualifiers.includes("const") ||
        addressSpace === "constant" ||
        (parameter.kind === "image" && access === "readOnly"),
      label: `The argument ${name} of ${kernel}`,
    };
  });
}

/** `as` keeps the values only between a scalar and its vectors, and not those of 3, which have padding. */
function conversionAdvice({ isReadOnly }: Parameter, given: DeviceArray["type"], wanted: string): string {
  const [from, to] = [given, wanted].map((type) => NUMERIC_TYPES.get(type as string));
  if (from === undefined || to === undefined) return "";
  if (from.width === 1 && to.width === 1) {
    return `; cast(x, "${wanted}") converts it${isReadOnly ? "" : " to a new array, which the kernel then writes"}`;
  }
  const keepsValues = from.scalar === to.scalar && from.width !== 3 && to.width !== 3;
  return keepsValues ? `; x.as("${wanted}") views the same numbers so` : "";
}

/** Refuses an array whose elements are not what a pointer parameter points to. */
export function checkPointee(parameter: Parameter, array: DeviceArray): void {
  const { label, base, type, byteSize, struct, arrayOf } = parameter;
  const given = array.type;
  const expect = (fits: boolean, wanted: string): void => {
    if (!fits) throw invalid(label, array, `a DeviceArray<${wanted}>${conversionAdvice(parameter, given, wanted)}`);
  };
  if (type !== undefined || struct !== undefined) {
    expect(
      typeof given === "string" ? takesType(parameter, given) : struct !== undefined && sameStruct(given, struct),
      type ?? base,
    );
    return;
  }
  if (byteSize === undefined) return;
  const scalar = typeof given === "string" ? NUMERIC_TYPES.get(given)?.scalar : undefined;
  if (scalar && arrayOf) expect(scalar.name === arrayOf, arrayOf);
  // Any array is a whole number of one-byte elements, such as `bool`, so their size must be compared too.
  if (scalar && byteSize === 1) expect(scalar.byteSize === 1, "uchar");
  if (typeof given === "string" ? array.byteSize % byteSize !== 0 : given.byteSize !== byteSize) {
    throw invalid(label, array, `whole elements of ${base}, which takes ${byteSize} bytes`);
  }
}
