// The option `skipNaN`, which every reduction has.

import { flag } from "../../check.ts";
import type { Code } from "../../codegen/index.ts";
import { type ElementType, isElementType } from "../../layout/index.ts";
import { remember } from "../../memo.ts";
import type { Operator } from "../../plan/index.ts";
import type { Formula } from "../shared/formula.ts";
import { guarded, scalarsIn } from "../shared/guard.ts";
import { isFloat } from "../shared/scalars.ts";

export interface NaNOption {
  /** Leaves out the elements that are NaN, as NumPy's `nansum` and its kin do. */
  readonly skipNaN?: boolean | undefined;
}

export function skipsNaN({ skipNaN }: NaNOption): boolean {
  return skipNaN !== undefined && flag("skipNaN", skipNaN);
}

type Terms = Pick<Formula, "code" | "reads" | "numbers">;

const guards = new WeakMap<Code, Code>();

/** With `skipNaN`, a formula of this type gives the identity wherever an element that it reads is NaN, or its own value. */
export function skippingNaN(
  formula: Terms,
  type: ElementType,
  identity: Operator["identity"],
  options: NaNOption,
): Terms {
  if (!skipsNaN(options)) return formula;
  const { code, reads, numbers } = formula;
  const skipping = remember(guards, code, () =>
    guarded(code, (call, names) => {
      const ofElements = code.parameters.flatMap(({ type, source }, at) =>
        source.is === "value" && code.roles[source.input] === "element" && isElementType(type)
          ? nanTests(type, names[at] as string)
          : [],
      );
      const leaveIf = (tests: string[]) => (tests.length > 0 ? `if (${tests.join(" | ")}) return identity;` : "");
      return `${leaveIf(ofElements)} const ${code.resultType} value = ${call}; ${leaveIf(nanTests(type, "value"))} return value;`;
    }),
  );
  return { code: skipping, reads, numbers: [...numbers, identity] };
}

function nanTests(type: ElementType, name: string): string[] {
  return scalarsIn(type, name).flatMap(([path, scalar]) => (isFloat(scalar) ? `(${path} != ${path})` : []));
}
