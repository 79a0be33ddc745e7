import { known } from "../core/check.ts";
import { live } from "../core/handle.ts";
import { KernelState } from "../core/kernel.ts";
import { launch } from "../core/launch.ts";
import { hostQueue, type QueueState } from "../core/queue.ts";
import { choices, failure, invalid } from "../errors.ts";
import { enqueueKernel, type Kernel as KernelHandle } from "../index.ts";
import { Binding, type Values } from "./binding.ts";
import { IN_ORDER } from "./order.ts";
import type { Parameter } from "./parameters.ts";
import type { Session } from "./session.ts";

/** A size on each of 1 to 3 axes. A number is one axis. */
export type Sizes = number | readonly number[];

/** The work-items of a launch. */
export interface Launch {
  /** How many there are. It is never rounded; 0 does nothing. */
  readonly global: Sizes;
  /** The work-group's size, which must divide `global`. Default: the tuned size, or else the driver's choice. */
  readonly local?: Sizes;
  /** What `get_global_id` starts from. */
  readonly offset?: Sizes;
}

export function axes(sizes: Sizes): readonly number[] {
  return typeof sizes === "number" ? [sizes] : sizes;
}

const LAUNCH_KEYS = ["global", "local", "offset"] as const;
const DRIVERS_CHOICE: readonly number[] = [];

/** Launches one kernel. */
export class Launcher {
  readonly binding: Binding;
  /** Local sizes by global size. */
  readonly tuned = new Map<string, readonly number[]>();
  readonly #kernel: KernelState;
  readonly #queue: QueueState;
  readonly #names: readonly string[];

  constructor(
    readonly session: Session,
    readonly handle: KernelHandle,
    readonly name: string,
    readonly parameters: readonly Parameter[],
  ) {
    this.#kernel = live(KernelState, "kernel", handle);
    this.#queue = hostQueue(session.queue);
    this.binding = new Binding(session, this.#kernel, parameters);
    this.#names = parameters.map((parameter) => parameter.name);
  }

  /** The arguments in order. There must be one for each parameter, and no other. */
  values(args: unknown): Values {
    const names = this.#names;
    if (typeof args !== "object" || args === null || Array.isArray(args)) {
      throw invalid(`The first argument of ${this.name}`, args, `an object with ${choices(names)}`);
    }
    const values = new Array<unknown>(names.length);
    let position = 0;
    for (const key in args) {
      const index = names[position++] === key ? position - 1 : names.indexOf(key);
      if (index < 0) throw this.#mismatch(`has no parameter ${JSON.stringify(key)}`);
      values[index] = (args as Record<string, unknown>)[key];
    }
    for (let index = 0; index < names.length; index++) {
      if (values[index] === undefined) throw this.#mismatch(`was given no argument for ${names[index]}`);
    }
    return values;
  }

  launch(args: unknown, sizes: Launch): void {
    const { session, binding } = this;
    if (this.#kernel.released || this.#queue.released) throw this.#disposed();
    const values = this.values(args);
    if (sizes?.global === undefined)
      throw invalid(`The second argument of ${this.name}`, sizes, "its sizes, such as { global: 1024 }");
    const global = axes(known("launch", sizes, LAUNCH_KEYS).global);
    const local = sizes.local === undefined ? this.#usualLocal(global) : axes(sizes.local);
    const offset = sizes.offset === undefined ? undefined : axes(sizes.offset);
    let borrowed = true;
    try {
      borrowed = binding.bind(values, local);
      if (session.order === IN_ORDER && offset === undefined) launch(this.#queue, this.#kernel, global, local);
      else this.#launchInOrder(global, local, offset);
      if (borrowed) binding.writeBack();
    } finally {
      if (borrowed) binding.release();
    }
  }

  #usualLocal(global: readonly number[]): readonly number[] {
    return (this.tuned.size > 0 && this.tuned.get(String(global))) || DRIVERS_CHOICE;
  }

  #launchInOrder(global: readonly number[], local: readonly number[], offset: readonly number[] | undefined): void {
    const { order, queue } = this.session;
    order.run(this.binding, (options) => enqueueKernel(queue, this.handle, global, local, { ...options, offset }));
  }

  #disposed(): Error {
    this.session.live();
    return failure(
      "InvalidArgument",
      `The program of ${this.name}, or its queue, has been disposed. Compile it again.`,
    );
  }

  #mismatch(problem: string): Error {
    if (this.#names.includes("")) {
      return failure(
        "InvalidArgument",
        `The driver does not know the parameters of ${this.name}. Declare them with the signature option.`,
      );
    }
    const declared = this.parameters.map(({ typeName, name }) => `${typeName} ${name}`).join(", ");
    return failure("InvalidArgument", `${this.name} ${problem}. Its parameters are (${declared}).`);
  }
}
