// Needs PoCL-Remote 6.0, so plain `bun test` leaves it out. `scripts/dev drivers remote` runs it.
import { describe, expect, test } from "bun:test";
import { readFileSync, readlinkSync } from "node:fs";
import { join } from "node:path";
import { scratchFolder } from "../support/cc.ts";

const prefix = process.env.POCL_REMOTE_PREFIX;
if (!prefix)
  throw new Error("Set POCL_REMOTE_PREFIX to the folder that has bin/pocld, or use scripts/dev drivers remote.");

// PoCL-Remote 6.0 corrupts its caller's stack if an answer overtakes the thread that sent the request, which is common
// on loopback. On one processor, with no preemption on waking, the server cannot run until that thread is done.
const processor = /Cpus_allowed_list:\s*(\d+)/.exec(readFileSync("/proc/self/status", "utf8"))[1];
const IN_TURN = ["chrt", "--batch", "0", "taskset", "--cpu-list", processor];
const UNSHARE = ["unshare", "-n", ...(process.getuid() === 0 ? [] : ["--map-root-user"])];

/** Runs one of clients.ts against two new servers, in a network namespace that nothing else can reach. */
async function inCluster(name, input, devices = "remote remote") {
  const client = async (_, { path, name, ...input }) => {
    const value = await (await import(path))[name](input);
    // Time for the releases that were put off, which must not block either.
    await Bun.sleep(200);
    return value;
  };
  const request = {
    prefix,
    outerNamespace: readlinkSync("/proc/self/ns/net"),
    client: String(client),
    input: { ...input, name, path: join(import.meta.dir, "clients.ts") },
    devices,
  };
  const cluster = Bun.spawn([...IN_TURN, ...UNSHARE, process.execPath, join(import.meta.dir, "cluster.ts")], {
    stdin: Response.json(request),
  });
  const output = await cluster.stdout.text();
  expect(await cluster.exited).toBe(0);
  return JSON.parse(output);
}

const right = (...worked) => ({ length: 1000, wrong: 0, worked });
const DEAD = "DeviceLost: Device 1 is no longer available, and has left the group.";
const CUT_OFF = "DeviceLost: Device 0 was cut off when the server of device 1 died, and has left the group.";

test.each([
  ["remote remote", [true, true]],
  ["cpu remote remote", [false, true, true]],
])("a job runs on the devices %j, with resident data and the disk cache", async (devices, remote) => {
  const all = right(...remote.map(() => true));
  const result = await inCluster("healthy", { cache: scratchFolder() }, devices);
  expect(result).toEqual({ first: all, second: all, remote, cached: true, tableIntact: true });
});

describe.each([
  ["in mid-job", false],
  ["between jobs", true],
])("a server that dies %s", (_, whileIdle) => {
  const harm = { harm: "SIGKILL", whileIdle };

  test("fails the job with an error that names its device", async () => {
    expect((await inCluster("harmed", harm)).outcome).toBeOneOf([DEAD, CUT_OFF]);
  });

  test("takes the other server with it, so that onDeviceError cannot save the job", async () => {
    const { outcome, reports } = await inCluster("harmed", { ...harm, failOver: true });
    expect([outcome, ...reports].sort()).toEqual([CUT_OFF, DEAD]);
  });

  test("leaves the work to a local device, with onDeviceError", async () => {
    const result = await inCluster("harmed", { ...harm, failOver: true }, "cpu remote remote");
    const locally = right(false, false, true);
    expect(result).toEqual({ outcome: locally, reports: [CUT_OFF, DEAD], nextJob: locally });
  });
});

test("after a server has died unnoticed, the group can be disposed, and a new one is refused", async () => {
  expect(await inCluster("disposedAfterDeath", {})).toMatch(/^DeviceLost: .* Restart the process/);
});

describe("a server that stops answering in mid-job", () => {
  test("is no longer waited for after an abort", async () => {
    expect((await inCluster("harmed", { harm: "SIGSTOP", abort: true })).outcome).toStartWith("Aborted: ");
  });

  test("is lost after timeoutMs, and has its work done by the other", async () => {
    expect(await inCluster("harmed", { harm: "SIGSTOP", failOver: true, timeoutMs: 3000 })).toEqual({
      outcome: right(true, false),
      reports: ["DeviceLost: Device 1 did not finish a chunk within 3000 ms, and has left the group."],
      nextJob: right(true, false),
    });
  });
});
