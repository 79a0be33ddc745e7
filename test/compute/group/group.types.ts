import { expectTypeOf } from "bun:test";
import { type DeviceArray, openGroup, type PerDevice } from "../../../src/compute/index.ts";

const group = openGroup();
const program = await group.compile("kernel void f(int n, global float* x) {}");
const arrays = await group.each(async (gpu) => gpu.zeros("float", 1));
expectTypeOf(arrays).toEqualTypeOf<PerDevice<DeviceArray<"float">>>();

const results = await group.run({ length: 1 }, async ({ gpu, count }) => {
  const { kernels } = program.on(gpu);
  const x = arrays.on(gpu);
  kernels.f({ n: count, x }, { global: count });
  // @ts-expect-error n is missing
  kernels.f({ x }, { global: count });
  // @ts-expect-error x holds floats
  kernels.f({ n: count, x: x.as("int") }, { global: count });
  // @ts-expect-error there is no such kernel
  kernels.g({}, { global: count });
  return x.readSync().length;
});
expectTypeOf(results).toEqualTypeOf<number[]>();

// @ts-expect-error length is required
group.run({}, () => {});
