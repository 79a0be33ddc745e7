import { failure } from "../../errors.ts";
import type { Address } from "../../ffi/index.ts";
import type { Native } from "../object/native.ts";

/**
 * Something that commands wait for, and that only JavaScript can bring about: an unset user event, or a transfer
 * that is being fed in chunks. Commands and events carry the gates ahead of them, so that a blocking call can tell
 * beforehand that it would never return.
 */
export class Gate {
  state: "closed" | "open" | "failed" = "closed";
  readonly #waiting = new Set<Native>();
  #shadow: Gate | undefined;

  constructor(
    /** Opens the gate now, if there is any way to without the event loop. */
    readonly hurry: () => void,
    /** The user event, if it is one. Only those can fail. */
    readonly event?: Address,
  ) {}

  /** For commands that it may hold up, though they do not depend on it: closed for as long, but it never fails. */
  get shadow(): Gate {
    if (this.event === undefined) return this;
    this.#shadow ??= new Gate(this.hurry);
    return this.#shadow;
  }

  /** Keeps a driver object until the gate opens. Releasing a queue flushes it, which could block. */
  keep(native: Native): void {
    if (this.state === "closed" && !this.#waiting.has(native)) this.#waiting.add(native.hold());
  }

  settle(state: "open" | "failed"): void {
    this.state = state;
    for (const native of this.#waiting) native.drop();
    this.#waiting.clear();
    this.#shadow?.settle("open");
  }
}

export const NO_GATES: readonly Gate[] = [];

/** The gates in either list that are still closed. */
export function closedGates(gates: readonly Gate[], more: readonly Gate[] = NO_GATES): readonly Gate[] {
  if (gates.length + more.length === 0) return NO_GATES;
  return [...new Set([...gates, ...more])].filter((gate) => gate.state === "closed");
}

export function isFallible(gate: Gate): boolean {
  return gate.event !== undefined && gate.state === "closed";
}

export function anyFailed(gates: readonly Gate[]): boolean {
  return gates.some((gate) => gate.state === "failed");
}

/** Opens what can be opened, and tells whether that was all. */
export function hurryGates(gates: readonly Gate[]): boolean {
  return gates.every((gate) => {
    if (gate.state === "closed") gate.hurry();
    return gate.state !== "closed";
  });
}

/** Comes before every blocking call. */
export function passGates(gates: readonly Gate[]): void {
  if (hurryGates(gates)) return;
  throw failure(
    "InvalidArgument",
    "This call would block for ever: it waits for a user event that is not set. " +
      "Call setUserEventStatus first, or use the Async form of the call.",
  );
}
