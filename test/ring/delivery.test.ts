import { describe, expect, test } from "bun:test";
import * as fc from "fast-check";
import { failOnFindings } from "../algorithms/oclgrind.ts";
import { info, platformName } from "../support/device.ts";
import { deviceForFile, eventually, isOclgrind, isStuck, launchOver, range, TRANSPORTS } from "./support.ts";

failOnFindings();
const gpu = deviceForFile();

const FITS_THREE_GROUPS = info.maxComputeUnits > 3;
const CAPACITY = 32;
const IDS = isOclgrind ? 2 ** 12 : 2 ** 15;

/** Message n has n % 4 replies, and leaves its mark in the state. */
const COUNTING = {
  message: "uint",
  reply: "uint",
  maxReplies: 3,
  capacity: CAPACITY,
  handler: "atomic_inc(&seen[message]); for (uint k = 0; k < message % 4; k++) emit(message * 4 + k);",
};
const repliesTo = (messages) => [...messages].flatMap((id) => [...range(id % 4, id * 4)]);
const onceEach = (count) => new Uint32Array(IDS).fill(1, 0, count);

describe.each(TRANSPORTS)("over %s", (transport) => {
  // No power of two, so that tiles straddle both the end of the queue and the wrap of the counters.
  const shape = { grid: transport === "sameQueue" || FITS_THREE_GROUPS ? 3 : 1, block: 5 };

  test("any mix of calls handles each message once, across the wrap of the counters", async () => {
    using seen = gpu.zeros("uint", IDS);
    await using ring = await launchOver(transport, gpu, { ...COUNTING, ...shape, state: { seen } }, 2 ** 32 - 101);
    expect(ring.status()).toMatchObject({ transport, mode: transport === "sameQueue" ? "eventDriven" : "persistent" });
    let sent = 0;
    const received = [];
    const sends = [];
    const actions = {
      send: () => void sends.push(ring.send(sent++)),
      sendBatch(size) {
        sends.push(ring.sendBatch(range(size, sent)));
        sent += size;
      },
      receive: async () => ring.status().unread > 0 && received.push(await ring.receive()),
      receiveBatch: async () => ring.status().unread > 0 && received.push(...(await ring.receiveBatch())),
      activate: () => ring.activate(),
      deactivate: () => ring.deactivate(),
      pause: (size) => Bun.sleep(size % 3),
    };
    const step = fc.tuple(fc.constantFrom(...Object.keys(actions)), fc.nat(3 * CAPACITY));
    await fc.assert(
      fc.asyncProperty(fc.array(step, { minLength: 10, maxLength: 20 }), async (steps) => {
        const first = sent;
        for (const [action, size] of steps) await actions[action](size);
        ring.activate();
        received.push(...(await ring.drain()));
        await Promise.all(sends.splice(0));
        expect(received.splice(0)).toEqual(repliesTo(range(sent - first, first)));
      }),
      { seed: 6, numRuns: isOclgrind ? 10 : 60, endOnFailure: true },
    );
    expect(sent).toBeGreaterThan(101 + 4 * CAPACITY);
    expect(ring.status()).toMatchObject({ sent, processed: sent, pending: 0, unread: 0, fill: 0 });
    expect(await seen.read()).toEqual(onceEach(sent));
  });

  test("full queues hold the sender back, and lose nothing; so do deactivate and terminate", async () => {
    using seen = gpu.zeros("uint", IDS);
    // Here the signed difference of two positions changes its sign bit.
    await using ring = await launchOver(transport, gpu, { ...COUNTING, ...shape, state: { seen } }, 2 ** 31 - 40);
    const messages = range(10 * CAPACITY);
    const sending = ring.sendBatch(messages);
    await eventually(() => ring.status().pending === 0 && ring.status().unread >= CAPACITY && ring.status().fill === 1);
    expect(await isStuck(sending)).toBe(true);
    expect(ring.status().sent).toBeLessThanOrEqual(3 * CAPACITY);

    const received = [...(await ring.receiveBatch())];
    await eventually(() => ring.status().unread > 0);
    await ring.deactivate();
    const { processed, state } = ring.status();
    expect(state).toBe("inactive");
    received.push(...(await ring.receiveBatch()));
    await eventually(() => ring.status().fill === 1);
    expect(await isStuck(sending)).toBe(true);
    expect(ring.status().processed).toBe(processed);
    expect((await seen.read()).reduce((sum, count) => sum + count)).toBe(processed);

    await ring.terminate();
    await sending;
    received.push(...(await Array.fromAsync(ring)));
    expect(received).toEqual(repliesTo(messages));
    expect(await seen.read()).toEqual(onceEach(messages.length));
    expect(ring.status()).toMatchObject({ state: "terminated", sent: messages.length, pending: 0 });
  });

  test("one work-item handles messages in order, while its state is read and written between slices", async () => {
    using both = gpu.array("ulong", [7, 0, 0]);
    const count = isOclgrind ? 500 : 20_000;
    await using ring = await launchOver(transport, gpu, {
      message: "uint",
      reply: "ulong",
      state: { totals: both.slice(1) },
      sliceMs: 1,
      capacity: 256,
      handler: "totals[0] += 1; totals[1] += message; emit(totals[1]);",
    });
    const triangle = (n) => (BigInt(n) * BigInt(n + 1)) / 2n;
    const sending = ring.sendBatch(range(count, 1));
    const received = [];
    while (received.length < count) {
      received.push(...(await ring.receiveBatch()));
      const [untouched, handled, total] = await both.read();
      expect([untouched, total]).toEqual([7n, triangle(Number(handled))]);
      expect(handled).toBeGreaterThanOrEqual(received.length);
    }
    await sending;
    expect(received).toEqual([...range(count, 1)].map(triangle));

    both.fill(100);
    await gpu.finish();
    await ring.send(5);
    expect(await ring.receive()).toBe(105n);
  });
});

// A small machine runs persistent rings of one group above, and only PoCL can be given more threads than cores.
test.if(platformName === "Portable Computing Language" && !FITS_THREE_GROUPS)(
  "several persistent groups deliver too",
  () => {
    const { exitCode, stderr } = Bun.spawnSync(
      [process.execPath, "test", import.meta.path, "-t", "over (svm|secondQueue) (any mix|full queues)"],
      { env: { ...process.env, POCL_MAX_PTHREAD_COUNT: "4" }, timeout: 150_000 },
    );
    expect(`${stderr}`).toMatch(/^ 4 pass$/m);
    expect(exitCode).toBe(0);
  },
);
