import { open } from "../../../../src/compute/index.ts";
import { must } from "../kit.ts";

// Something asks for a kernel's binary, as an exit does for the disk cache, while that kernel is running.

const SOURCE = `__attribute__((reqd_work_group_size(4, 1, 1))) kernel void spin(global uint* x, int rounds) {
  for (int i = 0; i < rounds; i++) x[get_global_id(0)] = x[get_global_id(0)] * 3 + 1;
}`;
const [way, directory] = process.argv.slice(2);
const gpu = open({ cache: { directory } });
const program = gpu.compile(SOURCE);
const x = gpu.zeros("uint", 4);
const launch = (rounds) => program.kernels.spin({ x, rounds }, { global: 4 });
/** Oclgrind runs nothing in the background, and interprets what it runs. */
const ROUNDS = gpu.info.name.includes("Oclgrind") ? 10 : 2e6;
const keepBusy = () => Array.from({ length: 200 }, () => launch(ROUNDS));
launch(1);
await gpu.finish();

if (way === "a Worker's exit" || way === "an exit beside a Worker") {
  const isBusy = Bun.isMainThread === (way === "a Worker's exit");
  const worker = Bun.isMainThread ? new Worker(import.meta.url, { argv: [way, directory] }) : undefined;
  worker?.addEventListener(isBusy ? "close" : "message", () => process.exit());
  while (isBusy) {
    keepBusy();
    if (!worker) postMessage("busy");
    await gpu.finish();
  }
} else if (way === "a released queue") {
  using queue = must.createQueue(gpu.context, gpu.device);
  must.setArgInt(program.kernels.spin.kernel, 1, ROUNDS);
  for (let count = 0; count < 200; count++) must.enqueueKernel(queue, program.kernels.spin.kernel, [4]);
} else {
  keepBusy();
  if (way === "process.exit") process.exit();
  if (way === "binary()") {
    program.binary();
    await gpu.finish();
  }
}
