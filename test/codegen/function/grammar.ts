// Random functions from the language's grammar. Each expression comes with a bound on its bits, and is cut down before
// it could pass 2^53 or what a float holds exactly, so JavaScript and a device must agree on every digit.

/** The inputs of every function, by element type. Each float is a multiple of 1/8, below 64 in size. */
export const INPUTS = {
  a: "int",
  b: "int",
  u: "uint",
  c: "char",
  s: "ushort",
  x: "float",
  y: "float",
  p: "long",
  q: "ulong",
};

const WHOLE_INPUTS = { a: 31, b: 31, u: 32, c: 7, s: 16, i: 8, small: 8, large: 41 };
const CONSTANTS = [
  0,
  1,
  2,
  3,
  5,
  7,
  8,
  16,
  31,
  32,
  33,
  255,
  1000,
  65535,
  2 ** 24 + 1,
  2 ** 31 - 1,
  2 ** 31,
  2 ** 32 - 1,
  2 ** 32,
  2 ** 40 + 3,
];
const BIG_CONSTANTS = [0n, 1n, 3n, 63n, 1000003n, 2n ** 32n, 2n ** 63n - 1n, 2n ** 63n, 0x9e3779b97f4a7c15n, 2n ** 64n];
export const COMPARISONS = ["<", "<=", ">", ">=", "===", "!=="];
export const ROUNDINGS = ["floor", "ceil", "trunc", "round"];
/** Names that mean something to C, or to its drivers' headers. */
const AWKWARD = [
  "int",
  "kernel",
  "float4",
  "local",
  "min",
  "M_PI",
  "__x",
  "$",
  "ñ",
  "faults",
  "first_site",
  "abs",
  "NAN",
  "uint",
];

/** Mulberry32. */
export function randomFrom(seed) {
  let state = seed;
  return () => {
    state = (state + 0x6d2b79f5) | 0;
    let mixed = Math.imul(state ^ (state >>> 15), state | 1);
    mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61);
    return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32;
  };
}

export const term = (text, bits) => ({ text: `(${text})`, bits });

export class Generator {
  names = 0;
  /** What can be read or assigned: `{ text, kind, bits, isMutable }`. */
  scope = [];
  helpers = [];
  loops = [];
  /** Makes the value of a `return`. */
  returned;

  constructor(seed) {
    this.random = randomFrom(seed);
    this.awkward = [...AWKWARD];
  }

  below = (count) => Math.floor(this.random() * count);
  pick = (list) => list[this.below(list.length)];
  oneOf = (...makers) => this.pick(makers)();
  name = () =>
    (this.below(8) === 0 && this.awkward.splice(this.below(this.awkward.length), 1)[0]) || `v${this.names++}`;
  variables = (kind, mustBeMutable = false) =>
    this.scope.filter((each) => each.kind === kind && (each.isMutable || !mustBeMutable));

  /** A whole number of at most `most` bits. */
  whole(depth, most = 52) {
    const value = this.anyWhole(depth);
    if (value.bits <= most) return value;
    const limit = 2 ** most - 1;
    if (most >= 32 && this.below(2))
      return term(this.pick([`${value.text} | 0`, `${value.text} >>> 0`, `~~${value.text}`]), 32);
    const cuts = [`${value.text} % ${limit}`, `Math.max(-${limit}, Math.min(${value.text}, ${limit}))`];
    return term(this.pick(most < 32 ? [...cuts, `${value.text} & ${limit}`] : cuts), most);
  }

