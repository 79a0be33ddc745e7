// Refuses a barrier that only some work-items of a group might reach, which would hang or crash a device. A value
// *varies* if it may differ within a group, and so does control that depends on one.

import type { Budget } from "../budget.ts";
import { refusal } from "../refusal.ts";
import {
  blocksIn,
  type Contents,
  expressionsIn,
  flattened,
  type Label,
  type Memory,
  operandsOf,
  rootOf,
  type Statement,
  type Tree,
  type Variable,
} from "../tree.ts";

/** Gives whether the function has any barrier. */
export function checkBarriers({ body }: Tree, budget: Budget): boolean {
  /** Variables and private memory that vary, and labels that only some work-items jump to. */
  const varying = new Set<Variable | Memory | Label>();
  /** Labels ahead that some work-items have already jumped to. */
  const awaited = new Set<Label>();

  const varies = (contents: Contents): boolean => {
    if (
      contents.is === "place" &&
      (varying.has(contents.memory) || (contents.memory.aliasOf && varies(contents.memory.aliasOf)))
    )
      return true;
    if (contents.is === "parts") return contents.parts.some(varies);
    if (contents.is === "place") return expressionsIn(contents).some(varies);
    if (contents.op === "variable") return varying.has(contents.variable);
    if (contents.op === "load") return varies(contents.place);
    return contents.op === "id" ? contents.varies : contents.operands.some(varies);
  };

  const visit = (statement: Statement, inBranch: boolean): void => {
    budget.spend(2);
    const isDivergent = inBranch || awaited.size > 0;
    const differs = isDivergent || operandsOf(statement).some(varies);
    const visitAll = (block: readonly Statement[], divergent: boolean) => {
      for (const each of block) visit(each, divergent);
    };
    switch (statement.is) {
      case "barrier": {
        if (!isDivergent) return;
        const problem =
          "some work-items of a group may skip this barrier, by a condition, a loop or a return that depends on their id";
        throw refusal(statement.node, `${problem}. Let all reach it, and put only the work under the condition.`);
      }
      case "declare":
      case "assign":
        if (differs) varying.add(statement.variable);
        return;
      case "atomic":
      case "random":
        varying.add(statement.result);
        return;
      case "allocate":
      case "store": {
        const memory = statement.is === "store" ? rootOf(statement.place).memory : statement.memory;
        if (differs && memory.space === "private") varying.add(memory);
        return;
      }
      case "jump":
        if (!isDivergent) return;
        awaited.add(statement.to);
        varying.add(statement.to);
        return;
      case "loop": {
        // Work-items that leave in one turn, by any jump, miss the whole of the later turns.
        const divergent = differs || varying.has(statement.exit);
        visitAll(statement.setup, divergent);
        visitAll(statement.body, divergent);
        awaited.delete(statement.next);
        visitAll(statement.update, divergent);
        if (awaited.size > 0) varying.add(statement.exit);
        awaited.delete(statement.exit);
        return;
      }
      default:
        for (const block of blocksIn(statement)) visitAll(block, differs);
        if ("exit" in statement && statement.exit) awaited.delete(statement.exit);
    }
  };

  if (!flattened(body).some(({ is }) => is === "barrier")) return false;
  for (let known = -1; known !== varying.size; ) {
    known = varying.size;
    for (const statement of body) visit(statement, false);
  }
  return true;
}
