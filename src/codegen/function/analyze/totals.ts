// Bounds a variable that loops add to by how often they can. Widening alone would have every count and every sum
// checked for overflow.

import { remember } from "../../../memo.ts";
import { type Expression, flattened, type Loop, type Range, type Statement, type Variable } from "../tree.ts";
import { fits, has, narrow, union } from "./intervals.ts";

type Setting = Extract<Statement, { is: "declare" | "assign" }>;

/** One work-item would take hours for this many turns. */
const MOST_TURNS = 2n ** 44n;
/** A bound that is still growing after this many passes feeds on itself. */
const MOST_GROWTHS = 5;

/** What a statement adds to its variable, or takes from it. */
function stepOf({ variable, value }: Setting): Expression | undefined {
  if (value?.kind !== "whole" || (value.op !== "+" && value.op !== "-")) return undefined;
  const at = value.operands.findIndex((operand) => operand.op === "variable" && operand.variable === variable);
  return at === 0 || (at === 1 && value.op === "+") ? value.operands[1 - at] : undefined;
}

interface Total {
  /** How many loops are around its declaration. */
  depth: number;
  /** Of the values that it is set to. */
  start: Range | undefined;
  /** What each statement may add over all its runs. */
  readonly added: Map<Statement, Range>;
  bound: Range | undefined;
  growths: number;
}

export class Totals {
  readonly #totals = new Map<Variable, Total>();
  readonly #grown = new Set<Total>();
  /** For each loop around the present statement: its most turns, and the variable that it counts them with. */
  readonly #loops: [turns: bigint, counter?: Variable][] = [];
  readonly #steps = new Map<Loop, Expression | false>();

  constructor(body: readonly Statement[]) {
    for (const statement of flattened(body)) {
      if (statement.is === "assign" && stepOf(statement))
        this.#totals.set(statement.variable, {
          depth: 0,
          start: undefined,
          added: new Map(),
          bound: undefined,
          growths: 0,
        });
    }
  }

  narrowed(variable: Variable, range: Range): Range {
    const bound = this.#totals.get(variable)?.bound;
    return bound ? narrow(range, "==", bound) : range;
  }

  enter(): void {
    this.#loops.push([MOST_TURNS]);
  }

  /** The most turns of the innermost loop, if its counter, which is within `counts` in its body, only moves one way. */
  count(loop: Loop, evaluate: (step: Expression) => Range, counts: Range | undefined): bigint | undefined {
    const { counter, update, setup, body } = loop;
    const step = remember(this.#steps, loop, () => {
      const [only, other] = update;
      const isSet = (each: Statement) => each.is === "assign" && each.variable === counter;
      const step = only?.is === "assign" && isSet(only) && !other ? stepOf(only) : undefined;
      const isFixed = step?.op === "constant" || (step?.op === "variable" && !step.variable.isMutable);
      return isFixed && !flattened([...setup, ...body]).some(isSet) && step;
    });
    if (!step || counts === undefined || has(evaluate(step), 0n)) return undefined;
    const turns = counts[1] - counts[0] + 1n;
    this.#loops[this.#loops.length - 1] = [turns, counter];
    return turns;
  }

  leave(): void {
    this.#loops.pop();
  }

  note(statement: Setting, range: Range | undefined, evaluate: (step: Expression) => Range): void {
    const { variable, value } = statement;
    const total = this.#totals.get(variable);
    if (total === undefined || range === undefined) return;
    if (statement.is === "declare") total.depth = this.#loops.length;
    const step = stepOf(statement);
    if (step === undefined) total.start = union(total.start, range);
    else {
      const all = this.#loops
        .slice(total.depth)
        .reduce((n, [turns, counter]) => n * (counter === variable ? MOST_TURNS : turns), 1n);
      const runs = (all < MOST_TURNS ? all : MOST_TURNS) * (value?.op === "-" ? -1n : 1n);
      const ends = evaluate(step).map((end): Range => [end * runs, end * runs]);
      total.added.set(statement, ends.reduce(union, total.added.get(statement) ?? [0n, 0n]));
    }
    let [min, max] = total.start as Range;
    for (const added of total.added.values()) [min, max] = [min + added[0], max + added[1]];
    if (total.bound && fits([min, max], total.bound)) return;
    total.bound = [min, max];
    this.#grown.add(total);
  }

  /** Gives whether a bound has grown, so that another pass is needed. */
  endPass(): boolean {
    const hasGrown = this.#grown.size > 0;
    for (const [variable, total] of this.#totals)
      if (this.#grown.has(total) && ++total.growths > MOST_GROWTHS) this.#totals.delete(variable);
    this.#grown.clear();
    return hasGrown;
  }
}
