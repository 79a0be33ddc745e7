import { expect, test } from "bun:test";
import { seal, unseal } from "../../src/core/program/binary-format.ts";
import { openForTests } from "../support/gpu.ts";
import source from "./kernels/scale.cl.ts";

test("a binary that the release sealed loads, runs, and has its arguments checked", async () => {
  using gpu = openForTests();
  // Machine code fits one driver only, so this driver's goes under the release's account of the kernels.
  const released = unseal("bytes", await Bun.file(`${import.meta.dir}/kernels/scale.bin`).bytes());
  const { label, binary } = unseal("bytes", gpu.compile(source).binary());
  const { scale, advance } = gpu.load(seal({ ...released.label, platform: label.platform }, binary)).kernels;

  const values = gpu.array("float", [1, 2]);
  const steps = gpu.array("int2", [[0x40000000, 5]]); // { by: 2.0f, add: 5 }
  scale({ factor: 1.5, values }, { global: 2 });
  advance({ steps, spare: { local: 1 }, values }, { global: 1 });
  expect([...(await values.read())]).toEqual([11, 6]);
  expect(() => scale({ factor: 1, values: gpu.zeros("int", 2) }, { global: 2 })).toThrow(/values.*float/);
});
