// Each example's own code against CuPy or NumPy and against plain Bun, from inputs on the host to results on the host.
import { mkdtempDisposableSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { load } from "bun-opencl/io";
import { fromCoordinates } from "bun-opencl/sparse";
import { plainBestBrands, randomShop, SPRING } from "../../examples/analytics/plain.ts";
import { bestBrands } from "../../examples/analytics/query.ts";
import { findEdges } from "../../examples/edges/filters.ts";
import { plainEdges } from "../../examples/edges/plain.ts";
import { paintScene } from "../../examples/edges/scene.ts";
import { createHeatSimulation, RATE } from "../../examples/heat/heat.ts";
import { hotSpot, plainSimulate } from "../../examples/heat/plain.ts";
import { kMeans } from "../../examples/k-means/k-means.ts";
import { clouds, plainKMeans } from "../../examples/k-means/plain.ts";
import { Body, createSimulation, galaxy } from "../../examples/nbody/gravity.ts";
import { plainAdvance, stateOf } from "../../examples/nbody/plain.ts";
import { plainPageRank, randomWeb } from "../../examples/page-rank/plain.ts";
import { DAMPING, pageRank, ROUNDS } from "../../examples/page-rank/rank.ts";
import { estimate } from "../../examples/pricing/monte-carlo.ts";
import { closedForm, plainEstimate } from "../../examples/pricing/plain.ts";
import { plainSpectrogram, tune } from "../../examples/spectrogram/plain.ts";
import { FRAME, HOP, spectrogram } from "../../examples/spectrogram/spectrogram.ts";
import { forward, HEADS } from "../../examples/transformer/block.ts";
import { plainForward, saveTensors, untrained } from "../../examples/transformer/plain.ts";
import { raceExample, recordMeanSpeed } from "../examples/race.ts";
import { measureSearch } from "../examples/search.ts";
import type { Suite } from "../harness/bench.ts";
import { assertClose } from "../harness/data.ts";

const asTheyAre = (numbers: ArrayLike<number>) => numbers;

export default {
  async "k-means"(bench) {
    const points = bench.pick(1_000_000, 100_000);
    const job = clouds(points);
    await raceExample(bench, {
      title: `k-means, ${job.rounds} rounds of ${job.k} centers among ${points} × ${job.dimensions}`,
      ours: () => kMeans(bench.gpu, job),
      plain: () => plainKMeans(job),
      twin: { name: "k_means", arguments: { ...job } },
      numbers: asTheyAre,
      tolerance: 1e-3,
    });
  },

  async transformer(bench) {
    const [tokens, width] = [bench.pick(256, 32), 768];
    const { tensors, input } = untrained(tokens, width);
    using folder = mkdtempDisposableSync(join(tmpdir(), "bun-opencl-bench-"));
    const path = join(folder.path, "block.safetensors");
    await saveTensors(bench.gpu, path, tensors);
    const file = await Bun.file(path).bytes();
    await raceExample(bench, {
      title: `a transformer block, ${tokens} tokens of width ${width}, from the bytes of its weights`,
      async ours() {
        using weights = await load(bench.gpu, file, { format: "safetensors", type: "half" });
        return await forward(bench.gpu, weights, input);
      },
      plain: () => plainForward(tensors, input),
      twin: { name: "transformer", arguments: { file, input, heads: HEADS } },
      numbers: asTheyAre,
      tolerance: 1e-3,
    });
  },

  async analytics(bench) {
    const rows = bench.pick(50_000_000, 5_000_000);
    const shop = randomShop(rows);
    await raceExample(bench, {
      title: `filter, join, group-by and top ${SPRING.limit}, ${rows} rows`,
      ours: () => bestBrands(bench.gpu, shop, SPRING),
      plain: () => plainBestBrands(shop, SPRING),
      twin: { name: "analytics", arguments: { ...shop.sales, ...shop.products, ...SPRING } },
      numbers: (best) => best.flatMap(({ brand, cents }) => [brand, cents]),
      tolerance: 0,
    });
  },

  async spectrogram(bench) {
    const samples = tune(bench.pick(600, 60));
    await raceExample(bench, {
      title: `a spectrogram of ${samples.length} samples`,
      ours: () => spectrogram(bench.gpu, samples),
      plain: () => plainSpectrogram(samples),
      twin: { name: "spectrogram", arguments: { samples, frame: FRAME, hop: HOP } },
      numbers: asTheyAre,
      tolerance: 1,
    });
  },

  async PageRank(bench) {
    const { gpu } = bench;
    const web = randomWeb(bench.pick(1_000_000, 100_000));
    const { pages, from, to, weights } = web;
    await raceExample(bench, {
      title: `PageRank, ${ROUNDS} rounds over ${from.length} links`,
      ours: () =>
        gpu.scope(async (): Promise<ArrayLike<number>> => {
          const entries = { rows: gpu.array(from), columns: gpu.array(to), values: gpu.array(weights) };
          return pageRank(await fromCoordinates({ ...entries, shape: [pages, pages] })).read();
        }),
      plain: () => plainPageRank(web),
      twin: { name: "page_rank", arguments: { pages, sources: from, to, weights, damping: DAMPING, rounds: ROUNDS } },
      numbers: asTheyAre,
      tolerance: 1e-5,
    });
  },

  async heat(bench) {
    const [plate, steps] = [hotSpot(1501, 1001), bench.pick(500, 50)];
    const simulate = createHeatSimulation(bench.gpu);
    await raceExample(bench, {
      title: `heat, ${steps} steps of ${plate.width}×${plate.height}`,
      ours: () => simulate(plate, steps),
      plain: () => plainSimulate(plate, steps),
      twin: { name: "heat", arguments: { cells: plate.cells, width: plate.width, rate: RATE, steps } },
      numbers: asTheyAre,
      tolerance: 1e-2,
    });
  },

  async pricing(bench) {
    const paths = bench.pick(2 ** 24, 2 ** 22);
    const call = { spot: 100, strike: 100, rate: 0.05, volatility: 0.2, years: 1 };
    const exact = closedForm(call);
    await raceExample(bench, {
      title: `option pricing, ${paths} paths`,
      ours: () => estimate(bench.gpu, call, paths),
      plain: () => plainEstimate(call, paths),
      twin: { name: "pricing", arguments: { ...call, paths } },
      numbers: ({ price, error }) => [price, error],
      tolerance: ({ 0: price, 1: error = 0 }) => assertClose("the price", price, exact, (5 * error) / exact),
    });
  },

  search: measureSearch,

  "geometric mean": recordMeanSpeed,

  async edges(bench) {
    const [width, height] = bench.pick([2560, 1440], [1280, 720]);
    const picture = await paintScene(bench.gpu, width, height);
    const settings = { width: width / 2, height: height / 2, sigma: 1.5 };
    await raceExample(bench, {
      title: `resize, blur and edges, ${width}×${height}`,
      ours: () => findEdges(bench.gpu, picture, settings),
      plain: () => plainEdges(picture, settings),
      numbers: ({ data }) => data,
      tolerance: 1,
    });
  },

  async "edges, first request"(bench) {
    using folder = mkdtempDisposableSync(join(tmpdir(), "bun-opencl-bench-"));
    const env = {
      ...process.env,
      BUN_OPENCL_CACHE_DIR: folder.path,
      POCL_CACHE_DIR: folder.path,
      CUDA_CACHE_PATH: folder.path,
    };
    const body = Bun.file(join(import.meta.dir, "../../docs/images/edges.png"));
    const began = performance.now();
    const script = join(import.meta.dir, "../../examples/edges/main.ts");
    await using service = Bun.spawn([process.execPath, script, "--port", "0"], { env });
    const { value } = await service.stdout.getReader().read();
    const url = /http:\/\/127\.0\.0\.1:\d+\//.exec(new TextDecoder().decode(value))?.[0];
    if (url === undefined) throw new Error("the service did not start");
    const response = await fetch(`${url}edges`, { method: "POST", body });
    if (!response.ok) throw new Error(await response.text());
    await response.bytes();
    const seconds = (performance.now() - began) / 1000;
    bench.figure("the image service, from its start with empty caches to its first answer", seconds, "s", {
      atMost: 5,
    });
  },

  async "N-body"(bench) {
    const [start, steps] = [galaxy(bench.pick(16_384, 2048)), 2];
    using bodies = bench.gpu.array(Body, start);
    const { advance } = createSimulation(bodies);
    await raceExample(bench, {
      title: `N-body, ${steps} steps of ${start.length} bodies, from objects to objects`,
      ours() {
        advance(bodies.write(start), steps);
        return bodies.read();
      },
      plain: () => plainAdvance(start, steps),
      numbers: stateOf,
      tolerance: 1e-5,
    });

    const began = performance.now();
    advance(bodies, 100);
    await bench.gpu.finish();
    bench.figure("N-body, each further step", (performance.now() - began) / 100, "ms");
  },

  // It opens every device as a group, and times and checks itself.
  async Mandelbrot(bench) {
    using folder = mkdtempDisposableSync(join(tmpdir(), "bun-opencl-bench-"));
    const script = join(import.meta.dir, "../../examples/mandelbrot.ts");
    const size = bench.pick([1600, 900], [480, 270]);
    const output = await Bun.$`${process.execPath} ${script} ${size}`.cwd(folder.path).text();
    const [, ours, plain] = /([\d.]+) ms with the transfers; plain Bun: ([\d.]+) ms/.exec(output) ?? [];
    if (plain === undefined) throw new Error(`it printed no times: ${output}`);
    bench.figure(`Mandelbrot, ${size.join("×")}, one run`, Number(ours), "ms");
    bench.figure(`Mandelbrot, ${size.join("×")}, one run in plain Bun, rounding to floats`, Number(plain), "ms");
  },
} satisfies Suite;
