// The compiler of functions, stage by stage:
//   parse/    text to syntax, with acorn
//   infer/    syntax to the typed tree (tree.ts): each value is a boolean, a whole number, a real or a bigint
//   analyze/  the range of each integer, what of each variable is used, and whether barriers are safe
//   render/   the tree to OpenCL C 1.2

import { checkBarriers } from "./analyze/barriers.ts";
import { rangeProof } from "./analyze/launch-proof.ts";
import { findRanges } from "./analyze/ranges.ts";
import { findUsage } from "./analyze/usage.ts";
import type { Captured } from "./capture.ts";
import { Inference } from "./infer/infer.ts";
import { render } from "./render/render.ts";
import type { Request, Translation } from "./translate.ts";

export function compile(captured: Captured, request: Request): Translation {
  const inference = new Inference(captured, request);
  const { unbounded } = inference.facts;
  for (;;) {
    const [tree, outputs] = inference.run();
    const known = unbounded.size;
    const fractional = findRanges(tree);
    const usage = findUsage(tree);
    for (const site of [...fractional, ...usage.overflowing]) unbounded.add(site);
    if (unbounded.size > known) continue;
    const hasBarriers = checkBarriers(tree);
    // Drivers for CPUs handle a barrier under a condition badly, and a second copy of the body would need one.
    // A wide launch keeps its checks, since NVIDIA cuts a large offset short, and the ids are then not as asked.
    const maySkipChecks =
      request.isKernel === true &&
      !request.wide &&
      !hasBarriers &&
      tree.hoisted.every(({ memory }) => memory.space !== "local");
    const translation = render(tree, usage, { outputs, captured, request, maySkipChecks });
    if (!maySkipChecks || translation.sites.length === 0) return translation;
    return { ...translation, proof: rangeProof(tree) };
  }
}
