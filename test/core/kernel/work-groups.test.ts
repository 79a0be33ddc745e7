import { describe, expect, test } from "bun:test";
import { groupForExactly, split } from "../../../src/core/kernel/work-groups.ts";
import { resourceOf } from "../../../src/core/object/handle.ts";
import { CL, cl as driver } from "../../../src/ffi/index.ts";
import * as cl from "../../../src/index.ts";
import { inChild } from "../../support/child.ts";
import { expectInvalid, iota, workbench } from "../../support/core.ts";
import { info, queuesRecover } from "../../support/device.ts";

const { unwrap } = cl;
const SOURCE = `
  kernel void visit(global int* visits, int3 size, long first) {
    atomic_inc(visits + get_global_id(0) - first + size.x * (get_global_id(1) + size.y * get_global_id(2)));
  }
  kernel void sizes(global int* out) {
    if (get_global_id(0) + get_global_id(1) > 0) return;
    vstore4((int4)(get_global_size(0), get_global_size(1), get_local_size(0), get_local_size(1)), 0, out);
  }`;

/** A prime that is worth splitting, even on a device with many compute units. */
const PRIME = info.name.includes("Oclgrind") ? 4099 : 100_003;
const partsOf = (kernel) => resourceOf(kernel).lastRange.parts.length;

/** A kernel that counts the visits to each point of a grid, and to a few past its end. */
function visitor({ kernelsOf, upload, download }) {
  const kernelOf = kernelsOf(SOURCE);
  return (global, first = 0) => {
    const items = global.reduce((a, b) => a * b);
    const [kernel, visits] = [kernelOf("visit"), upload(new Int32Array(items + 2))];
    unwrap(cl.setArgBuffer(kernel, 0, visits));
    unwrap(cl.setArgValue(kernel, 1, [...global, 1, 1].slice(0, 3)));
    unwrap(cl.setArgInt(kernel, 2, first));
    const expectVisits = (times) => expect(download(visits)).toEqual([...new Array(items).fill(times), 0, 0]);
    return { kernel, expectVisits };
  };
}

describe("a kernel that cannot tell", () => {
  const bench = workbench();
  const { queue, own } = bench;
  const visiting = visitor(bench);

  test.each([[[PRIME]], [[211, 223]], [[3, PRIME]], [[37, 29, 31]]])("runs each of %j work-items once", (global) => {
    const { kernel, expectVisits } = visiting(global);
    unwrap(cl.enqueueKernel(queue, kernel, global));
    expectVisits(1);
    if (global.includes(PRIME)) expect(partsOf(kernel)).toBe(2);
  });

  test.each([5, 2 ** 30 - 1, 2 ** 30])("keeps the offset %d", (first) => {
    const { kernel, expectVisits } = visiting([PRIME], first);
    unwrap(cl.enqueueKernel(queue, kernel, [PRIME], [], { offset: [first] }));
    expectVisits(1);
  });

  test("still needs a given local size to divide", () => {
    expectInvalid(cl.enqueueKernel(queue, visiting([7]).kernel, [7], [2]), "a divisor", "roundUp");
  });

  test.if(info.extensions.includes("cl_khr_command_buffer"))("is recorded whole", () => {
    const { kernel, expectVisits } = visiting([PRIME]);
    const commands = own(cl.createCommandBuffer(queue));
    unwrap(cl.recordKernel(commands, kernel, [PRIME]));
    unwrap(cl.enqueueCommandBuffer(commands));
    expectVisits(1);
  });
});

describe.each([false, true])("a split launch is one command, with outOfOrder %p", (outOfOrder) => {
  const bench = workbench({ outOfOrder, profiling: true });
  const { context, queue, own } = bench;
  const visiting = visitor(bench);

  test("its event ends with all of it, and its times span all of it", () => {
    const { kernel, expectVisits } = visiting([PRIME]);
    const handles = unwrap(cl.liveHandleCount());
    const event = unwrap(cl.enqueueKernel(queue, kernel, [PRIME], [], { event: true }));
    unwrap(cl.wait([event]));
    expect(unwrap(cl.eventInfo(event))).toMatchObject({ status: "complete", commandType: "kernel" });
    const { start } = unwrap(cl.eventProfile(event));
    // The raw event is the last part's.
    const lastStart = new BigUint64Array(1);
    driver.clGetEventProfilingInfo(event.handle, CL.PROFILING_COMMAND_START, 8, lastStart, null);
    unwrap(cl.releaseEvent(event));
    expectVisits(1);
    expect(start).toBeLessThan(lastStart[0]);
    expect(unwrap(cl.liveHandleCount())).toBe(handles);
  });

  test.each(queuesRecover ? [0, -1] : [0])(
    "no part of it runs before its wait list, or after a status of %d",
    async (status) => {
      const { kernel, expectVisits } = visiting([PRIME]);
      const gate = own(cl.createUserEvent(context));
      const event = own(cl.enqueueKernel(queue, kernel, [PRIME], [], { waitFor: [gate], event: true }));
      unwrap(cl.flush(queue));
      await Bun.sleep(10);
      unwrap(cl.setUserEventStatus(gate, status));
      expect((await cl.waitAsync([event])).ok).toBe(status === 0);
      expectVisits(status === 0 ? 1 : 0);
    },
  );
});

