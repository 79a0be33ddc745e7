import { ATOMICS_SOURCE, type Files } from "../../codegen/index.ts";
import source from "./look-back.cl" with { type: "text" };

/** For a kernel that defines STATUS and MAX_SPINS. */
export const LOOK_BACK_FILES: Files = { "atomics.cl": ATOMICS_SOURCE, "look-back.cl": source };
