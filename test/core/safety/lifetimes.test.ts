import { afterEach, expect, test } from "bun:test";
import { isolated } from "./isolate.ts";
import {
  built,
  cl,
  contents,
  device,
  eventually,
  filled,
  has,
  isAll,
  kindOf,
  must,
  RGBA,
  seeded,
  shuffled,
} from "./kit.ts";

const SOURCE = `
  kernel void copy(global uchar* out, global const uchar* in) { out[get_global_id(0)] = in[get_global_id(0)]; }
  #ifdef __IMAGE_SUPPORT__
  kernel void sample(global uchar* out, read_only image2d_t in, sampler_t sampler) {
    out[get_global_id(0)] = read_imageui(in, sampler, (int2)(9, 9)).x;
  }
  #endif`;

/** A launch of each kind that copies sevens into `outputs`, and every other object that this takes. */
function enqueueWork(context, target, program, gate) {
  const queue = must.createQueue(context, target);
  const [objects, outputs] = [[queue], []];
  const own = (object) => objects.push(object) && object;
  const kernelWith = (name, ...setters) => {
    const kernel = own(must.createKernel(program, name));
    outputs.push(filled(context, 16));
    must.setArgBuffer(kernel, 0, outputs.at(-1));
    for (const [index, [set, value]] of setters.entries()) set(kernel, index + 1, own(value));
    return kernel;
  };
  const launch = (kernel) => must.enqueueKernel(queue, kernel, [16], [1]);
  if (gate) must.enqueueBarrier(queue, { waitFor: [gate] });
  launch(kernelWith("copy", [must.setArgBuffer, must.createSubBuffer(own(filled(context, 32, 7)), 0, 16)]));
  if (has.images) {
    const image = must.createImage(context, { format: RGBA, width: 2, height: 2, data: new Uint8Array(16).fill(7) });
    launch(kernelWith("sample", [must.setArgImage, image], [must.setArgSampler, must.createSampler(context)]));
  }
  if (has.svm) {
    const svm = must.createSvm(context, 16);
    must.fillSvm(queue, svm, Uint8Array.of(7));
    launch(kernelWith("copy", [must.setArgSvm, svm]));
  }
  if (has.commandBuffers && (has.gatedReplays || !gate)) {
    const commands = own(must.createCommandBuffer(queue));
    must.recordKernel(commands, kernelWith("copy", [must.setArgBuffer, filled(context, 16, 7)]), [16], [1]);
    must.enqueueCommandBuffer(commands);
  }
  return { objects, outputs, done: must.enqueueMarker(queue, { event: true }) };
}

function dispose(objects) {
  for (const object of objects) object[Symbol.dispose]();
}

