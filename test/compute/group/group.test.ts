import { afterAll, describe, expect, test } from "bun:test";
import { cpSync, statSync, writeFileSync } from "node:fs";
import * as fc from "fast-check";
import { openGroup } from "../../../src/compute/index.ts";
import * as cl from "../../../src/index.ts";
import { runSquares, SQUARES, squaresOf, tally } from "../../fixtures/squares.ts";
import { scratchFolder } from "../../support/cc.ts";
import { inChild } from "../../support/child.ts";
import { device, info, platformName } from "../../support/device.ts";
import { openForTests } from "../../support/gpu.ts";

/** One device opened twice is a group of two on any driver. */
const openPair = (options = {}) => openGroup({ devices: [device, device], cache: false, ...options });

const group = openPair();
const program = await group.compile(SQUARES);
afterAll(() => group.dispose());

const COMPUTE = import.meta.resolve("../../../src/compute/index.ts");
const BOTH_RIGHT = { length: 1000, wrong: 0, worked: [true, true] };
const SECOND = `Device 1 (${info.name})`;

const rejection = (promise) =>
  promise.then(
    () => expect.unreachable("The promise resolved."),
    (error) => error,
  );

/** Stops a device as a hung kernel would, until the result is called. */
function stall(gpu) {
  const event = cl.unwrap(cl.createUserEvent(gpu.context));
  cl.unwrap(cl.enqueueBarrier(gpu.queue, { waitFor: [event] }));
  return () => {
    cl.unwrap(cl.setUserEventStatus(event, 0));
    cl.releaseEvent(event);
  };
}

/** Work that waits for the device, with no signal of its own, and gives its items. */
async function readItems({ gpu, start, count }) {
  using array = gpu.empty("int", 1);
  await array.read();
  return range(start, count);
}

const range = (start, count) => Array.from({ length: count }, (_, index) => start + index);

describe("run", () => {
  test("uses every device, and gives the results in order", async () => {
    expect(tally(group, await group.run({ length: 1000 }, squaresOf(program)))).toEqual(BOTH_RIGHT);
  });

  test("gives each item out once, within multipleOf and maxCount, one chunk to a device at a time", async () => {
    const sizes = [fc.nat(3000), fc.integer({ min: 1, max: 70 }), fc.nat(300)];
    const property = fc.asyncProperty(...sizes, async (length, multipleOf, extra) => {
      const maxCount = multipleOf + 20 + extra;
      const busy = new Set();
      const progress = [];
      const onProgress = (...told) => progress.push(told);
      const chunks = await group.run({ length, multipleOf, maxCount, onProgress }, async ({ gpu, start, count }) => {
        expect(busy.has(gpu)).toBe(false);
        busy.add(gpu);
        if (gpu === group.gpus[0]) await new Promise(setImmediate);
        busy.delete(gpu);
        return { start, count };
      });
      expect(chunks.flatMap(({ start, count }) => range(start, count))).toEqual(range(0, length));
      expect(chunks.filter(({ start, count }) => start % multipleOf || count < 1 || count > maxCount)).toEqual([]);
      expect(progress.length).toBe(chunks.length);
      expect(progress.at(-1)).toEqual(length > 0 ? [length, length] : undefined);
      expect(progress.every(([done], index) => done > (progress[index - 1]?.[0] ?? 0))).toBe(true);
    });
    await fc.assert(property, { seed: 1, numRuns: 40, examples: [[0, 1, 0]] });
  });

  test("gives the rest of the job to a device while the other is still busy with its first chunk", async () => {
    const release = stall(group.gpus[1]);
    const onProgress = (done) => done === 999 && release();
    const parts = await group.run({ length: 1000, onProgress }, squaresOf(program));
    expect(tally(group, parts)).toEqual(BOTH_RIGHT);
    expect(parts.filter(({ gpu }) => gpu === group.gpus[1]).length).toBe(1);
  });

  test("splits a range that no array could hold", async () => {
    const counts = await group.run({ length: 2 ** 52 }, ({ count }) => count);
    expect(counts.reduce((sum, count) => sum + count)).toBe(2 ** 52);
  });

  test("runs jobs side by side", async () => {
    const jobs = [1, 2, 3].map(() => group.run({ length: 1000 }, squaresOf(program)));
    for (const parts of await Promise.all(jobs)) expect(tally(group, parts)).toEqual(BOTH_RIGHT);
  });
});

