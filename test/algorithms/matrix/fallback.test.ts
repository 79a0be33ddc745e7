// A driver may refuse to build a kernel for tensor cores. None does on demand, so the refusal is faked.

import { expect, test } from "bun:test";
import { matmul } from "../../../src/algorithms/index.ts";
import { imitateCapability } from "../../../src/algorithms/matrix/tensor-cores.ts";
import { setTarget, TARGETS } from "../../../src/algorithms/shared/target.ts";
import { runtimeOf } from "../../../src/compute/device.ts";
import { failure } from "../../../src/errors.ts";
import { expectElements, expectRefusal, setUp } from "../support.ts";

const { open } = setUp();

/** An H100 whose tensor kernels fail with `error`, and the bytes of local memory that each of them wanted. */
function refusing(error) {
  const gpu = open();
  setTarget(gpu, { ...TARGETS.portable, ptx: true });
  imitateCapability(gpu, 90, "H100");
  const { programs } = runtimeOf(gpu);
  const [tried, get] = [[], programs.get.bind(programs)];
  programs.get = (source) => {
    if (!source.includes('"matmul-tensor.cl"')) return get(source);
    const macro = (name) => Number(new RegExp(`#define ${name} (\\d+)`).exec(source)[1]);
    tried.push(macro("STAGES") * macro("TILE_K") * (macro("TILE_M") + macro("TILE_N")) * macro("A_BYTES"));
    throw error;
  };
  return { gpu, tried };
}

const square = (gpu, type, side) => {
  using x = gpu.empty(type, [side, side]).fill(2);
  return matmul(x, x);
};

test.each(["at once", "within prepare"])(
  "a product falls back, %s, and no refused build is tried again",
  async (when) => {
    const { gpu, tried } = refusing(failure("BuildError", "Entry function uses too much shared data", { log: "" }));
    const first = when === "at once" ? square(gpu, "half", 64) : await gpu.prepare(() => square(gpu, "half", 64));
    await expectElements(first, Array(64 * 64).fill(256));
    expect(tried.map((bytes) => bytes < 48 * 1024)).toEqual([false, true]);
    for (const side of [64, 40]) await expectElements(square(gpu, "half", side), Array(side * side).fill(4 * side));
    expect(tried).toHaveLength(2);

    // Another type has kernels of its own, which may build.
    await expectElements(square(gpu, "float", 40), Array(40 * 40).fill(160));
    expect(tried.length).toBeGreaterThan(2);
  },
);

test("any other error is thrown, and costs the device no kernel", async () => {
  const { gpu, tried } = refusing(failure("Unsupported", "Not now."));
  for (const _ of [1, 2]) await expectRefusal(() => square(gpu, "half", 64), /Not now/, "Unsupported");
  expect(tried).toEqual([tried[0], tried[0]]);
});