  anyWhole(depth) {
    if (depth <= 0) {
      const constant = this.pick(CONSTANTS);
      return this.below(4)
        ? this.pick(this.variables("whole"))
        : term(this.below(4) ? constant : -constant, Math.log2(constant + 1));
    }
    const sub = (most) => this.whole(depth - 1 - this.below(2), most);
    const two = (most, make) => make(sub(most), sub(most));
    const larger = (a, b) => Math.max(a.bits, b.bits);
    const divisor = () =>
      this.below(2) ? `(${sub(50).text} || 3)` : `(${this.pick([1, 2, 3, 7, 256, -1, -5, 2 ** 31])})`;
    const bitwise = () =>
      two(52, (a, b) => term(`${a.text} ${this.pick(["&", "|", "^", "<<", ">>", ">>>"])} ${b.text}`, 32));
    const sum = () => two(51, (a, b) => term(`${a.text} ${this.pick(["+", "-"])} ${b.text}`, larger(a, b) + 1));
    const ofOne = (make, most = 52) => {
      const a = sub(most);
      return term(make(a.text), a.bits + 1e-3);
    };
    return this.oneOf(
      sum,
      sum,
      bitwise,
      bitwise,
      () => {
        const a = sub(40);
        const b = sub(Math.floor(52 - a.bits));
        return term(`${a.text} * ${b.text}`, a.bits + b.bits);
      },
      () => ofOne((a) => `${a} % ${divisor()}`),
      () => ofOne((a) => `Math.${this.pick(ROUNDINGS)}(${a} / ${divisor()})`, 50),
      () => {
        const [{ text }, count] = [this.pick(this.variables("whole")), this.below(33)];
        return term(
          `(${text} ${this.pick([">>>", ">>>", ">>"])} ${count}) | (${text} << ${32 - count + this.pick([0, 0, 1])})`,
          32,
        );
      },
      // These may divide by zero.
      () =>
        two(52, (a, b) =>
          term(`(${a.text} ${this.pick(["/", "%"])} ${b.text}) ${this.pick(["|", ">>", ">>>"])} 0`, 32),
        ),
      () => ofOne((a) => `${this.pick(["-", "+", "Math.abs", "Math.sign", "Math.floor", "Number"])}(${a})`),
      () => term(`${this.pick(["~", "Math.clz32"])}(${sub().text})`, 32),
      () => two(52, (a, b) => term(`Math.imul(${a.text}, ${b.text})`, 32)),
      () => two(52, (a, b) => term(`Math.${this.pick(["min", "max"])}(${a.text}, ${b.text})`, larger(a, b))),
      () => two(52, (a, b) => term(`${this.condition(depth - 1)} ? ${a.text} : ${b.text}`, larger(a, b))),
      () => two(52, (a, b) => term(`${a.text} ${this.pick(["&&", "||"])} ${b.text}`, larger(a, b))),
      // Engines do not promise an exact power, so these stay small.
      () => term(`${sub(5).text} ** ${this.below(2) ? this.below(5) : `(${sub().text} & 3)`}`, 20),
      () => term(`+!${this.condition(depth - 1)}`, 1),
      () =>
        term(
          this.below(3) ? `Math.${this.pick(ROUNDINGS)}(${this.real(depth - 1)})` : `${this.real(depth - 1)} | 0`,
          13,
        ),
      () => term(`Number(BigInt.as${this.pick(["I", "Ui"])}ntN(40, ${this.bigint(depth - 1).text}))`, 40),
      () => term(`table[${this.index(depth, 5)}]`, 32),
      () => term(`[${sub(32).text}, ${sub(32).text}, 7][${this.index(depth, 3)}]`, 32),
      () =>
        this.helpers.length > 0 ? term(`${this.pick(this.helpers)}(${sub(34).text}, ${sub(34).text})`, 36) : sum(),
      () => (this.variables("whole", true).length > 0 ? this.assignment(depth) : bitwise()),
    );
  }

  index(depth, length) {
    const { text } = this.whole(depth - 1);
    return this.pick([
      `Math.abs(${text}) % ${length}`,
      `(${text} >>> 0) % ${length}`,
      `Math.min(Math.max(${text}, 0), ${length - 1})`,
    ]);
  }

