/// <reference path="../../cl.d.ts" />

import { BORDERS_SOURCE, type Border, checkBorder, type Files } from "../../codegen/index.ts";
import source from "./border.cl" with { type: "text" };

/** Gives a template `bordered(i, n, border)`. */
export const BORDER_FILES: Files = { "borders.cl": BORDERS_SOURCE, "border.cl": source };

/** In the order of the cases in border.cl. */
const NAMES: readonly Border[] = ["reflect", "mirror", "nearest", "wrap"];

/** A caller's border, as a kernel takes it: the last argument of bordered(), and the number to fill with. */
export function borderNumbers(given: unknown): [border: number, fill: number] {
  const border = checkBorder(given);
  return typeof border === "number" ? [NAMES.length, border] : [NAMES.indexOf(border), 0];
}
