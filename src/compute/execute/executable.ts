// The executor. It plans an operation, links the schedule to built kernels, and runs it on the buffers of a call. It
// alone has scratch memory, tables and the state that lasts between launches.

import { TableArgument } from "../../codegen/index.ts";
import type { BufferState, NDRange } from "../../core/internal.ts";
import {
  type Buffer,
  copyBuffer,
  createBuffer,
  createBufferFrom,
  fillBuffer,
  flush,
  type TypedArray,
  unwrap,
} from "../../index.ts";
import {
  type Argument,
  type Description,
  type HostTable,
  Input,
  type Launch,
  launchesIn,
  Offset,
  type Operand,
  Planner,
  planOperation,
  type Schedule,
  type Step,
  Storage,
  sizesOf,
} from "../../plan/index.ts";
import { attempt } from "../../result.ts";
import { launcherOf } from "../kernel/kernel.ts";
import type { Block } from "../memory/block.ts";
import type { Lease } from "../memory/lease.ts";
import type { Runtime } from "../runtime.ts";
import type { Buffers } from "./call.ts";
import { fillsFor } from "./fill.ts";

/** Far enough from 0 that no view of a buffer reaches it. */
const SOMEWHERE = 2 ** 40;

/** What a planner is told of a view's offset, if the first view of its buffer starts at `base`. See `Operand.view`. */
export function plannedOffset(base: number, byteOffset: number): number {
  return base === 0 ? byteOffset : byteOffset - base + (base % 16) + SOMEWHERE;
}

/** What the symbols of a schedule stand for in one run. */
interface Frame {
  readonly buffers: Buffer[];
  readonly bases: readonly number[];
  readonly inputs: unknown[];
  readonly scratch: [Block, BufferState][];
  readonly name: string;
}

type Command = (frame: Frame) => void;

function byteOffsetOf({ bases }: Frame, { index }: Storage, planned: number): number {
  return planned - plannedOffset(bases[index] ?? 0, 0);
}

function resolved(frame: Frame, symbol: Offset | Input): unknown {
  if (symbol instanceof Offset) return byteOffsetOf(frame, symbol.storage, symbol.bytes) / symbol.unit;
  const input = frame.inputs[symbol.index];
  return symbol.plus === 0 ? input : (input as number) + symbol.plus;
}

/** An offset is the same in every run, unless the planner was told that its view is somewhere. */
function settled(argument: Argument | undefined): Argument | undefined {
  return argument instanceof Offset && argument.bytes < SOMEWHERE / 2 ? argument.bytes / argument.unit : argument;
}

function placeOf(frame: Frame, { storage, view }: Operand): [Buffer, byteOffset: number] {
  return [frame.buffers[storage.index] as Buffer, byteOffsetOf(frame, storage, view.byteOffset)];
}

function linkLaunch(runtime: Runtime, step: Launch, isAlone: boolean): Command {
  const { source, kernel, named, rest } = step;
  const { programs, profiler, target, queue } = runtime;
  const entry = programs.get(source);
  const launcher = launcherOf(entry.program.kernels[kernel]);
  let next = 0;
  const given = launcher.parameters.map(({ name }) =>
    settled(next > 0 || named[name] === undefined ? rest[next++] : named[name]),
  );
  const storages = [...given.keys()].filter((index) => given[index] instanceof Storage);
  const others = [...given.keys()].filter((index) => given[index] instanceof Offset || given[index] instanceof Input);
  let ranges: NDRange[] | undefined;
  const launch: Command = (frame) => {
    const values: unknown[] = given.slice();
    for (const index of storages) values[index] = frame.buffers[(given[index] as Storage).index];
    for (const index of others) {
      const value = resolved(frame, given[index] as Input);
      values[index] = value instanceof TableArgument ? bufferOf(runtime, value) : value;
    }
    programs.noteUse(entry);
    // A kernel itself remembers only its last range, and calls of several sizes may take turns with it.
    ranges ??= sizesOf(target, step).map((sizes) => launcher.range(sizes));
    for (let part = 0; part < ranges.length; part++) {
      // A driver may hand the system all that it has queued as one command.
      if (part > 0) unwrap(flush(queue));
      launcher.dispatch(values, ranges[part] as NDRange);
    }
  };
  if (profiler === undefined) return launch;
  return (frame) => profiler.naming(isAlone ? frame.name : `${frame.name} (${kernel})`, () => launch(frame));
}

function uploaded(runtime: Runtime, contents: HostTable["contents"]): Buffer {
  return runtime.own(createBufferFrom(runtime.context, contents(), "readOnly"));
}

/** It stays usable until the tables are trimmed. */
export function bufferOf(runtime: Runtime, { key, contents }: TableArgument): Buffer {
  return runtime.tables.get(key, () => uploaded(runtime, () => contents));
}

function linkTable(runtime: Runtime, { storage, key, contents }: Extract<Step, { is: "table" }>): Command {
  const commands = typeof contents === "function" ? [] : link(runtime, contents.schedule);
  const make = (name: string): Buffer => {
    if (typeof contents === "function") return uploaded(runtime, contents);
    using onFailure = new DisposableStack();
    const table = onFailure.use(runtime.own(createBuffer(runtime.context, contents.byteSize)));
    runCommands(commands, { buffers: [table], bases: [], inputs: [], scratch: [], name });
    onFailure.move();
    return table;
  };
  return (frame) => {
    frame.buffers[storage.index] = runtime.tables.get(key, () => make(frame.name));
  };
}

