// Asked for a binary, PoCL generates code for every kernel, launched or not, which can take minutes. So on PoCL a new
// cache entry has no binary. It is built from source again, which PoCL's own cache answers in about 50 ms.
//
// A binary loads in 3 ms, so it is added when the process exits, if its cost is known to be small: every kernel has
// been launched, and so generated once already, or the package wrote the program.

import { builtProgram, deadServerFinder, ifNothingRuns } from "../../core/internal.ts";
import {
  buildProgram,
  createContext,
  createProgram,
  type Device,
  getProgramBinaries,
  type Program,
  unwrap,
} from "../../index.ts";
import { isGenerated } from "../../layout/index.ts";
import { attempt } from "../../result.ts";
import { type CacheEntry, encodeEntry } from "./cache-entry.ts";
import type { DiskCache } from "./disk-cache.ts";
import type { BuildInput } from "./source.ts";

const MOST_DEFERRED = 256;
/** No further binary is started after this. A later process adds the rest. */
const EXIT_BUDGET_MS = 3000;
/** Queued commands get this long to end. After that, the process exits without adding any. */
const WORK_WAIT_MS = 250;

/** It holds no program, so that the user's are freed as usual. */
interface Deferred {
  readonly cache: DiskCache;
  readonly key: string;
  readonly entry: CacheEntry;
  readonly input: BuildInput;
  readonly device: Device;
  readonly kernels: readonly string[];
  readonly launched: ReadonlySet<string>;
}

const deferred: Deferred[] = [];

export function deferBinary(program: Program, build: Pick<Deferred, "cache" | "key" | "entry" | "input">): void {
  const state = builtProgram(program);
  const [device] = state.builtFor;
  // A remote device whose server has died would keep the process from ending.
  if (device === undefined || deadServerFinder(device) || deferred.length === MOST_DEFERRED) return;
  if (deferred.length === 0) process.prependOnceListener("exit", atExit);
  deferred.push({ ...build, device: device.handle, kernels: state.kernelNames(), launched: state.launched });
}

function atExit(exitCode: number): void {
  if (exitCode === 0) ifNothingRuns(WORK_WAIT_MS, addBinaries);
}

function addBinaries(): void {
  const deadline = performance.now() + EXIT_BUDGET_MS;
  const added = new Set<string>();
  for (const build of deferred) {
    if (performance.now() > deadline) return;
    const { cache, key, input, kernels, launched } = build;
    const isCheap = isGenerated(input.text) || kernels.every((name) => launched.has(name));
    if (!isCheap || added.has(key) || !cache.has(key)) continue;
    added.add(key);
    attempt(() => addBinary(build));
  }
}

function addBinary({ cache, key, entry, input, device }: Deferred): void {
  using context = unwrap(createContext([device]));
  using program = unwrap(createProgram(context, input.text));
  unwrap(buildProgram(program, [device], input.options));
  builtProgram(program).setParameters(entry.parameters);
  for (const { bytes } of unwrap(getProgramBinaries(program))) cache.set(key, encodeEntry({ ...entry, binary: bytes }));
}
