// The typed tree, between JavaScript's syntax and C's. Helpers are already inlined in it, and objects and tuples are
// taken apart. Expressions have no effects, so the order in which C evaluates operands cannot matter.

import type { Node } from "acorn";
import type { ScalarName, Struct } from "../../layout/index.ts";
import type { Source } from "../code.ts";

export type Kind = "boolean" | "whole" | "real" | "bigint";

/** The least and the greatest that an integer can be. */
export type Range = readonly [min: bigint, max: bigint];

export type Precision = "float" | "double";

export interface Type {
  readonly kind: Kind;
  /** A real without a fraction: a whole number of any size, -0, an infinity or NaN. */
  readonly isWhole?: boolean | undefined;
  /** In JavaScript this number is sometimes `true` or `false`, as `x > 0 && y` is. */
  readonly mayBeBoolean?: boolean | undefined;
}

/** What the analyses find out about an expression, or about all the values of a variable. */
export interface Findings {
  /** Of an integer. */
  range?: Range | undefined;
  /** How it is used: flags from analyze/usage.ts. It is 0, or missing, if nothing uses it. */
  need?: number;
  /** It comes from data that a float holds exactly. */
  hasNarrowData?: boolean;
  /** It may hold digits of a whole number past 2^24, which no such data has been combined with. */
  isWide?: boolean;
  /** It comes from `Math.random`. */
  isDrawn?: boolean;
  /** Of a real, where a function has both types. */
  precision?: Precision | undefined;
}

export interface Variable extends Findings {
  readonly name: string;
  type: Type;
  readonly isMutable: boolean;
  /** The value of a constant. */
  readonly definition?: Expression;
  /** Where inference made it, if it is mutable or a caller's plain number. */
  readonly site?: string;
  /** A parameter's C type, unless it is a caller's plain real. That of other variables follows from the findings. */
  readonly declared?: ScalarName | undefined;
  /** A caller's plain number, and not an element of data. */
  readonly isArgument?: boolean;
  /** The index at which the function is called, or one of its axes. */
  readonly isIndex?: boolean;
}

/** The type of what lies in memory. */
export type Stored =
  /** A store to a Uint8ClampedArray clamps, where any other wraps. */
  | { readonly is: "scalar"; readonly name: ScalarName; readonly clamps?: boolean }
  /** An element of a plain array. One variable stands for them all, and gives their type. */
  | { readonly is: "inferred"; readonly elements: Variable }
  | { readonly is: "vector"; readonly scalar: ScalarName; readonly width: number }
  | { readonly is: "struct"; readonly struct: Struct }
  /** With `isView`, it is the bytes of a typed array of another type. */
  | { readonly is: "array"; readonly element: Stored; readonly length: Expression; readonly isView?: boolean };

/** How an array on the device lies. Each of these numbers becomes a parameter when it is first asked for. */
export interface Axes {
  /** The number of axes of a view that is not contiguous. */
  readonly stridedRank: number | undefined;
  rank(): Expression;
  size(axis: number): Expression;
  stride(axis: number): Expression;
  /** Has the array refused unless it has so many axes. It gives false if another number has been asked for. */
  fixRank(rank: number): boolean;
}

export interface Memory {
  /** An array that the function makes has none, until it is given to a constant. */
  name: string | undefined;
  readonly space: "global" | "local" | "private" | "constant";
  readonly type: Stored;
  readonly isWritable: boolean;
  readonly axes?: Axes;
  readonly isTypedArray?: boolean;
  /** It is a Float64Array, even if it holds floats. */
  readonly wasDouble?: boolean;
  isRead?: boolean;
  isWritten?: boolean;
  /** Where the function made it, for an array that it may change. */
  readonly site?: string;
  /** The literal that this was made from, only to be read. A write has the next pass make that literal an array. */
  readonly literal?: string | undefined;
  /** The part of another memory that this is a name for. */
  readonly aliasOf?: Place;
  /** That part is read once, where it is named. Otherwise each access goes to where it lies. */
  isCopy?: boolean;
}

/** An index that must be from 0 up to a length. */
export interface Bounded {
  readonly index: Expression;
  readonly length: Expression;
}

/** With `checks`, those are made in place of the index's own. */
export type Step =
  { readonly field: string } | (Bounded & { readonly of: Stored; readonly checks?: readonly Bounded[] });

/** A memory, or a part of it. */
export interface Place {
  readonly is: "place";
  readonly memory: Memory;
  readonly path: readonly Step[];
  readonly type: Stored;
  /** It comes straight from the call that made it, so nothing else can reach it. */
  readonly isTemporary?: boolean;
}

export type Comparison = "<" | "<=" | ">" | ">=" | "==" | "!=";

/**
 * On integers these are the exact operations of mathematics, and dividing by zero gives 0. JavaScript's 32-bit operators
 * are made with `wrap`.
 */
export type Operator =
  | Comparison
  | ("+" | "-" | "*" | "/" | "%" | "negate" | "floorDivide" | "power" | "min" | "max" | "abs")
  | ("&" | "|" | "^" | "<<" | ">>" | "clz")
  | ("!" | "&&" | "||" | "select")
  /** The first operand, which is a remainder or a rounded quotient of the other two. It has their risks. */
  | "divided"
  /** `a * b + c`, for the place of an element. It is right only if `a` is within its axis. */
  | "mad"
  /** Of an index and the size of its axis: whether it is within that, and where the function's border leads it. */
  | ("inside" | "border")
  /** To the kind of the expression, from that of its operand. */
  | "convert";

