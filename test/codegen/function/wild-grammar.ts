// Random functions in which nothing is held back: numbers overflow, divisors are zero, and NaN, the infinities and -0 go
// anywhere. Floats are only compared, since arithmetic on them is done in float, and so has no one right answer.

import { COMPARISONS, Generator, ROUNDINGS, term } from "./grammar.ts";

export const WILD_INPUTS = { a: "int", b: "int", u: "uint", s: "uint", x: "float", p: "long", q: "ulong" };

const WHOLES = ["NaN", "Infinity", "-Infinity", "-0", "2 ** 53", "2 ** 53 - 1", "2 ** 52 + 1", "1e20", "1103515245"];
const FRACTIONS = ["0.1", "1.1", "-0.5", "1e-320", "16777216.5", "1700000000.5", "1 / 3"];

export class WildGenerator extends Generator {
  /** `reals` is what the device has: "floats" keeps to whole numbers, and "doubles" adds the input `d`. */
  constructor(seed, reals) {
    super(seed);
    this.reals = reals;
  }

  whole(depth, most = 52) {
    if (most < 10) return term(`${this.whole(depth).text} % ${2 ** most - 1}`, most);
    if (this.below(3)) return term(this.anyWhole(depth).text, 0);
    if (depth <= 0) return term(this.pick(WHOLES), 0);
    const sub = () => this.whole(depth - 1).text;
    const text = this.oneOf(
      () => `${sub()} ${this.pick(["%", "*", "*", "+", "-"])} ${sub()}`,
      () => `Math.${this.pick(ROUNDINGS)}(${sub()} / ${sub()})`,
      () => `Number(${this.bigint(depth - 1).text})`,
      () => `${sub()} ** ${this.pick([2, 3, 4, 7, `(${sub()} & 15)`])}`,
    );
    return term(text, 0);
  }

  real(depth) {
    if (this.reals === "floats") return this.whole(depth).text;
    if (depth <= 0) return this.below(3) ? this.pick(this.variables("real")).text : `(${this.pick(FRACTIONS)})`;
    const sub = () => (this.below(2) ? this.real(depth - 1) : this.whole(depth - 1).text);
    const text = this.oneOf(
      () => `${sub()} ${this.pick(["+", "-", "*", "/", "/", "%", "||"])} ${sub()}`,
      () => `${sub()} * ${sub()} + ${sub()}`,
      () => `Math.${this.pick(["min", "max"])}(${sub()}, ${sub()})`,
      () =>
        `${this.pick(["-", "1 /", "Math.abs", "Math.sqrt", "Math.sign", "Math.fround", "Math.f16round"])}(${sub()})`,
      () => `${this.condition(depth - 1)} ? ${sub()} : ${sub()}`,
    );
    return `(${text})`;
  }

  bigint(depth) {
    // What throws is kept for the result, since unused code is left out, by minifiers too.
    const { text } = this.anyBigint(depth);
    if (text.startsWith("(BigInt(")) return term(`BigInt(${this.whole(depth - 1).text} | 0)`, 0);
    return term(this.below(4) ? `BigInt.asIntN(64, ${text})` : text, 0);
  }

  condition(depth) {
    if (this.below(3)) return super.condition(depth);
    const sides = ["x", "half", this.pick(FRACTIONS), this.real(depth - 1), this.whole(depth - 1).text];
    const isMixed = this.below(3) === 0;
    const pair = [this.pick(sides), isMixed ? this.bigint(depth - 1).text : this.pick(sides)];
    return `(${(this.below(2) ? pair : pair.reverse()).join(` ${this.pick(COMPARISONS.slice(0, isMixed ? 4 : 6))} `)})`;
  }

  /** A shallow result shows the sign of a zero, which a long sum would hide. */
  summary(kind) {
    if (kind === "real") return this.below(2) ? this.real(2) : this.whole(2).text;
    if (kind === "whole") return this.below(2) ? super.summary(kind) : this.whole(2).text;
    const [a, b] = [this.bigint(2).text, this.bigint(1).text];
    return this.pick([`${a} / ${b}`, `${a} % ${b}`, `${a} ** (${b} % 5n)`, `${a} + BigInt(${this.whole(2).text})`]);
  }

  module() {
    const fixed = (kind) => (text) => ({ text, kind, bits: 0 });
    const inputs = { ...WILD_INPUTS, ...(this.reals === "doubles" && { d: "double" }) };
    this.scope = [
      ...["a", "b", "u", "s", "i", "small", "large"].map(fixed("whole")),
      ...(this.reals === "floats" ? [] : inputs.d ? ["half", "d", "x"] : ["half"]).map(fixed("real")),
      ...["p", "q"].map(fixed("bigint")),
    ];
    const [kind, result] = this.pick([
      ["whole", { type: "long" }],
      ["whole", { type: "int" }],
      ["real", { type: "float" }],
      ["real", { type: inputs.d ?? "float" }],
      ["bigint", { type: "long" }],
      ["whole", { fallback: "int" }],
    ]);
    this.returned = () => (kind === "real" ? this.real(1) : this[kind](2).text);
    const body = `${this.declaration(2)} ${this.statements(2, this.below(3))} return ${this.summary(kind)};`;
    const text = `(small, large, half) => {
      const table = [0, -7, 2 ** 31, 16777217, 2 ** 53];
      return [({ ${Object.keys(inputs)} }, i) => { ${body} }, () => ({ table, small, large, half })];
    }`;
    return { result, text };
  }
}
