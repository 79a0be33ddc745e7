import { describe, expect, test } from "bun:test";
import { resourceOf } from "../../../src/core/object/handle.ts";
import * as cl from "../../../src/index.ts";
import { expectInvalid, workbench } from "../../support/core.ts";
import { device } from "../../support/device.ts";
import { forceQuirks } from "../../support/quirks.ts";

// NVIDIA reports lower limits than it has. Here any driver is made to, by lowering what was read from it.

const SOURCE = `kernel void last(global int* out, local int* tile, int index) {
  if (get_local_id(0) == 0) tile[index] = get_local_size(0);
  barrier(CLK_LOCAL_MEM_FENCE);
  if (get_global_id(0) == 1) out[0] = tile[index];
}`;

describe.each([true, false])("where understated limits are expected: %p", (isExpected) => {
  using _quirks = forceQuirks({ understatesWorkGroupSize: isExpected, understatesLocalMemory: isExpected });
  const { queue, kernelsOf, upload, download } = workbench();
  const kernelOf = kernelsOf(SOURCE);

  function launch(kernel, localBytes) {
    const out = upload(new Int32Array(1));
    cl.unwrap(cl.setArgBuffer(kernel, 0, out));
    cl.unwrap(cl.setArgInt(kernel, 2, localBytes / 4 - 1));
    let result = cl.setArgLocal(kernel, 1, localBytes);
    if (result.ok) result = cl.enqueueKernel(queue, kernel, [8], [8]);
    return result.ok ? download(out) : result;
  }

  test("a group past the kernel's reported size is left to the driver", () => {
    const kernel = kernelOf("last");
    resourceOf(kernel).limits[0].maxWorkGroupSize = 4;
    if (isExpected) expect(launch(kernel, 4)).toEqual([8]);
    else expectInvalid(launch(kernel, 4), "at most 4 work-items");
  });

  test("local memory past the device's reported size is left to the driver", () => {
    const { facts } = resourceOf(device);
    const { localMemSize } = facts;
    using restore = new DisposableStack();
    restore.defer(() => Object.assign(facts, { localMemSize }));
    facts.localMemSize = 1024;
    if (isExpected) expect(launch(kernelOf("last"), 2048)).toEqual([8]);
    else expectInvalid(launch(kernelOf("last"), 2048), "1024");
  });
});
