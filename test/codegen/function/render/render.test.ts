import { expect, test } from "bun:test";
import { integerLiteral, realLiteral } from "../../../../src/codegen/function/render/code.ts";
import { kernelName, Names } from "../../../../src/codegen/function/render/names.ts";
import { translated } from "../support.ts";

test("the C reads as a person would write it", () => {
  const { source } = translated(
    { x: "float", terms: "int" },
    `({ x, terms }) => {
      const unused = x * 2;
      let sum = 0;
      for (let k = 0; k < terms; k++) {
        if (k & 1) continue;
        sum += (x - k) ** 2 / 3;
      }
      if (sum > 1) return -sum;
      return Math.sqrt(sum);
    }`,
  );
  expect(source).toBe(`static inline float f(float x, int terms) {
  float result = 0;
  float sum = 0.0f;
  for (int k = 0; k < terms; k++) {
    if ((k & 1) != 0) {
      continue;
    }
    const float base = x - (float)k;
    sum += base * base / 3.0f;
  }
  if (sum > 1.0f) {
    result = -sum;
  } else {
    result = sqrt(sum);
  }
  return result;
}
`);
});

test("literals keep their values and their types", () => {
  const reals = [0.1, 1e21, 3, -0, 1e39, 1e-50, NaN].map((value) => realLiteral(value, "float").text);
  expect(reals).toEqual(["0.1f", "1e+21f", "3.0f", "-0.0f", "INFINITY", "0.0f", "(0.0f / 0.0f)"]);
  expect(realLiteral(0.1 + 0.2, "double").text).toBe("0.30000000000000004");
  const integers = [-5n, -(2n ** 31n), 2n ** 31n, -(2n ** 32n), 2n ** 64n - 1n].map(
    (value) => integerLiteral(value).text,
  );
  expect(integers).toEqual(["-5", "INT_MIN", "0x80000000u", "-4294967296L", "0xffffffffffffffffUL"]);
});

test("a name is changed only if C or a driver may have a use for it", () => {
  const names = new Names(["taken"]);
  const given = ["sum", "sum", "taken", "float4", "global", "M_PI", "__x", "$", "é1"].map((name) => names.of({}, name));
  expect(given).toEqual(["sum", "sum_2", "taken_2", "float4_", "global_", "M_PI_", "x", "value", "value_2"]);
  expect(["blur", "dot", "main", "Body"].map((name) => kernelName(name, []))).toEqual([
    "blur",
    "dot_",
    "main_",
    "Body_",
  ]);
});

test("printed text stays text", () => {
  const { source } = translated({ x: "float" }, String.raw`({ x }) => (console.log('%s "\\\n??/é', x), x)`);
  expect(source).toContain(String.raw`printf("%%s \042\134\012\077\077/\303\251 %.7g\n", x);`);
});

test("a long expression stays within the brackets that compilers take, on lines of a readable length", () => {
  const { source } = translated({ x: "float" }, `({ x }) => ${"Math.sin(1 + ".repeat(150)}x${")".repeat(150)}`);
  expect(source).not.toMatch(/\){64}/);
  expect(Math.max(...source.split("\n").map((line) => line.length))).toBeLessThanOrEqual(120);
});
