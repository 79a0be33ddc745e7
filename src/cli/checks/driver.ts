// Checks of what the library takes on trust from a driver.

import { open } from "../../compute/index.ts";
import type { Check } from "./trial.ts";

const SPIN = `kernel void spin(uint rounds, global uint* x) {
  uint value = x[0];
  for (uint i = 0; i < rounds; i++) value = (value ^ (value >> 7)) * 1664525u + i;
  x[0] = value;
}`;

/** Long enough that the cost of a launch is lost in it, and far short of a display's watchdog. */
const SPIN_MS = 20;

const COUNT = `kernel void count(global uint* visits, global uint* total) {
  visits[get_global_id(0)] += 1;
  atomic_inc(total);
}`;

export const DRIVER_CHECKS = {
  transfers: {
    types: ["uint"],
    takes: [],
    async run(trial) {
      const { gpu } = trial;
      // The last is past the size at which a transfer is cut into pieces.
      for (const length of [1, 1001, 32 * trial.length]) {
        const data = Uint32Array.from({ length }, (_, i) => Math.imul(i + 1, 0x9e3779b9));
        const x = gpu.array(data);
        await trial.expect("write and readSync", x.readSync(), data);
        await x.writeAsync(data.reverse());
        await trial.expect("writeAsync and read", x, data);
        await trial.expect("read of a slice", x.slice(1), data.subarray(1));
        await trial.expect("copy", x.copy(), data);
        const pinned = gpu.hostArray("uint", length);
        await trial.expect("read into pinned memory", x.read(pinned), data);
        await trial.expect("write from pinned memory", gpu.empty("uint", length).write(pinned), data);
      }
    },
  },

  fills: {
    types: ["uchar", "short", "float", "uint"],
    takes: [],
    async run(trial) {
      const { gpu, type } = trial;
      for (const length of [3, 1001, 4 * trial.length]) {
        const [used] = trial.input(length);
        await trial.expect("fill", used.fill(7), Array(length).fill(7));
        used.slice(1, -1).fill(9);
        await trial.expect("fill of a slice", used, [7, ...Array(length - 2).fill(9), 7]);
        // The pool hands out the same block again, with its old contents.
        used.dispose();
        await trial.expect("zeros", gpu.zeros(type, length), Array(length).fill(0));
      }
    },
  },

  timers: {
    types: ["uint"],
    takes: [],
    async run(trial) {
      using gpu = open({ device: trial.gpu.device, profiling: true, cache: false });
      const { spin } = gpu.compile(SPIN).kernels;
      const x = gpu.zeros("uint", 1);
      const time = async (rounds: number) => {
        await gpu.profile({ reset: true });
        const start = performance.now();
        spin({ rounds, x }, { global: 1 });
        gpu.finishSync();
        const hostMs = performance.now() - start;
        return { hostMs, deviceMs: (await gpu.profile()).commands[0]?.durationMs ?? 0 };
      };
      // Whatever else the machine does can only add to the host's time, so the quickest run is the truest.
      const quickest = async (rounds: number) =>
        [await time(rounds), await time(rounds), await time(rounds)].reduce((a, b) => (a.hostMs < b.hostMs ? a : b));
      let run = await quickest(256);
      for (let rounds = 1024; run.hostMs < SPIN_MS && rounds < 2 ** 31; rounds *= 4) run = await quickest(rounds);
      const { hostMs, deviceMs } = run;
      if (deviceMs > hostMs / 4 && deviceMs < 1.2 * hostMs) return;
      throw new Error(`A kernel that took ${hostMs.toFixed(1)} ms was timed at ${deviceMs.toPrecision(3)} ms.`);
    },
  },

  launches: {
    types: ["uint"],
    takes: ["uint"],
    async run(trial) {
      const { gpu, length } = trial;
      const [visits, total] = [gpu.array(new Uint32Array(length + 1)), gpu.array(new Uint32Array(1))];
      gpu.compile(COUNT).kernels.count({ visits, total }, { global: length });
      await trial.expect("visits to each element", visits, [...Array(length).fill(1), 0]);
      await trial.expect("atomic count", total, length);
    },
  },
} satisfies Record<string, Check>;
