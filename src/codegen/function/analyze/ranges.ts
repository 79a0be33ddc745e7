// Finds a range for every integer in the tree, by running the function on ranges in place of values. The ranges choose
// 32 or 64 bits, spare the code for negative operands, and remove the checks of indices that cannot stray.

import { remember } from "../../../memo.ts";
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
import { fits, LONG, MIRRORED, narrow, OPPOSITES, RESULTS, rangeOfBits, UNBOUNDED, union, widen } from "./intervals.ts";

/** What is known at one point, beyond each variable's own range. Undefined where control cannot reach. */
type State = Map<Variable, Range> | undefined;

/** A real becomes a whole number within these bounds. */
const FROM_REAL: Range = [-(2n ** 53n), 2n ** 53n];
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

class RangeAnalysis {
  /** Some index may be out of range. */
  mayStray = false;
  /** Sites of powers whose exponent may be negative. */
  readonly fractional = new Set<string>();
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

  constructor(known?: Known) {
    this.#known = known;
  }

  run({ hoisted, body, results }: Tree): void {
    this.#block(hoisted);
    do {
      this.#hasGrown = false;
      this.#state = new Map(this.#known as Map<Variable, Range> | undefined);
      this.#assigned = [];
      this.#block(body);
      for (const { value } of results) this.#visit(value);
      this.#passes++;
    } while (this.#hasGrown);
  }

  #visit(contents: Contents): void {
    if (contents.is === "scalar") this.#evaluate(contents);
    else if (contents.is === "parts") for (const part of contents.parts) this.#visit(part);
    else for (const step of contents.path) if ("index" in step) this.#index(step.index, step.length);
  }

  #index(index: Expression, length: Expression): void {
    this.#definitionsLeft = MOST_DEFINITIONS;
    const [min, max] = this.#evaluate(index) as Range;
    this.#definitionsLeft = 0;
    const [shortest] = this.#evaluate(length) as Range;
    if (min < 0n || max >= shortest) this.mayStray = true;
  }

  #variable(variable: Variable): Range | undefined {
    const range = this.#state?.get(variable) ?? variable.range;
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
    const found = this.#rangeOf(expression);
    if (found === undefined || !isInteger(expression)) return undefined;
    let range = found;
    if (expression.kind === "bigint") range = fits(found, UNBOUNDED) ? found : UNBOUNDED;
    else if (!fits(found, LONG)) {
      (expression as Operation).overflows = true;
      range = LONG;
    }
    expression.range = union(expression.range, range);
    return range;
  }

  #rangeOf(expression: Expression): Range | undefined {
    const { operands } = expression;
    switch (expression.op) {
      case "constant":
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
    const a = this.#evaluate(operands[0] as Expression);
    const b = operands[1] && this.#evaluate(operands[1]);
    if (!isInteger(expression)) return undefined;
    if (expression.op === "wrap") {
      const all = rangeOfBits(expression.bits, expression.isSigned);
      return a && fits(a, all) ? a : all;
    }
    if (expression.op === "convert") return a ?? (operands[0]?.kind === "real" ? FROM_REAL : FROM_BOOLEAN);
    if (expression.op === "power" && expression.site && (b as Range)[0] < 0n) this.fractional.add(expression.site);
    return RESULTS[(expression as Operation).op]?.(a as Range, b as Range);
  }

  /** Evaluates a condition, and gives the states where it is true and where it is false. */
  #split(condition: Expression): [State, State] {
    const before = this.#state;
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
    variable.range = union(variable.range, range);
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
      elements.range = elements.range && this.#passes > 1 ? widen(elements.range, range) : union(elements.range, range);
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
    if (loop.testsFirst) test();
    this.#block(loop.body);
    this.#arrive(loop.next);
    this.#block(loop.update);
    if (!loop.testsFirst) test();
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
        this.#set(variable, value ? this.#evaluate(value) : [0n, 0n]);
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
      case "jump":
        this.#leave(statement.to, this.#state);
        this.#state = undefined;
        return;
    }
    for (const operand of operandsOf(statement)) this.#visit(operand);
    if (statement.is === "store") this.#write(statement.place.type, statement.value);
    else if (statement.is === "allocate") this.#write(statement.memory.type, statement.value);
    else if (statement.is === "atomic" && statement.place.type.is === "scalar") {
      this.#set(statement.result, rangeOfScalar(statement.place.type.name));
    }
  }
}

/** Writes the ranges into the tree. Gives the sites of powers that may be fractions after all. */
export function findRanges(tree: Tree): Set<string> {
  const analysis = new RangeAnalysis();
  analysis.run(tree);
  return analysis.fractional;
}

/** Whether every index is sure to be in range in a launch. The tree's own ranges must have been found. */
export function staysInRange(tree: Tree, known: Known): boolean {
  const analysis = new RangeAnalysis(known);
  analysis.run(tree);
  return !analysis.mayStray;
}
