// A complex number is a float2 or a double2, as the Fourier transforms give. Its two parts are added side by side.

import { checkKeys } from "../../check.ts";
import type { DeviceArray } from "../../compute/index.ts";
import { checkElements } from "../shared/array-checks.ts";
import { checkInputs } from "../shared/inputs.ts";
import { complexAddition } from "../shared/operator.ts";
import { ownCode } from "../shared/own-code.ts";
import { type ComplexName, partType } from "../shared/scalars.ts";
import { FOLD_KEYS, type Folding, type FoldOptions, foldAll, foldAlong, hasAxis } from "./fold.ts";
import { skippingNaN } from "./skip-nan.ts";

type Factors = { readonly x: DeviceArray<ComplexName>; readonly y?: DeviceArray };

function foldingOf(options: FoldOptions, factors: Factors): Folding {
  checkKeys("options", options, FOLD_KEYS);
  const { gpu, type, shape } = factors.x;
  partType(factors.x);
  const isDot = "y" in factors;
  if (isDot) checkElements("y", factors.y, { gpu, type, shape: hasAxis(options) ? undefined : shape }, "x");
  const code = isDot
    ? ownCode({ x: type, y: type }, type, `(${type})(x.x * y.x - x.y * y.y, x.x * y.y + x.y * y.x)`)
    : ownCode({ x: type }, type, "x");
  const inputs = checkInputs(factors);
  const formula = skippingNaN({ code, reads: inputs.arrays, numbers: [] }, type, [0, 0], options);
  return { name: isDot ? "dot" : "sum", inputs, formula, operator: complexAddition(type) };
}

/** The sum of `x`, or of `x * y`. */
export function complexSum(options: FoldOptions, factors: Factors): unknown {
  if (hasAxis(options)) return foldAlong(foldingOf(options, factors), { type: factors.x.type }, options);
  return Promise.try(async () => [...(await foldAll(foldingOf(options, factors), options))]);
}
