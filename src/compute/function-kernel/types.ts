// The types of `gpu.kernel`: from the description of the parameters, those of the function and of the launch.

import type { Elements, SeedOptions, WorkItem } from "../../codegen/index.ts";
import type { ElementType, InputOf, NumericName, ValueOf } from "../../layout/index.ts";
import type { Kernel } from "../kernel/kernel.ts";
import type { Launch } from "../kernel/launcher.ts";
import type { DeviceArray } from "../memory/array.ts";
import type { FunctionOptions } from "./device-limits.ts";

/** A value such as `"float"` or a `struct()`, or an array such as `"float4[]"` or `[Body]`. */
export type KernelParameterType = ElementType | `${NumericName}[]` | readonly [ElementType];

/** The parameters of a kernel written as a function, by name. */
export type KernelParameters = { readonly [name: string]: KernelParameterType };

type ElementOfArray<Type> = Type extends `${infer Element extends NumericName}[]`
  ? Element
  : Type extends readonly [infer Element extends ElementType]
    ? Element
    : never;

/** What each work-item runs. */
export type KernelFunction<Parameters extends KernelParameters> = (
  parameters: {
    readonly [Name in keyof Parameters]: Parameters[Name] extends ElementType
      ? ValueOf<Parameters[Name]>
      : Elements<ElementOfArray<Parameters[Name]>>;
  },
  item: WorkItem,
) => void;

type ArgumentsFor<Parameters> = {
  readonly [Name in keyof Parameters]: Parameters[Name] extends ElementType
    ? InputOf<Parameters[Name]>
    : DeviceArray<ElementOfArray<Parameters[Name]>>;
};

/** Options of `kernel` and `kernelAsync`. */
export interface FunctionKernelOptions extends FunctionOptions, SeedOptions {
  /** For errors and profiles. The default is the function's own name. */
  readonly name?: string;
}

/** A kernel that was written as a function. It lasts until it, or its device, is disposed. */
export interface FunctionKernel<Parameters extends KernelParameters = KernelParameters>
  extends Kernel<ArgumentsFor<Parameters>>,
    Disposable {
  /** A launch may have its own `seed` and `stream`, for `Math.random`. */
  (args: ArgumentsFor<Parameters>, launch: Launch & SeedOptions): void;
  /** The OpenCL C that it became. */
  readonly source: string;
  dispose(): void;
}
