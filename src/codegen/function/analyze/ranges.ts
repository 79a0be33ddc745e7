// Finds a range for every integer in the tree, by running the function on ranges in place of values. The ranges choose
// 32 or 64 bits, spare the code for negative operands, and remove the checks that cannot fail.

import { failure } from "../../../errors.ts";
import { remember } from "../../../memo.ts";
import type { Budget } from "../budget.ts";
import { innermost, rangeOfScalar } from "../stored.ts";
import {
  type Comparison,
  type Contents,
  type Expression,
  expressionsIn,
  isInteger,
  type Label,
  type Loop,
  type Operation,
  operandsOf,
  type Range,
  type Statement,
  type Stored,
  type Tree,
  type Variable,
} from "../tree.ts";
import {
  fits,
  INT128,
  MIRRORED,
  narrow,
  OPPOSITES,
  RESULTS,
  rangeOfBits,
  SAFE,
  UINT128,
  UNBOUNDED,
  union,
  widen,
} from "./intervals.ts";
import { isSquare, risksOf } from "./risks.ts";
import { Totals } from "./totals.ts";

/** What is known at one point, beyond each variable's own range. Undefined where control cannot reach. */
type State = Map<Variable, Range> | undefined;

const FROM_BOOLEAN: Range = [0n, 1n];

function merge(a: State, b: State): State {
  if (a === undefined || b === undefined) return a ?? b;
  const merged = new Map<Variable, Range>();
  for (const [variable, range] of a) {
    const other = b.get(variable);
    if (other) merged.set(variable, union(range, other));
  }
  return merged;
}

const copy = (state: State): State => state && new Map(state);

/** What is known of one launch: the ranges of integer parameters, and of ids by their C call. */
export type Known = ReadonlyMap<Variable | string, Range>;

/** How many constants deep an index is worked out again from its definition. */
const MOST_DEFINITIONS = 3;

/** It has the same value wherever its variables are in scope. */
function isTimeless(expression: Expression): boolean {
  if (expression.op === "variable") return !expression.variable.isMutable;
  return expression.op !== "load" && expression.operands.every(isTimeless);
}

export interface RangeOptions {
  readonly budget?: Budget;
  /** With this, the tree is only read. */
  readonly known?: Known;
  /** No bigint may pass 2^127. Otherwise one that cannot be negative may reach 2^128, as a product of ulongs does. */
  readonly isSigned?: boolean;
}

class RangeAnalysis {
  /** Some index may be out of range. */
  mayStray = false;
  /** The operations and the statements whose checks may fail. */
  readonly mayFail = new Set<Expression | Statement>();
  /** A bigint that may pass 2^127 meets one that may be negative, and 128 bits cannot hold both. */
  mixesSigns = false;
  #state: State;
  #hasGrown = false;
  #passes = 0;
  /** The states that have jumped to each label. */
  readonly #arrivals = new Map<Label, State>();
  /** For each loop, the ranges that its variables have had at the end of a turn. */
  readonly #carried = new Map<Loop, Map<Variable, Range>>();
  #assigned: Variable[] = [];
  readonly #known: Known | undefined;
  /**
   * The expression that defines each constant, kept only when a launch is known. Evaluating it again lets a condition on
   * `x` also narrow an earlier `const i = y * width + x`.
   */
  readonly #definitions = new Map<Variable, Expression>();
  #definitionsLeft = 0;
  readonly #totals: Totals;
  readonly #options: RangeOptions;

  constructor({ hoisted, body, results }: Tree, options: RangeOptions) {
    this.#known = options.known;
    this.#options = options;
    this.#totals = new Totals(body);
    this.#block(hoisted);
    do {
      this.#hasGrown = false;
      this.#state = new Map(this.#known as Map<Variable, Range> | undefined);
      this.#assigned = [];
      this.#block(body);
      for (const { value } of results) this.#visit(value);
      this.#passes++;
    } while (this.#totals.endPass() || this.#hasGrown);
  }

  #visit(contents: Contents): void {
    if (contents.is === "scalar") this.#evaluate(contents);
    else if (contents.is === "parts") for (const part of contents.parts) this.#visit(part);
    else {
      for (const step of contents.path) {
        if (!("index" in step)) continue;
        if (step.checks) for (const each of [step.index, step.length]) this.#evaluate(each);
        for (const { index, length } of step.checks ?? [step]) this.#index(index, length);
      }
    }
  }

