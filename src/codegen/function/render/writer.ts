import { LOW_BITS, type Usage } from "../analyze/usage.ts";
import type { Request } from "../translate.ts";
import type { Memory, Range, Stored, Tree, Variable } from "../tree.ts";
import { type CType, integerType } from "./code.ts";
import { Helpers } from "./helpers.ts";
import { kernelName, Names } from "./names.ts";

const EXTENSIONS: Readonly<Record<string, string>> = { half: "cl_khr_fp16", double: "cl_khr_fp64" };

/** What the parts of the renderer share: names and types, and all that the C turns out to need. */
export class Writer {
  readonly real: Tree["real"];
  readonly request: Request;
  /** Of the C function. */
  readonly name: string;
  readonly usage: Usage["variables"];
  readonly names: Names;
  readonly helpers = new Helpers();
  readonly extensions = new Set<string>();
  /** The names of the arrays whose indices are checked, by site. */
  readonly sites: string[] = [];

  constructor(real: Tree["real"], usage: Usage, request: Request, typeNames: readonly string[]) {
    this.real = real;
    this.usage = usage.variables;
    this.request = request;
    this.name = request.isKernel ? kernelName(request.name, typeNames) : request.name;
    this.names = new Names([this.name, ...typeNames]);
    this.needScalar(real);
  }

  needScalar(name: string): void {
    const extension = EXTENSIONS[name];
    if (extension) this.extensions.add(extension);
  }

  nameOf(owner: Variable | Memory): string {
    if (!("space" in owner)) return this.names.of(owner, owner.name);
    const name = this.names.of(owner, owner.name ?? "array");
    // A table lies outside the function, where another translation may have one too.
    return owner.space === "constant" ? `${this.name}_table_${name}` : name;
  }

  /** It holds only the low bits of its value. */
  isTruncated(variable: Variable): boolean {
    return variable.declared === undefined && this.usage.get(variable) === LOW_BITS;
  }

  typeOf(variable: Variable): CType {
    const { kind } = variable.type;
    if (variable.declared) return variable.declared;
    if (kind === "boolean" || kind === "real") return kind === "real" ? this.real : "bool";
    if (this.isTruncated(variable)) return kind === "whole" ? "uint" : "ulong";
    return integerType(variable.range as Range);
  }

  /** An array's is that of its innermost elements. */
  typeName(type: Stored): string {
    switch (type.is) {
      case "scalar":
        return type.name;
      case "inferred":
        // A table cannot hold a bool on every driver.
        return type.elements.type.kind === "boolean" ? "char" : this.typeOf(type.elements);
      case "vector":
        return type.scalar + type.width;
      case "struct":
        return type.struct.name;
      case "array":
        return this.typeName(type.element);
    }
  }
}
