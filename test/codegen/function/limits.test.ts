// Short texts that would take time or memory without end, if each step were followed.

import { expect, test } from "bun:test";
import { translated } from "./support.ts";

const chain = (count, link) => Array.from({ length: count }, (_, k) => link(k, k + 1)).join(" ");

test.each([
  [
    "objects",
    `const t0 = { a: x }; ${chain(40, (a, b) => `const t${b} = { a: t${a}, b: t${a} };`)} let q = t40; if (x) q = t40; return 1;`,
  ],
  ["rows", `const t0 = [x, x]; ${chain(40, (a, b) => `const t${b} = [t${a}, t${a}];`)} return t40[x].length;`],
  ["spreads", `const t0 = [x]; ${chain(40, (a, b) => `const t${b} = [...t${a}, ...t${a}];`)} return 1;`],
  ["texts", `const t0 = \`\${x}\`; ${chain(40, (a, b) => `const t${b} = \`\${t${a}}\${t${a}}\`;`)} return 1;`],
  [
    "printed objects",
    `const t0 = {}; ${chain(40, (a, b) => `const t${b} = [t${a}, t${a}];`)} console.log(t40); return 1;`,
  ],
  [
    "returned objects",
    `const f = () => { const t0 = [x]; ${chain(40, (a, b) => `const t${b} = [t${a}, t${a}];`)} return t40; }; return f().length;`,
  ],
  [
    "passes",
    `${chain(2000, (a) => `let v${a} = 0;`)} for (;x;) { ${chain(1999, (a, b) => `v${a} = v${b};`)} v1999 = x / 2; } return v0 | 0;`,
  ],
])("a function of doubling %s is refused", (_, body) => {
  expect(() => translated({ x: "int" }, `({ x }) => { ${body} }`)).toThrow(/more than \d+|too intricate/);
});

test.each([
  ["sums", `const v0 = x; ${chain(2000, (a, b) => `const v${b} = v${a} + v${a};`)} return v2000;`],
  ["branches", `let v = x; ${chain(2000, (a) => `if (v > ${a}) v ^= ${a};`)} return v;`],
  ["bigints", `return ${"(".repeat(25)}BigInt(x)${" * BigInt(x) + 1n)".repeat(25)} % 7n;`],
])("the C for many %s is in proportion to the text", (_, body) => {
  expect(translated({ x: "int" }, `({ x }) => { ${body} }`).source.length).toBeLessThan(40 * body.length);
});