  #index(index: Expression, length: Expression): void {
    this.#definitionsLeft = MOST_DEFINITIONS;
    const [min, max] = this.#evaluate(index) as Range;
    this.#definitionsLeft = 0;
    const [shortest] = this.#evaluate(length) as Range;
    if (min < 0n || max >= shortest) this.mayStray = true;
  }

  #variable(variable: Variable): Range | undefined {
    const held = this.#state?.get(variable) ?? variable.range;
    const range = held && this.#totals.narrowed(variable, held);
    const definition = this.#definitionsLeft > 0 ? this.#definitions.get(variable) : undefined;
    if (definition === undefined) return range;
    this.#definitionsLeft--;
    const again = this.#evaluate(definition) as Range;
    this.#definitionsLeft++;
    return narrow(range as Range, "==", again);
  }

  /** Undefined for a real or a boolean. */
  #evaluate(expression: Expression): Range | undefined {
    if (!expression.hasIntegers) return undefined;
    this.#options.budget?.spend(1);
    const found = this.#rangeOf(expression);
    if (found === undefined || !isInteger(expression)) return undefined;
    // Widening overshoots what a variable can hold.
    const isRead = expression.op === "variable" || expression.op === "load";
    const range = isRead ? narrow(found, "==", this.#limitOf(expression, found)) : found;
    if (this.#known === undefined) expression.range = union(expression.range, range);
    if (expression.kind === "bigint") this.#noteSigns(expression.range ?? range);
    return range;
  }

  #limitOf({ kind }: Expression, found: Range): Range {
    if (kind === "whole") return SAFE;
    return !this.#options.isSigned && fits(found, UINT128) ? UINT128 : INT128;
  }

  #noteSigns(range: Range): void {
    if (!fits(range, INT128) && !fits(range, UINT128)) this.mixesSigns = true;
  }

  /** The range of an operation once its checks have passed, or have failed and given 0. */
  #checked(operation: Operation, found: Range, operands: readonly Range[]): Range {
    const limit = this.#limitOf(operation, found);
    // A quotient is no larger than its dividend, whatever the ranges of the steps towards it.
    const risks = risksOf(operation, operands, !fits(found, limit) && operation.op !== "divided");
    if (risks.some((risk) => risk !== "negativeZero")) this.mayFail.add(operation);
    if (risks.length > 0 && this.#known === undefined)
      operation.risks = new Set([...(operation.risks ?? []), ...risks]);
    return narrow(this.mayFail.has(operation) ? union(found, [0n, 0n]) : found, "==", limit);
  }

  #rangeOf(expression: Expression): Range | undefined {
    const { operands } = expression;
    switch (expression.op) {
      case "constant":
        if (typeof expression.value === "bigint") this.#checkConstant(expression.value);
        return (
          expression.range ?? (isInteger(expression) ? [BigInt(expression.value), BigInt(expression.value)] : undefined)
        );
      case "variable":
        return this.#variable(expression.variable);
      case "id":
        return this.#known?.get(expression.call) ?? expression.bounds;
      case "load": {
        const { type } = expression.place;
        this.#visit(expression.place);
        return type.is === "inferred"
          ? type.elements.range
          : type.is === "scalar"
            ? rangeOfScalar(type.name)
            : undefined;
      }
      case "&&":
      case "||":
        this.#split(expression);
        return undefined;
      case "select": {
        const before = this.#state;
        const [a, b] = this.#split(operands[0] as Expression).map((state, side) => {
          this.#state = state;
          return this.#evaluate(operands[side + 1] as Expression);
        });
        this.#state = before;
        return b && union(a, b);
      }
    }
    const ranges = operands.map((operand) => this.#evaluate(operand)) as Range[];
    const [a, b] = ranges;
    if (a && b && operands[0]?.kind === "bigint") this.#noteSigns(union(a, b));
    if (!isInteger(expression)) return undefined;
    if (expression.op === "wrap") {
      const all = rangeOfBits(expression.bits, expression.isSigned);
      return a && fits(a, all) ? a : all;
    }
    const operation = expression as Operation;
    const found =
      operation.op === "convert" || operation.op === "divided"
        ? (a ?? (operands[0]?.kind === "real" ? UNBOUNDED : FROM_BOOLEAN))
        : isSquare(operation)
          ? narrow(RESULTS["*"]?.(a as Range, a as Range) as Range, ">=", [0n, 0n])
          : (RESULTS[operation.op]?.(a as Range, b as Range) as Range);
    return operation.origin ? this.#checked(operation, found, ranges) : found;
  }

  #checkConstant(value: bigint): void {
    if (fits([value, value], INT128) || (!this.#options.isSigned && fits([value, value], UINT128))) return;
    const problem = `A function on a device has a bigint of ${value.toString(2).length} bits`;
    throw failure("InvalidArgument", `${problem}. Keep bigints between -(2n ** 127n) and 2n ** 127n.`);
  }

  /** Evaluates a condition, and gives the states where it is true and where it is false. */
  #split(condition: Expression): [State, State] {
    const before = this.#state;
    this.#options.budget?.spend((before?.size ?? 0) / 2);
    const [left, right] = condition.operands as [Expression, Expression];
    if (condition.op === "!") return this.#split(left).reverse() as [State, State];
    if (condition.op === "&&" || condition.op === "||") {
      const [leftTrue, leftFalse] = this.#split(left);
      this.#state = condition.op === "&&" ? leftTrue : leftFalse;
      const [rightTrue, rightFalse] = this.#split(right);
      this.#state = before;
      return condition.op === "&&"
        ? [rightTrue, merge(leftFalse, rightFalse)]
        : [merge(leftTrue, rightTrue), rightFalse];
    }
    if (!Object.hasOwn(OPPOSITES, condition.op) || !isInteger(left)) {
      this.#evaluate(condition);
      return [copy(before), copy(before)];
    }
    const [a, b] = [this.#evaluate(left) as Range, this.#evaluate(right) as Range];
    this.#noteSigns(union(a, b));
    const where = (comparison: Comparison): State => {
      const state = copy(before);
      if (left.op === "variable") state?.set(left.variable, narrow(a, comparison, b));
      if (right.op === "variable") state?.set(right.variable, narrow(b, MIRRORED[comparison], a));
      return state;
    };
    return [where(condition.op as Comparison), where(OPPOSITES[condition.op as Comparison])];
  }

  #set(variable: Variable, range: Range | undefined): void {
    if (range === undefined || !isInteger(variable.type)) return;
    if (this.#known === undefined) variable.range = union(variable.range, range);
    this.#noteSigns(variable.range ?? range);
    if (variable.isMutable || this.#known) this.#state?.set(variable, range);
    if (variable.isMutable) this.#assigned.push(variable);
  }

  /** An array's elements have one range, wherever they are read. */
  #write(type: Stored, contents: Contents | undefined): void {
    const leaf = innermost(type);
    if (contents === undefined || leaf.is !== "inferred") return;
    const { elements } = leaf;
    for (const { range } of expressionsIn(contents)) {
      if (range === undefined || (elements.range && fits(range, elements.range))) continue;
      const wider = elements.range && this.#passes > 1 ? widen(elements.range, range) : range;
      elements.range = union(elements.range, elements.type.kind === "whole" ? narrow(wider, "==", SAFE) : wider);
      this.#noteSigns(elements.range);
      this.#hasGrown = true;
    }
  }

  #arrive(label: Label | undefined): void {
    if (label === undefined) return;
    this.#state = merge(this.#state, this.#arrivals.get(label));
    this.#arrivals.delete(label);
  }

  #leave(label: Label, state: State): void {
    this.#arrivals.set(label, merge(this.#arrivals.get(label), state));
  }

  #loop(loop: Loop): void {
    const carried = remember(this.#carried, loop, () => new Map<Variable, Range>());
    for (const [variable, range] of carried) this.#state?.set(variable, union(this.#state.get(variable), range));
    const start = copy(this.#state);
    const firstAssigned = this.#assigned.length;
    const test = () => {
      this.#block(loop.setup);
      const [goesOn, ends] = this.#split(loop.condition);
      if (loop.condition.op !== "constant" || !loop.condition.value) this.#leave(loop.exit, ends);
      this.#state = goesOn;
    };
    this.#totals.enter();
    if (loop.testsFirst) test();
    const turns = this.#totals.count(
      loop,
      (value) => this.#evaluate(value) as Range,
      loop.counter && this.#variable(loop.counter),
    );
    if (this.#known === undefined) loop.mostTurns = turns;
    this.#block(loop.body);
    this.#arrive(loop.next);
    this.#block(loop.update);
    if (!loop.testsFirst) test();
    this.#totals.leave();
    this.#options.budget?.spend((this.#assigned.length - firstAssigned + (start?.size ?? 0)) / 2);
    for (const variable of this.#assigned.slice(firstAssigned)) {
      const [before, after] = [start?.get(variable), this.#state?.get(variable)];
      if (before === undefined || after === undefined || fits(after, before)) continue;
      carried.set(variable, widen(before, after));
      this.#hasGrown = true;
    }
    this.#state = undefined;
    this.#arrive(loop.exit);
  }

  #block(statements: readonly Statement[]): void {
    for (const statement of statements) this.#statement(statement);
  }

  #statement(statement: Statement): void {
    switch (statement.is) {
      case "declare":
      case "assign": {
        const { variable, value } = statement;
        const range = value ? this.#evaluate(value) : ([0n, 0n] as const);
        this.#totals.note(statement, range, (step) => this.#evaluate(step) as Range);
        this.#set(variable, range);
        if (this.#known && value && !variable.isMutable && isInteger(value) && isTimeless(value))
          this.#definitions.set(variable, value);
        return;
      }
      case "if": {
        const [ifTrue, ifFalse] = this.#split(statement.condition);
        this.#state = ifTrue;
        this.#block(statement.body);
        const afterBody = this.#state;
        this.#state = ifFalse;
        this.#block(statement.otherwise);
        this.#state = merge(afterBody, this.#state);
        return;
      }
      case "loop":
        this.#loop(statement);
        return;
      case "switch": {
        this.#evaluate(statement.value);
        const before = this.#state;
        if (statement.cases.every(({ value }) => value !== undefined)) this.#leave(statement.exit, copy(before));
        this.#state = undefined;
        for (const { body } of statement.cases) {
          this.#options.budget?.spend(before?.size ?? 0);
          this.#state = merge(this.#state, copy(before));
          this.#block(body);
        }
        this.#arrive(statement.exit);
        return;
      }
      case "group":
        this.#block(statement.body);
        this.#arrive(statement.exit);
        return;
      case "fit": {
        const range = this.#evaluate(statement.value);
        if (!range || !fits(range, rangeOfScalar(statement.type) as Range)) this.mayFail.add(statement);
        return;
      }
      case "jump":
        this.#options.budget?.spend((this.#state?.size ?? 0) / 2);
        this.#leave(statement.to, this.#state);
        this.#state = undefined;
        return;
    }
    for (const operand of operandsOf(statement)) this.#visit(operand);
    if (statement.is === "store") this.#write(statement.place.type, statement.value);
    else if (statement.is === "allocate" && !statement.memory.aliasOf)
      this.#write(statement.memory.type, statement.value);
    else if (statement.is === "atomic" && statement.place.type.is === "scalar") {
      this.#set(statement.result, rangeOfScalar(statement.place.type.name));
    }
  }
}

export type RangeFindings = Pick<RangeAnalysis, "mayStray" | "mayFail" | "mixesSigns">;

/** Writes the ranges and the risks into the tree. With `known`, they must be there already. */
export function findRanges(tree: Tree, options: RangeOptions): RangeFindings {
  return new RangeAnalysis(tree, options);
}