  /** A multiple of 1/8, below 2^12 in size. */
  real(depth) {
    if (depth <= 0) return this.below(4) ? this.pick(this.variables("real")).text : `(${(this.below(64) - 32) / 8})`;
    const sub = () => this.real(depth - 1);
    const text = this.oneOf(
      () => `(${sub()} ${this.pick(["+", "-"])} ${sub()}) % 4096`,
      () => `(${sub()} * ${this.whole(depth - 1, 8).text}) % 2048.5`,
      () => `${this.whole(depth - 1, 12).text} * 0.125`,
      () => `Math.${this.pick(["min", "max"])}(${sub()}, ${sub()})`,
      () =>
        `${this.pick(["-", "Math.abs", "Math.sign", "Math.fround", ...ROUNDINGS.map((name) => `Math.${name}`)])}(${sub()})`,
      () => `${this.condition(depth - 1)} ? ${sub()} : ${this.whole(depth - 1, 10).text}`,
      () => `${sub()} || ${sub()}`,
    );
    return `(${text})`;
  }

  bigint(depth, most = 126) {
    const value = this.anyBigint(depth);
    if (value.bits <= most) return value;
    const bits = Math.min(most, 64);
    return term(
      this.pick([
        `BigInt.asUintN(${bits}, ${value.text})`,
        `BigInt.asIntN(${bits}, ${value.text})`,
        `${value.text} & ${2n ** BigInt(bits) - 1n}n`,
      ]),
      bits,
    );
  }

  anyBigint(depth) {
    if (depth <= 0) {
      const constant = this.pick(BIG_CONSTANTS);
      return this.below(3)
        ? this.pick(this.variables("bigint"))
        : term(`${this.below(4) ? constant : -constant}n`, constant.toString(2).length);
    }
    const sub = (most) => this.bigint(depth - 1 - this.below(2), most);
    const two = (operators, most, bits) => {
      const [a, b] = [sub(most), sub(most)];
      return term(`${a.text} ${this.pick(operators)} ${b.text}`, bits(a.bits, b.bits));
    };
    const count = () => this.pick([`${this.below(64)}n`, `(${sub().text} & 63n)`, `(${sub().text} % 62n)`]);
    return this.oneOf(
      () => two(["+", "-", "&", "|", "^"], 124, (a, b) => Math.max(a, b) + 1),
      () => two(["*"], 62, (a, b) => a + b),
      () => term(`BigInt.asUintN(64, ${sub().text} * ${sub().text})`, 64),
      () => term(`(q * BigInt.asUintN(64, ${sub().text})) ${this.pick([">> 64n", "% (q | 1n)"])}`, 64),
      () => term(`${sub(100).text} ${this.pick(["/", "%"])} (${sub().text} || 3n)`, 100),
      () => term(`${sub(60).text} ${this.pick(["<<", ">>"])} ${count()}`, 124),
      () => term(`${sub(100).text} >> ${this.below(130)}n`, 100),
      () => term(`${this.pick(["-", "~"])}${sub(100).text}`, 101),
      () => term(`${sub(30).text} ** (${sub().text} & 3n)`, 91),
      () => term(`BigInt(${this.whole(depth - 1).text})`, 53),
      () => term(`${this.condition(depth - 1)} ? ${sub(100).text} : ${sub(100).text}`, 100),
    );
  }

  condition(depth) {
    const compare = (make) => () => `${make()} ${this.pick(COMPARISONS)} ${make()}`;
    const wholes = compare(() => this.whole(depth - 1).text);
    const makers = [
      wholes,
      wholes,
      compare(() => this.real(depth - 1)),
      compare(() => this.bigint(depth - 1).text),
      () => this.whole(depth - 1).text,
    ];
    if (depth > 0) {
      makers.push(
        () => `${this.condition(depth - 1)} ${this.pick(["&&", "||"])} ${this.condition(depth - 1)}`,
        () => `!${this.condition(depth - 1)}`,
        () => `Number.isInteger(${this.real(depth - 1)})`,
      );
    }
    return `(${this.oneOf(...makers)})`;
  }

