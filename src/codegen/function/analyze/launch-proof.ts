// Runs the range analysis again with the numbers of a launch, to show that its indices need no checks.

import type { Interval, LaunchBounds, RangeProof } from "../translate.ts";
import type { Range, Tree, Variable } from "../tree.ts";
import { staysInRange } from "./ranges.ts";

export function rangeProof(tree: Tree): RangeProof {
  const parameters = tree.parameters.flatMap((each, position) =>
    "isMutable" in each && each.type.kind === "whole" ? position : [],
  );
  const prove = (bounds: LaunchBounds): boolean => {
    const known = new Map<Variable | string, Range>();
    const add = (key: Variable | string, interval: Interval | undefined) => {
      if (interval) known.set(key, [BigInt(interval[0]), BigInt(interval[1])]);
    };
    for (const [index, position] of parameters.entries())
      add(tree.parameters[position] as Variable, bounds.parameters[index]);
    for (const axis of [0, 1, 2]) {
      add(`get_global_id(${axis})`, bounds.globalIds[axis]);
      add(`get_global_size(${axis})`, bounds.globalSizes[axis]);
    }
    return staysInRange(tree, known);
  };
  return { parameters, staysInRange: prove };
}
