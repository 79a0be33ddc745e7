// How generated kernels are launched: with a list of arguments, which spares an object of names for each launch.

import { type Kernel, launcherOf } from "./kernel/kernel.ts";
import type { Launch } from "./kernel/launcher.ts";

/** The names of a generated kernel's parameters, in order. */
export function parameterNames(kernel: Kernel): readonly string[] {
  return launcherOf(kernel).sources as readonly string[];
}

/** Launches a generated kernel, whose arguments are given in the order of its parameters. */
export function dispatch(kernel: Kernel, values: readonly unknown[], launch: Launch): void {
  launcherOf(kernel).dispatch(values, launch);
}
