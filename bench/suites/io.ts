// Loading files that are in the system's cache: against cupy.load on a GPU, and elsewhere against np.load.

import { mkdtempDisposableSync, truncateSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { ScalarName } from "bun-opencl";
import { DeviceArray } from "bun-opencl/compute";
import { load, save } from "bun-opencl/io";
import { agreesWith } from "../arrays/race.ts";
import type { Bench, Suite } from "../harness/bench.ts";
import { runBun } from "../harness/child.ts";
import { PYTHON } from "../harness/peer.ts";
import { measureStall } from "../harness/stall.ts";

const temporaryFolder = () => mkdtempDisposableSync(join(tmpdir(), "bun-opencl-bench-"));

/** Element `i` of every file. It compresses about as well as measurements do. */
const VALUES = "(np.arange(n, dtype=np.uint32) * np.uint32(2654435761) >> 16).astype(np.float32)";
const valueAt = (i: number) => Math.imul(i, 2654435761) >>> 16;
/** Every so many elements of the last array are compared. */
const STEP = 61;

interface Case {
  /** Python that writes `x`, of `n` floats, to `path`. */
  readonly write: string;
  /** What the peer evaluates, to the last array. `xp` is its library. */
  readonly theirs: string;
  readonly extension: "npy" | "npz";
  readonly parts?: number;
  readonly mebibytes: readonly [gpu: number, cpu: number];
  readonly target?: number;
}

async function race(bench: Bench, title: string, { write, theirs, extension, parts = 1, mebibytes, target }: Case) {
  using folder = temporaryFolder();
  const path = join(folder.path, `file.${extension}`);
  const length = bench.pick(...mebibytes) * 2 ** 18;
  const prelude = `import numpy as np\npath, n, parts = ${JSON.stringify(path)}, ${length}, ${parts}\n`;
  await Bun.$`${PYTHON} -c ${`${prelude}x = ${VALUES}\n${write}`}`;

  let loaded: DeviceArray<ScalarName> | (Record<string, DeviceArray<ScalarName>> & Disposable) | undefined;
  async function loadAgain() {
    loaded?.[Symbol.dispose]();
    loaded = await load(bench.gpu, path);
    await bench.gpu.finish();
  }
  const last = () =>
    (loaded instanceof DeviceArray ? loaded : Object.values(loaded ?? {}).at(-1)) as DeviceArray<"float">;
  const peer = bench.pick("cupy", "numpy");
  const job = { inputs: {}, setup: `${prelude}xp = ${peer}`, expression: theirs, dtype: "float32", step: STEP };
  const first = length - length / parts;
  await bench.race({
    title: `${title} (${length / 2 ** 18} MiB)`,
    work: (4 * length) / 1e9,
    unit: "GB/s",
    rounds: 3,
    repeats: 1,
    job: { name: "", size: 0 },
    ours: { run: loadAgain, result: () => last().reshape(-1).slice(0, undefined, { step: STEP }).readSync() },
    rivals: {
      [bench.pick("cupy.load", "np.load")]: {
        peer,
        job: Buffer.from(JSON.stringify(job)).toBase64(),
        gpu: target === undefined ? undefined : { speedAtLeast: target },
      },
    },
    check: agreesWith(
      Float32Array.from({ length: Math.ceil(length / parts / STEP) }, (_, i) => valueAt(first + i * STEP)),
      0,
    ),
  });
  await measureStall(bench, title, loadAgain, 20);
  loaded?.[Symbol.dispose]();
}

const ONE = { extension: "npy", theirs: "xp.load(path)", target: 2 } as const;
const SEVERAL = {
  extension: "npz",
  theirs: `(lambda file: [file[f"arr_{at}"] for at in range(parts)][-1])(xp.load(path))`,
} as const;

const CASES: Record<string, Case> = {
  "a .npy": { ...ONE, write: "np.save(path, x)", mebibytes: [1024, 256] },
  "a small .npy": { ...ONE, write: "np.save(path, x)", mebibytes: [32, 32] },
  "a .npy in Fortran order": {
    ...ONE,
    write: "np.save(path, np.asfortranarray(x.reshape(4096, -1)))",
    mebibytes: [256, 64],
  },
  "a big-endian .npy": {
    ...ONE,
    write: 'np.save(path, x.astype(">f4"))',
    theirs: 'xp.asarray(np.load(path).astype("f4"))',
    mebibytes: [256, 64],
  },
  "a .npz of 128 arrays": {
    ...SEVERAL,
    write: "np.savez(path, *np.split(x, parts))",
    parts: 128,
    mebibytes: [256, 128],
    target: 2,
  },
  "a compressed .npz": {
    ...SEVERAL,
    write: "np.savez_compressed(path, *np.split(x, parts))",
    parts: 8,
    mebibytes: [16, 16],
  },
};

export default {
  ...Object.fromEntries(
    Object.entries(CASES).map(([title, each]) => [title, (bench: Bench) => race(bench, title, each)]),
  ),

  "6 GiB"(bench) {
    using folder = temporaryFolder();
    const [path, count, byteSize] = [join(folder.path, "large.safetensors"), 6, 2 ** 30];
    const tensor = (at: number) => ({
      dtype: "F32",
      shape: [byteSize / 4],
      data_offsets: [at * byteSize, (at + 1) * byteSize],
    });
    const header = JSON.stringify({ ...Array.from({ length: count }, (_, at) => tensor(at)) });
    writeFileSync(
      path,
      Buffer.concat([new Uint8Array(BigUint64Array.of(BigInt(header.length)).buffer), Buffer.from(header)]),
    );
    // The data is a hole, which takes no room on the disk.
    truncateSync(path, 8 + header.length + count * byteSize);
    const { peakMiB, addedMiB, stallMs, seconds } = JSON.parse(
      runBun([join(import.meta.dir, "../io/peak-memory.ts"), path]),
    );
    const title = "loading 6 GiB in a new process";
    bench.figure(title, seconds, "s");
    bench.figure(`${title}: most host memory`, peakMiB, "MiB", { atMost: 512 });
    bench.figure(`${title}: of that, added by the load`, addedMiB, "MiB");
    bench.figure(`${title}: longest stall of the event loop`, stallMs, "ms", { atMost: bench.pick(20) });
  },

  async saving(bench) {
    using folder = temporaryFolder();
    using x = bench.gpu.zeros("float", 2 ** 25);
    for (const extension of ["npz", "safetensors"]) {
      await measureStall(
        bench,
        `saving 128 MiB as .${extension}`,
        () => save(join(folder.path, `x.${extension}`), { x }),
        20,
      );
    }
  },
} satisfies Suite;
