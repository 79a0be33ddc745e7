// A driver may refuse to build a kernel for tensor cores. Here a macro spoils a function that only those have.

import { expect, test } from "bun:test";
import { matmul } from "../../../src/algorithms/index.ts";
import { runtimeOf } from "../../../src/compute/device.ts";
import { failure } from "../../../src/errors.ts";
import { expectElements, expectRefusal, setUp } from "../support.ts";
import { H100, setTarget } from "../targets.ts";

const { open, simulated } = setUp();

/** An H100 whose tensor kernels do not build, and the bytes of local memory that each of those tried has wanted. */
function refusing() {
  const gpu = open({ buildOptions: "-Dstart_copy=0" });
  const { extensions, localMemSize } = gpu.info;
  setTarget(gpu, { ...H100, info: { ...H100.info, extensions, localMemSize } });
  const { programs } = runtimeOf(gpu);
  const bytesOf = (source) => {
    const macro = (name) => Number(new RegExp(`#define ${name} (\\d+)`).exec(source)[1]);
    return macro("STAGES") * macro("TILE_K") * (macro("TILE_M") + macro("TILE_N")) * macro("A_BYTES");
  };
  return { gpu, programs, tried: () => Array.from(programs.groupLimits.keys(), bytesOf) };
}

const square = (gpu, type, side) => {
  using x = gpu.empty(type, [side, side]).fill(2);
  return matmul(x, x);
};

test.each(["at once", "within prepare"])("a product falls back, %s, to less local memory first", async (when) => {
  const { gpu, tried } = refusing();
  const first = when === "at once" ? square(gpu, "half", 64) : await gpu.prepare(() => square(gpu, "half", 64));
  await expectElements(first, Array(64 * 64).fill(256));
  expect(tried().map((bytes) => bytes < 48 * 1024)).toEqual([false, true]);
  for (const side of [64, 40]) await expectElements(square(gpu, "half", side), Array(side * side).fill(4 * side));
  expect(tried()).toHaveLength(2);

  // Another type has kernels of its own, which may build.
  await expectElements(square(gpu, "float", 40), Array(40 * 40).fill(160));
  expect(tried().length).toBeGreaterThan(2);
});

test.skipIf(simulated)("halves that were padded for tensor cores give the same product without them", async () => {
  const { gpu } = refusing();
  const [m, k, n] = [515, 511, 1025];
  const stack = gpu.array(
    Float16Array.from({ length: 2 * m * k }, (_, at) => Math.floor(at / k) % 3),
    { shape: [2, m, k] },
  );
  const rows = gpu.array(Float16Array.from({ length: n }, (_, at) => at % 2)).broadcastTo([k, n]);
  const expected = Array.from({ length: 2 * m * n }, (_, at) => k * (Math.floor(at / n) % 3) * ((at % n) % 2));
  await expectElements(matmul(stack, rows), expected);
});

test("any other error is thrown, and costs the device no kernel", async () => {
  const { gpu, programs, tried } = refusing();
  programs.get = () => {
    throw failure("Unsupported", "Not now.");
  };
  await expectRefusal(() => square(gpu, "half", 64), /Not now/, "Unsupported");
  expect(tried()).toEqual([]);
});
