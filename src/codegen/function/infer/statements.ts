// Translates JavaScript's statements.

import type {
  BreakStatement,
  ContinueStatement,
  DoWhileStatement,
  ForOfStatement,
  ForStatement,
  Node,
  SwitchStatement,
  Statement as Syntax,
  VariableDeclaration,
  WhileStatement,
} from "acorn";
import { declarationOf, namesIn } from "../parse/resolve.ts";
import { refusal } from "../refusal.ts";
import { type Case, constant, type Expression, type Label } from "../tree.ts";
import type { Context, Frame } from "./context.ts";
import { branch, canFinish, choose, countedLoop, loopBody } from "./control.ts";
import { closure, condition, evaluate } from "./expressions.ts";
import { hold, holdValue } from "./hold.ts";
import { member } from "./members.ts";
import { binary } from "./operators.ts";
import { bind, bindingOf, declare } from "./patterns.ts";
import type { Slot } from "./slot.ts";
import { scalar } from "./values.ts";
import { fresh } from "./variables.ts";

/** Stops at a statement that cannot be reached, so that the last one emitted tells whether the block can finish. */
export function block(context: Context, statements: readonly Syntax[]): void {
  for (const node of statements) {
    if (node.type === "FunctionDeclaration") bind(context, node.id, closure(context, node));
  }
  for (const node of statements) if (canFinish(context.statements)) statement(context, node);
}

function loop(
  context: Context,
  node: ForStatement | WhileStatement | DoWhileStatement,
  names: readonly string[],
): void {
  const { init, update } = node as Partial<ForStatement>;
  const { frame, closures } = context;
  const before = context.statements.length;
  if (init?.type === "VariableDeclaration") statement(context, init);
  else if (init) evaluate(context, init, "effect");
  if (init?.type === "VariableDeclaration" && context.closures > closures) renewVariables(context, init);
  const declared = init?.type === "VariableDeclaration" ? context.statements.at(-1) : undefined;
  const counter =
    declared?.is === "declare" && declared.variable.isMutable && context.statements.length > before
      ? declared.variable
      : undefined;
  const test = () => context.collect(node, () => (node.test ? condition(context, node.test) : constant(true)));
  const testsFirst = node.type !== "DoWhileStatement";
  context.aliases.inLoop(() => {
    const early = testsFirst ? test() : undefined;
    const made = loopBody(context, node, names, () => statement(context, node.body));
    const [steps] = context.collect(node, () => update && evaluate(context, update, "effect"));
    const [setup, holds] = early ?? test();
    context.emit({ ...made, counter, setup, condition: holds, testsFirst, update: steps });
  });
  context.frame = frame;
}

/** A function from a loop's head keeps the variables as they were there, while each turn has its own. */
function renewVariables(context: Context, { declarations }: VariableDeclaration): void {
  const frame = context.frame as Frame;
  const names = declarations.flatMap(({ id }) => namesIn(id)).filter((name) => declarationOf(name)?.isReassigned);
  const values = names.map((name) => (bindingOf(context, name) as Slot).read(name));
  context.frame = { ...frame, path: `${frame.path}'`, outer: frame, bindings: new Map() };
  for (const [index, name] of names.entries()) bind(context, name, values[index]);
}

function forOf(context: Context, node: ForOfStatement, names: readonly string[]): void {
  const pattern = node.left.type === "VariableDeclaration" ? node.left.declarations[0]?.id : undefined;
  if (pattern === undefined)
    throw refusal(node.left, "for…of must declare its variable. Write for (const item of array).");
  const array = holdValue(context, evaluate(context, node.right), "items", node.right);
  countedLoop(context, scalar(member(context, array, "length", node.right), node), node, names, (index) => {
    declare(context, pattern, member(context, fresh(context, array), index, node.right), evaluate);
    statement(context, node.body);
  });
}

