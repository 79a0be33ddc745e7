/** The work that several suites measure, each through its own layer of the package. */
import {
  type Buffer,
  buildProgram,
  createBuffer,
  createKernel,
  createProgram,
  enqueueKernel,
  type Kernel,
  readBufferI32,
  setArgBuffer,
  setArgFloat,
  setArgInt,
  unwrap,
  writeBufferF32,
} from "bun-opencl";
import type { Bench } from "./harness/bench.ts";
import { equalTo } from "./harness/data.ts";
import { KERNELS_PATH } from "./harness/peer.ts";
import type { Local } from "./harness/race.ts";

export const KERNELS = await Bun.file(KERNELS_PATH).text();

export function kernelOf({ context, device }: Bench, name: string, source = KERNELS): Kernel {
  using program = unwrap(createProgram(context, source));
  unwrap(buildProgram(program, [device]));
  return unwrap(createKernel(program, name));
}

/** An output starts as this, so that one that nobody wrote fails its check. */
export const poison = (length: number) => new Float32Array(length).fill(Number.NaN);

export function bufferOf({ context, queue }: Bench, data: Float32Array): Buffer {
  const buffer = unwrap(createBuffer(context, data.byteLength));
  unwrap(writeBufferF32(queue, buffer, data));
  return buffer;
}

/** So few work-items that a launch is all overhead. */
export const CHAIN_LENGTH = 64;

/** What `launches` links of the chain in kernels.cl leave behind. */
export function chainAfter(launches: number): Uint32Array {
  return new Uint32Array(CHAIN_LENGTH).map((_, value) => {
    for (let step = 0; step < launches; step++) value = (Math.imul(value, 3) + step + (step % 7)) | 0;
    return value;
  });
}

/** The chain through the functional API. An even number of launches ends in the buffer that `result` reads. */
export function chain(bench: Bench) {
  const { queue } = bench;
  const kernel = kernelOf(bench, "link");
  const x = bufferOf(bench, poison(CHAIN_LENGTH));
  const y = bufferOf(bench, poison(CHAIN_LENGTH));
  return {
    launch(step: number): void {
      unwrap(setArgInt(kernel, 0, step));
      unwrap(setArgFloat(kernel, 1, step % 7));
      unwrap(setArgBuffer(kernel, 2, step & 1 ? y : x));
      unwrap(setArgBuffer(kernel, 3, step & 1 ? x : y));
      unwrap(enqueueKernel(queue, kernel, [CHAIN_LENGTH]));
    },
    result: () => unwrap(readBufferI32(queue, x, CHAIN_LENGTH)),
    [Symbol.dispose](): void {
      for (const handle of [kernel, x, y]) handle[Symbol.dispose]();
    },
  };
}

/** Launches in a round. Rounds are many and short, as a launch's time drifts by more than the 5% being measured. */
export const LAUNCHES = 500;

/**
 * Races `ours`, which launches the chain, twice. JavaScriptCore reaches its last tier only after 100,000 or so,
 * and `warmUp` makes several times as many in between.
 */
export async function raceLaunches(bench: Bench, title: string, ours: Local, warmUp: () => unknown): Promise<void> {
  const race = {
    repeats: LAUNCHES,
    job: { name: "launch", size: CHAIN_LENGTH },
    ours,
    check: equalTo(chainAfter(LAUNCHES)),
  };
  await bench.race({ ...race, title: `${title}, the first 25,000`, rounds: 45, rivals: { C: { peer: "c" } } });
  await warmUp();
  await bench.race({
    ...race,
    title: `${title}, warmed up`,
    rounds: 80,
    rivals: {
      C: { peer: "c", gpu: { timeAtMost: 1.05 } },
      "C, own process": { peer: "cProgram" },
      PyOpenCL: { peer: "pyopencl", gpu: { timeAtMost: 1 } },
    },
  });
}
