import { type Kernel as KernelHandle, kernelParameters, kernelWorkGroupInfo, unwrap } from "../../index.ts";
import type { Runtime } from "../runtime.ts";
import { type Launch, Launcher } from "./launcher.ts";
import { type Declarations, describeParameters } from "./parameters.ts";
import { type TuneOptions, type Tuning, tune } from "./tune.ts";
import type { KernelArguments } from "./types.ts";

/** A kernel, as a function that enqueues it. */
export interface Kernel<Args = KernelArguments> {
  /** Checks the arguments against the parameters, enqueues the launch, and returns without waiting for it. */
  (args: Args, launch: Launch): void;
  readonly name: string;
  /** The core kernel. */
  readonly kernel: KernelHandle;
  /** The most work-items in a group that the driver promises for this kernel. */
  readonly maxWorkGroupSize: number;
  /**
   * Times local sizes on copies of the data, and blocks meanwhile. Later launches with this global size and no local
   * size use the fastest. The disk cache keeps the answer for the next `tune`.
   */
  tune(args: Args, options: TuneOptions): Tuning;
}

export function typedKernel(
  runtime: Runtime,
  handle: KernelHandle,
  name: string,
  declarations: Declarations,
  programKey: string | undefined,
): Kernel {
  const launcher = new Launcher(
    runtime,
    handle,
    name,
    describeParameters(name, unwrap(kernelParameters(handle)), declarations),
  );
  const kernel = (args: KernelArguments, launch: Launch): void => {
    if (!launcher.launchQuickly(args, launch)) launcher.launch(args, launch);
  };
  return Object.assign(Object.defineProperty(kernel, "name", { value: name }), {
    kernel: handle,
    maxWorkGroupSize: unwrap(kernelWorkGroupInfo(handle, runtime.device)).maxWorkGroupSize,
    tune: (args: KernelArguments, options: TuneOptions): Tuning => tune(launcher, programKey, args, options),
  });
}
