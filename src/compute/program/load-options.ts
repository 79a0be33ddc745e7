// Drivers accept options that can make no difference to a compiled program, and ignore them without a word.

import { text } from "../../check.ts";
import { isSpirv } from "../../core/internal.ts";
import { invalid } from "../../errors.ts";

/** The options that act on source text. SPIR-V has yet to be optimized, so the others still count. */
const FOR_SOURCE =
  /^(-[DUI]|--?(i(nclude|macros|system|quote|dirafter)|define-macro|undefine-macro)|-(cl-)?std=|-cl-single-precision-constant|-w$|-W)/;
/** NVIDIA's binary is assembly text, which the driver assembles as it loads. */
const FOR_ASSEMBLER = /^-cl-nv-/;

/** The compiler options of `load`, each of which must be able to act on the binary. */
export function checkedLoadOptions(binary: Uint8Array, options = ""): string {
  const given = text("options", options).match(/\S+/g) ?? [];
  const ignored = given.find((option) => (isSpirv(binary) ? FOR_SOURCE.test(option) : !FOR_ASSEMBLER.test(option)));
  if (ignored === undefined) return options;
  const fix = "Give it when you compile the source";
  throw invalid("options", options, `none such as ${ignored}, which cannot change a compiled program. ${fix}`);
}