isolated("objects may be released in any order, twice or never", import.meta.path, () => {
  const below = seeded(2);
  const baseline = must.liveHandleCount();

  afterEach(async () => {
    await eventually(() => must.liveHandleCount() === baseline);
    expect(must.liveHandleCount()).toBe(baseline);
  });

  async function expectSevens(reader, { outputs, done }) {
    await must.waitAsync([done]);
    expect(outputs.map((output) => isAll(contents(reader, output), 7))).toEqual(outputs.map(() => true));
    dispose([...outputs, done]);
  }

  test("work that is running or waiting survives the release of all that it uses", async () => {
    using context = must.createContext([device]);
    using program = built(context, SOURCE);
    using reader = must.createQueue(context, device);
    for (let round = 0; round < 40; round++) {
      using gate = must.createUserEvent(context);
      const work = enqueueWork(context, device, program, round % 2 ? gate : undefined);
      dispose(shuffled([...work.objects, ...work.objects], below));
      must.setUserEventStatus(gate, 0);
      await expectSevens(reader, work);
    }
  });

  test("work that fails survives it too", async () => {
    using context = must.createContext([device]);
    using program = built(context, SOURCE);
    for (let round = 0; round < 20; round++) {
      const gate = must.createUserEvent(context);
      const { objects, outputs, done } = enqueueWork(context, device, program, gate);
      const waiting = cl.waitAsync([done]);
      dispose(shuffled([...objects, ...outputs, done, gate], below));
      expect(kindOf(await waiting)).toBe("OpenCLError");
    }
  });

  test("a kernel may go at any moment after a launch that follows a user event", () => {
    using context = must.createContext([device]);
    using program = built(context, SOURCE);
    using queue = must.createQueue(context, device);
    using input = filled(context, 16, 7);
    for (let round = 0; round < 40; round++) {
      using output = filled(context, 16);
      using gate = must.createUserEvent(context);
      const kernels = Array.from({ length: 12 }, () => must.createKernel(program, "copy"));
      must.enqueueMarker(queue, { waitFor: [gate] });
      must.setUserEventStatus(gate, 0);
      for (const kernel of kernels) {
        must.setArgBuffer(kernel, 0, output);
        must.setArgBuffer(kernel, 1, input);
        must.enqueueKernel(queue, kernel, [16], [1]);
        // Up to 60 µs, so that the release meets the driver's own thread at each of its steps.
        for (const end = performance.now() + below(60) / 1000; performance.now() < end; );
        must.releaseKernel(kernel);
      }
      expect(isAll(contents(queue, output), 7)).toBe(true);
    }
  });

  test.each(
    [
      ["device", true, () => [device]],
      ["sub-device", has.subDevices, () => must.createSubDevices(device, { equally: 1 })],
    ].filter(([, present]) => present),
  )("a %s, its context and its program may go first, with nobody waiting", async (_, __, devices) => {
    for (let round = 0; round < 3; round++) {
      const targets = devices();
      const context = must.createContext([targets[0]]);
      const program = built(context, SOURCE, targets[0]);
      const { objects, outputs, done } = enqueueWork(context, targets[0], program);
      const all = [...targets, context, program, ...objects, ...outputs, done];
      dispose(round === 0 ? all : shuffled(all, below));
      expect(context.released).toBe(true);
      await Bun.sleep(100);
    }
  });

  test("finalizers release all that is forgotten, and nothing that is still needed", async () => {
    const start = () => {
      const context = must.createContext([device]);
      const gate = must.createUserEvent(context);
      const { outputs, done } = enqueueWork(context, device, built(context, SOURCE), gate);
      filled(context, 16);
      return { gate, reader: must.createQueue(context, device), outputs, done };
    };
    const work = start();
    const before = must.liveHandleCount();
    expect(await eventually(() => must.liveHandleCount() < before)).toBe(true);
    must.setUserEventStatus(work.gate, 0);
    await expectSevens(work.reader, work);
    dispose([work.gate, work.reader]);
  });

  test("the driver itself destroys a forgotten buffer", async () => {
    using context = must.createContext([device]);
    let destroyed = 0;
    const count = () => destroyed++;
    for (let index = 0; index < 20; index++) must.onMemoryDestroyed(filled(context, 64), count);
    expect(await eventually(() => destroyed >= 19)).toBe(true);
  });

  test("a kernel keeps a forgotten argument, and refuses a released one", async () => {
    using context = must.createContext([device]);
    using queue = must.createQueue(context, device);
    using program = built(context, SOURCE);
    using kernel = must.createKernel(program, "copy");
    const output = filled(context, 16);
    must.setArgBuffer(kernel, 0, output);
    must.setArgBuffer(kernel, 1, filled(context, 16, 7));
    for (let round = 0; round < 3; round++) await Bun.sleep(Bun.gc(true) && 1);
    must.enqueueKernel(queue, kernel, [16], [1]);
    expect(isAll(contents(queue, output), 7)).toBe(true);
    must.releaseBuffer(output);
    using _atTheSameAddress = filled(context, 16);
    expect(cl.enqueueKernel(queue, kernel, [16], [1]).error.message).toContain("released");
  });

  test("a program is not rebuilt under a launch that waits", async () => {
    using context = must.createContext([device]);
    using program = built(context, SOURCE);
    using reader = must.createQueue(context, device);
    using gate = must.createUserEvent(context);
    const work = enqueueWork(context, device, program, gate);
    dispose(work.objects);
    expect(cl.buildProgram(program, [device], "-Dcopy=renamed").error.message).toContain("unset user event");
    must.setUserEventStatus(gate, 0);
    await expectSevens(reader, work);
  });

  test("info queries give the very handles, which own no further reference", () => {
    const context = must.createContext([device]);
    using queue = must.createQueue(context, device);
    const parent = filled(context, 16, 7);
    using part = must.createSubBuffer(parent, 0, 8);
    using event = must.enqueueMarker(queue, { event: true });
    expect(must.queueInfo(queue).context).toBe(context);
    expect(must.eventInfo(event).queue).toBe(queue);
    expect(must.bufferInfo(part).parent).toBe(parent);
    for (let round = 0; round < 3; round++) {
      dispose([must.queueInfo(queue).context, must.queueInfo(queue).device, must.bufferInfo(part).parent]);
    }
    expect(kindOf(cl.createBuffer(must.eventInfo(event).context, 4))).toBe("InvalidArgument");
    expect(isAll(contents(queue, part), 7)).toBe(true);
  });

  test("a copy of a handle is no handle", () => {
    using context = must.createContext([device]);
    using queue = must.createQueue(context, device);
    using buffer = filled(context, 16, 7);
    const copies = [
      buffer.handle,
      { ...buffer, handle: buffer.handle, size: 16 },
      structuredClone(buffer),
      JSON.parse(JSON.stringify(buffer)),
      Object.create(buffer),
      new Proxy(buffer, {}),
      new buffer.constructor("Buffer", { address: buffer.handle, released: false }),
    ];
    for (const copy of copies) {
      const results = [cl.readBuffer(queue, copy, new Uint8Array(16)), cl.releaseBuffer(copy), cl.retainHandle(copy)];
      expect(results.map(kindOf)).toEqual(Array(3).fill("InvalidArgument"));
    }
    Object.defineProperties(buffer, { size: { value: 2 ** 20 }, handle: { value: 8 } });
    expect(kindOf(cl.readBuffer(queue, buffer, new Uint8Array(32)))).toBe("InvalidArgument");
    expect(kindOf(cl.readBuffer(queue, buffer, new Uint8Array(16)))).toBe("ok");
  });
});
