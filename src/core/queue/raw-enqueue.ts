import { type Address, call, check, cl, loadWord, wordCells, words } from "../../ffi/index.ts";
import type { Gate } from "./gate.ts";
import type { QueueState } from "./queue.ts";

// Enqueueing by raw address, with no checks. `Command` and the drivers' workarounds are built on this.

/** The three arguments that end every command. */
export type EventArguments = [count: number, waitList: Uint32Array | null, event: Uint32Array | null];

/** Makes the C call, and throws if the driver refuses. A workaround may pass another `queue` than the command's own. */
export type Enqueue = (queue: Address, ...events: EventArguments) => void;

/** An entry of a wait list. */
export interface Dependency {
  readonly address: Address;
  readonly queue: QueueState | undefined;
  readonly gates: readonly Gate[];
}

export function addressesOf(dependencies: readonly Dependency[]): Address[] {
  return dependencies.map(({ address }) => address);
}

const eventCell = wordCells(1);

/** Enqueues through `run`, and gives the command's event. */
export function eventFrom(run: Enqueue, queue: Address, waitList: readonly Address[]): Address {
  run(queue, waitList.length, words(waitList), eventCell);
  return loadWord(eventCell) as Address;
}

export function marker(queue: Address, count: number, waitList: Uint32Array | null, event: Uint32Array | null): void {
  check(cl.clEnqueueMarkerWithWaitList(queue, count, waitList, event), "clEnqueueMarkerWithWaitList");
}

export function barrier(queue: Address, ...events: EventArguments): void {
  call("clEnqueueBarrierWithWaitList", queue, ...events);
}
