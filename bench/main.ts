import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { deviceInfo, platformInfo, selectDevice, unwrap } from "bun-opencl";
import { build } from "./harness/build.ts";
import { runsCuda } from "./harness/peer.ts";
import { type Entry, format, type Report, summarize } from "./harness/report.ts";

/** Each is the file of that name in suites/. They run in this order. */
const SUITES: Record<string, string> = {
  core: "launches and saxpy through the functional API; memory",
  async: "awaiting a launch, and the cost of waiting",
  compute: "typed launches, the pool and the cache",
  transfers: "ordinary and pinned transfers of every size, and stalls of the event loop",
  io: "loading files, against cupy.load or NumPy; host memory and stalls of the event loop",
  cache: "the time to a first result, with and without the disk cache",
  startup: "process start to the first sum, cold and warm; the first hundred small calls and scopes",
  algorithms: "each algorithm against its peers, by length, and against a plain loop",
  shapes: "reductions along axes, broadcasts and slices, against PyTorch and CuPy or a plain loop",
  fusion: "programs of several calls in a scope, against torch.compile, jax.jit and the same calls alone",
  axes: "stencils with a border, and pad, against the same",
  math: "each function of Math, against CuPy, or NumPy and a plain loop",
  scans: "scan, filter and histogram by layout, against PyTorch and CuPy or a plain loop",
  sorting: "sort, argsort and topK by shape and axis, against the same",
  indexing: "take, scatter, group-by and their kin, against the same",
  sweep: "each algorithm from 10^3 to 10^8 elements of 8, 32 and 64 bits, against PyTorch",
  matrices: "products by shape and type, against the same",
  statistics: "variance, median, covariance and their kin, against PyTorch and CuPy, or NumPy",
  linalg: "solvers and decompositions, of batches and of large matrices, against the same",
  sparse: "sparse products, building and solvers, against CuPy and PyTorch, or SciPy",
  fft: "Fourier transforms, against cuFFT through PyTorch, or NumPy",
  signal: "filters, resampling, geometry and label, against CuPy and PyTorch, or SciPy and Pillow",
  functions: "kernels written as functions, against the same in OpenCL C",
  ring: "round trips and batches through a ring kernel",
  groups: "one job on two equal devices, and on a GPU beside a CPU",
  npbench: "programs from NPBench, against CuPy, PyTorch and torch.compile, or NumPy",
  examples: "each example against CuPy or NumPy, and plain Bun; the search service under load",
};

const USAGE = `Usage: bun run bench [SUITE...] [--only PATTERN] [--json FILE]

${Object.entries(SUITES)
  .map(([name, subject]) => `  ${name.padEnd(12)}${subject}`)
  .join("\n")}

--only keeps the measurements whose names match a regular expression.
BUN_OPENCL_PLATFORM and BUN_OPENCL_DEVICE choose the device. PYTHON names the interpreter that has the peers.
The exit code is 1 after a wrong result or a crash. A missed target is printed, and is no failure.`;

function parseCommand() {
  try {
    const { values, positionals } = parseArgs({
      options: { only: { type: "string" }, json: { type: "string" }, help: { type: "boolean", short: "h" } },
      allowPositionals: true,
    });
    const unknown = positionals.find((name) => !Object.hasOwn(SUITES, name));
    if (unknown !== undefined) throw new Error(`There is no suite "${unknown}".`);
    return {
      ...values,
      only: new RegExp(values.only ?? "").source,
      names: positionals.length > 0 ? positionals : Object.keys(SUITES),
    };
  } catch (error) {
    console.error(`${(error as Error).message}\n\n${USAGE}`);
    process.exit(2);
  }
}

async function runSuite(name: string, exchangePath: string, record: (entry: Entry) => void): Promise<void> {
  const child = Bun.spawn([process.execPath, join(import.meta.dir, "harness/run-suite.ts"), name, exchangePath, only], {
    stdio: ["ignore", "inherit", "inherit"],
    ipc: record,
  });
  process.on("exit", () => child.kill());
  if ((await child.exited) === 0) return;
  record({
    kind: "failure",
    title: name,
    text: `the suite ended with ${child.signalCode ?? `exit code ${child.exitCode}`}`,
  });
}

const { names, only, json, help } = parseCommand();
if (help) {
  console.log(USAGE);
  process.exit();
}

const info = unwrap(deviceInfo(unwrap(selectDevice())));
const platformName = unwrap(platformInfo(info.platform)).name;
const report: Report = {
  date: new Date().toISOString(),
  bun: Bun.version,
  cpu: `${cpus()[0]?.model}, ${navigator.hardwareConcurrency} threads`,
  device: { name: info.name, platform: platformName, driver: info.driverVersion },
  suites: {},
};
console.log(`${info.name} (${platformName}, driver ${info.driverVersion}); ${report.cpu}; Bun ${report.bun}`);
console.log("Times are medians. A ratio is the median over the rounds, and its quartiles follow in brackets.");

/** After every entry, so that a run that is cut short keeps what it measured. */
function save(): void {
  if (json !== undefined) writeFileSync(json, `${JSON.stringify(report, null, 2)}\n`);
}
save();

const folder = mkdtempSync(join(tmpdir(), "bun-opencl-bench-"));
process.on("exit", () => rmSync(folder, { recursive: true, force: true }));
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => process.exit(1));

// CUB takes as long to compile as the suites before it take to run. The suite reports a failed build.
const cuda = names.includes("algorithms") && runsCuda(info.vendor) && build("cuda", info.name).catch(() => {});

for (const name of names) {
  if (name === "algorithms") await cuda;
  console.log(`\n== ${name}`);
  const start = performance.now();
  const entries: Entry[] = [];
  report.suites[name] = entries;
  await runSuite(name, join(folder, name), (entry) => {
    entries.push(entry);
    console.log(format(entry));
    save();
  });
  rmSync(join(folder, name), { force: true });
  console.log(`(${Math.round((performance.now() - start) / 1000)} s)`);
}

const entries = Object.values(report.suites).flat();
console.log(`\n${summarize(entries)}`);
process.exitCode = entries.some(({ kind }) => kind === "failure") ? 1 : 0;
