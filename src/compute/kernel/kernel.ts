import { noMore } from "../../check.ts";
import type { Slot } from "../../core/internal.ts";
import { type Kernel as KernelHandle, kernelParameters, kernelWorkGroupInfo, unwrap } from "../../index.ts";
import type { Runtime } from "../runtime.ts";
import { type ArgumentSource, type Launch, Launcher } from "./launcher.ts";
import { type Declarations, describeParameters, type Parameter } from "./parameters.ts";
import type { TuneOptions, Tuning } from "./tune.ts";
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

/** What is behind each Kernel. `programKey` names its program in the disk cache. */
const origins = new WeakMap<Kernel, { readonly launcher: Launcher; readonly programKey: string | undefined }>();

export function launcherOf(kernel: Kernel): Launcher {
  return origins.get(kernel)?.launcher as Launcher;
}

function kernelOf(launcher: Launcher, programKey: string | undefined): Kernel {
  const { handle, name } = launcher.kernel;
  const call = (args: KernelArguments, launch: Launch, extra?: unknown): void => {
    if (extra !== undefined) noMore(name, [extra], "Put every size in the second, as in { global: 1024, local: 64 }");
    launcher.call(args, launch);
  };
  const kernel = Object.assign(Object.defineProperty(call, "name", { value: name }), {
    kernel: handle,
    maxWorkGroupSize: unwrap(kernelWorkGroupInfo(handle, launcher.runtime.device)).maxWorkGroupSize,
    tune(args: KernelArguments, options: TuneOptions, ...extra: unknown[]): Tuning {
      noMore("tune", extra, "Put every option in the second, as in { global: 1024, candidates: [32, 64] }");
      const { tune } = require("./tune.ts") as typeof import("./tune.ts");
      return tune(launcher, programKey, args, options);
    },
  });
  origins.set(kernel, { launcher, programKey });
  return kernel;
}

export function typedKernel(
  runtime: Runtime,
  handle: KernelHandle,
  name: string,
  declarations: Declarations,
  programKey: string | undefined,
): Kernel {
  const parameters = describeParameters(name, unwrap(kernelParameters(handle)), declarations);
  return kernelOf(new Launcher(runtime, handle, parameters), programKey);
}

/**
 * A generated kernel as its user sees it. `sources` has, for each C parameter, the user's name for it or a function that
 * supplies it. Errors speak of the user's names only. `more` adds to what the driver knows of each.
 */
export function withHiddenArguments(
  kernel: Kernel,
  sources: readonly ArgumentSource[],
  more: readonly Partial<Parameter>[] = [],
): Kernel {
  const { runtime, kernel: state, parameters } = launcherOf(kernel);
  const renamed = parameters.map((parameter, index) => {
    const name = sources[index];
    if (typeof name !== "string") return parameter;
    const label = `The argument ${name} of ${state.name}`;
    (state.slots[index] as Slot).label = label;
    return { ...parameter, ...more[index], name, label };
  });
  return kernelOf(new Launcher(runtime, state.handle, renamed, sources), origins.get(kernel)?.programKey);
}
