// A complex number is a float2 or a double2, as the Fourier transforms give. Its two parts are added side by side.

import { checkKeys } from "../../check.ts";
import { DeviceArray } from "../../compute/index.ts";
import { checkInputs } from "../shared/inputs.ts";
import { expressionOperator } from "../shared/operator.ts";
import { ownCode } from "../shared/own-code.ts";
import { arithmeticType, type ComplexName } from "../shared/scalars.ts";
import { FOLD_KEYS, type Folding, type FoldOptions, foldAll, foldAlong, hasAxis } from "./fold.ts";

export function isComplex(x: unknown): x is DeviceArray<ComplexName> {
  return x instanceof DeviceArray && (x.type === "float2" || x.type === "double2");
}

function foldingOf(x: DeviceArray<ComplexName>, options: FoldOptions): Folding {
  checkKeys("options", options, FOLD_KEYS);
  const { gpu, type } = x;
  arithmeticType(gpu, "x.type", type.slice(0, -1));
  const formula = { code: ownCode({ x: type }, type, "x"), reads: [x], numbers: [] };
  return { name: "sum", inputs: checkInputs({ x }), formula, operator: expressionOperator(type, "a + b", [0, 0]) };
}

export function complexSum(x: DeviceArray<ComplexName>, options: FoldOptions): unknown {
  if (hasAxis(options)) return foldAlong(foldingOf(x, options), { type: x.type }, options);
  return Promise.try(async () => [...(await foldAll(foldingOf(x, options), options))]);
}
