import { failure } from "../../errors.ts";
import type { Address } from "../../ffi/index.ts";
import type { Native } from "../object/native.ts";

/**
 * Something that commands wait for, and that only JavaScript can bring about: an unset user event, or a transfer
 * that is being fed in chunks. Commands and events remember the gates that they wait for, directly or through other
 * commands. So a blocking call can tell beforehand that it would never return.
 */
export class Gate {
  state: "closed" | "open" | "failed" = "closed";
  /** Opens the gate now, if that can be done without the event loop. */
  readonly tryOpen: () => void;
  /** The user event, if it is one. Only those can fail. */
  readonly event: Address | undefined;
  readonly #kept = new Set<Native>();
  #orderingOnly: Gate | undefined;

  constructor(tryOpen: () => void, event?: Address) {
    this.tryOpen = tryOpen;
    this.event = event;
  }

  /**
   * A gate that stays closed for as long as this one, but opens even if this one fails. It is for a command that does
   * not depend on the user event, and that a driver may still run only after one that does.
   */
  get orderingOnly(): Gate {
    if (this.event === undefined) return this;
    this.#orderingOnly ??= new Gate(this.tryOpen);
    return this.#orderingOnly;
  }

  /** Keeps a driver object while the gate is closed. Releasing a queue flushes it, which could block. */
  keep(native: Native): void {
    if (this.state === "closed" && !this.#kept.has(native)) this.#kept.add(native.hold());
  }

  settle(state: "open" | "failed"): void {
    this.state = state;
    for (const native of this.#kept) native.drop();
    this.#kept.clear();
    this.#orderingOnly?.settle("open");
  }
}

export const NO_GATES: readonly Gate[] = [];

/** The gates in either list that are still closed. */
export function closedGates(gates: readonly Gate[], more: readonly Gate[] = NO_GATES): readonly Gate[] {
  if (gates.length + more.length === 0) return NO_GATES;
  return [...new Set([...gates, ...more])].filter((gate) => gate.state === "closed");
}

export function isUnsetUserEvent(gate: Gate): boolean {
  return gate.event !== undefined && gate.state === "closed";
}

export function anyFailed(gates: readonly Gate[]): boolean {
  return gates.some((gate) => gate.state === "failed");
}

/** Opens the gates that can be opened now, and tells whether none is still closed. */
export function tryOpenAll(gates: readonly Gate[]): boolean {
  return gates.every((gate) => {
    if (gate.state === "closed") gate.tryOpen();
    return gate.state !== "closed";
  });
}

/** Refuses a blocking call that would wait for a gate that cannot be opened now. */
export function requireOpen(gates: readonly Gate[]): void {
  if (tryOpenAll(gates)) return;
  throw failure(
    "InvalidArgument",
    "This call would block for ever: it waits for a user event that is not set. " +
      "Call setUserEventStatus first. If other code will set the event, first await waitAsync([event]).",
  );
}
