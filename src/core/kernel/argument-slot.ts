import { NUMERIC_TYPES, type NumericType } from "../../layout/index.ts";
import type { KernelParameter, ParameterKind } from "../program/parameters.ts";
import { isUnresolved } from "../program/type-probe.ts";

/** What a launch asks of each argument. Drivers do not retain them, so a released one would be a wild pointer. */
export interface Argument {
  readonly released: boolean;
}

export const UNSET: Argument = { released: true };
export const PLAIN: Argument = { released: false };

const USUAL_VALUES = ["int", "uint", "long", "ulong", "float"] as const;

/** A parameter, and the argument that it has now. */
export class Slot {
  argument: Argument = UNSET;
  /** The argument, if it is a number. Setting the same one again is skipped, as is the same buffer. */
  number = NaN;
  localBytes = 0;
  kind!: ParameterKind;
  numeric: NumericType | undefined;
  /** What it is, if the quick path can set it. */
  usual: (typeof USUAL_VALUES)[number] | "buffer" | undefined;
  /** Its type is a name that the compiler has yet to explain. */
  pending!: boolean;
  parameter!: KernelParameter;
  /** How messages name it. */
  readonly label: string;

  constructor(
    kernelName: string,
    readonly index: number,
    parameter: KernelParameter,
  ) {
    const declared = parameter.typeName ? ` (${parameter.typeName} ${parameter.name})` : "";
    this.label = `Argument ${index}${declared} of ${kernelName}`;
    this.declare(parameter);
    this.pending = parameter.kind === "value" && isUnresolved(parameter);
  }

  declare(parameter: KernelParameter): void {
    this.parameter = parameter;
    this.kind = parameter.kind;
    this.numeric = NUMERIC_TYPES.get(parameter.type ?? "");
    this.usual =
      parameter.kind === "pointer" && parameter.addressSpace !== "constant"
        ? "buffer"
        : USUAL_VALUES.find((type) => parameter.kind === "value" && type === parameter.type);
    this.pending = false;
  }
}
