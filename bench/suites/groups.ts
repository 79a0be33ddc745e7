import { createSubDevices, type Device, deviceInfo, selectDevices, unwrap } from "bun-opencl";
import { type ComputeDevice, openGroup } from "bun-opencl/compute";
import type { Bench, Suite } from "../harness/bench.ts";
import { equalTo } from "../harness/data.ts";
import { timed } from "../harness/race.ts";

// Each item steps a linear congruential generator, so the host can check them all without doing their work.
const SOURCE = `
  kernel void churn(uint start, uint multiplier, uint steps, global uchar* out) {
    uint x = start + get_global_id(0);
    for (uint i = 0; i < steps; i++) x = x * multiplier + 1;
    out[get_global_id(0)] = x >> 24;
  }`;
const MULTIPLIER = 1664525;
const LOCAL = 64;

function expected(length: number, steps: number): Uint8Array {
  let [scale, shift] = [1, 0];
  for (let i = 0; i < steps; i++) [scale, shift] = [Math.imul(scale, MULTIPLIER), Math.imul(shift, MULTIPLIER) + 1];
  return new Uint8Array(length).map((_, item) => (Math.imul(item, scale) + shift) >>> 24);
}

interface Workload {
  title: string;
  devices: Device[];
  length: number;
  /** The items get costlier until the first device alone takes this long: drivers differ tenfold. */
  aloneMs: number;
  speedAtLeast: number;
}

/** The rival is the first device with no group in its way: one launch and one read. */
async function raceGroup(bench: Bench, { title, devices, length, aloneMs, speedAtLeast }: Workload): Promise<void> {
  using group = openGroup({ devices });
  using program = await group.compile(SOURCE);
  const first = group.gpus[0] as ComputeDevice;
  const [together, alone] = [new Uint8Array(length), new Uint8Array(length)];
  let itemsOnFirst = 0;
  let steps = 256;

  async function churn(gpu: ComputeDevice, start: number, count: number, into: Uint8Array): Promise<void> {
    using out = gpu.empty("uchar", count);
    program.on(gpu).kernels.churn({ start, multiplier: MULTIPLIER, steps, out }, { global: count, local: LOCAL });
    await out.read(into.subarray(start, start + count));
  }

  function runTogether(): Promise<unknown> {
    itemsOnFirst = 0;
    return group.run({ length, multipleOf: LOCAL }, ({ gpu, start, count }) => {
      if (gpu === first) itemsOnFirst += count;
      return churn(gpu, start, count, together);
    });
  }

  const runAlone = () => churn(first, 0, length, alone);
  await runAlone();
  const { time } = timed({ run: runAlone, result: () => alone });
  while (1000 * (await time(1)) < aloneMs) steps *= 2;

  const target = { speedAtLeast };
  await bench.race({
    title,
    rounds: 7,
    repeats: 1,
    work: (length * steps) / 1e9,
    unit: "G steps/s",
    ours: { run: runTogether, result: () => together },
    rivals: {
      "the first alone": { run: runAlone, result: () => alone, gpu: target, cpu: target },
    },
    check: equalTo(expected(length, steps)),
  });
  bench.figure(`${title}, done by the first`, (100 * itemsOnFirst) / length, "%");
}

function cpu(): Device | undefined {
  const found = selectDevices({ type: "cpu" });
  return found.ok ? found.value[0] : undefined;
}

export default {
  async "two equal devices"(bench) {
    const title = "two devices of one core each";
    const whole = cpu();
    const halves = whole && createSubDevices(whole, { counts: [1, 1] });
    if (!halves?.ok) return bench.note(`${title} is left out`, "there is no CPU device that splits in two");
    await raceGroup(bench, { title, devices: halves.value, length: 2 ** 15, aloneMs: 200, speedAtLeast: 1.7 });
  },

  async "a GPU beside a CPU"(bench) {
    const beside = cpu();
    if (!bench.onGpu || !beside) return bench.note("a GPU beside a CPU is left out", "it needs one of each");
    const title = `a GPU beside ${unwrap(deviceInfo(beside)).maxComputeUnits} CPU cores`;
    await raceGroup(bench, {
      title,
      devices: [bench.device, beside],
      length: 2 ** 24,
      aloneMs: 100,
      speedAtLeast: 0.95,
    });
  },
} satisfies Suite;
