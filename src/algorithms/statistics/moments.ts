// The count, the mean and the squared deviations of some numbers, in a form that one pass can add up in any order
// (Chan, Golub and LeVeque, 1979). A mean that is far from zero would lose the digits in which the numbers differ. So it
// is kept as one of the numbers, the `shift`, and a small `offset` from that.

import { type Code, storedTypeName } from "../../codegen/index.ts";
import { type ScalarName, type Struct, struct } from "../../layout/index.ts";
import { remember } from "../../memo.ts";
import { type Device, hasDoubles, type Operator } from "../../plan/index.ts";
import { operatorOf } from "../shared/operator.ts";
import { ownCode } from "../shared/own-code.ts";
import { type FloatName, isFloat, sizeOf } from "../shared/scalars.ts";

export type Real = "float" | "double";

type Moments = Struct<string, Record<"count" | "shift" | "offset" | "squares", Real>>;

/** The type in which to work out a result from some elements. */
export function realFor(device: Device, element: ScalarName, result: FloatName): Real {
  return result === "double" || (sizeOf(element) === 8 && hasDoubles(device)) ? "double" : "float";
}

function joining(real: Real, type: string): string {
  return `#ifndef JOINS_${real}
#define JOINS_${real}
static inline __attribute__((always_inline)) ${type} join_${real}(${type} a, ${type} b) {
  const ${real} count = a.count + b.count, shift = a.count > 0 ? a.shift : b.shift;
  const ${real} gap = (b.shift - shift) + (b.offset - a.offset), step = gap * (b.count / (count > 0 ? count : 1));
  return (${type}){count, shift, a.offset + step, a.squares + b.squares + step * a.count * gap};
}
#endif
`;
}

const operators = new Map<Real, Operator & { readonly element: Moments }>();

export function momentsOperator(real: Real): Operator & { readonly element: Moments } {
  return remember(operators, real, () => {
    const fields = { count: real, shift: real, offset: real, squares: real };
    // x86 would pass four floats as two pairs, and PoCL then leaves its vector instructions unused.
    const element = struct(`Moments_${real}`, real === "float" ? { ...fields, padding: real } : fields) as Moments;
    const code = ownCode({ a: element, b: element }, element, `join_${real}(a, b)`, undefined, {
      helpers: joining(real, storedTypeName(element)),
    });
    return { ...operatorOf(element, code, new Uint8Array(element.byteSize)), element };
  });
}

/** The C type that an element `x` arrives in, and two reals that add up to it. The second is 0 unless the first is rounded. */
export function partsOf(element: ScalarName, real: Real): { held: ScalarName; high: string; low: string } {
  if (isFloat(element) || sizeOf(element) < sizeOf(real)) return { held: real, high: "x", low: "0" };
  const rounded = `(${real})x`;
  const rest = sizeOf(element) < 8 ? `x - (long)${rounded}` : `(long)(x - convert_${element}_sat(${rounded}))`;
  return { held: element, high: rounded, low: `(${real})(${rest})` };
}

/** Gives the moments of one element. */
export function momentsTerm(element: ScalarName, real: Real, skipsNaN: boolean): Code {
  const { element: type } = momentsOperator(real);
  const { held, high, low } = partsOf(element, real);
  const fields = skipsNaN && isFloat(element) ? "x == x, x == x ? x : 0, 0, 0" : `1, ${high}, ${low}, 0`;
  return ownCode({ x: held }, type, `(${storedTypeName(type)}){${fields}}`);
}