  /** Variables start within 34 bits. No function has turns enough for the small steps to take them past 36. */
  assignment(depth) {
    const { text } = this.pick(this.variables("whole", true));
    const value = (most) => this.whole(depth - 1, most).text;
    return term(
      this.oneOf(
        () => `${text} = ${value(34)}`,
        () => `${text} ${this.pick(["+", "-"])}= ${value(20)}`,
        () => `${text} ${this.pick(["&", "|", "^", "<<", ">>", ">>>"])}= ${value()}`,
        () => `${text} ${this.pick(["&&", "||"])}= ${value(34)}`,
        () => `${text} = (${text} * ${value(8)}) % 1000003`,
        () => this.pick([`${text}++`, `${text}--`, `++${text}`, `--${text}`]),
      ),
      36,
    );
  }

  declaration(depth) {
    const name = this.name();
    const whole = () => this.whole(depth, 34).text;
    const add = (kind, bits, isMutable, ...texts) =>
      this.scope.push(...texts.map((text) => ({ text, kind, bits, isMutable })));
    const [text, declare] = this.oneOf(
      () => [`let ${name} = ${whole()};`, () => add("whole", 36, true, name)],
      () => [`let ${name} = ${this.below(3)};`, () => add("whole", 36, true, name)],
      () => {
        const value = this.whole(depth);
        return [`const ${name} = ${value.text};`, () => add("whole", value.bits, false, name)];
      },
      () => [`let ${name} = ${this.below(2) ? this.real(depth) : 0};`, () => add("real", 0, true, name)],
      () => [`let ${name} = ${this.bigint(depth, 90).text};`, () => add("bigint", 90, true, name)],
      () => [
        `const ${name} = { m: ${whole()}, n: ${whole()} };`,
        () => add("whole", 36, true, `${name}.m`, `${name}.n`),
      ],
      () => [
        `const ${name} = [${whole()}, ${whole()}];`,
        () => add("whole", 36, true, `${name}[0]`, `${name}[1]`, ...(this.below(2) ? [`${name}[s & 1]`] : [])),
      ],
      () => [
        `const ${name} = new ${this.pick(["Int8", "Uint8", "Int16", "Uint16", "Int32", "Uint32"])}Array(4);`,
        () => add("whole", 36, true, `${name}[1]`, `${name}[u & 3]`),
      ],
      () => [this.helper(name, depth), () => this.helpers.push(name)],
    );
    declare();
    return text;
  }

  /** Runs `make` in a scope of its own. */
  scoped(make) {
    const { scope, helpers, loops, returned } = this;
    Object.assign(this, { scope: [...scope], helpers: [...helpers], loops: [...loops] });
    const text = make();
    Object.assign(this, { scope, helpers, loops, returned });
    return text;
  }

  helper(name, depth) {
    return this.scoped(() => {
      const [first, second] = [this.name(), this.name()];
      this.scope.push(
        { text: first, kind: "whole", bits: 36, isMutable: true },
        { text: second, kind: "whole", bits: 34 },
      );
      // Helpers that called each other would grow without bound.
      Object.assign(this, { helpers: [], loops: [], returned: () => this.whole(2, 36).text });
      const body = `{ ${this.statements(Math.min(depth - 1, 1))} return ${this.returned()}; }`;
      return this.below(2)
        ? `function ${name}(${first}, ${second}) ${body}`
        : `const ${name} = (${first}, ${second}) => ${body};`;
    });
  }

