// Turns a template into a program for a target. Writing the source takes longer than the rest of a plan, and most new
// shapes need no new one, so each is remembered.

import { type Files, type Recipe, templateSource } from "../codegen/index.ts";
import { Memo, remember } from "../memo.ts";
import type { Argument } from "./operand.ts";
import { filesForParts } from "./parts.ts";
import type { Planner } from "./planner.ts";
import type { Launch } from "./schedule.ts";
import { smallerTarget, type Target } from "./target.ts";

/** What a call brings to a template: the generated code that reaches its arrays, and that code's arguments. */
export interface Accessors {
  /** The same only for the same code. */
  readonly key: string;
  /** For the parameters that PARAMETERS declares. */
  readonly values: readonly Argument[];
  /** If the first of these does not compile, the next is tried. */
  code(): readonly { readonly functions: readonly string[]; readonly files: Files }[];
}

export interface Program {
  /** What it is for. Its group is smaller than the device's if the kernels need too many registers for that. */
  readonly target: Target;
  /** It is known not to build. Launching it throws that error, so a planner that has another way takes that. */
  readonly hasFailed: boolean;
  /** Adds a launch on a number of work-groups, in 1 to 3 dimensions. The accessors' arguments follow `named`. */
  launch(kernel: string, groups: Launch["groups"], named: Launch["named"], work?: number): void;
}

/** GROUP and PTX are defined from the target. A recipe that sets a `group` of its own gets that. */
export type Template<Options> = (options: Options, target: Target) => Recipe & { readonly group?: number };

interface Written {
  readonly sources: readonly string[];
  readonly target: Target;
}

const NO_ACCESSORS: Accessors = { key: "", values: [], code: () => [{ functions: [], files: {} }] };

function written(recipe: ReturnType<Template<never>>, target: Target, accessors: Accessors): Written {
  const { group = target.group, functions = [], defines, files } = recipe;
  const sources = accessors.code().map((code) =>
    templateSource({
      functions: [...code.functions, ...functions],
      defines: { GROUP: group, PTX: target.ptx, ...defines },
      files: { ...filesForParts(target), ...code.files, ...files },
    }),
  );
  return { sources, target: { ...target, group } };
}

/** `recipe` must depend on nothing but its arguments. Its options are plain data, because they are part of the key. */
export function template<Options>(
  recipe: Template<Options>,
): (planner: Planner, options: Options, accessors?: Accessors) => Program {
  const memos = new WeakMap<Target, Memo<Written>>();
  return (planner, options, accessors = NO_ACCESSORS) => {
    const { groupLimits } = planner;
    const memo = remember(memos, planner.target, () => new Memo<Written>());
    const key = memo.key().and(accessors.key).and(JSON.stringify(options));
    for (let tried = planner.target; ; tried = smallerTarget(tried)) {
      const { sources, target } = key
        .and(tried.group)
        .remember(() => written(recipe(options, tried), tried, accessors));
      const source = sources.find((each) => groupLimits.get(each) !== 0) ?? (sources.at(-1) as string);
      const limit = groupLimits.get(source);
      if (limit && tried.group > 1) continue;
      const launch: Program["launch"] = (kernel, groups, named, work = 0) => {
        const isEmpty = typeof groups === "number" ? groups === 0 : groups.includes(0);
        if (!isEmpty)
          planner.add({
            is: "launch",
            source,
            knownLimit: limit,
            kernel,
            group: target.group,
            groups,
            work,
            named,
            rest: accessors.values,
          });
      };
      return { target, hasFailed: limit === 0, launch };
    }
  };
}