interface Common extends Type, Findings {
  readonly is: "scalar";
  readonly operands: readonly Expression[];
  /** How many nodes it has. */
  readonly size: number;
  /** There is an integer somewhere in it, so the range analysis must look into it. */
  readonly hasIntegers: boolean;
  /** The dividend and the divisor, if this is a quotient of whole numbers. Rounding it is then exact. */
  readonly quotient?: readonly [Expression, Expression] | undefined;
}

/** The ways in which JavaScript's answer may be one that an integer on a device cannot hold. */
export type Risk = "overflow" | "zeroDivisor" | "negativeZero" | "negativeExponent";

/** Where an operation stands in the function. Only one that JavaScript itself does has that, and so has risks. */
export interface Origin {
  readonly site: string;
  readonly node: Node;
}

export interface Operation extends Common {
  readonly op: Operator;
  readonly origin?: Origin | undefined;
  /** From the range analysis. */
  risks?: Set<Risk> | undefined;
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
  /** From the range analysis, for a loop that counts. */
  mostTurns?: bigint;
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
  /** A fault, unless the value is within the range of the type that it is about to be stored as. */
  | { readonly is: "fit"; readonly value: Expression; readonly type: ScalarName; readonly name: string }
  /** The next random number. */
  | { readonly is: "random"; readonly result: Variable }
  | { readonly is: "barrier"; readonly node: Node }
  | { readonly is: "print"; readonly pieces: readonly (string | Expression)[] }
  | { readonly is: "macro"; readonly name: string; readonly type: Stored; readonly value: Contents };

/** A C parameter. An array's offset belongs to the array. */
export interface TreeParameter {
  readonly owner: Variable | Memory;
  readonly source: Source;
}

/** Where a stencil reads. */
export interface Footprint {
  /** Without a border: the least and the greatest offset on each axis. No read is checked, so no call may be nearer an edge. */
  readonly offsets: [least: number, most: number][];
  /** For each of its arrays, whether it reads that away from the index. */
  readonly isShifted: boolean[];
}

/** A whole function. */
export interface Tree {
  /** Of all reals. Without it, analyze/precision.ts chooses for each. */
  readonly precision: Precision | undefined;
  readonly parameters: readonly TreeParameter[];
  /** Constant tables and local arrays, which C wants declared ahead of the body. */
  readonly hoisted: readonly Extract<Statement, { is: "allocate" }>[];
  /** The parameters of `Math.random`. A kernel has no index, but its work-item. */
  readonly generator: { readonly key: Variable; readonly index: Variable | undefined } | undefined;
  readonly footprint: Footprint | undefined;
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
  const { kind, isWhole, mayBeBoolean } = type;
  return {
    is: "scalar",
    op,
    kind,
    operands,
    size,
    hasIntegers,
    isWhole,
    mayBeBoolean,
    quotient: undefined,
    range: undefined,
    need: 0,
    hasNarrowData: false,
    isWide: false,
    precision: undefined,
  };
}

export function constant(value: number | bigint | boolean): Expression {
  if (typeof value !== "number")
    return Object.assign(expression("constant", { kind: typeof value as Kind }), { value });
  const kind = Number.isSafeInteger(value) && !Object.is(value, -0) ? "whole" : "real";
  return Object.assign(expression("constant", { kind, isWhole: !(Math.abs(value % 1) > 0) }), { value });
}

export function read(variable: Variable): Expression {
  return Object.assign(expression("variable", variable.type), { variable });
}

export function operation(op: Operator, type: Type, operands: readonly Expression[], origin?: Origin): Operation {
  return Object.assign(expression(op, type, operands), { origin, risks: undefined });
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

/** A number that JavaScript has without a fraction. */
export function isWholeValued({ kind, isWhole }: Type): boolean {
  return kind === "whole" || kind === "boolean" || (kind === "real" && isWhole === true);
}

/** A place within the memory that really holds it, past any names for parts of that. */
export function rootOf(place: Place): Place {
  const { aliasOf } = place.memory;
  return aliasOf ? rootOf({ ...aliasOf, path: [...aliasOf.path, ...place.path], type: place.type }) : place;
}

/** Where an access goes: through the names that are references, and no further than a copy. */
export function resolved(place: Place): Place {
  const { aliasOf, isCopy } = place.memory;
  return aliasOf && !isCopy
    ? resolved({ ...aliasOf, path: [...aliasOf.path, ...place.path], type: place.type })
    : place;
}

/** The expressions that finding a place, or reading some contents, evaluates. */
export function expressionsIn(contents: Contents): readonly Expression[] {
  if (contents.is === "scalar") return [contents];
  if (contents.is === "parts") return contents.parts.flatMap(expressionsIn);
  const indices = contents.path.flatMap((step): Bounded[] => ("index" in step ? [step, ...(step.checks ?? [])] : []));
  return indices.flatMap(({ index, length }) => [index, length]);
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

/** The variable that a statement sets, which for a plain array is the one that stands for its elements. */
export function variableSetBy(statement: Statement): Variable | undefined {
  if (statement.is === "declare" || statement.is === "assign") return statement.variable;
  let type =
    statement.is === "store" ? statement.place.type : statement.is === "allocate" ? statement.memory.type : undefined;
  while (type?.is === "array") type = type.element;
  return type?.is === "inferred" && !(statement.is === "allocate" && statement.memory.aliasOf)
    ? type.elements
    : undefined;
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
