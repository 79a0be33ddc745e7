import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Absent } from "../harness/build.ts";
import { bytesOf } from "../harness/data.ts";
import { PYTHON } from "../harness/peer.ts";
import { SHA_K } from "./kernels.ts";
import type { Workload } from "./workloads.ts";

/** The seconds of one launch of a kernel in Numba, in a process of its own. Its output is checked. */
export function timeInNumba(name: string, workload: Workload, outBytes: number): number {
  const { type, repeats, scalars, inputs, launch, check } = workload;
  const folder = mkdtempSync(join(tmpdir(), "bun-opencl-numba-"));
  try {
    for (const [input, data] of Object.entries(inputs)) writeFileSync(join(folder, input), bytesOf(data));
    const job = {
      name,
      folder,
      type,
      repeats,
      outBytes,
      ...launch,
      scalars: Object.values(scalars),
      inputs: Object.keys(inputs),
      roundConstants: SHA_K,
    };
    const python = Bun.which(PYTHON);
    if (python === null) throw new Absent("there is no Python");
    const { exitCode, stdout, stderr } = Bun.spawnSync([
      python,
      join(import.meta.dir, "numba_kernels.py"),
      JSON.stringify(job),
    ]);
    if (/No module named/.test(String(stderr))) throw new Absent("Numba is not installed");
    if (exitCode !== 0) throw new Error(String(stderr));
    check(new Uint8Array(readFileSync(join(folder, "out"))));
    return Number(String(stdout));
  } finally {
    rmSync(folder, { recursive: true });
  }
}
