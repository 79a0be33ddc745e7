import { baseName, withType } from "../../core/internal.ts";
import { failure } from "../../errors.ts";
import type { KernelParameter } from "../../index.ts";
import type { ParameterDeclaration, Struct } from "../../layout/index.ts";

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
  /** How messages name it. */
  readonly label: string;
}

function declaredKind({ typeName, addressSpace, isPipe }: ParameterDeclaration): KernelParameter["kind"] {
  if (isPipe) return "pipe";
  if (typeName.endsWith("*")) return addressSpace === "local" ? "local" : "pointer";
  return typeName.startsWith("image") && addressSpace === "global" ? "image" : "value";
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
  if (!kindsAgree || !sizesAgree || (found.type && claimed.type && found.type !== claimed.type)) {
    const actual = found.typeName ?? `a ${found.kind}`;
    throw failure(
      "InvalidArgument",
      `signature gives parameter ${index} of ${kernel} as ${typeName} ${name}, but it is ${actual}. Correct the signature.`,
    );
  }
  return { ...claimed, ...found, kind: claimed.kind, name, typeName };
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
