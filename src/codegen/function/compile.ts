// The compiler of functions, stage by stage:
//   parse/    text to syntax, with acorn
//   infer/    syntax to the typed tree (tree.ts): each value is a boolean, a whole number, a real or a bigint
//   analyze/  the range of each integer, what of each variable is used, and whether barriers are safe
//   render/   the tree to OpenCL C 1.2

import { checkBarriers } from "./analyze/barriers.ts";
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
    for (const site of findRanges(tree)) unbounded.add(site);
    if (unbounded.size > known) continue;
    checkBarriers(tree);
    return render(tree, findUsage(tree), outputs, captured, request);
  }
}
