// Runs the range analysis again with the numbers of a launch, to show that it needs few checks or none.

import type { Interval, LaunchBounds, RangeProof } from "../translate.ts";
import type { Expression, Range, Statement, Tree, Variable } from "../tree.ts";
import { findRanges, type RangeFindings, type RangeOptions } from "./ranges.ts";

function wholeParameters(tree: Tree): number[] {
  return tree.parameters.flatMap(({ owner: each }, position) =>
    "isMutable" in each && each.type.kind === "whole" ? position : [],
  );
}

function findInLaunch(tree: Tree, options: RangeOptions, bounds: LaunchBounds): RangeFindings {
  const known = new Map<Variable | string, Range>();
  const add = (key: Variable | string, interval: Interval | undefined) => {
    if (interval) known.set(key, [BigInt(interval[0]), BigInt(interval[1])]);
  };
  for (const [index, position] of wholeParameters(tree).entries())
    add(tree.parameters[position]?.owner as Variable, bounds.parameters[index]);
  for (const axis of [0, 1, 2]) {
    add(`get_global_id(${axis})`, bounds.globalIds[axis]);
    add(`get_global_size(${axis})`, bounds.globalSizes[axis]);
  }
  return findRanges(tree, { ...options, known });
}

/** The checks of numbers that may fail even in a small launch. They depend on the data, so no proof is tried for them. */
export function unprovableChecks(tree: Tree, options: RangeOptions): ReadonlySet<Expression | Statement> {
  const small: Interval[] = new Array(tree.parameters.length + 3).fill([1, 8]);
  return findInLaunch(tree, options, { parameters: small, globalIds: small, globalSizes: small }).mayFail;
}

/** `provable` has the checks of numbers that a proof drops, along with all those of indices. */
export function rangeProof(
  tree: Tree,
  { isSigned }: RangeOptions,
  provable: ReadonlySet<Expression | Statement>,
): Omit<RangeProof, "leavesChecks"> {
  const holdsFor = (bounds: LaunchBounds): boolean => {
    const { mayStray, mayFail } = findInLaunch(tree, { isSigned }, bounds);
    return !mayStray && mayFail.isDisjointFrom(provable);
  };
  return { parameters: wholeParameters(tree), holdsFor };
}
