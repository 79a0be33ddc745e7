/// <reference path="../../cl.d.ts" />

// Turns a template into a program that runs on a device. Writing the source takes longer than a small launch does, so
// each variant's source is remembered, and the opened device keeps the program that is built from it.

import { type Files, type Recipe, templateSource } from "../../codegen/index.ts";
import type { CompiledProgram, ComputeDevice } from "../../compute/index.ts";
import { dispatch, parameterNames, runtimeOf } from "../../compute/internal.ts";
import { isOpenCLError } from "../../errors.ts";
import { Memo, remember } from "../../memo.ts";
import { smallerTarget, type Target, targetOf } from "./target.ts";

/** What a call brings to a template: the generated code that reaches its arrays, and that code's arguments. */
export interface Feed {
  /** Two feeds have the same key only if they have the same code. */
  readonly key: string;
  /** For the parameters that PARAMETERS declares. */
  readonly values: readonly unknown[];
  /** If the first of these does not compile, the next is tried. */
  code(): readonly { readonly functions: readonly string[]; readonly files: Files }[];
}

/** A program that is built. Use it at once, since the device keeps only so many. */
export interface Program {
  /** What it was built for. Its group is smaller than the device's if the kernels need too many registers for that. */
  readonly target: Target;
  /**
   * Enqueues a kernel on a number of work-groups, in 1 to 3 dimensions. `named` has its first arguments, and any others
   * come from the feed.
   */
  dispatch(kernel: string, groups: number | readonly number[], named: Readonly<Record<string, unknown>>): void;
}

/** GROUP and PTX are defined from the target. A recipe that sets a `group` of its own gets that. */
export type Template<Variant> = (variant: Variant, target: Target) => Recipe & { readonly group?: number };

interface Plan {
  readonly source: string;
  readonly target: Target;
}

const NO_FEED: Feed = { key: "", values: [], code: () => [{ functions: [], files: {} }] };

/** `recipe` must depend on nothing but its arguments. A variant is plain data, because it is part of the key. */
export function template<Variant>(
  recipe: Template<Variant>,
): (gpu: ComputeDevice, variant: Variant, feed?: Feed) => Program {
  const plans = new WeakMap<ComputeDevice, Memo<Plan>>();
  return (gpu, variant, feed = NO_FEED) => {
    let key = remember(plans, gpu, () => new Memo<Plan>())
      .key()
      .and(feed.key);
    if (typeof variant !== "object") key = key.and(variant);
    else {
      for (const name in variant) {
        const value = variant[name];
        key = key.and(name).and(typeof value === "object" ? JSON.stringify(value) : value);
      }
    }
    const { source, target } = key.remember(() => planFor(gpu, (target) => recipe(variant, target), feed));
    const { kernels } = runtimeOf(gpu).programs.get(source);
    return { target, dispatch: (name, groups, named) => launch(kernels[name], target.group, groups, named, feed) };
  };
}

function planFor(gpu: ComputeDevice, recipeFor: (target: Target) => ReturnType<Template<never>>, feed: Feed): Plan {
  for (let target = targetOf(gpu); ; target = smallerTarget(target)) {
    const { group = target.group, functions = [], defines, files } = recipeFor(target);
    const sources = feed.code().map((code) =>
      templateSource({
        functions: [...code.functions, ...functions],
        defines: { GROUP: group, PTX: target.ptx, ...defines },
        files: { ...code.files, ...files },
      }),
    );
    const [source, { kernels }] = firstThatCompiles(gpu, sources);
    const fits = Object.values(kernels).every(({ maxWorkGroupSize }) => maxWorkGroupSize >= group);
    if (fits || target.group === 1) return { source, target: { ...target, group } };
  }
}

function firstThatCompiles(gpu: ComputeDevice, [source = "", ...others]: readonly string[]): [string, CompiledProgram] {
  try {
    return [source, runtimeOf(gpu).programs.get(source)];
  } catch (error) {
    if (others.length > 0 && isOpenCLError(error) && error.kind === "BuildError") return firstThatCompiles(gpu, others);
    throw error;
  }
}

function launch(
  kernel: Parameters<typeof dispatch>[0],
  group: number,
  groups: number | readonly number[],
  named: Readonly<Record<string, unknown>>,
  { values }: Feed,
): void {
  const names = parameterNames(kernel);
  const all = new Array<unknown>(names.length);
  for (let index = 0, next = 0; index < names.length; index++) {
    const value = next > 0 ? undefined : named[names[index] as string];
    all[index] = value === undefined ? values[next++] : value;
  }
  if (typeof groups === "number") dispatch(kernel, all, { global: groups * group, local: group });
  else {
    const local = groups.map((_, axis) => (axis === 0 ? group : 1));
    dispatch(kernel, all, { global: groups.with(0, (groups[0] as number) * group), local });
  }
}
