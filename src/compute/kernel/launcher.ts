import { checkKeys, flag } from "../../check.ts";
import type { Site } from "../../codegen/index.ts";
import {
  axes,
  hostQueue,
  KernelState,
  launchAsSet,
  launchKernel,
  live,
  type NDRange,
  NO_SIZES,
  planRange,
  type QueueState,
  rangeOf,
  resourceOf,
  type Sizes,
} from "../../core/internal.ts";
import { choices, failure, invalid } from "../../errors.ts";
import { type Kernel as KernelHandle, ok } from "../../index.ts";
import type { Taint } from "../faults.ts";
import { DeviceArray } from "../memory/array.ts";
import type { Runtime } from "../runtime.ts";
import { Binding, type Values } from "./binding.ts";
import type { Parameter } from "./parameters.ts";
import type { KernelArguments } from "./types.ts";

/** The work-items of a launch. */
export interface Launch {
  /** How many there are: any number, and exactly that many run. 0 does nothing. */
  readonly global: Sizes;
  /** The work-group's size, which must divide `global`. Default: the tuned size, or else one that suits the device. */
  readonly local?: Sizes;
  /** What `get_global_id` starts from. */
  readonly offset?: Sizes;
  /** Rounds `global` up to whole work-groups. The kernel must then skip the work-items past its data. */
  readonly roundUp?: boolean;
}

export const MEMORY_KINDS: readonly Parameter["kind"][] = ["pointer", "image", "memory", "pipe"];

const LAUNCH_KEYS = ["global", "local", "offset", "roundUp"] as const;

/** Works out an argument that the caller does not give. `args` has not been checked yet. */
export type HiddenArgument = (args: KernelArguments, launch: Launch) => unknown;

/** Where a parameter's argument comes from: the caller's key of this name, or a function. */
export type ArgumentSource = string | HiddenArgument;

/** Launches one kernel. */
export class Launcher {
  readonly runtime: Runtime;
  readonly kernel: KernelState;
  readonly parameters: readonly Parameter[];
  readonly binding: Binding;
  readonly sources: readonly ArgumentSource[];
  /** That of the launch that is being made. It is null outside `call`, as when a kernel is tuned. */
  #check: Taint | undefined | null = null;
  readonly #queue: QueueState;
  /** The user's parameters that take memory. */
  readonly #memories: readonly Parameter[];
  readonly #hidden: readonly { readonly index: number; readonly valueFor: HiddenArgument }[];