  loop(depth) {
    return this.scoped(() => {
      const [counter, label] = [this.name(), `label${this.names++}`];
      const bound = this.whole(1, 2).text;
      this.scope.push({ text: counter, kind: "whole", bits: 5 });
      this.loops.push(label);
      const body = this.block(depth - 1);
      return this.pick([
        `${label}: for (let ${counter} = 0; ${counter} < ${bound}; ${counter}++) ${body}`,
        `${label}: for (let ${counter} = ${bound}; ${counter} >= -1; ${counter} -= 2) ${body}`,
        `${label}: for (const ${counter} of [3, -4, 9]) ${body}`,
        `{ let ${counter} = 0; ${label}: while (${counter}++ < ${bound}) ${body} }`,
        `{ let ${counter} = 3; ${label}: do ${body} while (--${counter} > ${bound}); }`,
      ]);
    });
  }

  statement(depth) {
    const assign = (kind, value) => () => {
      const target = this.pick(this.variables(kind, true));
      return target ? `${target.text} = ${value()};` : this.declaration(2);
    };
    const wholeAssignment = () =>
      this.variables("whole", true).length > 0 ? `${this.assignment(3).text};` : this.declaration(2);
    const makers = [
      () => this.declaration(depth > 0 ? 2 : 1),
      wholeAssignment,
      wholeAssignment,
      assign("real", () => this.real(2)),
      assign("bigint", () => this.bigint(2, 90).text),
      () => `if ${this.condition(1)} return ${this.returned()};`,
    ];
    if (this.loops.length > 0)
      makers.push(
        () => `if ${this.condition(1)} ${this.pick(["break", "continue"])} ${this.pick(["", ...this.loops])};`,
      );
    if (depth > 0) {
      const cases = () => [0, 1, this.pick([3, -1, "small", "0.5"]), "default"].filter(() => this.below(4));
      const caseOf = (value) =>
        `${value === "default" ? value : `case ${value}`}: ${this.block(depth - 1)} ${this.pick(["break;", ""])}`;
      makers.push(
        () =>
          `if ${this.condition(2)} ${this.block(depth - 1)}${this.below(2) ? ` else ${this.block(depth - 1)}` : ""}`,
        () => this.loop(depth),
        () => this.loop(depth),
        () => `switch (${this.whole(1, 2).text}) { ${cases().map(caseOf).join(" ")} }`,
      );
    }
    return this.oneOf(...makers);
  }

  statements = (depth, count = 1 + this.below(3)) =>
    Array.from({ length: count }, () => this.statement(depth)).join(" ");
  block = (depth) => this.scoped(() => `{ ${this.statements(depth)} }`);

  /** Mixes in every variable that was assigned to, so that a wrong one shows. */
  summary(kind) {
    const assigned = this.variables("whole", true).map(({ text }) => text);
    if (kind === "real") return this.real(3);
    if (kind === "bigint") return [this.bigint(3, 120).text, ...assigned.map((text) => `BigInt(${text})`)].join(" + ");
    return [this.whole(3, 50).text, ...assigned].join(" + ");
  }

  /** The text of a function that takes three numbers and gives a function and its `uses`; and the type of the result. */
  module() {
    const fixed = (kind, bits) => (text) => ({ text, kind, bits });
    this.scope = [
      ...Object.entries(WHOLE_INPUTS).map(([text, bits]) => fixed("whole", bits)(text)),
      ...["x", "y", "half"].map(fixed("real", 0)),
      ...["p", "q"].map(fixed("bigint", 64)),
    ];
    const type = this.pick(["long", "long", "long", "int", "uchar", "short", "float", "ulong"]);
    const kind = type === "float" ? "real" : type === "ulong" ? "bigint" : "whole";
    this.returned = () => (kind === "real" ? this.real(1) : this[kind](2).text);
    const body = `${this.declaration(2)} ${this.statements(2, this.below(4))} return ${this.summary(kind)};`;
    const table = Array.from({ length: 5 }, () => this.pick(CONSTANTS.slice(0, -2)) * this.pick([1, -1]));
    const text = `(small, large, half) => {
      const table = [${table}];
      return [({ ${Object.keys(INPUTS)} }, i) => { ${body} }, () => ({ table, small, large, half })];
    }`;
    return { result: { type }, text };
  }
}
