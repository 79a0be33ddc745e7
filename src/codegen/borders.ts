/// <reference path="../cl.d.ts" />

import { choices, invalid } from "../errors.ts";
import source from "./borders.cl" with { type: "text" };

/** Defines `js_NAME_int(index, size)` and `js_NAME_long` for each border with a name. */
export const BORDERS_SOURCE: string = source;

const NAMES = ["reflect", "mirror", "nearest", "wrap"] as const;

/**
 * What lies outside an array `a b c`, in SciPy's words: `"reflect"` is `b a | a b c | c b`, `"mirror"` is
 * `c b | a b c | b a`, `"nearest"` is `a a | a b c | c c`, and `"wrap"` is `b c | a b c | a b`. A number lies all around.
 */
export type Border = (typeof NAMES)[number] | number;

export function checkBorder(given: unknown): Border {
  if (typeof given === "number" || NAMES.includes(given as never)) return given as Border;
  throw invalid("border", given, `a number to fill with, or one of ${choices(NAMES)}`);
}