describe("each", () => {
  test("keeps data on each device through a job, and collects it", async () => {
    using marks = await group.each((gpu) => gpu.zeros("uchar", 500));
    await group.run(
      { length: 500 },
      ({ gpu, start, count }) =>
        void marks
          .on(gpu)
          .slice(start, start + count)
          .fill(1),
    );
    const [first, second] = await group.each((gpu) => marks.on(gpu).read());
    expect([...first].map((mark, item) => mark + second[item])).toEqual(Array(500).fill(1));
    marks.dispose();
    expect([...marks].map((array) => array.disposed)).toEqual([true, true]);
  });

  test("names the device that fails, and disposes what the others made", async () => {
    using pair = openPair({ pool: { byteLimit: 1024 } });
    const error = await rejection(pair.each((gpu) => gpu.empty("uchar", gpu === pair.gpus[0] ? 8 : 2048)));
    expect(error).toMatchObject({ kind: "OutOfMemory", message: expect.stringContaining(`${SECOND}: No room`) });
    await new Promise(setImmediate);
    expect(pair.gpus[0].pool.stats()).toMatchObject({ usedBytes: 0, misses: 1 });
  });

  test("a program that does not compile keeps its log", async () => {
    using single = openGroup({ devices: [device], cache: false });
    const error = await rejection(single.compile("kernel void f() { unheardOf = 1; }"));
    expect(error).toMatchObject({ kind: "BuildError", log: expect.stringContaining("unheardOf") });
    expect(error.message).toStartWith("Device 0 (");
  });

  test("refuses a device of another group", () => {
    using stranger = openForTests();
    expect(() => program.on(stranger)).toThrow("expected a device of the group");
  });
});

describe("a device that fails", () => {
  /** Runs out of memory on the devices that `fails` picks. */
  const failing = (fails) => async (chunk) => {
    if (fails(chunk)) chunk.gpu.empty("uchar", 2 * info.maxMemAllocSize);
    return await readItems(chunk);
  };
  const onSecond = failing(({ gpu }) => gpu === group.gpus[1]);

  test("ends the job with an error that names it, calls off the others, and takes part in the next job", async () => {
    const signals = [];
    const work = (chunk) => (signals.push(chunk.signal) === 1 ? new Promise(() => {}) : onSecond(chunk));
    const error = await rejection(group.run({ length: 1000 }, work));
    expect(cl.isOpenCLError(error)).toBe(true);
    expect(error).toMatchObject({ kind: "OutOfMemory", message: expect.stringContaining(`${SECOND}: No room`) });
    expect(signals.map(({ aborted }) => aborted)).toEqual([true, false]);
    expect(tally(group, await group.run({ length: 1000 }, squaresOf(program)))).toEqual(BOTH_RIGHT);
  });

  test.each([1, 3])("on its chunk number %d has that chunk done by the others, with onDeviceError", async (nth) => {
    const reports = [];
    let [seen, done] = [0, 0];
    const options = {
      length: 5000,
      maxCount: 16,
      onDeviceError: (error, gpu) => reports.push([error.kind, group.gpus.indexOf(gpu)]),
      onProgress: (count) => {
        done = count;
      },
    };
    // The first device waits, so that the second is sure to get that far.
    const parts = await group.run(options, async (chunk) => {
      while (chunk.gpu === group.gpus[0] && reports.length === 0) await Bun.sleep(1);
      return failing(({ gpu }) => gpu === group.gpus[1] && ++seen === nth)(chunk);
    });
    expect(parts.flat()).toEqual(range(0, 5000));
    expect({ reports, seen, done }).toEqual({ reports: [["OutOfMemory", 1]], seen: nth, done: 5000 });
  });

  test("fails the job if it was the last", async () => {
    const reports = [];
    const job = group.run(
      { length: 10, onDeviceError: (error) => reports.push(error) },
      failing(() => true),
    );
    expect(await rejection(job)).toMatchObject({ kind: "OutOfMemory", message: expect.stringContaining(SECOND) });
    expect(reports.length).toBe(1);
  });

  test("is not what the caller's own errors are taken for", async () => {
    const mistake = new TypeError("mine");
    const raise = () => {
      throw mistake;
    };
    const onDeviceError = () => expect.unreachable();
    expect(await rejection(group.run({ length: 10, onDeviceError }, raise))).toBe(mistake);
    expect(await rejection(group.run({ length: 10, onDeviceError, onProgress: raise }, readItems))).toBe(mistake);
    expect(await rejection(group.run({ length: 10, onDeviceError: raise }, onSecond))).toBe(mistake);
  });

  test("by not answering within timeoutMs is lost, its waits end, and later jobs go without it", async () => {
    using pair = openPair();
    const release = stall(pair.gpus[1]);
    const [reports, waits] = [[], []];
    const options = { length: 100, timeoutMs: 1000, onDeviceError: (error) => reports.push(error) };
    const parts = await pair.run(options, (chunk) => waits[waits.push(readItems(chunk)) - 1]);
    expect(parts.flat()).toEqual(range(0, 100));
    const message = `${SECOND} did not finish a chunk within 1000 ms, and has left the group.`;
    expect(reports).toMatchObject([{ kind: "DeviceLost", message }]);
    expect((await rejection(waits[1])).kind).toBe("Aborted");
    expect(new Set(await pair.run({ length: 100 }, ({ gpu }) => pair.gpus.indexOf(gpu)))).toEqual(new Set([0]));
    expect(() => pair.gpus[1].empty("int", 1)).toThrow("has been disposed");
    release();
  });
});

