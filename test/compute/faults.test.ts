import { describe, expect, test } from "bun:test";
import { FAULTS_SOURCE } from "../../src/codegen/faults.ts";
import { runtimeOf } from "../../src/compute/device.ts";
import { info } from "../support/device.ts";
import { openForTests } from "../support/gpu.ts";

const SOURCE = `${FAULTS_SOURCE}
  kernel void stray(global uint* faults, uint first_site, long index) { report_fault(faults, first_site + 1, index, 3); }`;

const WAITS = {
  read: (x) => x.read(),
  readSync: (x) => x.readSync(),
  finish: (x) => x.gpu.finish(),
  finishSync: (x) => x.gpu.finishSync(),
};

const orders = info.queueOnHostProperties.includes("outOfOrder") ? [false, true] : [false];

describe.each(orders)("outOfOrder: %p", (outOfOrder) => {
  test("the next wait, of any kind, throws for the first stray index, and the device goes on", async () => {
    using gpu = openForTests({ outOfOrder });
    const { faults } = runtimeOf(gpu);
    const { stray } = gpu.compile(SOURCE).kernels;
    faults.sites([{ array: "another kernel's array" }]);
    const launch = (index) =>
      stray({ faults: faults.arm(), first_site: faults.sites([{ array: "a" }, { array: "b" }]), index }, { global: 1 });
    using x = gpu.zeros("int", 1);
    for (const wait of Object.values(WAITS)) {
      launch(-7);
      launch(9);
      await expect((async () => wait(x))()).rejects.toThrow("index -7 is out of range for b, whose length is 3");
      await wait(x);
    }
    launch(5);
    await expect(x.read({ signal: AbortSignal.abort() })).rejects.toMatchObject({ kind: "Aborted" });
    await expect(x.read()).rejects.toThrow("index 5");
  });
});
