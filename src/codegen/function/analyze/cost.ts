// About how many instructions a function takes, so that fusion can weigh calculating a value again against storing it.

import {
  blocksIn,
  type Contents,
  type Expression,
  expressionsIn,
  operandsOf,
  type Precision,
  type Statement,
  type Tree,
} from "../tree.ts";
import { roleOf } from "./reals.ts";

const COSTS = { load: 4, division: 6, call: 12, power: 36, random: 60 };
/** How many times as long a division or a call takes in doubles. */
const OF_DOUBLES = 3;
/** Taken for a loop whose turns are not known to be fewer. */
const MANY_TURNS = 256n;

/** Without its operands. `precision` is that of all reals, if they have one. */
function costOfStep(step: Expression, precision: Precision | undefined): number {
  const { op, kind, operands } = step;
  const factor = kind === "real" && (precision ?? step.precision) === "double" ? OF_DOUBLES : 1;
  if (op === "/" || op === "%" || op === "floorDivide") return factor * COSTS.division;
  if (op !== "call" || roleOf(step) !== "arithmetic") return 1;
  const exponent = step.name === "js_pow" ? operands[1] : undefined;
  const isRoot = exponent?.op === "constant" && [0.5, 1.5].includes(Math.abs(exponent.value as number));
  return factor * (exponent && !isRoot ? COSTS.power : COSTS.call);
}

export function costOf({ body, results, precision }: Tree): number {
  const ofContents = (contents: Contents): number => {
    if (contents.is !== "scalar") return expressionsIn(contents).reduce((sum, each) => sum + ofContents(each), 0);
    const { op, operands, need } = contents;
    if (!need || op === "constant" || op === "variable") return 0;
    if (op === "load") return COSTS.load + ofContents(contents.place);
    return operands.reduce((sum, each) => sum + ofContents(each), costOfStep(contents, precision));
  };
  const ofBlock = (statements: readonly Statement[]): number => {
    let cost = 0;
    for (const statement of statements) {
      const once = [...operandsOf(statement).map(ofContents), ...blocksIn(statement).map(ofBlock)];
      if (statement.is === "random") once.push(COSTS.random);
      const turns = statement.is === "loop" ? (statement.mostTurns ?? MANY_TURNS) : 1n;
      cost += once.reduce((a, b) => a + b, 0) * Number(turns < MANY_TURNS ? turns : MANY_TURNS);
    }
    return cost;
  };
  return results.reduce((sum, { value }) => sum + ofContents(value), ofBlock(body));
}
