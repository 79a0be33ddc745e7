// An expression in OpenCL C as a C function.

import { assemble } from "./assemble.ts";
import { type Code, makeCode, type Role } from "./code.ts";
import type { Site } from "./faults.ts";
import fit from "./fit.cl" with { type: "text" };

/**
 * A C function that returns an expression. That keeps lines of its own, so that a build error points into it. `through`
 * is a function to pass the value through, and its other arguments.
 */
export function expressionFunction(
  type: string,
  name: string,
  parameters: string,
  expression: string,
  [through = "", ...others]: readonly string[] = [],
): string {
  return assemble({
    parameters: `static inline ${type} ${name}(${parameters}) { return ${through}((`,
    expression: `${expression}\n)${["", ...others].join(", ")}); }`,
  });
}

export interface ExpressionInput {
  readonly name: string;
  readonly type: string;
  /** The default is "element". A lookup `x` is a pointer, which the expression moves by `x_offset` bytes. */
  readonly role?: Role;
}

export interface Expression {
  readonly inputs: readonly ExpressionInput[];
  readonly resultType: string;
  readonly text: string;
  readonly through?: readonly [name: string, ...others: string[]] | undefined;
  /** With these, the expression has `js_checked`, for `js_check` and `js_fit`. */
  readonly sites?: readonly Site[] | undefined;
  readonly isUntrusted?: boolean | undefined;
}

/** What a call of one of C's functions is taken to cost, where an operator costs 1. */
const CALL_COST = 12;

export function expressionCode({ inputs, resultType, text, through, sites = [], isUntrusted }: Expression): Code {
  const declared = inputs.map(({ name, type, role }) =>
    role === "lookup" ? `global const ${type}* ${name}, long ${name}_offset` : `${type} ${name}`,
  );
  const list = [...declared, ...(sites.length > 0 ? ["js_checks* js_checked"] : [])].join(", ");
  const count = (pattern: RegExp) => text.match(pattern)?.length ?? 0;
  const helpers = through?.[0] === "js_fit" ? assemble({ "fit.cl": fit }) : "";
  return makeCode({
    sources: [(name) => helpers + expressionFunction(resultType, name, list, text, through)],
    resultType,
    roles: inputs.map(({ role = "element" }) => role),
    parameters: inputs.flatMap(({ type, role }, input): Code["parameters"] =>
      role === "lookup"
        ? [
            { type, source: { is: "buffer", input } },
            { type: "long", source: { is: "offset", input } },
          ]
        : [{ type, source: { is: "value", input } }],
    ),
    sites,
    cost: count(/[-+*/%<>&|^?]+/g) + CALL_COST * count(/\b(?!as_|convert_|f?m(in|ax)\b|f?abs\b|fma\b)\w+\s*\(/g),
    isUntrusted,
  });
}
