import { expect, test } from "bun:test";
import { isolated } from "./isolate.ts";
import { cl, device, eventually, filled, has, must } from "./kit.ts";

const MIB = 2 ** 20;

function noise(byteSize) {
  const block = Uint8Array.from({ length: 65_521 }, (_, i) => Bun.hash.xxHash32(`${i}`, byteSize));
  return new Uint8Array(Buffer.alloc(byteSize, block));
}

isolated(
  "transfers on threads",
  import.meta.path,
  () => {
    const context = must.createContext([device]);
    // One byte, one piece for each thread and a little more, both sides of a chunk, and each size of block.
    const sizes = [1, 3 * 2 ** 17 + 1, 2 * MIB, 2 * MIB + 1, 7 * MIB - 3, 41 * MIB + 5];

    test.each(has.outOfOrder ? [false, true] : [false])(
      "move exactly their range; out of order %p",
      async (outOfOrder) => {
        using queue = must.createQueue(context, device, { outOfOrder });
        for (const byteSize of sizes) {
          for (const [write, read] of [
            [must.writeBuffer, must.readBufferAsync],
            [must.writeBufferAsync, must.readBuffer],
          ]) {
            using buffer = filled(context, byteSize + 4, 9);
            const data = noise(byteSize + 1).subarray(1);
            await write(queue, buffer, data, { offset: 3 });
            const into = new Uint8Array(byteSize + 5).fill(7);
            await read(queue, buffer, into.subarray(1, -1), { offset: 1 });
            expect([...into.subarray(0, 3), ...into.subarray(-2)]).toEqual([7, 9, 9, 9, 7]);
            expect(Buffer.compare(into.subarray(3, -2), data)).toBe(0);
          }
        }
      },
    );

    test("several at once share the large blocks", async () => {
      using queue = must.createQueue(context, device);
      using other = must.createQueue(context, device);
      const data = noise(33 * MIB);
      using buffer = must.createBufferFrom(context, data);
      const copies = [0, 1, 2].map(() => new Uint8Array(data.length));
      const reads = copies.slice(1).map((into) => must.readBufferAsync(queue, buffer, into));
      must.readBuffer(other, buffer, copies[0]);
      await Promise.all(reads);
      expect(copies.map((copy) => Buffer.compare(copy, data))).toEqual([0, 0, 0]);
    });

    test("a blocking one has one event, and leaves no handle", async () => {
      using queue = must.createQueue(context, device, { profiling: true });
      using buffer = filled(context, 7 * MIB);
      must.finish(queue);
      const before = must.liveHandleCount();
      {
        using event = must.writeBuffer(queue, buffer, noise(7 * MIB), { event: true });
        expect(must.eventInfo(event)).toMatchObject({ commandType: "writeBuffer", status: "complete" });
        const { start, end } = must.eventProfile(event);
        expect(end).toBeGreaterThanOrEqual(start);
      }
      expect(await eventually(() => must.liveHandleCount() <= before)).toBe(true);
    });

    test("a mapped view gets its data too", () => {
      using queue = must.createQueue(context, device);
      using source = filled(context, 5 * MIB, 4);
      using pinned = must.createBuffer(context, 5 * MIB, { pinned: true });
      using mapping = must.mapBuffer(queue, pinned, "uchar");
      expect(cl.readBuffer(queue, source, mapping.view).ok).toBe(true);
      expect(mapping.view.at(-1)).toBe(4);
    });
  },
  ["on threads"],
);
