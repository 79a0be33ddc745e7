// Evaluates JavaScript expressions in JavaScript's order. Their effects become statements, and a value is left.

import type {
  CallExpression,
  Function as FunctionNode,
  LogicalExpression,
  NewExpression,
  Node,
  ObjectExpression,
  SpreadElement,
  Expression as Syntax,
} from "acorn";
import { quote, refusal } from "../refusal.ts";
import { constant, type Expression, operation } from "../tree.ts";
import { literal, unfilledArray } from "./arrays.ts";
import { assignment, update } from "./assignments.ts";
import type { Context, Frame, Mark, Use } from "./context.ts";
import { branch, choose } from "./control.ts";
import { hold, holdIndices, holdValue } from "./hold.ts";
import { BOOLEAN, toBoolean } from "./kinds.ts";
import { member } from "./members.ts";
import { binary, not, unary } from "./operators.ts";
import { keyOf, valueOfName } from "./patterns.ts";
import { unpack } from "./places.ts";
import { type Compound, describe, mapParts, NOTHING, object, scalar, tuple, type Value } from "./values.ts";
import { fresh } from "./variables.ts";

/** A larger expression gets a name, which keeps the C readable and its brackets within what compilers take. */
const LARGEST_EXPRESSION = 60;

/** Evaluates one after another. A value that a later one's effects could change is saved first. */
function inOrder<Item>(context: Context, items: readonly Item[], node: Node, each: (item: Item) => Value): Value[] {
  const values: Value[] = [];
  const marks: Mark[] = [];
  for (const item of items) {
    values.push(each(item));
    marks.push(context.mark());
  }
  const holdOperand = (value: Value) => holdValue(context, value, "operand", node);
  // From the last, so that saving one does not move the marks of the others.
  for (let index = values.length - 2; index >= 0; index--) {
    values[index] = context.keep(marks[index] as Mark, values[index] as Value, holdOperand, node);
  }
  return values;
}

function spread(context: Context, node: SpreadElement, is: Compound["is"]): Compound {
  const value = unpack(context, evaluate(context, node.argument), node);
  if (value.is === is) {
    context.spend("expressions", value.parts.size, node);
    return mapParts({ is, parts: value.parts }, (part) => fresh(context, part));
  }
  throw refusal(
    node,
    `${describe(value)} cannot be spread here. Spread ${is === "tuple" ? "an array of fixed length" : "an object"}.`,
  );
}

function list(context: Context, items: readonly (Syntax | SpreadElement | null)[], node: Node): Value[] {
  const values = inOrder(context, items, node, (item) =>
    item?.type === "SpreadElement" ? spread(context, item, "tuple") : item ? evaluate(context, item) : NOTHING,
  );
  if (!items.some((item) => item?.type === "SpreadElement")) return values;
  return values.flatMap((value, index) =>
    items[index]?.type === "SpreadElement" ? [...(value as Compound).parts.values()] : [value],
  );
}

function objectLiteral(context: Context, node: ObjectExpression): Value {
  const pieces = inOrder(context, node.properties, node, (property) => {
    if (property.type === "SpreadElement") return spread(context, property, "object");
    const key = keyOf(context, property.key, property.computed, evaluate);
    if (typeof key !== "string") throw refusal(property, "an object's keys must be names. Use an array.");
    return object([[key, evaluate(context, property.value)]]);
  });
  return literal(context, object(pieces.flatMap((piece) => [...(piece as Compound).parts])), node);
}

function logical(context: Context, node: LogicalExpression, use: Use): Value {
  if (node.operator === "??") {
    const left = evaluate(context, node.left);
    if (left.is === "scalar" && left.op === "load") {
      throw refusal(
        node,
        "an index that is out of range does not give undefined on a device. Compare it with the length.",
      );
    }
    return left.is === "nothing" ? evaluate(context, node.right, use) : left;
  }
  const isAnd = node.operator === "&&";
  const right = () => evaluate(context, node.right, use);
  const left = scalar(evaluate(context, node.left, use === "value" ? "value" : "condition"), node);
  if (use === "effect") {
    branch(context, isAnd ? left : not(left), node, right);
    return NOTHING;
  }
  if (left.kind !== "boolean") {
    const first = hold(context, left, "left");
    return choose(context, toBoolean(first), node, isAnd ? [right, () => first] : [() => first, right]);
  }
  const decided = () => constant(!isAnd);
  const { operator } = node;
  return choose(context, left, node, isAnd ? [right, decided] : [decided, right], (a, b) => {
    const second = isAnd ? a : b;
    // A minifier knows that `x || 1` is true, and may leave an `else` whose variables it has dropped.
    if (second.op === "constant" && second.value === !isAnd) return second;
    return second.kind === "boolean" ? operation(operator, BOOLEAN, [left, second]) : undefined;
  });
}

