import { afterAll, expect, test } from "bun:test";
import { openGroup } from "../../../src/compute/index.ts";
import * as cl from "../../../src/index.ts";
import { openForTests } from "../../support/gpu.ts";
import { forceQuirks } from "../../support/quirks.ts";
import { expectThrown } from "../../support/throws.ts";

function withQuirk(open) {
  using _forced = forceQuirks({ cutsOffsetsShort: true });
  return open();
}

const SOURCE = "kernel void ids(global long* x) { x[get_global_id(0) & 3] = get_global_id(0); }";
const gpu = withQuirk(openForTests);
const { ids } = gpu.compile(SOURCE).kernels;
const x = gpu.zeros("long", 4);
afterAll(() => gpu.dispose());

const expectUnsupported = (launch) => expectThrown(launch, "Unsupported", "offset[", "long argument");

test("the last offset that NVIDIA can add gives the right ids", () => {
  ids({ x }, { global: 4, offset: 2 ** 31 - 4 });
  expect(Array.from(x.readSync(), Number)).toEqual([4, 3, 2, 1].map((back) => 2 ** 31 - back));
});

test.each([2 ** 31 - 3, 2 ** 31, 2 ** 32 - 2, 2 ** 32 + 5])("every launch refuses the offset %d", async (offset) => {
  ids({ x }, { global: 4 });
  expectUnsupported(() => ids({ x }, { global: 4, offset }));
  expectUnsupported(() => ids({ x }, { global: [1, 4], offset: [0, offset] }));
  expectUnsupported(() => ids({ x }, { global: 1, local: 4, roundUp: true, offset }));
  expectUnsupported(() => ids.tune({ x }, { global: 4, offset }));
  expectUnsupported(() => cl.unwrap(cl.enqueueKernel(gpu.queue, ids.kernel, [4], [], { offset: [offset] })));
  const nothing = gpu.kernel({ x: "long[]" }, () => {});
  expectUnsupported(() => nothing({ x }, { global: 4, offset }));
  if (gpu.info.extensions.includes("cl_khr_command_buffer")) {
    using commands = cl.unwrap(cl.createCommandBuffer(gpu.queue));
    expectUnsupported(() => cl.unwrap(cl.recordKernel(commands, ids.kernel, [4], [], { offset: [offset] })));
  }
  using group = withQuirk(() => openGroup({ devices: [gpu.device], cache: false }));
  const launch = (member) => member.compile(SOURCE).kernels.ids({ x: member.zeros("long", 4) }, { global: 4, offset });
  await expect(group.each(launch)).rejects.toThrow("long argument");
});
