import { dlopen } from "bun:ffi";
import { describe, expect, test } from "bun:test";
import * as cl from "../../../src/index.ts";
import { scratchFolder, sharedLibrary } from "../../support/cc.ts";
import { expectError, expectInvalid, iota, workbench } from "../../support/core.ts";
import { device, info } from "../../support/device.ts";

const { unwrap } = cl;
const { context, queue, own, upload, download, kernelsOf } = workbench();
const folder = scratchFolder();

const kernel = kernelsOf(`
  // PoCL 7.1 miscompiles get_global_offset of an axis that is no constant, so there are no loops over them.
  #define IS_LAST(axis) (get_global_id(axis) == get_global_offset(axis) + get_global_size(axis) - 1)
  #define STORE(axis) out[axis] = get_global_id(axis); out[3 + axis] = get_local_size(axis);
  kernel void shape(global int* out) {
    if (IS_LAST(0) && IS_LAST(1) && IS_LAST(2)) { STORE(0) STORE(1) STORE(2) out[6] = get_work_dim(); }
  }
  kernel __attribute__((reqd_work_group_size(4, 2, 1))) void fixed(global int* out) {
    if (get_global_id(0) + get_global_id(1) == 0) out[0] = 10 * get_local_size(0) + get_local_size(1);
  }
  kernel void count(global int* out) { atomic_inc(out); }`);

function run(name, length, ...sizes) {
  const [k, out] = [kernel(name), upload(new Int32Array(length))];
  unwrap(cl.setArgBuffer(k, 0, out));
  const result = cl.enqueueKernel(queue, k, ...sizes);
  return result.ok ? download(out) : result;
}

test("the last work-item sees the sizes and offsets, in 1 to 3 dimensions", () => {
  expect(run("shape", 7, [8], [4])).toEqual([7, 0, 0, 4, 1, 1, 1]);
  expect(run("shape", 7, [8, 6], [4, 3], { offset: [100, 200] })).toEqual([107, 205, 0, 4, 3, 1, 2]);
  expect(run("shape", 7, [2, 6, 4], [1, 3, 2], { offset: [0, 0, 5] })).toEqual([1, 5, 8, 1, 3, 2, 3]);
  expectInvalid(run("shape", 7, [2, 2], [], { offset: [1] }), "offset is [ 1 ]", "as long as globalSize");
});

test("without a local size, any global size runs each work-item once", () => {
  expect([[1], [997], [7, 11, 3]].map((global) => run("count", 1, global)[0])).toEqual([1, 997, 231]);
});

test("a global size of 0 does nothing, and still gives an event", () => {
  expect(run("count", 1, [4, 0])).toEqual([0]);
  const k = kernel("count");
  unwrap(cl.setArgBuffer(k, 0, null));
  unwrap(cl.wait([own(cl.enqueueKernel(queue, k, [0], [], { event: true }))]));
});

test("a required work-group size is filled in, and enforced", () => {
  expect(run("fixed", 1, [8, 4])).toEqual([42]);
  expect(run("fixed", 1, [8, 4, 3], [4, 2, 1])).toEqual([42]);
  expectInvalid(run("fixed", 1, [8, 4], [2, 2]), "[4, 2, 1], which fixed requires");
  expectInvalid(run("fixed", 1, [8]), "[4, 2, 1], which fixed requires");
  expectInvalid(run("fixed", 1, [8], [4]), "[4, 2, 1], which fixed requires");
  expectInvalid(run("fixed", 1, [6, 2]), "a divisor of globalSize[0], 6");
});

test("a launch takes the arguments of its moment, and makes no handle", () => {
  const [k, a, b] = [kernel("count"), upload(new Int32Array(1)), upload(new Int32Array(1))];
  const before = unwrap(cl.liveHandleCount());
  for (const index of iota(300)) {
    unwrap(cl.setArgBuffer(k, 0, index % 3 ? a : b));
    unwrap(cl.enqueueKernel(queue, k, [1]));
  }
  expect([download(a), download(b), unwrap(cl.liveHandleCount())]).toEqual([[200], [100], before]);
});

describe("native kernels", () => {
  const hasThem = info.executionCapabilities.includes("nativeKernel");

  test.if(hasThem)("a C function gets the buffers' memory and a copy of the data", () => {
    const source = `
      struct Block { int *in, *out; int by, count; };
      static void scale(struct Block* b) { for (int i = 0; i < b->count; i++) b->out[i] = b->in[i] * b->by; }
      void* address(void) { return scale; }`;
    const { address } = dlopen(sharedLibrary(`${folder}/native.so`, source), { address: { returns: "ptr" } }).symbols;
    const buffers = [upload(Int32Array.of(1, 2, 3)), upload(new Int32Array(3))];
    const data = Int32Array.of(7, 3);
    const event = own(cl.enqueueNativeKernel(queue, address(), { buffers, data, event: true }));
    data.fill(0);
    unwrap(cl.wait([event]));
    expect([download(buffers[1]), unwrap(cl.eventInfo(event)).commandType]).toEqual([[7, 14, 21], "nativeKernel"]);
  });

  test("a null pointer is refused", () => {
    const result = cl.enqueueNativeKernel(queue, 0);
    if (hasThem) expectInvalid(result, "functionPointer is 0");
    else expectError(result, "Unsupported", "native kernels");
  });
});

describe("on-device queues", () => {
  const hasThem = info.deviceEnqueueCapabilities?.includes("supported") === true;

  test.if(!hasThem)("are Unsupported without device-side enqueue", () => {
    expectError(cl.createQueue(context, device, { onDevice: true }), "Unsupported", "device-side enqueue");
  });

  test.if(hasThem)("take work from a kernel, as an argument or as the default", () => {
    const parent = kernelsOf(
      `typedef queue_t tasks;
       kernel void parent(global int* out, tasks given) {
         enqueue_kernel(given, CLK_ENQUEUE_FLAGS_WAIT_KERNEL, ndrange_1D(2), ^{ out[get_global_id(0)] = 1; });
         enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_WAIT_KERNEL, ndrange_1D(1), ^{ out[2] = 2; });
       }`,
      "-cl-std=CL2.0",
    )("parent");
    const first = own(cl.createQueue(context, device, { onDevice: "default" }));
    const second = own(cl.createQueue(context, device, { onDevice: true, byteSize: 16384 }));
    const out = upload(new Int32Array(3));
    unwrap(cl.setArgBuffer(parent, 0, out));
    expectInvalid(cl.setArgQueue(parent, 1, queue), "onDevice: true");
    expectInvalid(cl.setArgInt(parent, 1, 1), "setArgQueue");
    unwrap(cl.setArgQueue(parent, 1, second));
    unwrap(cl.enqueueKernel(queue, parent, [1]));
    expect(download(out)).toEqual([1, 1, 2]);
    expect(unwrap(cl.queueInfo(second))).toMatchObject({ byteSize: 16384, properties: ["outOfOrder", "onDevice"] });
    expect(unwrap(cl.queueInfo(queue)).deviceDefault).toBe(first);
    unwrap(cl.setDefaultDeviceQueue(second));
    expect(unwrap(cl.queueInfo(queue)).deviceDefault).toBe(second);
    expectInvalid(cl.finish(second), "a host queue");
  });
});
