import { expect, test } from "bun:test";
import { argmax, filter, histogram, map, scan, sum } from "../../src/algorithms/index.ts";
import { expectElements, setUp } from "./support.ts";

const { gpu } = setUp();
const LENGTH = 2 ** 31 + 4099;

test.skipIf(gpu.info.maxMemAllocSize < LENGTH)(
  "indices run past 2^31",
  async () => {
    using x = gpu.empty("uchar", LENGTH);
    map({ x, last: BigInt(LENGTH - 1) }, "i == last ? 9 : 1", { out: x });
    expect(await sum(x)).toBe(LENGTH + 8);
    expect(await argmax(x)).toBe(LENGTH - 1);
    await expectElements(histogram(x, { bins: 2 }), [0, LENGTH - 1]);
    scan(x, { out: x });
    await expectElements(await filter(x, "i >= first", { with: { first: BigInt(LENGTH - 3) } }), [1, 2, 11]);
  },
  120_000,
);
