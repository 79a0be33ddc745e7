import { afterEach, describe, expect, test } from "bun:test";
import { open } from "node:fs/promises";
import { scratchFolder } from "../../support/cc.ts";
import { isolated } from "./isolate.ts";
import { cl, contents, device, eventually, filled, has, isAll, kindOf, LARGE, must, RGBA } from "./kit.ts";

isolated("host memory is never used after it is gone", import.meta.path, () => {
  const context = must.createContext([device]);
  const queue = must.createQueue(context, device);
  const baseline = must.liveHandleCount();
  const folder = scratchFolder();
  let stranded = 0;

  afterEach(async () => {
    await eventually(() => must.liveHandleCount() === baseline + stranded);
    expect(must.liveHandleCount()).toBe(baseline + stranded);
  });

  describe.each([64, LARGE])("while a transfer of %d bytes is in flight", (byteSize) => {
    const resizable = (value) => new Uint8Array(new ArrayBuffer(byteSize, { maxByteLength: byteSize })).fill(value);
    const mishaps = [
      ["transferred", (view) => view.buffer.transfer()],
      ["sent away", (view) => structuredClone(view.buffer, { transfer: [view.buffer] })],
      ["shrunk", (view) => view.buffer.resize(8)],
    ];

    test("a dropped destination overwrites nothing", async () => {
      using buffer = filled(context, byteSize, 7);
      using gate = must.createUserEvent(context);
      const reading = must.readBufferAsync(queue, buffer, new Uint8Array(byteSize), { waitFor: [gate] });
      Bun.gc(true);
      const bystanders = Array.from({ length: 8 }, () => new Uint8Array(byteSize));
      must.setUserEventStatus(gate, 0);
      await reading;
      expect(bystanders.every((bytes) => isAll(bytes, 0))).toBe(true);
    });

    test("a dropped source arrives whole", async () => {
      using buffer = filled(context, byteSize);
      using gate = must.createUserEvent(context);
      const writing = must.writeBufferAsync(queue, buffer, new Uint8Array(byteSize).fill(7), { waitFor: [gate] });
      Bun.gc(true);
      for (let index = 0; index < 8; index++) new Uint8Array(byteSize).fill(1);
      must.setUserEventStatus(gate, 0);
      await writing;
      expect(isAll(contents(queue, buffer), 7)).toBe(true);
    });

    test.each(mishaps)("a destination that is %s is an Err, and stays untouched", async (_, mishap) => {
      using buffer = filled(context, byteSize, 7);
      using gate = must.createUserEvent(context);
      const into = resizable(0);
      const reading = cl.readBufferAsync(queue, buffer, into, { waitFor: [gate] });
      const remains = mishap(into) ?? into.buffer;
      must.setUserEventStatus(gate, 0);
      expect((await reading).error.message).toContain("transferred or shrunk");
      expect(isAll(new Uint8Array(remains), 0)).toBe(true);
    });

    test.each(mishaps)("a source that is %s arrives whole, or is an Err", async (_, mishap) => {
      using buffer = filled(context, byteSize);
      using gate = must.createUserEvent(context);
      const data = resizable(7);
      const writing = cl.writeBufferAsync(queue, buffer, data, { waitFor: [gate] });
      mishap(data);
      must.setUserEventStatus(gate, 0);
      expect(kindOf(await writing)).toBe(isAll(contents(queue, buffer), 7) ? "ok" : "InvalidArgument");
    });

    test("after an abort the arrays are the caller's again, and the queue goes on", async () => {
      using buffer = filled(context, byteSize);
      using gate = must.createUserEvent(context);
      const controller = new AbortController();
      const options = { waitFor: [gate], signal: controller.signal };
      const [data, into] = [resizable(7), resizable(0)];
      const transfers = [
        cl.writeBufferAsync(queue, buffer, data, options),
        cl.readBufferAsync(queue, buffer, into, options),
      ];
      controller.abort();
      expect((await Promise.all(transfers)).map(kindOf)).toEqual(["Aborted", "Aborted"]);
      data.fill(1);
      must.setUserEventStatus(gate, 0);
      expect([isAll(contents(queue, buffer), 7), isAll(into, 0)]).toEqual([true, true]);
    });

    test("a blocking call completes the transfers before it", async () => {
      using buffer = filled(context, byteSize);
      const into = new Uint8Array(byteSize);
      const transfers = [must.writeBufferAsync(queue, buffer, resizable(7)), must.readBufferAsync(queue, buffer, into)];
      must.writeBuffer(queue, buffer, resizable(8));
      await Promise.all(transfers);
      expect([isAll(into, 7), isAll(contents(queue, buffer), 8)]).toEqual([true, true]);
    });

    test("its buffer and its queue may be released", async () => {
      const [own, buffer, into] = [must.createQueue(context, device), filled(context, byteSize, 7), resizable(0)];
      const reading = must.readBufferAsync(own, buffer, into);
      must.releaseBuffer(buffer);
      must.releaseQueue(own);
      await reading;
      expect(isAll(into, 7)).toBe(true);
    });

    test("the mapping that it reads from may be released", async () => {
      using target = filled(context, byteSize);
      using other = must.createQueue(context, device);
      using gate = must.createUserEvent(context);
      const pinned = must.createBuffer(context, byteSize, { pinned: true });
      const { view } = must.mapBuffer(other, pinned, "uchar");
      const writing = must.writeBufferAsync(queue, target, view.fill(7), { waitFor: [gate] });
      must.releaseBuffer(pinned);
      must.setUserEventStatus(gate, 0);
      await writing;
      expect([view.length, isAll(contents(queue, target), 7)]).toEqual([0, true]);
    });
  });

  test("a detached or out-of-bounds view is never passed as a pointer", () => {
    using buffer = filled(context, 64, 7);
    const [detached, cut] = [new Uint8Array(64), new Uint8Array(new ArrayBuffer(64, { maxByteLength: 64 }), 0, 64)];
    detached.buffer.transfer();
    cut.buffer.resize(8);
    for (const view of [detached, cut]) {
      const results = [
        cl.fillBuffer(queue, buffer, view),
        cl.createBufferFrom(context, view),
        cl.readBufferRect(queue, buffer, view, [64]),
      ];
      expect(results.map(kindOf)).toEqual(Array(3).fill("InvalidArgument"));
    }
    expect(kindOf(cl.readBuffer(queue, buffer, detached))).toBe("InvalidArgument");
  });

  test("a small array that the engine moves is still the one that is filled", async () => {
    using buffer = filled(context, 16, 7);
    for (let round = 0; round < 2000; round++) {
      const into = new Uint8Array(16);
      const reading = must.readBufferAsync(queue, buffer, into);
      if (round % 500 === 0) Bun.gc(true);
      await reading;
      expect(into[15]).toBe(7);
    }
  });

  const mappable = [
    ["buffer", true, () => filled(context, 2 ** 20), (memory) => must.mapBuffer(queue, memory, "uchar")],
    ["svm", has.svm, () => must.createSvm(context, 2 ** 20), (memory) => must.mapSvm(queue, memory, "uchar")],
    [
      "image",
      has.images,
      () => must.createImage(context, { format: RGBA, width: 512, height: 512 }),
      (memory) => must.mapImage(queue, memory),
    ],
  ];

  describe.each(mappable.filter(([, present]) => present))("a mapped view of a %s", (_, __, create, map) => {
    test.each(["mapping", "memory"])("is empty once the %s is released, and so are its aliases", (which) => {
      using memory = create();
      const mapping = map(memory);
      const views = [mapping.view, mapping.view.subarray(8), new Float32Array(mapping.view.buffer)];
      ({ mapping, memory })[which][Symbol.dispose]();
      expect(views.map((view) => view.length)).toEqual([0, 0, 0]);
      expect(kindOf(cl.unmap(mapping))).toBe("InvalidArgument");
    });

    test("outlives every handle that was forgotten", async () => {
      const kept = (() => {
        const mapping = map(create());
        return { view: mapping.view, mapping: new WeakRef(mapping) };
      })();
      for (let round = 0; round < 3; round++) await Bun.sleep(Bun.gc(true) && 1);
      expect(isAll(kept.view.fill(3), 3)).toBe(true);
      must.unmap(kept.mapping.deref());
    });

    test("stays valid while a file write holds it, and ends afterwards", async () => {
      const file = await open(`${folder}/view`, "w");
      const memory = create();
      const { view } = map(memory);
      const writing = file.write(view.fill(7));
      memory[Symbol.dispose]();
      await writing;
      await file.close();
      expect(isAll(await Bun.file(`${folder}/view`).bytes(), 7)).toBe(true);
      expect(await eventually(() => view.length === 0)).toBe(true);
    });

    test("that was transferred keeps its memory for good", () => {
      const memory = create();
      const mapping = map(memory);
      const alias = new Uint8Array(mapping.view.buffer.transfer());
      expect(cl.unmap(mapping).error.message).toContain("was transferred");
      memory[Symbol.dispose]();
      must.finish(queue);
      expect(isAll(alias.fill(3), 3)).toBe(true);
      stranded += ["the mapping", "its memory"].length;
    });
  });
});
