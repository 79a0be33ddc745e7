// What tsc infers for gpu.kernel. Nothing here runs.

import type { ComputeDevice, Kernel } from "../../../src/compute/index.ts";
import { struct } from "../../../src/layout/index.ts";

declare const gpu: ComputeDevice;
const Body = struct("Body", { at: "float3", mass: "float" });
const expectType = <Type>(_value: Type): void => {};

const step = gpu.kernel(
  { dt: "float", seed: "ulong", bodies: [Body], counts: "int[]", sums: "float[]" },
  (given, item) => {
    expectType<number>(given.dt);
    expectType<bigint>(given.seed);
    expectType<{ at: [number, number, number]; mass: number } | undefined>(given.bodies[item.x]);
    expectType<[number, number] | undefined>(item.localArray("float2", 8)[item.local.y]);
    Atomics.add(given.counts, 0, given.sums.length);
    item.atomicAdd(given.sums, 0, 1);
    // @ts-expect-error: there is no such parameter
    given.missing;
    // @ts-expect-error: a Body is not a number
    given.bodies[0] = 1;
  },
);

const args = { dt: 1, seed: 2n, bodies: gpu.zeros(Body, 1), counts: gpu.zeros("int", 1), sums: gpu.zeros("float", 1) };
step(args, { global: 1 });
expectType<Kernel<typeof args>>(step);
expectType<string>(step.source);
// @ts-expect-error: the elements are of another type
step({ ...args, sums: args.counts }, { global: 1 });
// @ts-expect-error: arguments are missing
step({ dt: 1 }, { global: 1 });
// @ts-expect-error: there is no such type
gpu.kernel({ x: "real[]" }, () => {});

expectType<Promise<{ source: string }>>(gpu.kernelAsync({ x: "half[]" }, ({ x }) => expectType<number>(x.length)));
