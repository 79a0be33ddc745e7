import { expect, test } from "bun:test";
import { reciprocalOf } from "../../src/layout/walk.ts";

test("a product with a size's reciprocal gives the quotient of any index under 2^31", () => {
  const sizes = Array.from({ length: 30 }, (_, power) => [0, 1, 3].map((more) => 2 ** (power + 1) + more)).flat();
  for (const size of [...sizes, 7, 1000, 46_341, 2 ** 31 - 1]) {
    const reciprocal = reciprocalOf(size);
    expect(reciprocal).toBeLessThan(2 ** 32);
    const lastMultiple = 2 ** 31 - 1 - ((2 ** 31 - 1) % size);
    const indices = [0, size - 1, size, lastMultiple - 1, lastMultiple, 2 ** 31 - 1];
    const divided = (index) => Number((BigInt(index) * BigInt(reciprocal)) >> BigInt(63 - Math.clz32(size - 1)));
    expect(indices.map(divided)).toEqual(indices.map((index) => Math.floor(index / size)));
  }
});
