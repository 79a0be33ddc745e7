import { checkKeys } from "../../check.ts";
import { hostQueue, KernelState, live, type QueueState, quickLaunch } from "../../core/internal.ts";
import { choices, failure, invalid } from "../../errors.ts";
import { enqueueKernel, type Kernel as KernelHandle, unwrap } from "../../index.ts";
import { IN_ORDER } from "../hazards.ts";
import type { Runtime } from "../runtime.ts";
import { Binding, type Values } from "./binding.ts";
import type { Parameter } from "./parameters.ts";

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
    readonly runtime: Runtime,
    readonly handle: KernelHandle,
    readonly name: string,
    readonly parameters: readonly Parameter[],
  ) {
    this.#kernel = live(KernelState, "kernel", handle);
    this.#queue = hostQueue(runtime.queue);
    this.binding = new Binding(runtime, this.#kernel, parameters);
    // By way of a key, the engine interns each name, and then compares it with an argument's by address.
    this.#names = parameters.map(({ name }) => Object.keys({ [name]: true })[0] as string);
  }

  /** The arguments in order. There must be one for each parameter, and no other. */
  values(args: unknown): Values {
    const names = this.#names;
    if (typeof args !== "object" || args === null || Array.isArray(args)) {
      throw invalid(`The first argument of ${this.name}`, args, `an object with ${choices(names)}`);
    }
    const values = new Array<unknown>(names.length);
    for (const key in args) {
      const index = names.indexOf(key);
      if (index < 0) throw this.#mismatch(`has no parameter ${JSON.stringify(key)}`);
      values[index] = (args as Record<string, unknown>)[key];
    }
    for (let index = 0; index < names.length; index++) {
      if (values[index] === undefined) throw this.#mismatch(`was given no argument for ${names[index]}`);
    }
    return values;
  }

  /** The usual launch: arguments in the order of the parameters, over one dimension. It gives false for any other. */
  launchQuickly(args: Record<string, unknown>, sizes: Launch): boolean {
    const names = this.#names;
    if (this.#kernel.released || this.#queue.released || this.#queue.outOfOrder || this.tuned.size > 0) return false;
    for (const key in sizes) if (key !== "global" && key !== "local") return false;
    let index = 0;
    for (const key in args) if (key !== names[index] || !this.binding.bindQuickly(index++, args[key])) return false;
    return index === names.length && quickLaunch(this.#queue, this.#kernel, sizes?.global, sizes?.local);
  }

  launch(args: unknown, sizes: Launch): void {
    const { runtime, binding, handle } = this;
    if (this.#kernel.released || this.#queue.released) throw this.#disposed();
    const values = this.values(args);
    if (sizes?.global === undefined) {
      throw invalid(`The second argument of ${this.name}`, sizes, "its sizes, such as { global: 1024 }");
    }
    const global = axes(checkKeys("launch", sizes, LAUNCH_KEYS).global);
    const local =
      sizes.local === undefined
        ? (this.tuned.size > 0 && this.tuned.get(String(global))) || DRIVERS_CHOICE
        : axes(sizes.local);
    const offset = sizes.offset === undefined ? undefined : axes(sizes.offset);
    try {
      binding.bind(values, local);
      if (runtime.hazards === IN_ORDER && offset === undefined) {
        unwrap(enqueueKernel(runtime.queue, handle, global, local));
      } else {
        runtime.hazards.run(binding, (options) =>
          enqueueKernel(runtime.queue, handle, global, local, { ...options, offset }),
        );
      }
      binding.writeBack();
    } finally {
      binding.release();
    }
  }

  #disposed(): Error {
    this.runtime.live();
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
