// The typed tree, between JavaScript's syntax and C's. Helpers are already inlined in it, and objects and tuples are
// taken apart. Expressions have no effects, so the order in which C evaluates operands cannot matter.

import type { Node } from "acorn";
import type { ScalarName, Struct } from "../../layout/index.ts";

export type Kind = "boolean" | "whole" | "real" | "bigint";

/** The least and the greatest that an integer can be. */
export type Range = readonly [min: bigint, max: bigint];

/** Marks a real that holds a whole number. infer/kinds.ts says when one does, and why. */
export interface StandIn {
  /** The sites that would make this a true whole number if they gave one themselves. */
  readonly sources: readonly string[];
  /** The real may be only the nearest to the whole number. */
  readonly mayRound: boolean;
}

export interface Type {
  readonly kind: Kind;
  readonly standIn?: StandIn | undefined;
  /** In JavaScript this number is sometimes `true` or `false`, as `x > 0 && y` is. */
  readonly mayBeBoolean?: boolean | undefined;
}

export interface Variable {
  readonly name: string;
  type: Type;
  readonly isMutable: boolean;
  /** The value of a constant. */
  readonly definition?: Expression;
  /** Where inference made it, if it is mutable. */
  readonly site?: string;
  /** A parameter's C type. That of other variables follows from their range. */
  readonly declared?: ScalarName;
  /** Of all the values that it ever has. */
  range?: Range | undefined;
}

/** The type of what lies in memory. */
export type Stored =
  | { readonly is: "scalar"; readonly name: ScalarName }
  /** An element of a plain array. One variable stands for them all, and gives their type. */
  | { readonly is: "inferred"; readonly elements: Variable }
  | { readonly is: "vector"; readonly scalar: ScalarName; readonly width: number }
  | { readonly is: "struct"; readonly struct: Struct }
  | { readonly is: "array"; readonly element: Stored; readonly length: Expression };

export interface Memory {
  /** An array that the function makes has none, until it is given to a constant. */
  name: string | undefined;
  readonly space: "global" | "local" | "private" | "constant";
  readonly type: Stored;
  readonly isWritable: boolean;
  isWritten?: boolean;
  /** Where the function made it, for an array that it may change. */
  readonly site?: string;
  /** The literal that this was made from, only to be read. A write has the next pass make that literal an array. */
  readonly literal?: string | undefined;
  /** The element that this is a copy of. A write goes to both. */
  readonly copyOf?: Place;
}

export type Step =
  { readonly field: string } | { readonly index: Expression; readonly length: Expression; readonly of: Stored };

/** A memory, or a part of it. */
export interface Place {
  readonly is: "place";
  readonly memory: Memory;
  readonly path: readonly Step[];
  readonly type: Stored;
}

export type Comparison = "<" | "<=" | ">" | ">=" | "==" | "!=";

/** On integers these are the exact operations of mathematics. JavaScript's 32-bit operators are made with `wrap`. */
export type Operator =
  | Comparison
  | ("+" | "-" | "*" | "/" | "%" | "negate" | "floorDivide" | "power" | "min" | "max" | "abs")
  | ("&" | "|" | "^" | "<<" | ">>" | "clz")
  | ("!" | "&&" | "||" | "select")
  /** To the kind of the expression, from that of its operand. */
  | "convert";

interface Common extends Type {
  readonly is: "scalar";
  readonly operands: readonly Expression[];
  /** How many nodes it has. */
  readonly size: number;
  /** There is an integer somewhere in it, so the range analysis must look into it. */
  readonly hasIntegers: boolean;
  /** The dividend and the divisor, if this is a quotient of whole numbers. Rounding it is then exact. */
  readonly quotient?: readonly [Expression, Expression] | undefined;
  /** Filled in by the range analysis, for integers. */
  range?: Range | undefined;
}

export interface Operation extends Common {
  readonly op: Operator;
  /** Where inference made it, for a product or a power. */
  readonly site?: string;
  /** The whole number may pass 64 bits. */
  overflows?: boolean;
}

export type Expression =
  | Operation
  | (Common & { readonly op: "constant"; readonly value: number | bigint | boolean })
  | (Common & { readonly op: "variable"; readonly variable: Variable })
  | (Common & { readonly op: "load"; readonly place: Place })
  /** The low bits of an integer, or of a real cut to one. */
  | (Common & { readonly op: "wrap"; readonly bits: number; readonly isSigned: boolean })
  /** A function of reals: one of OpenCL's, or of render/helpers.ts. */
  | (Common & { readonly op: "call"; readonly name: string })
  | (Common & { readonly op: "id"; readonly call: string; readonly bounds: Range; readonly varies: boolean });

/** What can be written to a place. */
export type Contents =
  Expression | Place | { readonly is: "parts"; readonly type: Stored; readonly parts: readonly Contents[] };

/** Where a jump lands. Only its identity matters. */
export interface Label {
  readonly name: string;
}

export interface Loop {
  readonly is: "loop";
  /** Declared just before the loop, and used only in it. */
  readonly counter?: Variable | undefined;
  /** Runs before each test of the condition. */
  readonly setup: Statement[];
  readonly condition: Expression;
  readonly testsFirst: boolean;
  readonly body: Statement[];
  /** Comes after the body, and before `update`. */
  readonly next: Label;
  readonly update: Statement[];
  readonly exit: Label;
}