describe("aborting", () => {
  test("before the job starts nothing", async () => {
    const signal = AbortSignal.abort("enough");
    const never = () => expect.unreachable();
    expect(await rejection(group.run({ length: 10, signal }, never))).toMatchObject({
      kind: "Aborted",
      cause: "enough",
    });
    expect((await rejection(group.each(never, { signal }))).kind).toBe("Aborted");
  });

  test("from onProgress starts no more chunks, and leaves the group usable", async () => {
    const controller = new AbortController();
    let chunks = 0;
    const options = { length: 1000, signal: controller.signal, onProgress: () => controller.abort() };
    expect((await rejection(group.run(options, () => chunks++))).kind).toBe("Aborted");
    expect(tally(group, await group.run({ length: 1000 }, squaresOf(program)))).toEqual(BOTH_RIGHT);
    expect(chunks).toBe(2);
  });

  test("by a timer ends a job whose work never yields", async () => {
    const job = group.run({ length: 2 ** 52, maxCount: 1, signal: AbortSignal.timeout(20) }, () => {});
    expect((await rejection(job)).kind).toBe("Aborted");
  });

  test.each(["signal", "dispose"])(
    "by %s ends the wait for a stalled device, and frees all once it moves",
    async (how) => {
      const { value } = await inChild(
        async (cl, { compute, how }) => {
          const { openGroup } = await import(compute);
          const live = () => cl.unwrap(cl.liveHandleCount());
          const group = openGroup({ devices: [cl.unwrap(cl.selectDevice())] });
          const event = cl.unwrap(cl.createUserEvent(group.gpus[0].context));
          const controller = new AbortController();
          const job = group.run({ length: 10, signal: controller.signal }, ({ gpu }) => {
            cl.unwrap(cl.enqueueBarrier(gpu.queue, { waitFor: [event] }));
            setTimeout(() => (how === "signal" ? controller.abort() : group.dispose()), 10);
            return gpu.empty("int", 1).read();
          });
          const kind = await job.catch((error) => error.kind);
          const held = live();
          group.dispose();
          await Bun.sleep(50);
          const releasedEarly = held - live();
          cl.unwrap(cl.setUserEventStatus(event, 0));
          cl.releaseEvent(event);
          for (let tries = 0; tries < 1000 && live() > 0; tries++) await Bun.sleep(10);
          return { kind, releasedEarly, left: live() };
        },
        { input: { compute: COMPUTE, how } },
      );
      expect(value).toEqual({ kind: "Aborted", releasedEarly: 0, left: 0 });
    },
  );
});

