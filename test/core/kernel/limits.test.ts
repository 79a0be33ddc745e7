import { describe, expect, test } from "bun:test";
import { resourceOf } from "../../../src/core/object/handle.ts";
import * as cl from "../../../src/index.ts";
import { expectInvalid, workbench } from "../../support/core.ts";
import { info } from "../../support/device.ts";
import { forceQuirks } from "../../support/quirks.ts";

// NVIDIA runs kernels that it reports to be past its limits. Here any driver does, once its report has been changed.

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

  test("a kernel whose own local memory is past the device's is left to the driver", () => {
    const kernel = kernelOf("last");
    resourceOf(kernel).limits[0].localMemSize = info.localMemSize + 16;
    if (isExpected) expect(launch(kernel, 4)).toEqual([8]);
    else expectInvalid(launch(kernel, 4), "local memory of last", `at most ${info.localMemSize}`);
  });
});

describe("on the device as it is", () => {
  const { queue, kernelsOf, upload, download } = workbench();

  test("a kernel may declare 48 KiB of local memory, or all that there is", () => {
    const length = Math.min(info.localMemSize, 48 * 1024) / 4;
    const kernel = kernelsOf(`kernel void full(global int* x) {
      local int tile[${length}];
      tile[x[0] - get_local_id(0)] = 7;
      barrier(CLK_LOCAL_MEM_FENCE);
      if (get_local_id(0) == 1) x[1] = tile[x[0]];
    }`)("full");
    const x = upload(Int32Array.of(length - 1, 0));
    cl.unwrap(cl.setArgBuffer(kernel, 0, x));
    cl.unwrap(cl.enqueueKernel(queue, kernel, [2], [2]));
    expect(download(x)[1]).toBe(7);
  });
});
