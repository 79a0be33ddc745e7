// The compiler of functions, stage by stage:
//   parse/    text to syntax, with acorn
//   infer/    syntax to the typed tree (tree.ts): each value is a boolean, a whole number, a real or a bigint
//   analyze/  the range of each integer, how each value is used, which reals are floats, and whether barriers are safe
//   render/   the tree to OpenCL C 1.2

import { checkBarriers } from "./analyze/barriers.ts";
import { findHoldings, type Reals } from "./analyze/holding.ts";
import { rangeProof, unprovableChecks } from "./analyze/launch-proof.ts";
import { findRanges } from "./analyze/ranges.ts";
import { findPrecisions, findSources } from "./analyze/reals.ts";
import { findUsage } from "./analyze/usage.ts";
import { Budget } from "./budget.ts";
import type { Captured } from "./capture.ts";
import { Inference } from "./infer/infer.ts";
import { render } from "./render/render.ts";
import type { Request, Translation } from "./translate.ts";

function realsOf({ precision, lacksDoubles }: Request): Reals {
  return precision === "float" ? "chosenFloats" : lacksDoubles ? "onlyFloats" : "doubles";
}

export function compile(captured: Captured, request: Request): Translation {
  const [budget, reals] = [new Budget(captured.label), realsOf(request)];
  const inference = new Inference(captured, request, budget);
  const ranging = { budget, isSigned: false };
  for (;;) {
    const [tree, outputs] = inference.run();
    const { mayFail, mixesSigns } = findRanges(tree, ranging);
    if (mixesSigns && !ranging.isSigned) {
      ranging.isSigned = true;
      continue;
    }
    if (tree.precision !== "double") findSources(tree, budget);
    findUsage(tree);
    if (findHoldings(tree, reals, inference.facts.holdings)) continue;
    if (tree.precision !== "double") findPrecisions(tree, budget);

    const hasBarriers = checkBarriers(tree, budget);
    // Drivers for CPUs handle a barrier under a condition badly, and a second copy of the body would need one.
    const maySkipChecks =
      request.isKernel === true && !hasBarriers && tree.hoisted.every(({ memory }) => memory.space !== "local");
    const unprovable = !maySkipChecks ? undefined : mayFail.size > 0 ? unprovableChecks(tree, ranging) : mayFail;
    const job = { outputs, captured, request, reals, hasBarriers, mayFail, unprovable };
    const [translation, { provable, leavesChecks, skipsChecks }] = render(tree, job);
    return skipsChecks
      ? { ...translation, proof: { ...rangeProof(tree, ranging, provable), leavesChecks } }
      : translation;
  }
}
