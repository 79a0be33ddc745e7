// What the kernels that count and those that weigh have in common.

import type { Defines, Files } from "../../codegen/index.ts";
import type { Launch, Operand } from "../../plan/index.ts";
import arithmeticSource from "./by-arithmetic.cl" with { type: "text" };
import edgesSource from "./by-edges.cl" with { type: "text" };

export const BINNINGS = {
  arithmetic: { "by-arithmetic.cl": arithmeticSource },
  edges: { "by-edges.cl": edgesSource },
} satisfies Record<string, Files>;

/** What gives a kernel its `bin_of`. */
export interface Binning {
  readonly by: keyof typeof BINNINGS;
  readonly defines: Defines;
  readonly named: Launch["named"];
}

/** Any order will do, so kernels take that of the memory. */
export function axesInMemoryOrder({ shape, strides }: Operand): number[] {
  return [...shape.keys()].sort((a, b) => Math.abs(strides[b] as number) - Math.abs(strides[a] as number));
}
