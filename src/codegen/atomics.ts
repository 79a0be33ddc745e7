/// <reference path="../cl.d.ts" />

import source from "./atomics.cl" with { type: "text" };

/** Macros for atomic loads, stores and updates, and for adding floats. */
export const ATOMICS_SOURCE: string = source;