describe("a kernel that can tell", () => {
  const { queue, kernelsOf, upload, download } = workbench();
  const kernelOf = kernelsOf(SOURCE);
  function sizesSeen(...launch) {
    const [kernel, out] = [kernelOf("sizes"), upload(new Int32Array(4))];
    unwrap(cl.setArgBuffer(kernel, 0, out));
    unwrap(cl.enqueueKernel(queue, kernel, ...launch));
    return download(out);
  }

  test("sees the whole grid", () => expect(sizesSeen([PRIME]).slice(0, 2)).toEqual([PRIME, 1]));

  test("is rounded up to the given group", () => {
    expect(sizesSeen([9, 4], [4, 2], { roundUp: true })).toEqual([12, 4, 4, 2]);
    expect(sizesSeen([0, 4], [], { roundUp: true })).toEqual([0, 0, 0, 0]);
    expectInvalid(cl.enqueueKernel(queue, kernelOf("sizes"), [9], [], { roundUp: 4 }), "roundUp is 4");
  });

  test("is rounded up to a good group", () => {
    const [global, , local] = sizesSeen([PRIME], [], { roundUp: true });
    expect(local).toBeGreaterThanOrEqual(16);
    expect(global).toBe(Math.ceil(PRIME / local) * local);
  });
});

test("a large private array fits the groups that are chosen for it, whether or not the kernel can tell", async () => {
  const { value } = await inChild(
    (cl, length) => {
      const device = cl.unwrap(cl.selectDevice());
      const context = cl.unwrap(cl.createContext([device]));
      const queue = cl.unwrap(cl.createQueue(context, device));
      const body = (id) => `(global int* x) {
        int table[1024], g = ${id};
        for (int j = 0; j < 1024; j++) table[j] = x[g] + j;
        x[g] = table[(x[g] + g) % 1024];
      }`;
      const source = `kernel void a${body("get_global_id(0)")} kernel void b${body("get_global_id(0) % get_global_size(0)")}`;
      const program = cl.unwrap(cl.createProgram(context, source));
      cl.unwrap(cl.buildProgram(program, [device]));
      return [...cl.unwrap(cl.createKernels(program)).values()].map((kernel) => {
        const x = cl.unwrap(cl.createBufferFrom(context, new Int32Array(length), "readWrite"));
        cl.unwrap(cl.setArgBuffer(kernel, 0, x));
        cl.unwrap(cl.enqueueKernel(queue, kernel, [length]));
        return cl.unwrap(cl.readBufferI32(queue, x, length))[30];
      });
    },
    { input: info.name.includes("Oclgrind") ? 32 : 2 ** 16 },
  );
  expect(value).toEqual([30, 30]);
});

describe("the choice of groups", () => {
  const device = (deviceType, maxComputeUnits, keepsGroupOnStack, maxWorkGroupSize = 256) => [
    { context: { quirks: { keepsGroupOnStack } } },
    {
      maxWorkGroupSize,
      device: { facts: { deviceType, maxComputeUnits, maxWorkGroupSize: 1024, maxWorkItemSizes: [1024, 1024, 64] } },
    },
  ];
  const [gpu, pocl] = [device("gpu", 132, false), device("cpu", 8, true, 4096)];
  const partsOn = (target, global) =>
    split(...target, { offset: [], global, local: groupForExactly(...target, global, () => true) });

  test("a GPU gets one enqueue where a divisor is good enough, and whole groups otherwise", () => {
    const locals = (...global) => partsOn(gpu, global).map(({ local }) => local);
    expect(locals(2 ** 26)).toEqual([[256]]);
    expect(locals(1_000_000)).toEqual([[250]]);
    expect(locals(67_108_859)).toEqual([[256], [251]]);
    expect(locals(3, 1_000_003)[0]).toEqual([3, 64]);
    expect(locals(4099, 4096)[0][0]).toBeGreaterThanOrEqual(32);
  });

  test("a GPU's driver is left to take whole rows that are longer than our groups", () => {
    expect(groupForExactly(...gpu, [1021, 1031], () => true)).toEqual([]);
  });

  test("no part's offset reaches 2^31", () => {
    expect(partsOn(gpu, [2 ** 31 + 11])).toEqual([
      { offset: [11], global: [2 ** 31], local: [256] },
      { offset: [0], global: [11], local: [11] },
    ]);
  });

  test("PoCL gets the same few local sizes for every length", () => {
    const sizes = iota(3000).flatMap((step) => partsOn(pocl, [1 + 97 * step]).map(({ local }) => local[0]));
    expect(new Set(sizes)).toEqual(new Set([1, 4, 16, 256]));
  });

  test("PoCL gets whole rows of a large grid, in the same groups for every height", () => {
    const locals = (height) => partsOn(pocl, [2039, height]).map(({ local }) => local.join("×"));
    expect([101, 1000, 2053].map(locals)).toEqual(new Array(3).fill(["256×1", "247×1"]));
    expect(partsOn(pocl, [1920, 1080]).map(({ local }) => local)).toEqual([[240, 1]]);
  });

  test("the parts tile any grid in groups that the device allows", () => {
    for (const step of iota(600)) {
      const global = iota(1 + (step % 3)).map(
        (axis) => 1 + (Number(Bun.hash(`${step} ${axis}`) % 3000n) >> (step % 7)),
      );
      for (const target of [gpu, pocl, device("gpu", 4, false, 48), device("cpu", 2, false, 1)]) {
        const items = (sizes) => sizes.reduce((a, b) => a * b, 1);
        if (groupForExactly(...target, global, () => true).length === 0) continue;
        const parts = partsOn(target, global);
        const isSound = ({ offset, global: sizes, local }) =>
          items(local) <= target[1].maxWorkGroupSize &&
          (local[2] ?? 1) <= 64 &&
          sizes.every((size, axis) => size % local[axis] === 0 && offset[axis] + size <= global[axis]);
        expect(parts.filter((part) => !isSound(part))).toEqual([]);
        expect(parts.reduce((sum, part) => sum + items(part.global), 0)).toBe(items(global));
      }
    }
  });
});