  /** `sources` has one for each parameter. */
  constructor(
    runtime: Runtime,
    handle: KernelHandle,
    parameters: readonly Parameter[],
    sources: readonly ArgumentSource[] = parameters.map(({ name }) => name),
  ) {
    this.runtime = runtime;
    this.kernel = live(KernelState, "kernel", handle);
    this.parameters = parameters;
    this.binding = new Binding(runtime, this.kernel, parameters);
    // Using a name as a key makes the engine intern it. It can then be compared with an argument's name by address.
    this.sources = sources.map((name) => (typeof name === "string" ? (Object.keys({ [name]: 0 })[0] as string) : name));
    this.#queue = hostQueue(runtime.queue);
    this.#memories = parameters.filter(
      ({ kind, index }) => MEMORY_KINDS.includes(kind) && typeof sources[index] === "string",
    );
    this.#hidden = sources.flatMap((valueFor, index) => (typeof valueFor === "string" ? [] : { index, valueFor }));
  }

  /** The arguments in the order of the parameters. There must be one for each parameter, and no other. */
  values(args: KernelArguments, launch: Launch): Values {
    const { sources } = this;
    if (typeof args !== "object" || args === null || Array.isArray(args)) throw this.#noArguments(args);
    if (launch?.global === undefined) throw this.#noSizes(launch);
    const values = new Array<unknown>(sources.length);
    for (const key in args) {
      const index = sources.indexOf(key);
      if (index < 0) throw this.#mismatch(`has no parameter ${JSON.stringify(key)}`);
      values[index] = args[key];
    }
    const missing = sources.find((source, index) => typeof source === "string" && values[index] === undefined);
    if (missing !== undefined) throw this.#mismatch(`was given no argument for ${missing}`);
    for (const { index, valueFor } of this.#hidden) values[index] = valueFor(args, launch);
    return values;
  }

  requireLive(): void {
    if (this.kernel.released || this.#queue.released) throw this.#disposed();
  }

  /** Launches with arguments by name. */
  call(args: KernelArguments, launch: Launch): void {
    const { scheduler, faults } = this.runtime;
    if (!scheduler.isIdle) this.#catchUp(args);
    if (faults.isActive) faults.makeRoom(1);
    this.#check = undefined;
    try {
      if (this.#mayGoFast && this.#bindNamedFast(args, launch))
        launchAsSet(this.#queue, this.kernel, this.range(launch));
      else this.#launchAny(this.values(args, launch), this.range(launch));
      if (faults.isActive) this.#trace(args);
    } finally {
      this.#check = null;
    }
  }

  /** The argument `first_site` of a launch that has checks. */
  firstSite(sites: readonly Site[]): number {
    if (this.#check === undefined) this.#check = this.runtime.faults.check(sites);
    return this.#check?.firstSite ?? 0;
  }

  /** Launches with arguments in the order of the parameters. */
  dispatch(values: Values, range: NDRange): void {
    const { binding } = this;
    let isBound = this.#mayGoFast;
    for (let index = 0; isBound && index < values.length; index++) isBound = binding.bindFast(index, values[index]);
    if (isBound) launchAsSet(this.#queue, this.kernel, range);
    else this.#launchAny(values, range);
  }

  /** Has a scope's calls on the arguments enqueued first. A handle of the functional API may stand for any array. */
  #catchUp(args: KernelArguments): void {
    const { scheduler } = this.runtime;
    for (const { name, isReadOnly } of this.#memories) {
      const memory = args?.[name];
      if (memory instanceof DeviceArray) scheduler.beforeUse(memory, !isReadOnly);
      else if (resourceOf(memory)) scheduler.runAll();
    }
  }

  /** Hands faults on from what a launch has read to what it has written. */
  #trace(args: KernelArguments): void {
    const { faults } = this.runtime;
    const reads = this.#memories.map(({ name, isWriteOnly, access }) =>
      isWriteOnly || access === "writeOnly" ? undefined : (args[name] as object),
    );
    const taint = faults.trace(reads, [], this.#check ?? undefined);
    for (const { name, isReadOnly } of this.#memories)
      if (!isReadOnly && args[name]) faults.traceSome(args[name] as object, taint);
  }

  /** Out of order, a launch must say what it reads and writes. */
  get #mayGoFast(): boolean {
    return !this.kernel.released && !this.#queue.released && !this.#queue.outOfOrder;
  }

  #bindNamedFast(args: KernelArguments, launch: Launch): boolean {
    const { sources, binding } = this;
    if (typeof args !== "object" || args === null || launch?.global === undefined) return false;
    let count = 0;
    for (const key in args) {
      const index = key === sources[count] ? count : sources.indexOf(key);
      if (index < 0 || !binding.bindFast(index, args[key])) return false;
      count++;
    }
    return (
      count === sources.length || (count + this.#hidden.length === sources.length && this.#bindHiddenFast(args, launch))
    );
  }

  #bindHiddenFast(args: KernelArguments, launch: Launch): boolean {
    return this.#hidden.every(({ index, valueFor }) => this.binding.bindFast(index, valueFor(args, launch)));
  }

  /** Checks the sizes of a launch. */
  range(launch: Launch): NDRange {
    this.requireLive();
    for (const key in launch) {
      if (key !== "global" && key !== "local" && key !== "roundUp") checkKeys("launch", launch, LAUNCH_KEYS);
    }
    const { global, local = NO_SIZES, offset } = launch;
    const roundUp = flag("roundUp", launch.roundUp);
    const { device } = this.#queue;
    return offset === undefined
      ? rangeOf(this.kernel, device, global, local, roundUp)
      : planRange(this.kernel, device, { global: axes(global), local: axes(local), offset: axes(offset), roundUp });
  }

  /** The general path, which also words the errors. */
  #launchAny(values: Values, range: NDRange): void {
    this.requireLive();
    const { binding } = this;
    try {
      // The copies of unaligned slices cannot wait for a scope's end.
      this.runtime.scope.run(undefined, () => {
        binding.bind(values, range.group);
        this.runtime.hazards.run(binding, (options) => ok(launchKernel(this.#queue, this.kernel, range, options)));
        binding.writeBack();
      });
    } finally {
      binding.release();
    }
  }

  #disposed(): Error {
    this.runtime.live();
    return failure(
      "InvalidArgument",
      `The program of ${this.kernel.name}, or its queue, has been disposed. Compile it again.`,
    );
  }

  #noArguments(args: unknown): Error {
    const names = this.sources.filter((source) => typeof source === "string");
    return invalid(`The first argument of ${this.kernel.name}`, args, `an object with ${choices(names)}`);
  }

  #noSizes(launch: unknown): Error {
    return invalid(`The second argument of ${this.kernel.name}`, launch, "its sizes, such as { global: 1024 }");
  }

  #mismatch(problem: string): Error {
    const { name } = this.kernel;
    if (this.sources.includes("")) {
      const fix = "Declare them with the signature option.";
      return failure("InvalidArgument", `The driver does not know the parameters of ${name}. ${fix}`);
    }
    const declared = this.parameters.flatMap(({ typeName, index }) =>
      typeof this.sources[index] === "string" ? `${typeName} ${this.sources[index]}` : [],
    );
    return failure("InvalidArgument", `${name} ${problem}. Its parameters are (${declared.join(", ")}).`);
  }
}
