// Makes a Kernel of a TypeScript function.

import type { Kernel } from "../kernel/kernel.ts";
import type { Launch } from "../kernel/launcher.ts";
import type { TuneOptions } from "../kernel/tune.ts";
import type { KernelArguments } from "../kernel/types.ts";
import type { Runtime } from "../runtime.ts";
import type { FunctionKernel, FunctionKernelOptions, KernelFunction, KernelParameters } from "./types.ts";
import { Variants } from "./variants.ts";

/** Extra arguments are passed on, so that the Kernel can refuse them. */
type Forward<Result> = (args: KernelArguments, launch: Launch, ...extra: unknown[]) => Result;

function kernelOf<Parameters extends KernelParameters>(variants: Variants): FunctionKernel<Parameters> {
  const call: Forward<void> = (args, launch, extra) =>
    (variants.kernelFor(args, launch) as Forward<void>)(args, variants.withoutSeeds(launch), extra);
  const tune = (args: KernelArguments, options: TuneOptions, ...extra: unknown[]) => {
    const kernel = variants.kernelFor(args, options);
    if (Array.isArray(options?.candidates)) for (const sizes of options.candidates) variants.checkGroup(sizes);
    return (kernel.tune as Forward<unknown>)(args, variants.withoutSeeds(options), ...extra);
  };
  const dispose = () => variants.dispose();
  const current = (key: keyof Kernel) => ({ get: () => variants.current.kernel[key], enumerable: true });
  return Object.defineProperties(Object.assign(call, { tune, dispose, [Symbol.dispose]: dispose }), {
    name: { value: variants.current.kernel.name },
    kernel: current("kernel"),
    maxWorkGroupSize: current("maxWorkGroupSize"),
    source: { get: () => variants.current.source, enumerable: true },
  }) as unknown as FunctionKernel<Parameters>;
}

export function functionKernel<Parameters extends KernelParameters>(
  runtime: Runtime,
  parameters: Parameters,
  fn: KernelFunction<Parameters>,
  options: FunctionKernelOptions = {},
): FunctionKernel<Parameters> {
  return kernelOf(new Variants(runtime, parameters, fn, options).buildFirst());
}

export async function functionKernelAsync<Parameters extends KernelParameters>(
  runtime: Runtime,
  parameters: Parameters,
  fn: KernelFunction<Parameters>,
  options: FunctionKernelOptions = {},
): Promise<FunctionKernel<Parameters>> {
  return kernelOf(await new Variants(runtime, parameters, fn, options).buildFirstAsync());
}