function linkStep(runtime: Runtime, step: Step, isAlone: boolean): Command {
  const { pool, hazards, queue } = runtime;
  switch (step.is) {
    case "launch":
      return linkLaunch(runtime, step, isAlone);
    case "table":
      return linkTable(runtime, step);
    case "inputTable":
      return ({ buffers, inputs }) => {
        const { key, contents } = inputs[step.input.index] as HostTable;
        buffers[step.storage.index] = runtime.tables.get(key, () => uploaded(runtime, contents));
      };
    case "allocate":
      return ({ buffers, scratch }) => {
        const block = pool.take(step.byteSize);
        const state = block.lend();
        scratch.push([block, state]);
        buffers[step.storage.index] = state.handle;
      };
    case "state":
      return ({ buffers, inputs }) => {
        const { buffer, epoch } = runtime.states.next(step.name, step.byteSize, step.epochStep);
        buffers[step.storage.index] = buffer;
        if (step.epoch) inputs[step.epoch.index] = epoch;
      };
    case "fill":
      return (frame) => {
        const [buffer, byteOffset] = placeOf(frame, step.to);
        const element = (step.pattern instanceof Input ? resolved(frame, step.pattern) : step.pattern) as TypedArray;
        const fills = fillsFor(runtime.target, element, byteOffset / element.byteLength, step.to.length);
        for (const [pattern, offset, count] of fills) {
          hazards.run({ writes: [buffer] }, ({ waitFor, event }) =>
            fillBuffer(queue, buffer, pattern, { waitFor, event, offset, count }),
          );
        }
      };
    case "copy":
      return (frame) => {
        const [[from, sourceByteOffset], [to, targetByteOffset]] = [placeOf(frame, step.from), placeOf(frame, step.to)];
        hazards.run({ reads: [from], writes: [to] }, ({ waitFor, event }) =>
          copyBuffer(queue, from, to, {
            waitFor,
            event,
            sourceByteOffset,
            targetByteOffset,
            byteSize: step.to.byteSize,
          }),
        );
      };
  }
}

function link(runtime: Runtime, { steps }: Schedule): Command[] {
  const isAlone = steps.filter(({ is }) => is === "launch").length === 1;
  return steps.map((step) => linkStep(runtime, step, isAlone));
}

function runCommands(commands: readonly Command[], frame: Frame): void {
  try {
    for (const command of commands) command(frame);
  } finally {
    for (const [block, state] of frame.scratch) block.return(state);
  }
}

export class Executable {
  /** How many a call brings. */
  readonly inputs: number;
  readonly #runtime: Runtime;
  readonly #description: Description;
  readonly #used: readonly number[];
  readonly #storages: number;
  #schedule: Schedule | undefined;
  #commands: Command[] | undefined;
  /** `programs.evictions` when it was linked. */
  #linkedAt = -1;

  /** A call brings so many buffers and inputs. `used` are the buffers that this reads or writes. */
  constructor(runtime: Runtime, description: Description, used: readonly number[], storages: number, inputs: number) {
    this.#runtime = runtime;
    this.#description = description;
    this.#used = used;
    this.#storages = storages;
    this.inputs = inputs;
  }

  /** The sources that it needs next. Once those are built it may need others, if they turn out not to suit the device. */
  missing(): string[] {
    const { programs } = this.#runtime;
    if (this.#linkedAt === programs.evictions) return [];
    for (;;) {
      const launches = launchesIn(this.#plan());
      const missing = launches.map(({ source }) => source).filter((source) => !programs.knows(source));
      if (missing.length > 0 || this.#suitsDevice(launches)) return missing;
    }
  }

  /** Builds what is missing. */
  link(): Command[] {
    const { programs } = this.#runtime;
    while (this.#linkedAt !== programs.evictions) {
      const schedule = this.#plan();
      if (!this.#suitsDevice(launchesIn(schedule))) continue;
      this.#commands = link(this.#runtime, schedule);
      this.#linkedAt = programs.evictions;
    }
    return this.#commands as Command[];
  }

  builds(): boolean {
    return this.#linkedAt === this.#runtime.programs.evictions || attempt(() => this.link()).ok;
  }

  run({ leases, bases }: Buffers, inputs: unknown[], name: string): void {
    const commands = this.link();
    const buffers = new Array<Buffer>(this.#storages);
    for (const index of this.#used) buffers[index] = (leases[index] as Lease).buffer;
    runCommands(commands, { buffers, bases, inputs, scratch: [], name });
    this.#runtime.tables.trim();
  }

  #plan(): Schedule {
    if (this.#schedule) return this.#schedule;
    const { target, programs } = this.#runtime;
    const planner = new Planner(target, programs.groupLimits, this.#storages, this.inputs);
    planOperation(planner, this.#description);
    this.#schedule = planner.finish();
    return this.#schedule;
  }

  /** If a kernel does not build, or not for its group, the planner is to be asked again, and will then know. */
  #suitsDevice(launches: readonly Launch[]): boolean {
    const { programs } = this.#runtime;
    const suits = launches.every(({ source, group, knownLimit }) => programs.groupLimit(source, group) === knownLimit);
    if (!suits) this.#schedule = undefined;
    return suits;
  }
}
