// A window is a list of calls that are fused and run together.

import { fuse, type Stage, type Visibility } from "../../plan/index.ts";
import type { Taint } from "../faults.ts";
import { leaseOf } from "../memory/array.ts";
import type { Lease } from "../memory/lease.ts";
import type { Scope } from "../memory/scope.ts";
import type { Runtime } from "../runtime.ts";
import { Buffers, type Call } from "./call.ts";
import { Executable, plannedOffset } from "./executable.ts";

/** What every window of one structure does at the position of a call. */
interface Turn {
  /** Where the call's inputs start among the window's. */
  readonly firstInput: number;
  /** The calls that run now. With several, `fused` is their kernel. */
  members: readonly number[];
  fused: Executable | undefined;
  /** The calls whose arrays nothing later needs. */
  readonly done: number[];
  /** The buffers that nothing needs once this call is done. */
  readonly lastUses: number[];
}

function turnsOf(
  runtime: Runtime,
  calls: readonly Call[],
  buffers: Buffers,
  visibility: readonly Visibility[],
): Turn[] {
  let inputs = 0;
  const turns = calls.map((call): Turn => {
    inputs += call.inputs.length;
    return { firstInput: inputs - call.inputs.length, members: [], fused: undefined, done: [], lastUses: [] };
  });
  const operations = calls.map((call, at) => call.operation(runtime, buffers, turns[at]?.firstInput as number));
  const ends = [...calls.keys()];
  const place = ({ members, fused, storages }: Stage): void => {
    const last = members.at(-1) as number;
    const turn = turns[last] as Turn;
    turn.members = members;
    turn.fused = fused && new Executable(runtime, { calculation: fused }, storages, buffers.leases.length, inputs);
    for (const member of members) ends[member] = last;
  };
  fuse(runtime.target, operations, visibility).forEach(place);
  for (const [position, end] of ends.entries()) turns[end]?.done.push(position);
  // By their numbers, since a stale pointer to a collection of leases would keep every forgotten array.
  const lastUsers = new Map<number, number>();
  for (const position of turns.flatMap(({ done }) => done))
    for (const lease of calls[position]?.leases ?? []) lastUsers.set(buffers.leases.indexOf(lease), position);
  for (const [index, position] of lastUsers) turns[position]?.lastUses.push(index);
  return turns;
}

/** In `prepare`, an inner scope may have ended before its calls run. */
function noteFailure(scope: Scope, taint: Taint): void {
  scope.failure ??= taint;
  if (scope.hasEnded && scope.parent?.batch === scope.batch) noteFailure(scope.parent, taint);
}

export class Window {
  readonly calls: Call[];
  readonly #runtime: Runtime;
  readonly #buffers = new Buffers();
  readonly #turns: readonly Turn[];

  /** `visibilityOf` says who may read a buffer that one of the calls makes. */
  constructor(runtime: Runtime, calls: Call[], visibilityOf: (lease: Lease, position: number) => Visibility) {
    this.calls = calls;
    this.#runtime = runtime;
    const buffers = this.#buffers;
    const visibility: Visibility[] = [];
    let key = runtime.schedules.key().and(Window);
    for (let position = 0; position < calls.length; position++) {
      const { signature, leases, bases, makes } = calls[position] as Call;
      key = key.and(signature);
      for (let at = 0; at < leases.length; at++) {
        const lease = leases[at] as Lease;
        const base = bases[at] as number;
        const index = buffers.indexOf(lease, base);
        if (index < visibility.length) key = key.and(index);
        else {
          visibility[index] = makes.includes(lease) ? visibilityOf(lease, position) : "old";
          key = key.and(visibility[index]);
        }
        const first = buffers.bases[index] as number;
        if (first !== 0 || base !== 0) key = key.and("from").and(plannedOffset(first, base));
      }
    }
    key.value ??= turnsOf(runtime, calls, buffers, visibility);
    this.#turns = key.value as Turn[];
  }

  /** Whether the call at a position writes its arrays. */
  stores(position: number): boolean {
    return (this.#turns[position] as Turn).members.length > 0;
  }

  /** The sources that it needs next. */
  missing(): string[] {
    return this.#turns.flatMap(({ members, fused }, position) => {
      try {
        return members.length === 0 ? [] : (fused ?? (this.calls[position] as Call).signature.executable).missing();
      } catch {
        // Running it will report this.
        return [];
      }
    });
  }

  /** A call that fails leaves its error with its scope and its results, and the others go on. */
  run(): void {
    const runtime = this.#runtime;
    runtime.faults.makeRoom(this.calls.length);
    for (let position = 0; position < this.calls.length; position++) {
      const call = this.calls[position] as Call;
      const turn = this.#turns[position] as Turn;
      call.trace(runtime);
      try {
        if (turn.members.length > 0) this.#runTurn(turn);
      } catch (error) {
        call.hasFailed = true;
        call.taint = runtime.faults.fail(error, call.writes);
        if (call.scope) noteFailure(call.scope, call.taint);
      }
      for (const done of turn.done) this.#release(done);
    }
  }

  /** Lets go of a call, so that later ones can have the memory of arrays that were disposed, or forgotten. */
  #release(position: number): void {
    for (const lease of (this.calls[position] as Call).leases) lease.unpin();
    this.calls[position] = undefined as never;
    for (const index of (this.#turns[position] as Turn).lastUses) this.#buffers.leases[index] = undefined as never;
  }

  #runTurn({ members, fused }: Turn): void {
    // One by one they give the same results, or an error that names the call.
    if (!fused?.builds()) for (const member of members) (this.calls[member] as Call).run();
    else fused.run(this.#buffers, this.#inputsOf(members, fused), this.#runtime.profiler ? this.#nameOf(members) : "");
  }

  #inputsOf(members: readonly number[], fused: Executable): unknown[] {
    const inputs = new Array<unknown>(fused.inputs);
    for (const member of members) {
      const own = (this.calls[member] as Call).inputs;
      const { firstInput } = this.#turns[member] as Turn;
      for (let index = 0; index < own.length; index++) inputs[firstInput + index] = own[index];
    }
    return inputs;
  }

  #nameOf(members: readonly number[]): string {
    return members.map((member) => this.calls[member]?.name).join("+");
  }
}

export function leasesOf(arrays: Call["reads"]): Lease[] {
  const leases: Lease[] = [];
  for (const array of arrays) if (array) leases.push(leaseOf(array));
  return leases;
}
