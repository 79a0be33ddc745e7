// An operation says what to calculate, from which arrays and into which. A public call checks its arguments and
// submits one. It is a value, so a scope can hold several, and fuse them before any runs.

import type { Site } from "../codegen/index.ts";
import type { Calculation } from "./formula.ts";
import { planCalculation } from "./kernels/lower.ts";
import { Input, type Operand } from "./operand.ts";
import type { Planner } from "./planner.ts";
import type { Target } from "./target.ts";

/** The arguments `record` and `site` of report_fault(). */
export interface Check {
  readonly record: Input;
  readonly site: Input;
}

/** What one call brings, in symbols. */
export interface Given<Reads = readonly Operand[], Writes = readonly Operand[]> {
  readonly target: Target;
  /** An array that is updated in place is among both. One that is only among `writes` is overwritten whole. */
  readonly reads: Reads;
  readonly writes: Writes;
  /** The next of the call's numbers. */
  number(): Input;
  /** For a kernel that can report these faults: the arguments for the first. */
  check(sites: readonly Site[]): Check;
}

/** An operation has a formula for its results, or a planner, or both. With both, the planner's is the plain form. */
export interface Description {
  readonly calculation?: Calculation | undefined;
  readonly plan?: ((planner: Planner) => void) | undefined;
  /** It does more than write its arrays: it prints, or hands the host a value. So it runs exactly once. */
  readonly hasEffects?: boolean | undefined;
}

export interface Operation extends Description {
  readonly reads: readonly Operand[];
  readonly writes: readonly Operand[];
  readonly sites: readonly Site[];
}

/** Some of a call's arrays may be absent. */
type Operands = readonly (Operand | undefined)[];

export interface OperationKind<Attributes = never> {
  /** For profiles. */
  readonly name: string;
  readonly describe: (given: Given<never, never>, attributes: Attributes) => Description;
}

/**
 * `describe` must depend on nothing but its arguments. The attributes are the key of the schedule, so each is a
 * primitive, a list of those, or an object that is the same one from call to call.
 */
export function defineOperation<Attributes extends object, Reads extends Operands, Writes extends Operands>(
  name: string,
  describe: (given: Given<Reads, Writes>, attributes: Attributes) => Description,
): OperationKind<Attributes> {
  return { name, describe };
}

/** Where a call's inputs are among all that the executor is given. Its fault record and first site follow its numbers. */
export interface Inputs {
  readonly first: number;
  readonly numbers: number;
}

export function describe(
  kind: OperationKind,
  attributes: object,
  call: Pick<Given<Operands, Operands>, "target" | "reads" | "writes">,
  { first, numbers }: Inputs,
): Operation {
  const sites: Site[] = [];
  let next = first;
  const record = new Input(first + numbers);
  const given: Given<Operands, Operands> = {
    ...call,
    number: () => new Input(next++),
    check: (more) => ({ record, site: new Input(first + numbers + 1, sites.push(...more) - more.length) }),
  };
  const present = (operands: Operands) => operands.filter((operand) => operand !== undefined);
  return {
    ...kind.describe(given as never, attributes as never),
    reads: present(call.reads),
    writes: present(call.writes),
    sites,
  };
}

export function planOperation(planner: Planner, { plan, calculation }: Description): void {
  if (plan) plan(planner);
  else planCalculation(planner, calculation as Calculation);
}
