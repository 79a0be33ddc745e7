// Links each name to its declaration, notes which variables are assigned to, and refuses syntax outside the language.

import type { AnyNode, Function as FunctionNode, Identifier, Node, Pattern } from "acorn";
import { LIMITS } from "../limits.ts";
import { refusal } from "../refusal.ts";

export interface Declaration {
  readonly name: string;
  readonly isConst: boolean;
  readonly isFunction: boolean;
  /** Minifiers turn `const` into `let`, so it is this that tells a variable from a constant. */
  isReassigned: boolean;
}

type Resolved = Identifier & { declaration?: Declaration | undefined };

/** Undefined for a name from outside the function. */
export function declarationOf(name: Identifier): Declaration | undefined {
  return (name as Resolved).declaration;
}

/** The syntax of the language, with the fields of each node that hold more of it. */
const CHILDREN: Readonly<Record<string, readonly string[]>> = {
  ArrayExpression: ["elements"],
  ArrayPattern: ["elements"],
  ArrowFunctionExpression: ["params", "body"],
  AssignmentExpression: ["left", "right"],
  AssignmentPattern: ["left", "right"],
  BinaryExpression: ["left", "right"],
  BlockStatement: ["body"],
  BreakStatement: [],
  CallExpression: ["callee", "arguments"],
  ConditionalExpression: ["test", "consequent", "alternate"],
  ContinueStatement: [],
  DoWhileStatement: ["body", "test"],
  EmptyStatement: [],
  ExpressionStatement: ["expression"],
  ForOfStatement: ["left", "right", "body"],
  ForStatement: ["init", "test", "update", "body"],
  FunctionDeclaration: ["params", "body"],
  FunctionExpression: ["params", "body"],
  Identifier: [],
  IfStatement: ["test", "consequent", "alternate"],
  LabeledStatement: ["body"],
  Literal: [],
  LogicalExpression: ["left", "right"],
  MemberExpression: ["object", "property"],
  NewExpression: ["callee", "arguments"],
  ObjectExpression: ["properties"],
  ObjectPattern: ["properties"],
  Property: ["key", "value"],
  ReturnStatement: ["argument"],
  SequenceExpression: ["expressions"],
  SpreadElement: ["argument"],
  SwitchCase: ["test", "consequent"],
  SwitchStatement: ["discriminant", "cases"],
  TemplateLiteral: ["expressions"],
  UnaryExpression: ["argument"],
  UpdateExpression: ["argument"],
  VariableDeclaration: ["declarations"],
  VariableDeclarator: ["id", "init"],
  WhileStatement: ["test", "body"],
};

const NO_EXCEPTIONS = "a device has no exceptions. Return, or store, a value that marks the failure.";
const ADVICE: Readonly<Record<string, string>> = {
  ChainExpression: "no value on a device is undefined. Write . in place of ?.",
  ForInStatement: "for…in gives strings. Use for…of, or count with an index.",
  RestElement: "a rest element is not supported. Name each part.",
  ThisExpression: "a device has no this. Copy what you need to a constant, and list that in uses.",
  ThrowStatement: NO_EXCEPTIONS,
  TryStatement: NO_EXCEPTIONS,
};

export function namesIn(pattern: Pattern | null): Identifier[] {
  switch (pattern?.type) {
    case "Identifier":
      return [pattern];
    case "AssignmentPattern":
      return namesIn(pattern.left);
    case "ArrayPattern":
      return pattern.elements.flatMap(namesIn);
    case "ObjectPattern":
      return pattern.properties.flatMap((property) => (property.type === "Property" ? namesIn(property.value) : []));
    default:
      return [];
  }
}

type Scope = ReadonlyMap<string, Declaration>;

