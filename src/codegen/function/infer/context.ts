// The state of one pass of inference. A pass walks the syntax and writes the typed tree. What it learns too late, such
// as that a variable is also assigned a real, goes into the facts, and the next pass starts from those.

import type { Function as FunctionNode, Node, Expression as Syntax } from "acorn";
import type { Holding } from "../analyze/holding.ts";
import type { Budget } from "../budget.ts";
import { LIMITS } from "../limits.ts";
import type { Declaration } from "../parse/resolve.ts";
import { refusal } from "../refusal.ts";
import type { Request } from "../translate.ts";
import type { Label, Origin, Place, Precision, Statement, Tree, Type, Variable } from "../tree.ts";
import { Aliases } from "./aliases.ts";
import type { Slot } from "./slot.ts";
import type { Closure, Compound, Outside, Value } from "./values.ts";

/** What the passes so far have learnt, by *site*: one place in the syntax, reached through one chain of calls. */
export class Facts {
  /** The types of variables. */
  readonly types = new Map<string, Type>();
  /** Literals and variables that the function changes in place: at fixed keys only, or at computed indices too. */
  readonly changed = new Map<string, "parts" | "indexed">();
  /** How operations on whole numbers, and the caller's own, are held, where analyze/holding.ts has overruled kinds.ts. */
  readonly holdings = new Map<string, Holding>();
  /** The sites of the caller's whole numbers that are taken as any real. */
  readonly loosened = new Set<string>();
  /** Of all reals, if they have one type. */
  precision: Precision | undefined;
}

/** What a `break` or a `continue` can aim at. */
export interface JumpTarget {
  readonly names: readonly string[];
  readonly exit: Label;
  readonly next?: Label;
  /** A labelled block is left only by name. */
  readonly needsName?: boolean;
}

/** One call of a function, as it is inlined. */
export interface Frame {
  readonly node: FunctionNode;
  /** The chain of calls that led here. */
  readonly path: string;
  readonly caller: Frame | undefined;
  /** The frame in which the function was written. */
  readonly outer: Frame | undefined;
  readonly outside: Outside;
  readonly bindings: Map<Declaration, Value | Slot>;
  readonly targets: JumpTarget[];
  /** Translates a `return`. */
  readonly leave: (value: Syntax | null | undefined, node: Node) => void;
}

/** What an expression is evaluated for: all of its value, only its truthiness, or only its effects. */
export type Use = "value" | "condition" | "effect";

/** Translates a call. It comes through the context to avoid a cycle of imports: calls.ts needs expressions.ts. */
export type Inline = (context: Context, callee: Closure, args: readonly Value[], node: Node, use: Use) => Value;

export interface Mark {
  readonly position: number;
  readonly effects: number;
}

const EFFECTS = new Set<Statement["is"]>(["assign", "store", "atomic", "random", "barrier"]);

/** Inferring an expression takes about as long as this many steps of an analysis. */
const STEPS_PER_EXPRESSION = 4;

export class Context {
  readonly facts: Facts;
  readonly inline: Inline;
  readonly aliases: Aliases;
  /** Gives the present value of a number from `uses`, on which the code then depends. */
  fixedValue: (variable: Variable) => number | undefined = () => undefined;
  /** Gives `Math.random` its parameters, and tells whether the function has an index for it to go by. */
  startGenerator: () => boolean = () => false;
  readonly border: Request["border"];
  readonly hasFixedUses: boolean;
  readonly hoisted: Tree["hoisted"][number][] = [];
  readonly tables = new Map<Compound["parts"], Place>();
  /** How many functions the function itself has made so far. */
  closures = 0;
  /** This pass changed a fact that it had already relied on, so its tree is of no use. */
  isStale = false;
  frame: Frame | undefined;
  #statements: Statement[] = [];
  #effects = 0;
  #depth = 0;
  readonly #budget: Budget;
  readonly #spent = { expressions: 0, tableNumbers: 0, privateNumbers: 0, usedNumbers: 0 };

  constructor(facts: Facts, budget: Budget, inline: Inline, { border, hasFixedUses = false }: Request) {
    this.border = border;
    this.hasFixedUses = hasFixedUses;
    this.inline = inline;
    this.facts = facts;
    this.aliases = new Aliases(budget);
    this.#budget = budget;
  }

  site(node: Node): string {
    return `${this.frame?.path ?? ""}/${node.start}-${node.end}`;
  }

  origin(node: Node): Origin {
    return { site: this.site(node), node };
  }

  /** Those of the innermost block so far. */
  get statements(): readonly Statement[] {
    return this.#statements;
  }

  emit(statement: Statement): void {
    if (EFFECTS.has(statement.is)) this.#effects++;
    if (statement.is === "assign") this.aliases.noteWrite(statement.variable);
    this.#budget.spend(STEPS_PER_EXPRESSION);
    this.#statements.push(statement);
  }

  /** Runs `write`, and gives the statements that it emits in place of keeping them. It adds to `block`, if given. */
  collect<T>(node: Node, write: () => T, block: Statement[] = []): [Statement[], T] {
    if (++this.#depth > LIMITS.blockDepth) {
      const problem = `its branches, loops and calls nest more than ${LIMITS.blockDepth} deep`;
      throw refusal(node, `${problem}. Use a switch or a table for a long chain of conditions.`);
    }
    const outer = this.#statements;
    this.#statements = block;
    const result = write();
    this.#statements = outer;
    this.#depth--;
    return [block, result];
  }

  /** The present point in the present block. */
  mark(): Mark {
    return { position: this.#statements.length, effects: this.#effects };
  }

  /**
   * Takes a value that was made before `mark`. If any effect has been emitted since, it saves the value there, with
   * `hold`. So in `a + (a = 2)`, the first operand is the old `a`.
   */
  keep<T>(mark: Mark, value: T, hold: (value: T) => T, node: Node): T {
    if (this.#effects === mark.effects) return value;
    const [statements, held] = this.collect(node, () => hold(value));
    this.#statements.splice(mark.position, 0, ...statements);
    return held;
  }

  /** Has the next pass make the literal at `site` so that it can be changed. */
  noteChange(site: string, changes: "parts" | "indexed"): void {
    if (this.facts.changed.get(site) === "indexed") return;
    this.facts.changed.set(site, changes);
    this.isStale = true;
  }

  /** Counts towards one of the limits. */
  spend(limit: keyof typeof ADVICE, amount: number, node: Node): void {
    this.#budget.spend(amount * STEPS_PER_EXPRESSION);
    this.#spent[limit] += amount;
    if (this.#spent[limit] > LIMITS[limit]) throw refusal(node, `it has more than ${LIMITS[limit]} ${ADVICE[limit]}`);
  }
}

const ADVICE = {
  expressions:
    "expressions, counting a helper's again for each call, and an object's parts for each copy. Call helpers from a loop.",
  tableNumbers: "numbers in its tables. Pass a large table as a DeviceArray, in lookup or to a kernel.",
  usedNumbers: "numbers from uses. Put them in an array.",
  privateNumbers: "numbers in the arrays that it makes. Pass a DeviceArray, and give each work-item a part of it.",
} as const;
