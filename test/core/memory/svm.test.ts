import { describe, expect, test } from "bun:test";
import * as cl from "../../../src/index.ts";
import { expectError, expectInvalid, workbench } from "../../support/core.ts";
import { info, platformName } from "../../support/device.ts";

const { unwrap } = cl;
const { context, queue, own, upload, download, kernelsOf } = workbench();
const has = (sharing) => info.svmCapabilities?.includes(sharing) ?? false;

const kernel = kernelsOf(`
  kernel void twice(global int* x) { x[get_global_id(0)] *= 2; }
  kernel void follow(global ulong* link, global int* out) { out[0] = *(global int*)link[0]; }`);

function shared(values, type = "int") {
  const svm = own(cl.createSvm(context, values.length * (type === "int" ? 4 : 8)));
  using mapping = unwrap(cl.mapSvm(queue, svm, type, { access: "overwrite" }));
  mapping.view.set(values);
  return svm;
}

function contents(svm, options = {}) {
  using mapping = unwrap(cl.mapSvm(queue, svm, "int", { access: "read", ...options }));
  return [...mapping.view];
}

test.each(["coarse", "fine", "atomics"])("%s sharing is there, or Unsupported", (sharing) => {
  const result = cl.createSvm(context, 64, { sharing });
  if (has(sharing)) expect(own(result).byteSize).toBe(64);
  else expectError(result, "Unsupported", `"${sharing}" sharing`, info.name);
});

describe.if(has("coarse"))("coarse", () => {
  test("a kernel takes it at an offset", () => {
    const [svm, twice] = [shared([1, 2, 3, 4]), kernel("twice")];
    unwrap(cl.setArgSvm(twice, 0, svm, 8));
    unwrap(cl.enqueueKernel(queue, twice, [2]));
    expect([contents(svm), contents(svm, { offset: 1, count: 2 })]).toEqual([
      [1, 2, 6, 8],
      [2, 6],
    ]);
    expectInvalid(cl.setArgSvm(twice, 0, svm, 2), "byteOffset is 2", "a multiple of 4");
    expectInvalid(cl.setArgSvm(twice, 0, svm, 16), "byteOffset is 16");
    unwrap(cl.releaseSvm(svm));
    expectInvalid(cl.enqueueKernel(queue, twice, [2]), "released");
  });

  test("fill, copy and migrate", () => {
    const [source, target] = [shared([1, 2, 3, 4]), shared([0, 0, 0, 0])];
    unwrap(cl.fillSvm(queue, target, Int32Array.of(9), { offset: 1, count: 2 }));
    unwrap(cl.copySvm(queue, source, target, { sourceByteOffset: 12, targetByteOffset: 8 }));
    unwrap(cl.wait([own(cl.migrateSvm(queue, [source, target], { event: true }))]));
    expect(contents(target)).toEqual([0, 9, 4, 0]);
    expectInvalid(cl.copySvm(queue, source, source, { targetByteOffset: 4, byteSize: 8 }), "overlap");
    expectInvalid(cl.fillSvm(queue, source, Int32Array.of(0), { count: 5 }), "past the end of svm");
  });

  test("a pointer that the host stored means the same to a kernel", () => {
    const target = shared([41, 42]);
    const [follow, out] = [kernel("follow"), upload(new Int32Array(1))];
    unwrap(cl.setArgSvm(follow, 0, shared([BigInt(target.handle + 4)], "ulong")));
    unwrap(cl.setArgBuffer(follow, 1, out));
    unwrap(cl.setIndirectSvm(follow, [target]));
    unwrap(cl.enqueueKernel(queue, follow, [1]));
    expect(download(out)).toEqual([42]);
  });

  test("a kernel forgets the memory that it reached indirectly", async () => {
    const [twice, x, gone, other] = [kernel("twice"), upload(Int32Array.of(4)), shared([1]), shared([2])];
    unwrap(cl.setArgBuffer(twice, 0, x));
    unwrap(cl.setIndirectSvm(twice, [gone]));
    unwrap(cl.releaseSvm(gone));
    unwrap(await cl.finishAsync(queue));
    expectInvalid(cl.enqueueKernel(queue, twice, [1]), "setIndirectSvm");
    const emptied = cl.setIndirectSvm(twice, []);
    if (platformName === "NVIDIA CUDA") {
      expectError(emptied, "Unsupported", "Name other memory");
      expectInvalid(cl.enqueueKernel(queue, twice, [1]), "setIndirectSvm");
      unwrap(cl.setIndirectSvm(twice, [other]));
    }
    unwrap(cl.enqueueKernel(queue, twice, [1]));
    expect(download(x)).toEqual([8]);
  });
});

test.if(has("fine"))("fine-grained memory stays mapped while kernels use it", () => {
  const [svm, twice] = [own(cl.createSvm(context, 8, { sharing: "fine" })), kernel("twice")];
  const { view } = own(cl.mapSvm(queue, svm, "int"));
  unwrap(cl.setArgSvm(twice, 0, svm));
  for (const value of [1, 5]) {
    view.set([value, -value]);
    unwrap(cl.enqueueKernel(queue, twice, [2]));
    unwrap(cl.finish(queue));
    expect([...view]).toEqual([2 * value, -2 * value]);
  }
  unwrap(cl.releaseSvm(svm));
  expect(view.length).toBe(0);
});
