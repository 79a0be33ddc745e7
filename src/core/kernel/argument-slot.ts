import { NUMERIC_TYPES, type NumericType, type ScalarName } from "../../layout/index.ts";
import { MemoryState } from "../memory/memory.ts";
import { WeakResource } from "../object/weak-resource.ts";
import type { KernelParameter, ParameterKind } from "../program/parameters.ts";
import { isUnresolved } from "../program/type-probe.ts";

/** What a launch asks of each argument. Drivers do not retain them, so a released one would be a wild pointer. */
export interface Argument {
  readonly released: boolean;
}

export const UNSET: Argument = { released: true };
/** Stands for any argument that the driver copies, such as a number, and that so cannot be released. */
export const COPIED: Argument = { released: false };

/** A parameter, and the argument that it has now. */
export class Slot {
  readonly index: number;
  argument: Argument = UNSET;
  /** The argument, if it is a number. Setting the same one again is skipped, as is the same buffer. */
  number = NaN;
  localBytes = 0;
  kind!: ParameterKind;
  /** The scalar or vector that it is, or points to. */
  numeric: NumericType | undefined;
  // The next four repeat what `parameter` says, so that the fast path reads one object only.
  /** Its type, if it is a scalar. */
  scalar: ScalarName | undefined;
  isInteger!: boolean;
  byteSize!: number;
  /** It is a `global` pointer, or of an unknown address space. A buffer of any size fits it. */
  takesAnyBuffer!: boolean;
  /** Its type is a typedef or a struct. What that stands for costs a build, so it is looked up on first use. */
  needsTypeLookup: boolean;
  parameter!: KernelParameter;
  /** How messages name it. */
  label: string;

  constructor(kernelName: string, index: number, parameter: KernelParameter) {
    const declared = parameter.typeName ? ` (${parameter.typeName} ${parameter.name})` : "";
    this.index = index;
    this.label = `Argument ${index}${declared} of ${kernelName}`;
    this.declare(parameter);
    this.needsTypeLookup = parameter.kind === "value" && isUnresolved(parameter);
  }

  /** The argument itself, also where the slot holds it weakly. */
  get resolved(): Argument {
    const { argument } = this;
    return argument instanceof WeakResource ? (argument.deref() ?? UNSET) : argument;
  }

  /** Stops keeping a memory object from the collector. It is for a kernel whose every launch sets every argument. */
  weaken(): void {
    if (this.argument instanceof MemoryState) this.argument = this.argument.weak;
  }

  declare(parameter: KernelParameter): void {
    this.parameter = parameter;
    this.kind = parameter.kind;
    this.numeric = NUMERIC_TYPES.get(parameter.type ?? "");
    this.scalar = parameter.kind === "value" && this.numeric?.width === 1 ? this.numeric.scalar.name : undefined;
    this.isInteger = this.numeric?.scalar.range !== undefined;
    this.byteSize = this.numeric?.byteSize ?? 0;
    this.takesAnyBuffer = parameter.kind === "pointer" && parameter.addressSpace !== "constant";
    this.needsTypeLookup = false;
  }
}
