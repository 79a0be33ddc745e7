/** Each algorithm on flat arrays of every size and width, against PyTorch. It runs on a GPU only. */
import * as ours from "bun-opencl/algorithms";
import type { DeviceArray } from "bun-opencl/compute";
import { DRAWN, type DrawnType, PYTHON_PRELUDE } from "../arrays/drawn.ts";
import { agreesWith, DTYPES, type Outcome, onDevice, pythonRival } from "../arrays/race.ts";
import type { Bench, Suite } from "../harness/bench.ts";

const LENGTHS = [1000, 10_007, 100_003, 1_000_000, 10_000_019, 100_000_000];
const TYPES = ["uchar", "float", "long"] as const;
const LEAST_SPEED = 0.7;
/** Of a longer result, about this many evenly spaced elements are compared. */
const SAMPLES = 65_536;
/** About how long one timed round of ours lasts. */
const ROUND_MS = 4;
/** Until the JIT has compiled a call, it takes several times as long. Each type gets these, as it may run other code. */
const WARM_UP_CALLS = 5000;

type Inputs = Record<keyof typeof DRAWN, DeviceArray<DrawnType>>;
type Call = (inputs: Inputs) => Outcome | Promise<Outcome>;

/** Keeps one array of a result. */
const only = <Key extends string>(key: Key, arrays: Record<NoInfer<Key>, Outcome>): Outcome => arrays[key];
/** PyTorch's sums of longs wrap. Ours do only in a type that is named. */
const wrapping = ({ type }: Inputs["x"]) => (type === "long" ? { type } : {});
const asMatrix = (x: Inputs["x"], side = Math.floor(Math.sqrt(x.length))) => x.slice(0, side ** 2).reshape([side, -1]);

/** Our call, and PyTorch's. The inputs that Python names are made. */
const ALGORITHMS: Record<string, [Call, string]> = {
  map: [({ x, y }) => ours.map({ x, y }, "x + y", { type: x.type }), "x + y"],
  cast: [({ x }) => ours.cast(x, "double"), "x.double()"],
  arange: [
    ({ x }) => ours.arange(x.gpu, x.type === "uchar" ? "int" : x.type, x.length),
    "torch.arange(len(x), device='cuda', dtype=torch.int32 if dtype == torch.uint8 else dtype)",
  ],
  concat: [({ x, y }) => ours.concat([x, y]), "torch.cat((x, y))"],
  transpose: [
    ({ x }) => ours.transpose(asMatrix(x)),
    "x[: (side := int(n**0.5)) ** 2].view(side, side).T.contiguous()",
  ],
  sum: [({ x }) => ours.sum(x, { axis: 0, ...wrapping(x) }), "x.sum()"],
  dot: [
    ({ x, y }) => ours.dot(x, y, { axis: 0, ...wrapping(x) }),
    "x @ y if dtype.is_floating_point else (x.long() * y).sum()",
  ],
  max: [({ x }) => ours.max(x, { axis: 0 }), "x.max()"],
  argmin: [({ x }) => ours.argmin(x, { axis: 0 }), "x.argmin()"],
  scan: [({ x }) => ours.scan(x, { type: x.type }), "x.cumsum(0, dtype=dtype)"],
  filter: [({ keys }) => ours.filter(keys, "x >= 50"), "keys[keys >= 50]"],
  // histc counts in the type of its input, which for bytes is too narrow.
  histogram: [
    ({ keys }) => ours.histogram(keys, { bins: 128, min: 0, max: 128 }),
    "torch.bincount(keys, minlength=128) if dtype == torch.uint8 else torch.histc(keys, 128, 0, 128)",
  ],
  // PyTorch has no sort that leaves the indices out.
  sort: [({ x }) => ours.sort(x), "torch.sort(x, stable=True).values"],
  argsort: [({ x }) => ours.argsort(x), "torch.argsort(x, stable=True)"],
  topK: [({ x }) => ours.topK(x, 10).values, "torch.topk(x, 10).values"],
  take: [({ x, indices }) => ours.take(x, indices as DeviceArray<"long">), "x[indices]"],
  scatter: [
    ({ x, indices }) => ours.scatter(x.gpu.zeros(x.type, x.length), indices as DeviceArray<"long">, x, { op: "add" }),
    "torch.zeros_like(x).index_add_(0, indices, x)",
  ],
  searchSorted: [({ sorted, x }) => ours.searchSorted(sorted, x), "torch.searchsorted(sorted, x, out_int32=True)"],
  "unique of 100 values": [
    async ({ keys }) => only("counts", await ours.unique(keys, { counts: true })),
    "keys.unique(return_counts=True)[1]",
  ],
  "unique of any values": [
    async ({ x }) => only("counts", await ours.unique(x, { counts: true })),
    "x.unique(return_counts=True)[1]",
  ],
  reduceByKey: [
    async ({ keys, x }) =>
      only("values", await ours.reduceByKey(keys, x, { type: x.type === "float" ? "float" : "long" })),
    "(v := x if dtype.is_floating_point else x.long()).new_zeros(len((found := keys.unique(return_inverse=True))[0])).index_add_(0, found[1], v)",
  ],
};