export interface Case {
  /** Undefined for the default. */
  readonly value: number | undefined;
  readonly body: Statement[];
}

export type Statement =
  | { readonly is: "declare"; readonly variable: Variable; readonly value: Expression | undefined }
  | { readonly is: "assign"; readonly variable: Variable; readonly value: Expression }
  /** Memory without contents starts as zeros, unless it is local. */
  | { readonly is: "allocate"; readonly memory: Memory; readonly value: Contents | undefined }
  | { readonly is: "store"; readonly place: Place; readonly value: Contents }
  | { readonly is: "if"; readonly condition: Expression; readonly body: Statement[]; readonly otherwise: Statement[] }
  | Loop
  | { readonly is: "switch"; readonly value: Expression; readonly cases: readonly Case[]; readonly exit: Label }
  /** Statements without a scope of their own. `comment` names the helper that they came from. */
  | { readonly is: "group"; readonly body: Statement[]; readonly exit?: Label; readonly comment?: string }
  | { readonly is: "jump"; readonly to: Label }
  | {
      readonly is: "atomic";
      readonly name: string;
      readonly place: Place;
      readonly operands: readonly Expression[];
      readonly result: Variable;
    }
  | { readonly is: "barrier"; readonly node: Node }
  | { readonly is: "print"; readonly pieces: readonly (string | Expression)[] }
  | { readonly is: "macro"; readonly name: string; readonly type: Stored; readonly value: Contents };

/** A whole function. */
export interface Tree {
  readonly real: "float" | "double";
  /** The inputs, each array followed by its length, and then the numbers of `uses`. */
  readonly parameters: readonly (Variable | Memory)[];
  /** Constant tables and local arrays, which C wants declared ahead of the body. */
  readonly hoisted: readonly Extract<Statement, { is: "allocate" }>[];
  readonly body: Statement[];
  readonly results: readonly { readonly type: Stored | "boolean"; readonly value: Contents }[];
}

const NONE: readonly Expression[] = [];

/** Makes any expression. The caller adds the fields of its `op`. */
export function expression<Op extends Expression["op"]>(
  op: Op,
  type: Type,
  operands: readonly Expression[] = NONE,
): Common & { op: Op } {
  let size = 1;
  let hasIntegers = op === "load" || isInteger(type);
  for (let index = 0; index < operands.length; index++) {
    const operand = operands[index] as Expression;
    size += operand.size;
    hasIntegers ||= operand.hasIntegers;
  }
  const { kind, standIn, mayBeBoolean } = type;
  return {
    is: "scalar",
    op,
    kind,
    operands,
    size,
    hasIntegers,
    standIn,
    mayBeBoolean,
    range: undefined,
    quotient: undefined,
  };
}

export function constant(value: number | bigint | boolean): Expression {
  const kind = typeof value === "number" ? (Number.isSafeInteger(value) ? "whole" : "real") : (typeof value as Kind);
  return Object.assign(expression("constant", { kind }), { value });
}

export function read(variable: Variable): Expression {
  return Object.assign(expression("variable", variable.type), { variable });
}

export function operation(op: Operator, type: Type, operands: readonly Expression[], site?: string): Operation {
  return Object.assign(expression(op, type, operands), { site });
}

export function placeOf(memory: Memory): Place {
  return { is: "place", memory, path: [], type: memory.type };
}

/** The variable that an expression reads, which for a plain array is the one that stands for its elements. */
export function variableOf(expression: Expression): Variable | undefined {
  if (expression.op === "variable") return expression.variable;
  return expression.op === "load" && expression.place.type.is === "inferred"
    ? expression.place.type.elements
    : undefined;
}

export function isInteger({ kind }: Type): boolean {
  return kind === "whole" || kind === "bigint";
}

/** The expressions that finding a place, or reading some contents, evaluates. */
export function expressionsIn(contents: Contents): readonly Expression[] {
  if (contents.is === "scalar") return [contents];
  if (contents.is === "parts") return contents.parts.flatMap(expressionsIn);
  return contents.path.flatMap((step) => ("index" in step ? [step.index, step.length] : []));
}

/** The lists of statements directly inside a statement, in the order in which they run. */
export function blocksIn(statement: Statement): readonly Statement[][] {
  switch (statement.is) {
    case "if":
      return [statement.body, statement.otherwise];
    case "loop":
      return [statement.setup, statement.body, statement.update];
    case "switch":
      return statement.cases.map(({ body }) => body);
    case "group":
      return [statement.body];
    default:
      return [];
  }
}

/** Statements with all those inside them. */
export function flattened(statements: readonly Statement[], all: Statement[] = []): Statement[] {
  for (const statement of statements) {
    all.push(statement);
    for (const block of blocksIn(statement)) flattened(block, all);
  }
  return all;
}

/** What a statement itself reads or writes, leaving out its blocks and any variable that it sets. */
export function operandsOf(statement: Statement): readonly Contents[] {
  switch (statement.is) {
    case "if":
    case "loop":
      return [statement.condition];
    case "store":
      return [statement.place, statement.value];
    case "atomic":
      return [statement.place, ...statement.operands];
    case "print":
      return statement.pieces.filter((piece) => typeof piece !== "string");
    default:
      return "value" in statement && statement.value ? [statement.value] : [];
  }
}
