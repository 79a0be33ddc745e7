// A schedule is a list of steps over symbolic buffers. Those of the call's arrays come first, and its own follow.

import type { TypedArray } from "../layout/index.ts";
import { type Argument, Input, Offset, type Operand, Storage } from "./operand.ts";

export interface Launch {
  readonly is: "launch";
  readonly source: string;
  /** What the planner's `groupLimits` said of the source. If more has been found out since, it must plan again. */
  readonly knownLimit: number | undefined;
  readonly kernel: string;
  /** The work-items in a group, which lie along the first axis. */
  readonly group: number;
  readonly groups: number | readonly number[];
  /** About how many instructions it takes, or 0 if it is sure to be short. */
  readonly work: number;
  /** The first arguments, by the names of their parameters. There may be more than this kernel has. */
  readonly named: Readonly<Record<string, Argument | undefined>>;
  /** The others, in order. */
  readonly rest: readonly Argument[];
}

export interface HostTable {
  readonly key: string;
  readonly contents: () => TypedArray;
}

export type Step =
  | Launch
  /** Scratch memory, with any contents. It is freed when the schedule ends. */
  | { readonly is: "allocate"; readonly storage: Storage; readonly byteSize: number }
  /** Constants that the device keeps for a while under a key: the host's, or those that a schedule writes to buffer 0. */
  | {
      readonly is: "table";
      readonly storage: Storage;
      readonly key: string;
      readonly contents: (() => TypedArray) | { readonly byteSize: number; readonly schedule: Schedule };
    }
  /** The `HostTable` that each call brings as an input. */
  | { readonly is: "inputTable"; readonly storage: Storage; readonly input: Input }
  /**
   * Memory that starts as zeros, and that stays as each launch leaves it. With `epoch`, that input is a multiple of
   * `epochStep` that is greater than any since the memory was zeros.
   */
  | {
      readonly is: "state";
      readonly storage: Storage;
      readonly name: string;
      readonly byteSize: number;
      readonly epoch?: Input | undefined;
      readonly epochStep?: number | undefined;
    }
  /** Both of these take contiguous operands. */
  | { readonly is: "fill"; readonly to: Operand; readonly pattern: TypedArray | Input }
  | { readonly is: "copy"; readonly from: Operand; readonly to: Operand };

export interface Schedule {
  readonly steps: readonly Step[];
}

/** With those that work out its tables. */
export function launchesIn({ steps }: Schedule): Launch[] {
  return steps.flatMap((step) => {
    if (step.is === "table" && typeof step.contents !== "function") return launchesIn(step.contents.schedule);
    return step.is === "launch" ? step : [];
  });
}

function formatArgument(argument: Argument | undefined): string {
  if (argument instanceof Storage) return `b${argument.index}`;
  if (argument instanceof Offset) return `offset(b${argument.storage.index})`;
  return argument instanceof Input ? `n${argument.index}` : String(argument);
}

/** A line for each step, for people and tests. */
export function formatSchedule({ steps }: Schedule): string[] {
  return steps.map((step) => {
    if (step.is === "fill") return `fill ${formatArgument(step.to.storage)}`;
    if (step.is === "copy") return `copy ${formatArgument(step.from.storage)} to ${formatArgument(step.to.storage)}`;
    if (step.is !== "launch") return `${step.is} ${formatArgument(step.storage)}`;
    const buffers = [...Object.values(step.named), ...step.rest].filter((each) => each instanceof Storage);
    return `launch ${step.kernel}(${[...new Set(buffers)].map(formatArgument).join(", ")}) on ${step.groups}`;
  });
}
