import type { Input } from "../../codegen/index.ts";
import { argumentTooLarge } from "../../core/internal.ts";
import { invalid } from "../../errors.ts";
import type { DeviceInfo } from "../../index.ts";
import { isElementType, isStruct } from "../../layout/index.ts";

function inputOf(name: string, type: unknown, { maxParameterSize }: DeviceInfo): Input {
  if (isStruct(type) && type.byteSize > maxParameterSize) {
    const fix = `Declare it as [${type.name}], pass gpu.array(${type.name}, [value]), and read ${name}[0]`;
    throw argumentTooLarge(`The parameter ${name}`, type.byteSize, maxParameterSize, fix);
  }
  if (isElementType(type)) return { kind: "value", type };
  const element =
    typeof type === "string" ? type.match(/^(\w+)\[\]$/)?.[1] : Array.isArray(type) && type.length === 1 && type[0];
  if (isElementType(element)) return { kind: "array", type: element, writable: true };
  throw invalid(
    `The type of ${name}`,
    type,
    'one such as "float", "int4" or a struct(), or an array: "float[]", or [Body] for a struct',
  );
}

/** A caller's description of a kernel's parameters, checked, in the compiler's terms. */
export function inputsOf(parameters: unknown, info: DeviceInfo): Record<string, Input> {
  if (typeof parameters !== "object" || parameters === null || Array.isArray(parameters)) {
    throw invalid("parameters", parameters, 'an object of types, such as { a: "float", x: "float[]" }');
  }
  return Object.fromEntries(Object.entries(parameters).map(([name, type]) => [name, inputOf(name, type, info)]));
}
