// Builds branches and loops, for both statements and expressions.

import type { Node } from "acorn";
import { constant, type Expression, flattened, type Label, operation, read, type Statement } from "../tree.ts";
import type { Context, Frame } from "./context.ts";
import { BOOLEAN, select, WHOLE } from "./kinds.ts";
import { Slot } from "./slot.ts";
import { NOTHING, type Value } from "./values.ts";

export function branch(
  context: Context,
  condition: Expression,
  node: Node,
  ifTrue: () => unknown,
  ifFalse?: () => unknown,
): void {
  if (condition.op === "constant") {
    (condition.value ? ifTrue : ifFalse)?.();
    return;
  }
  const [body] = context.collect(node, ifTrue);
  const [otherwise] = ifFalse ? context.collect(node, ifFalse) : [[]];
  context.emit({ is: "if", condition, body, otherwise });
}

/** The value of one side, of which only that one is evaluated. `join` may offer a plainer form than `?:`. */
export function choose(
  context: Context,
  condition: Expression,
  node: Node,
  sides: readonly [ifTrue: () => Value, ifFalse: () => Value],
  join?: (a: Expression, b: Expression) => Expression | undefined,
): Value {
  if (condition.op === "constant") return sides[condition.value ? 0 : 1]();
  const [body, a] = context.collect(node, sides[0]);
  const [otherwise, b] = context.collect(node, sides[1]);
  if (body.length + otherwise.length === 0 && a.is === "scalar" && b.is === "scalar")
    return join?.(a, b) ?? select(condition, a, b, node);
  let result = NOTHING;
  if (a.is !== "nothing" || b.is !== "nothing") {
    const slot = new Slot(context, `${context.site(node)}?`, "chosen");
    context.collect(node, () => slot.assign(a, node), body);
    context.collect(node, () => slot.assign(b, node), otherwise);
    result = slot.read(node) as Value;
  }
  if (body.length + otherwise.length > 0) context.emit({ is: "if", condition, body, otherwise });
  return result;
}

/** Translates a loop's body, in which `break` and `continue` aim at the labels that this gives. */
export function loopBody(context: Context, node: Node, names: readonly string[], write: () => void) {
  const labels = { exit: { name: "afterLoop" }, next: { name: "nextTurn" } };
  const { targets } = context.frame as Frame;
  targets.push({ names, ...labels });
  const [body] = context.collect(node, write);
  targets.pop();
  return { is: "loop", body, ...labels } as const;
}

/** A loop over the indices below `length`. */
export function countedLoop(
  context: Context,
  length: Expression,
  node: Node,
  names: readonly string[],
  write: (index: Expression) => void,
): void {
  const variable = { name: "index", type: WHOLE, isMutable: true };
  context.emit({ is: "declare", variable, value: constant(0) });
  context.emit({
    ...context.aliases.inLoop(() => loopBody(context, node, names, () => write(read(variable)))),
    counter: variable,
    setup: [],
    condition: operation("<", BOOLEAN, [read(variable), length]),
    testsFirst: true,
    update: [{ is: "assign", variable, value: operation("+", WHOLE, [read(variable), constant(1)]) }],
  });
}

function jumpsTo(statements: readonly Statement[], label: Label): boolean {
  return flattened(statements).some((statement) => statement.is === "jump" && statement.to === label);
}

/** Whether control can run off the end of some statements. */
export function canFinish(statements: readonly Statement[]): boolean {
  const last = statements.at(-1);
  switch (last?.is) {
    case "jump":
      return false;
    case "if":
      return canFinish(last.body) || canFinish(last.otherwise);
    case "group":
      return canFinish(last.body) || (last.exit !== undefined && jumpsTo(last.body, last.exit));
    case "loop": {
      const reachesTest = last.testsFirst || canFinish(last.body) || jumpsTo(last.body, last.next);
      const mayFail = last.condition.op !== "constant" || !last.condition.value;
      return (reachesTest && mayFail) || jumpsTo(last.body, last.exit);
    }
    case "switch": {
      const hasDefault = last.cases.some(({ value }) => value === undefined);
      return !hasDefault || jumpsTo([last], last.exit) || canFinish(last.cases.at(-1)?.body ?? []);
    }
    default:
      return true;
  }
}

/** Deeper than this, early returns stay jumps, so that a long run of them does not nest without end. */
const MOST_ELSES = 8;

/** Turns `if (…) return a; …; return b;` into an if and an else, which need no jumps to `exit`. */
export function removeLastJumps(statements: Statement[], exit: Label, depth = 0): void {
  const early = statements.findIndex(
    (each) => each.is === "if" && each.otherwise.length === 0 && !canFinish(each.body),
  );
  const guard = statements[early];
  if (guard?.is === "if" && depth < MOST_ELSES) guard.otherwise.push(...statements.splice(early + 1));
  const last = statements.at(-1);
  if (last?.is === "jump" && last.to === exit) statements.pop();
  else if (last?.is === "if") for (const block of [last.body, last.otherwise]) removeLastJumps(block, exit, depth + 1);
}
