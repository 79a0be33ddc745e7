import { failure } from "../../errors.ts";
import { LIMITS } from "./limits.ts";

/** The work that one translation may take. Its passes repeat until nothing changes, which no limit on size bounds well. */
export class Budget {
  readonly #label: string;
  #left: number = LIMITS.steps;

  constructor(label: string) {
    this.#label = label;
  }

  spend(steps: number): void {
    this.#left -= steps;
    if (this.#left >= 0) return;
    const fix = "Split it over several calls, or keep its many variables in an array and loop over that.";
    throw failure("InvalidArgument", `Cannot translate ${this.#label}: it is too intricate to analyse. ${fix}`);
  }
}
