/// <reference path="../cl.d.ts" />

// The package's own kernels are templates: `.cl` files that macros fit to types and devices.

import { ENABLE_FLOAT_TYPES } from "../layout/index.ts";
import { assemble, type Defines, defineLines, type Files } from "./assemble.ts";
import common from "./common.cl" with { type: "text" };
import halves from "./halves.cl" with { type: "text" };

/** What a program is made from. */
export interface Recipe {
  /** A caller's code, as C functions. They come before any macro of ours, so none can capture a caller's name. */
  readonly functions?: readonly string[];
  readonly defines: Defines;
  readonly files: Files;
}

export function templateSource({ functions = [], defines, files }: Recipe): string {
  const head = {
    "<functions>": [ENABLE_FLOAT_TYPES, halves, ...functions].join("\n"),
    "<defines>": defineLines(defines),
  };
  return assemble({ ...head, "common.cl": common, ...files });
}
