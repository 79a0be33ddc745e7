// Inlines each call of a function. So a helper takes the types of its arguments there, sees the variables around it,
// and may be given arrays of any address space, none of which a C function could do.

import type { Node, Expression as Syntax } from "acorn";
import { declarationOf } from "../parse/resolve.ts";
import { refusal } from "../refusal.ts";
import type { Label } from "../tree.ts";
import type { Context, Frame, Inline } from "./context.ts";
import { canFinish, removeLastJumps } from "./control.ts";
import { evaluate } from "./expressions.ts";
import { holdValue } from "./hold.ts";
import { declare } from "./patterns.ts";
import { Slot } from "./slot.ts";
import { block } from "./statements.ts";
import { type Closure, isCompound, mapParts, NOTHING, type Value } from "./values.ts";

function enter(context: Context, callee: Closure, args: readonly Value[], call: Node, leave: Frame["leave"]): void {
  const { node } = callee;
  for (let frame = context.frame; frame; frame = frame.caller) {
    if (frame.node === node)
      throw refusal(call, "a device has no call stack, so no function can call itself. Write a loop.");
  }
  // A default value or a computed key could change an argument that is yet to be bound.
  const isPlain = node.params.every(({ type }) => type === "Identifier");
  const given = isPlain ? args : args.map((value) => holdValue(context, value, "argument", call));
  const path = context.site(call);
  const { frame: outer, outside } = callee;
  context.frame = { node, path, caller: context.frame, outer, outside, bindings: new Map(), targets: [], leave };
  const ownName = node.type === "FunctionExpression" && node.id ? declarationOf(node.id) : undefined;
  if (ownName) context.frame.bindings.set(ownName, callee);
  for (const [index, parameter] of node.params.entries())
    declare(context, parameter, given[index] ?? NOTHING, evaluate);
}

/** What a call has made, and returns, is beyond the reach of its names. `sites` is how that call's sites start. */
function released(context: Context, value: Value, sites: string, node: Node): Value {
  if (value.is === "place") return value.memory.site?.startsWith(sites) ? { ...value, isTemporary: true } : value;
  if (!isCompound(value) || !value.site?.startsWith(sites)) return value;
  context.spend("expressions", value.parts.size, node);
  return { ...mapParts(value, (part) => released(context, part, sites, node)), isTemporary: true };
}

export const inline: Inline = (context, callee, args, call, use) => {
  const { node, name } = callee;
  const caller = context.frame;
  const site = context.site(call);
  const exit: Label = { name: `${name || "function"}Done` };
  const [declarations, slot] = context.collect(
    call,
    () => new Slot(context, `${site}=`, name ? `${name}Result` : "result"),
  );
  const last =
    node.body.type === "BlockStatement"
      ? node.body.body.findLast(({ type }) => type !== "FunctionDeclaration")
      : node.body;
  let onlyResult: Value | undefined;
  let bareReturn: Node | undefined;
  let hasJumped = false;

  const leave = (argument: Syntax | null | undefined, statement: Node): void => {
    const value = argument ? released(context, evaluate(context, argument, use), `${site}/`, statement) : NOTHING;
    if (statement === last && !hasJumped) {
      onlyResult = value;
      return;
    }
    if (value.is === "nothing") bareReturn = statement;
    else slot.assign(value, statement);
    hasJumped = true;
    context.emit({ is: "jump", to: exit });
  };

  const [body] = context.collect(call, () => {
    enter(context, callee, args, call, leave);
    if (node.body.type === "BlockStatement") block(context, node.body.body);
    else leave(node.body, node.body);
  });
  context.frame = caller;

  if (slot.isAssigned && (bareReturn || canFinish(body))) {
    throw refusal(
      bareReturn ?? last ?? node,
      "it returns a value on some paths, and undefined on this one. Return a value here too.",
    );
  }
  if (!hasJumped) {
    if (body.length > 0) context.emit({ is: "group", body, comment: name });
    return onlyResult ?? NOTHING;
  }
  removeLastJumps(body, exit);
  context.emit({ is: "group", body: [...declarations, ...body], exit, comment: name });
  return slot.read(call) ?? NOTHING;
};
