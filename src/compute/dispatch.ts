import { kernelParameters, unwrap } from "../index.ts";
import { remember } from "../memo.ts";
import type { Kernel } from "./kernel/kernel.ts";
import type { Launch } from "./kernel/launcher.ts";

const names = new WeakMap<Kernel, string[]>();

/** The names of a generated kernel's parameters, in order. */
export function parameterNames(kernel: Kernel): readonly string[] {
  return remember(names, kernel, () => unwrap(kernelParameters(kernel.kernel)).map(({ name }) => name as string));
}

/** Launches a generated kernel, whose arguments are given in the order of its parameters. */
export function dispatch(kernel: Kernel, values: readonly unknown[], launch: Launch): void {
  kernel(Object.fromEntries(parameterNames(kernel).map((name, index) => [name, values[index]])), launch);
}