const speeds: [title: string, speed: number][] = [];

async function race(bench: Bench, name: string, type: DrawnType, n: number): Promise<void> {
  const { gpu } = bench;
  const [call, expression] = ALGORITHMS[name] as [Call, string];
  const used = Object.entries(DRAWN).filter(([input]) => new RegExp(`\\b${input}\\b`).test(expression));
  const inputs = Object.fromEntries(used.map(([input, [draw]]) => [input, gpu.scope(() => draw(gpu, type, n))]));
  const work = () => call(inputs as Inputs);
  const first = (await gpu.scope(work)) as DeviceArray<DrawnType>;
  const step = Math.floor(first.length / SAMPLES) | 1;
  const sampled = (outcome: Outcome) => (outcome as typeof first).reshape(-1).slice(0, undefined, { step }).readSync();
  const check = agreesWith(sampled(first), type === "float" ? 1e-3 : 0);
  const local = onDevice(gpu, work, first, sampled);

  if (n === LENGTHS[0]) await local.run(WARM_UP_CALLS);
  const start = performance.now();
  await local.run(2);
  const repeats = Math.ceil((2 * ROUND_MS) / (performance.now() - start));
  const setup = [
    `n, dtype = ${n}, torch.${DTYPES[type]}`,
    PYTHON_PRELUDE,
    ...used.map(([input, [, python]]) => `${input} = ${python}`),
  ].join("\n");
  const title = `${name}, ${n.toLocaleString("en-US")} ${type}s`;
  const [torch] = await bench.race({
    title,
    rounds: n < 1e8 ? 5 : 2,
    repeats,
    job: { name: "", size: 0 },
    ours: local,
    rivals: { PyTorch: pythonRival("torch", { expression, setup, target: LEAST_SPEED }, { type: first.type, step }) },
    check,
  });
  if (torch) speeds.push([title, torch.speed]);
}

const sweeps = Object.keys(ALGORITHMS).map((name) => [
  name,
  async (bench: Bench) => {
    if (!bench.onGpu) return;
    const first = speeds.length;
    for (const type of TYPES) for (const n of LENGTHS) await bench.gpu.scope(() => race(bench, name, type, n));
    bench.gpu.pool.trim();
    summarize(bench, name, speeds.slice(first));
  },
]);

function summarize(bench: Bench, subject: string, cases: typeof speeds): void {
  const [worst] = cases.toSorted((a, b) => a[1] - b[1]);
  if (worst === undefined) return;
  bench.meanSpeed(
    `cases of ${subject}`,
    cases.map(([, speed]) => speed),
    "PyTorch",
  );
  bench.figure(`${subject}: worst case (${worst[0]})`, worst[1], "× PyTorch");
}

export default {
  ...Object.fromEntries(sweeps),
  summary: (bench: Bench) => summarize(bench, "all", speeds),
} satisfies Suite;