describe("mistakes", () => {
  test.each([
    [{}, "length is undefined"],
    [{ length: -1 }, "length is -1"],
    [{ length: 1.5 }, "length is 1.5"],
    [{ length: 1, multipleOf: 0 }, "multipleOf is 0"],
    [{ length: 1, multipleOf: 8, maxCount: 4 }, "maxCount is 4; expected an integer from 8"],
    [{ length: 1, timeoutMs: 0 }, "timeoutMs is 0"],
    [{ length: 1, signal: {} }, "expected an AbortSignal"],
    [{ length: 1, onProgress: 1 }, "onProgress is 1"],
    [{ length: 1, onDeviceError: true }, "onDeviceError is true"],
    [{ length: 1, lenght: 1 }, '"lenght"'],
    [null, "options is null"],
  ])("run refuses %j", async (options, message) => {
    const error = await rejection(group.run(options, () => expect.unreachable()));
    expect(error).toMatchObject({ kind: "InvalidArgument", message: expect.stringContaining(message) });
  });

  test("run and each need a function", async () => {
    expect((await rejection(group.run({ length: 1 }))).message).toContain("work is undefined");
    expect((await rejection(group.each())).message).toContain("make is undefined");
  });

  test("openGroup refuses bad options", () => {
    expect(() => openGroup({ devices: [] })).toThrow("expected an array of at least 1");
    expect(() => openGroup({ devices: [device, group.gpus[0]] })).toThrow("devices[1] is");
    expect(() => openGroup({ devices: [device], type: "cpu" })).toThrow('type is "cpu"; expected none');
    expect(() => openGroup({ device })).toThrow('"device"');
    expect(() => openGroup({ name: "no such device" })).toThrow("No device matches");
  });

  test("a disposed group takes no work, and disposing it again is harmless", async () => {
    const pair = openPair();
    pair.dispose();
    pair.dispose();
    expect((await rejection(pair.run({ length: 1 }, readItems))).message).toContain("has been disposed");
    expect(Bun.inspect(pair)).toContain(`${info.name}, disposed`);
  });
});

describe("different devices", () => {
  /** Runs a job on every device that a new process with these variables sees. */
  async function onAllDevices(env) {
    const input = { compute: COMPUTE, squares: import.meta.resolve("../../fixtures/squares.ts") };
    const { value } = await inChild(
      async (_, { compute, squares }) => {
        const group = (await import(compute)).openGroup({ cache: false });
        const result = await (await import(squares)).runSquares(group, 1000);
        const distinct = (idOf) => new Set(group.gpus.map(idOf)).size;
        group.dispose();
        return { ...result, devices: distinct((gpu) => gpu.device), platforms: distinct((gpu) => gpu.info.platform) };
      },
      { input, env: { BUN_OPENCL_PLATFORM: "", BUN_OPENCL_DEVICE: "", ...env } },
    );
    return value;
  }

  const isPocl = platformName === "Portable Computing Language";
  test.if(isPocl)("two of PoCL", async () => {
    const result = await onAllDevices({ POCL_DEVICES: "pthread pthread", BUN_OPENCL_PLATFORM: platformName });
    expect(result).toEqual({ ...BOTH_RIGHT, devices: 2, platforms: 1 });
  });

  test.if(info.partitionProperties?.includes("counts") && info.maxComputeUnits > 1)("sub-devices", async () => {
    const devices = cl.unwrap(cl.createSubDevices(device, { counts: [1, 1] }));
    using halves = openGroup({ devices, cache: false });
    expect(halves.gpus.map((gpu) => gpu.info.maxComputeUnits)).toEqual([1, 1]);
    expect(await runSquares(halves, 1000)).toEqual(BOTH_RIGHT);
  });

  /** A run that is confined to one driver's library gets the system's drivers beside it. */
  function withSystemDrivers() {
    const library = process.env.OCL_ICD_VENDORS;
    if (isPocl || !library || !statSync(library).isFile()) return undefined;
    const folder = scratchFolder();
    cpSync("/etc/OpenCL/vendors", folder, { recursive: true });
    if (library.endsWith(".icd")) cpSync(library, `${folder}/under-test.icd`);
    else writeFileSync(`${folder}/under-test.icd`, `${library}\n`);
    return { OCL_ICD_VENDORS: folder };
  }

  const severalPlatforms = cl.unwrap(cl.getPlatforms()).length > 1 ? {} : withSystemDrivers();
  test.if(severalPlatforms !== undefined)("on two platforms, such as a GPU beside a CPU", async () => {
    const { platforms, devices, ...result } = await onAllDevices(severalPlatforms);
    expect(platforms).toBeGreaterThan(1);
    expect(result).toEqual({ ...BOTH_RIGHT, worked: Array(devices).fill(true) });
  });
});