function scopeOf(declarers: readonly (AnyNode | null | undefined)[]): Scope {
  const scope = new Map<string, Declaration>();
  const declare = (pattern: Pattern, isConst: boolean, isFunction = false) => {
    for (const name of namesIn(pattern)) {
      const declaration = { name: name.name, isConst, isFunction, isReassigned: false };
      scope.set(name.name, declaration);
      (name as Resolved).declaration = declaration;
    }
  };
  for (const node of declarers) {
    if (node?.type === "VariableDeclaration") {
      for (const { id, init } of node.declarations)
        declare(id, node.kind !== "let", init?.type === "FunctionExpression");
    } else if (node?.type === "FunctionDeclaration") declare(node.id as Identifier, true);
    else if (node) declare(node as Pattern, false);
  }
  return scope;
}

/** The statements or parameters that declare names for the whole of a node. */
function declarersIn(node: AnyNode): readonly (AnyNode | null | undefined)[] | undefined {
  switch (node.type) {
    case "BlockStatement":
      return node.body;
    case "SwitchStatement":
      return node.cases.flatMap(({ consequent }) => consequent);
    case "ForStatement":
      return node.init?.type === "VariableDeclaration" ? [node.init] : undefined;
    case "ForOfStatement":
      return node.left.type === "VariableDeclaration" ? [node.left] : undefined;
    case "FunctionExpression":
      return [node.id, ...node.params];
    case "FunctionDeclaration":
    case "ArrowFunctionExpression":
      return node.params;
    default:
      return undefined;
  }
}

function checkForm(node: AnyNode, find: (name: Identifier) => Declaration | undefined): void {
  if (!Object.hasOwn(CHILDREN, node.type)) {
    throw refusal(node, ADVICE[node.type] ?? "this syntax has no meaning on a device. See docs/functions.md.");
  }
  if ((node as FunctionNode).async || (node as FunctionNode).generator) {
    throw refusal(node, "a device cannot pause a function. Remove the async or the *, and await outside it.");
  }
  if (node.type === "VariableDeclaration" && node.kind !== "let" && node.kind !== "const") {
    // Bun's bundler writes a function that is declared in a block as `var f = function …`, or as `let g = …; var f = g`.
    // Of dead code it leaves `var f`. Each is taken as a constant of its block.
    const isFromBundler = node.declarations.every(
      ({ init }) =>
        !init || init.type === "FunctionExpression" || (init.type === "Identifier" && find(init)?.isFunction),
    );
    if (node.kind !== "var" || !isFromBundler) throw refusal(node, `${node.kind} is not supported. Use let or const.`);
  }
  if (node.type === "Property" && node.kind !== "init") {
    throw refusal(node, "getters and setters are not supported. Use a function.");
  }
}

function assignedBy(node: AnyNode): Node | undefined {
  if (node.type === "AssignmentExpression" || node.type === "ForOfStatement") return node.left;
  return node.type === "UpdateExpression" ? node.argument : undefined;
}

export function resolveNames(root: FunctionNode): void {
  const scopes: Scope[] = [];
  const find = ({ name }: Identifier) => scopes.findLast((scope) => scope.has(name))?.get(name);
  const visit = (node: AnyNode, depth: number): void => {
    if (depth > LIMITS.nesting) {
      throw refusal(node, `it nests more than ${LIMITS.nesting} deep. Give some of its parts names, with const.`);
    }
    checkForm(node, find);
    if (node.type === "Identifier") {
      (node as Resolved).declaration = find(node);
      return;
    }
    const declarers = declarersIn(node);
    if (declarers) scopes.push(scopeOf(declarers));
    for (const field of CHILDREN[node.type] as string[]) {
      const child = (node as unknown as Record<string, AnyNode | (AnyNode | null)[] | null>)[field];
      if (Array.isArray(child)) for (const each of child) each && visit(each, depth + 1);
      else if (child) visit(child, depth + 1);
    }
    if (declarers) scopes.pop();
    const target = assignedBy(node);
    if (target) namesIn(target as Pattern).forEach(markAssigned);
  };
  visit(root as AnyNode, 0);
}

function markAssigned(name: Identifier): void {
  const declaration = declarationOf(name);
  // A minifier may drop a dead variable, and keep a dead assignment to it. Inference refuses one that is reached.
  if (declaration === undefined) return;
  if (declaration.isConst) throw refusal(name, `${name.name} cannot be assigned to. Declare it with let.`);
  declaration.isReassigned = true;
}