function call(context: Context, node: CallExpression | NewExpression, use: Use): Value {
  const callee = evaluate(context, node.callee as Syntax);
  const args = list(context, node.arguments, node);
  if (callee.is === "builtin") return callee.call(args, node);
  if (callee.is === "closure" && node.type === "CallExpression")
    return context.inline(context, callee, args, node, use);
  throw refusal(
    node,
    `${quote(node.callee)} is ${describe(callee)}, which cannot be called like this. Call a plain function.`,
  );
}

export function closure(context: Context, node: FunctionNode): Value {
  const frame = context.frame as Frame;
  context.closures++;
  return { is: "closure", name: "", node, frame, outside: frame.outside };
}

function evaluateSyntax(context: Context, node: Syntax, use: Use): Value {
  switch (node.type) {
    case "Identifier":
      return valueOfName(context, node);
    case "Literal": {
      const { value } = node;
      if (typeof value === "string") return { is: "text", pieces: [value] };
      if (typeof value !== "object" && value !== undefined) return constant(value);
      throw refusal(node, `a device has no ${quote(node)}. Use a number, such as -1 or NaN.`);
    }
    case "TemplateLiteral": {
      const values = list(context, node.expressions, node);
      const pieces = node.quasis.flatMap(({ value: { cooked } }, index) => {
        const value = values[index];
        return [
          cooked as string,
          ...(value === undefined ? [] : value.is === "text" ? value.pieces : [scalar(value, node)]),
        ];
      });
      context.spend("expressions", pieces.length, node);
      return { is: "text", pieces };
    }
    case "ArrayExpression":
      // A minifier writes `new Array(3)` as `[,,,]`.
      if (node.elements.length > 0 && node.elements.every((element) => element === null))
        return unfilledArray(context, [constant(node.elements.length)], node);
      return literal(context, tuple(list(context, node.elements, node)), node);
    case "ObjectExpression":
      return objectLiteral(context, node);
    case "MemberExpression": {
      const value = evaluate(context, node.object as Syntax);
      const mark = context.mark();
      const key = keyOf(context, node.property, node.computed, evaluate);
      const held = () =>
        value.is === "place" ? holdIndices(context, value) : holdValue(context, value, "operand", node);
      return member(context, context.keep(mark, value, held, node), key, node);
    }
    case "UnaryExpression":
      if (node.operator === "!") return not(condition(context, node.argument));
      if (node.operator !== "void")
        return unary(context, node.operator, scalar(evaluate(context, node.argument), node), node);
      evaluate(context, node.argument, "effect");
      return NOTHING;
    case "BinaryExpression": {
      const [a, b] = inOrder(context, [node.left as Syntax, node.right], node, (side) => evaluate(context, side));
      return binary(context, node.operator, scalar(a, node), scalar(b, node), node);
    }
    case "LogicalExpression":
      return logical(context, node, use);
    case "ConditionalExpression":
      return choose(context, condition(context, node.test), node, [
        () => evaluate(context, node.consequent, use),
        () => evaluate(context, node.alternate, use),
      ]);
    case "SequenceExpression":
      for (const each of node.expressions.slice(0, -1)) evaluate(context, each, "effect");
      return evaluate(context, node.expressions.at(-1) as Syntax, use);
    case "AssignmentExpression":
      return assignment(context, node, use, evaluate);
    case "UpdateExpression":
      return update(context, node, use, evaluate);
    case "CallExpression":
    case "NewExpression":
      return call(context, node, use);
    default:
      // The parser lets no other expression through.
      return closure(context, node as Extract<Syntax, { params: unknown }>);
  }
}

export function evaluate(context: Context, node: Syntax, use: Use = "value"): Value {
  context.spend("expressions", 1, node);
  const value = evaluateSyntax(context, node, use);
  if (use === "effect") return NOTHING;
  const result = value.is === "scalar" && value.size > LARGEST_EXPRESSION ? hold(context, value, "part") : value;
  return use === "condition" ? toBoolean(scalar(result, node)) : result;
}

export function condition(context: Context, node: Syntax): Expression {
  return evaluate(context, node, "condition") as Expression;
}