/** The value to switch on, and each case's. Where C's switch will not do, the value is the position of the first match. */
function caseValues(context: Context, node: SwitchStatement): [Expression, (number | undefined)[]] {
  const subject = hold(context, scalar(evaluate(context, node.discriminant), node), "subject");
  const [effects, tests] = context.collect(node, () =>
    node.cases.map(({ test }) => test && scalar(evaluate(context, test), test)),
  );
  if (effects.length > 0)
    throw refusal(node, "a case of this switch needs statements to work out. Put its value in a const first.");
  const values = tests.map((test) => (test?.op === "constant" ? (test.value as number) : undefined));
  const isInt = (test: Expression | null | undefined) =>
    !test || (test.op === "constant" && test.kind === "whole" && test.value === ((test.value as number) | 0));
  if (subject.kind === "whole" && !subject.mayBeBoolean && tests.every(isInt) && new Set(values).size === values.length)
    return [subject, values];
  let position = constant(-1);
  for (const [index, test] of [...tests.entries()].reverse()) {
    if (!test) continue;
    const matches = binary(context, "===", subject, test, node.cases[index] as Node);
    const later = position;
    position = hold(
      context,
      choose(context, matches, node, [() => constant(index), () => later]) as Expression,
      "matched",
    );
  }
  return [position, tests.map((test, index) => (test ? index : undefined))];
}

function switchOn(context: Context, node: SwitchStatement, names: readonly string[]): void {
  const [value, values] = caseValues(context, node);
  const exit: Label = { name: "afterSwitch" };
  const { targets, bindings } = context.frame as Frame;
  targets.push({ names, exit });
  const cases = node.cases.map(({ consequent }, index): Case => {
    const known = bindings.size;
    const [body] = context.collect(node, () => block(context, consequent));
    // A later case may be entered without running this one's declarations.
    for (const declaration of [...bindings.keys()].slice(known)) bindings.delete(declaration);
    return { value: values[index], body };
  });
  targets.pop();
  context.emit({ is: "switch", value, cases, exit });
}

function jump(context: Context, { type, label }: BreakStatement | ContinueStatement): void {
  const isBreak = type === "BreakStatement";
  const target = (context.frame as Frame).targets.findLast(({ names, next, needsName }) =>
    label ? names.includes(label.name) : isBreak ? !needsName : next,
  );
  context.emit({ is: "jump", to: (isBreak ? target?.exit : target?.next) as Label });
}

/** `names` are the labels before it. */
function statement(context: Context, node: Syntax, names: readonly string[] = []): void {
  const frame = context.frame as Frame;
  switch (node.type) {
    case "LabeledStatement":
      statement(context, node.body, [...names, node.label.name]);
      return;
    case "ForStatement":
    case "WhileStatement":
    case "DoWhileStatement":
      loop(context, node, names);
      return;
    case "ForOfStatement":
      forOf(context, node, names);
      return;
    case "SwitchStatement":
      switchOn(context, node, names);
      return;
  }
  if (names.length > 0) {
    const exit: Label = { name: "afterBlock" };
    frame.targets.push({ names, exit, needsName: true });
    const [body] = context.collect(node, () => statement(context, node));
    frame.targets.pop();
    context.emit({ is: "group", body, exit });
    return;
  }
  switch (node.type) {
    case "ExpressionStatement":
      evaluate(context, node.expression, "effect");
      return;
    case "VariableDeclaration":
      for (const { id, init } of node.declarations) {
        if (init) declare(context, id, evaluate(context, init), evaluate);
        else if (id.type === "Identifier") bind(context, id, undefined);
      }
      return;
    case "BlockStatement":
      block(context, node.body);
      return;
    case "IfStatement": {
      const { alternate } = node;
      const otherwise = alternate ? () => statement(context, alternate) : undefined;
      branch(context, condition(context, node.test), node, () => statement(context, node.consequent), otherwise);
      return;
    }
    case "BreakStatement":
    case "ContinueStatement":
      jump(context, node);
      return;
    case "ReturnStatement":
      frame.leave(node.argument, node);
      return;
  }
}
