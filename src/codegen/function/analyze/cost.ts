// About how many instructions a function takes, so that fusion can weigh calculating a value again against storing it.

import { blocksIn, type Contents, expressionsIn, operandsOf, type Statement, type Tree } from "../tree.ts";
import { roleOf } from "./reals.ts";

const COSTS = { load: 4, division: 6, call: 12, random: 60 };
/** Taken for a loop whose turns are not known to be fewer. */
const MANY_TURNS = 256n;

function costOfContents(contents: Contents): number {
  if (contents.is !== "scalar") return expressionsIn(contents).reduce((sum, each) => sum + costOfContents(each), 0);
  const { op, operands, need } = contents;
  if (!need || op === "constant" || op === "variable") return 0;
  if (op === "load") return COSTS.load + costOfContents(contents.place);
  const isDivision = op === "/" || op === "%" || op === "floorDivide";
  const own = op === "call" && roleOf(contents) === "arithmetic" ? COSTS.call : isDivision ? COSTS.division : 1;
  return operands.reduce((sum, each) => sum + costOfContents(each), own);
}

function costOfBlock(statements: readonly Statement[]): number {
  let cost = 0;
  for (const statement of statements) {
    const once = [...operandsOf(statement).map(costOfContents), ...blocksIn(statement).map(costOfBlock)];
    if (statement.is === "random") once.push(COSTS.random);
    const turns = statement.is === "loop" ? (statement.mostTurns ?? MANY_TURNS) : 1n;
    cost += once.reduce((a, b) => a + b, 0) * Number(turns < MANY_TURNS ? turns : MANY_TURNS);
  }
  return cost;
}

export function costOf({ body, results }: Tree): number {
  return results.reduce((sum, { value }) => sum + costOfContents(value), costOfBlock(body));
}
