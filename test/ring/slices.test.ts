import { describe, expect, test } from "bun:test";
import { join } from "node:path";
import { firstBudget, nextBudget } from "../../src/ring/budget.ts";
import { launch } from "../../src/ring/index.ts";
import { TRANSPORTS as TABLE } from "../../src/ring/link.ts";
import { info } from "../support/device.ts";
import { deviceForFile, expectRefusal, isOclgrind, launchOver, range, TRANSPORTS } from "./support.ts";

const gpu = deviceForFile();
const ECHO = { message: "uint", reply: "uint", handler: "emit(message);" };
const PERSISTENT = TRANSPORTS.filter((name) => name !== "sameQueue");

test("a budget grows towards half a slice, and shrinks only after an overrun", () => {
  const budget = { ...firstBudget(10), tiles: 100 };
  const tilesAfter = (used, elapsed) => nextBudget(budget, used, elapsed).tiles;
  expect(tilesAfter(100, 1)).toBe(500);
  expect(tilesAfter(100, 0)).toBe(1600);
  expect(tilesAfter(1, 9)).toBe(100);
  expect(tilesAfter(0, 50)).toBe(100);
  expect(tilesAfter(100, 50)).toBe(10);
  expect(tilesAfter(1, 5000)).toBe(1);
});

test("the best transport is chosen", async () => {
  await using ring = await launch(gpu, ECHO);
  const isOneCore = info.deviceType === "cpu" && info.maxComputeUnits === 1;
  expect(ring.status().transport).toBe(isOneCore ? "sameQueue" : TRANSPORTS[0]);
});

// Oclgrind runs a kernel on the calling thread.
test.skipIf(PERSISTENT.length === 0)("a transport that does not deliver fails its handshake", async () => {
  const transport = TABLE[PERSISTENT[0]];
  const { open } = transport;
  // As with mapped memory on NVIDIA, nothing crosses while the kernel runs.
  transport.open = TABLE.sameQueue.open;
  try {
    await using ring = await launch(gpu, ECHO);
    expect(ring.status().transport).not.toBe(PERSISTENT[0]);
    await ring.send(4);
    expect(await ring.receive()).toBe(4);
  } finally {
    transport.open = open;
  }
});

test("a grid that cannot all run at once is event-driven, and is refused as persistent", async () => {
  const options = { ...ECHO, grid: 1024, block: info.deviceType === "gpu" ? 512 : 1 };
  await expectRefusal(
    launch(gpu, { ...options, mode: "persistent", grid: info.deviceType === "gpu" ? 1024 : info.maxComputeUnits + 1 }),
    /cannot keep a grid of \d+ running/,
    "Unsupported",
  );
  await using ring = await launch(gpu, options);
  expect(ring.status().mode).toBe("eventDriven");
  await ring.sendBatch(range(3000));
  expect(await ring.drain()).toEqual(range(3000));
});

describe.each(PERSISTENT)("over %s", (transport) => {
  test("one launch serves many round trips", async () => {
    await using ring = await launchOver(transport, gpu, { ...ECHO, sliceMs: 1000 });
    for (let message = 0; message < 200; message++) {
      await ring.send(message);
      expect(await ring.receive()).toBe(message);
    }
    await ring.deactivate();
    expect(ring.metrics().slices).toBeLessThan(20);
  });
});

describe.each(TRANSPORTS)("over %s", (transport) => {
  test("a backlog is cut into slices, even while the host is blocked, and an idle ring leaves the device", async () => {
    using done = gpu.zeros("uint", 2);
    const count = isOclgrind ? 200 : 2000;
    await using ring = await launchOver(transport, gpu, {
      message: "uint",
      state: { done },
      sliceMs: 2,
      handler:
        "uint x = done[1]; for (uint i = 0; i < message; i++) x = (x ^ x >> 15) * 2654435761u + 1; done[1] = x; done[0]++;",
    });
    const backlog = new Uint32Array(count).fill(isOclgrind ? 100 : info.deviceType === "gpu" ? 10_000 : 50_000);
    await ring.sendBatch(backlog);
    await ring.drain();
    expect(ring.metrics().slices).toBeGreaterThan(10);

    // No JavaScript runs during a blocking read, so the slice before it must end by itself.
    const sending = ring.sendBatch(backlog);
    expect(done.readSync()[0]).toBeLessThan(1.5 * count);
    await sending;
    await ring.drain();
    expect(done.readSync()[0]).toBe(2 * count);

    const { slices } = ring.metrics();
    await Bun.sleep(50);
    expect(ring.metrics().slices).toBe(slices);
  });
});

describe("a host that ends", () => {
  const source = (path) => JSON.stringify(join(import.meta.dir, "../../src", path));
  const run = (ending) => {
    const script = `
      import { open } from ${source("compute/index.ts")};
      import { launch } from ${source("ring/index.ts")};
      const ring = await launch(open({ cache: false }), ${JSON.stringify({ ...ECHO, sliceMs: 1000 })});
      for (const message of [1, 2, 3]) await ring.send(message), console.log(await ring.receive());
      ${ending}`;
    const { exitCode, stdout } = Bun.spawnSync([process.execPath, "-e", script], { timeout: 100_000 });
    return [exitCode, stdout.toString()];
  };

  test("is not held open by a ring that it forgot, even with a receive waiting", () => {
    expect(run("ring.receive();")).toEqual([0, "1\n2\n3\n"]);
  });

  test("exits cleanly under a running kernel", () => {
    expect(run("ring.send(4); process.exit(0);")).toEqual([0, "1\n2\n3\n"]);
  });
});
