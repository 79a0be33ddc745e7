import { expect, test } from "bun:test";
import { quirksOf } from "../../../src/core/device/device.ts";
import { CL } from "../../../src/ffi/constants.ts";
import { device } from "../../support/device.ts";
import { answerText, standInDrivers } from "../../support/stand-in.ts";

// The real driver under Apple's name, with the faults that other projects report of Apple's.

const driverWith = standInDrivers();
/** Under another name, the real driver still needs its own workarounds. */
const quirks = Object.fromEntries(Object.entries(quirksOf(device)).filter(([, isOn]) => isOn));
const env = { BUN_OPENCL_PLATFORM: "", BUN_OPENCL_DEVICE: "" };
const AS_APPLE = { clGetPlatformInfo: { before: answerText(CL.PLATFORM_NAME, "Apple") } };

test("fills ask for an event, without which they would not happen, and release it", async () => {
  const run = driverWith({
    ...AS_APPLE,
    globals: "static long unreleased;",
    clEnqueueFillBuffer: { before: "if (!a8) return 0;", after: "unreleased = *(long*)a8;" },
    clEnqueueFillImage: { before: "if (!a7) return 0;", after: "unreleased = *(long*)a7;" },
    clReleaseEvent: "if (a0 == unreleased) unreleased = 0;",
    clEnqueueReadBuffer: 'if (unreleased) fault("leak");',
  });
  const work = async (_, root) => {
    const gpu = (await import(`${root}/compute/index.ts`)).open({ cache: false });
    gpu.array("int", [5])[Symbol.dispose]();
    const image = gpu.image({ width: 1, height: 1, data: Uint8Array.of(9, 9, 9, 9) });
    image.fill([1, 1, 1, 1]);
    return [gpu.zeros("int", 1).readSync()[0], image.readSync()[0]];
  };
  expect(await run(work, { env, quirks })).toEqual([0, 255]);
  expect(await run(work, { env, quirks: { ...quirks, fillsNeedEvent: false } })).toEqual([5, 9]);
});

test.each([
  ["Apple M2", 1_000_000],
  ["AMD Radeon Pro 5500M", 24_000],
])("24,000 ticks of %s are %d ns, in events and in profiles", async (name, nanoseconds) => {
  const run = driverWith({
    ...AS_APPLE,
    clGetDeviceInfo: {
      before: answerText(CL.DEVICE_NAME, name),
      after: `if ((int)a1 == ${CL.DEVICE_TYPE} && a3) *(long*)a3 = ${CL.DEVICE_TYPE_GPU};`,
    },
    clGetEventProfilingInfo: `if (a3) *(long*)a3 = (int)a1 == ${CL.PROFILING_COMMAND_END} ? 27000 : 3000;`,
  });
  const work = async (cl, root) => {
    const gpu = (await import(`${root}/compute/index.ts`)).open({ cache: false, profiling: true });
    const buffer = cl.createBuffer(gpu.context, 4).value;
    const event = cl.fillBuffer(gpu.queue, buffer, Int32Array.of(1), { event: true }).value;
    const { commands } = await gpu.profile();
    const { start, end } = cl.eventProfile(event).value;
    return [Number(end - start), Math.round(1e6 * commands.at(-1).durationMs)];
  };
  expect(await run(work, { env, quirks })).toEqual([nanoseconds, nanoseconds]);
});
