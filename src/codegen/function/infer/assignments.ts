// `=`, `+=` and its kin, `++` and `--`.

import type {
  AssignmentExpression,
  Identifier,
  MemberExpression,
  Node,
  Expression as Syntax,
  UpdateExpression,
} from "acorn";
import { declarationOf } from "../parse/resolve.ts";
import { refusal } from "../refusal.ts";
import { constant, type Expression, read } from "../tree.ts";
import type { Context, Use } from "./context.ts";
import { choose } from "./control.ts";
import { hold, holdIndices, holdValue } from "./hold.ts";
import { toBoolean } from "./kinds.ts";
import { member, memberTarget } from "./members.ts";
import { binary } from "./operators.ts";
import { bindingOf, destructure, type Evaluate, keyOf, valueOfName } from "./patterns.ts";
import { store, valueAt } from "./places.ts";
import type { Slot } from "./slot.ts";
import { NOTHING, scalar, type Value } from "./values.ts";
import { assignVariable, fresh } from "./variables.ts";

/** The left side of an assignment, once its object and its index are evaluated. */
interface Target {
  read(): Value;
  write(value: Value): void;
  /** The same target, whatever the right side does to the variables in its index. */
  held?(): Target;
}

function targetOf(context: Context, left: Identifier | MemberExpression, node: Node, evaluate: Evaluate): Target {
  if (left.type === "Identifier") {
    if (declarationOf(left) === undefined) {
      throw refusal(left, `${left.name} is outside it, and a device cannot change that. Write to an array instead.`);
    }
    const slot = bindingOf(context, left) as Slot;
    return { read: () => valueOfName(context, left), write: (value) => slot.assign(value, node) };
  }
  const object = evaluate(context, left.object as Syntax);
  const mark = context.mark();
  const key = keyOf(context, left.property, left.computed, evaluate);
  const kept =
    object.is === "place" ? context.keep(mark, object, (place) => holdIndices(context, place), node) : object;
  const found = memberTarget(context, kept, key, left);
  if (found === undefined) return { read: () => member(context, object, key, left), write() {} };
  if (!("memory" in found)) {
    return { read: () => read(found), write: (value) => assignVariable(context, found, scalar(value, node), node) };
  }
  const at = (place: typeof found): Target => ({
    read: () => valueAt(context, place),
    write: (value) => store(context, place, value, node),
    held: () => at(holdIndices(context, place)),
  });
  return at(found);
}

const held = (target: Target): Target => target.held?.() ?? target;

/** An assignment's own value is the one that it was given, and not what a typed array makes of it. */
function write(context: Context, target: Target, value: Value, use: Use, node: Node): Value {
  const result = use === "effect" ? value : fresh(context, holdValue(context, value, "assigned", node));
  target.write(result);
  return use === "effect" ? NOTHING : result;
}

export function assignment(context: Context, node: AssignmentExpression, use: Use, evaluate: Evaluate): Value {
  const { left, operator } = node;
  if (left.type !== "Identifier" && left.type !== "MemberExpression") {
    const value = holdValue(context, evaluate(context, node.right), "assigned", node);
    destructure(context, left, value, evaluate, (each, part) => targetOf(context, each, node, evaluate).write(part));
    return value;
  }
  const target = targetOf(context, left, node, evaluate);
  if (operator === "??=") return target.read();
  if (operator === "&&=" || operator === "||=") {
    const fixed = held(target);
    const kept = hold(context, scalar(fixed.read(), node), "old");
    const keep = () => (use === "effect" ? NOTHING : kept);
    const assign = () => write(context, fixed, evaluate(context, node.right), use, node);
    return choose(context, toBoolean(kept), node, operator === "&&=" ? [assign, keep] : [keep, assign]);
  }
  const old = operator === "=" ? undefined : scalar(target.read(), node);
  const mark = context.mark();
  const right = evaluate(context, node.right);
  const holdBoth = (): [Target, Expression | undefined] => [held(target), old && hold(context, old, "old")];
  const [kept, before] = context.keep(mark, [target, old], holdBoth, node);
  const value = before ? binary(context, operator.slice(0, -1), before, scalar(right, node), node) : right;
  return write(context, kept, value, use, node);
}

export function update(context: Context, node: UpdateExpression, use: Use, evaluate: Evaluate): Value {
  const target = targetOf(context, node.argument as Identifier | MemberExpression, node, evaluate);
  const current = scalar(target.read(), node);
  const isUsed = use !== "effect";
  const old = isUsed && !node.prefix ? hold(context, current, "old") : current;
  const changed = binary(context, node.operator.charAt(0), old, constant(old.kind === "bigint" ? 1n : 1), node);
  const value = isUsed && node.prefix ? hold(context, changed, "updated") : changed;
  target.write(value);
  return isUsed ? (node.prefix ? value : old) : NOTHING;
}
