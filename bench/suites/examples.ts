// Each example's own code against its plain-Bun version, from inputs on the host to results on the host.
import { mkdtempDisposableSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { largestDifference } from "../../examples/difference.ts";
import { createEdgeFinder } from "../../examples/edges/filters.ts";
import { plainEdges } from "../../examples/edges/plain.ts";
import { paintScene } from "../../examples/edges/scene.ts";
import { Body, createSimulation, galaxy } from "../../examples/nbody/gravity.ts";
import { plainAdvance, stateOf } from "../../examples/nbody/plain.ts";
import { estimate } from "../../examples/pricing/monte-carlo.ts";
import { closedForm, plainEstimate } from "../../examples/pricing/plain.ts";
import { contender, ONCE_A_ROUND } from "../examples/contender.ts";
import { measureSearch } from "../examples/search.ts";
import type { Suite } from "../harness/bench.ts";
import { asFloats, assertClose } from "../harness/data.ts";

function assertWithin(bound: number, actual: ArrayLike<number>, expected: ArrayLike<number>): void {
  const difference = largestDifference(actual, expected);
  if (!(difference <= bound)) throw new Error(`its output is off by ${difference}`);
}

export default {
  search: measureSearch,

  async edges(bench) {
    const [width, height] = bench.pick([2560, 1440], [1280, 720]);
    const picture = await paintScene(bench.gpu, width, height);
    const findEdges = createEdgeFinder(bench.gpu);
    const expected = plainEdges(picture).data;
    await bench.race({
      title: `blur and edges, ${width}×${height}`,
      ...ONCE_A_ROUND,
      ours: contender(
        () => findEdges(picture),
        ({ data }) => data,
      ),
      rivals: {
        "plain Bun": contender(
          () => plainEdges(picture),
          ({ data }) => data,
        ),
      },
      check: (output) => assertWithin(1, output, expected),
    });
  },

  async "N-body"(bench) {
    const [start, steps] = [galaxy(bench.pick(16_384, 2048)), 2];
    using bodies = bench.gpu.array(Body, start);
    const { advance } = createSimulation(bodies);
    const simulate = () => {
      advance(bodies.write(start), steps);
      return bodies.read();
    };
    const expected = stateOf(plainAdvance(start, steps));
    await bench.race({
      title: `N-body, ${steps} steps of ${start.length} bodies, from objects to objects`,
      ...ONCE_A_ROUND,
      ours: contender(simulate, stateOf),
      rivals: { "plain Bun": contender(() => plainAdvance(start, steps), stateOf) },
      check: (output) => assertWithin(1e-5, asFloats(output), expected),
    });

    const began = performance.now();
    advance(bodies, 100);
    await bench.gpu.finish();
    bench.figure("N-body, each further step", (performance.now() - began) / 100, "ms");
  },

  async pricing(bench) {
    const paths = bench.pick(2 ** 24, 2 ** 22);
    const call = { spot: 100, strike: 100, rate: 0.05, volatility: 0.2, years: 1 };
    const figures = ({ price, error }: { price: number; error: number }) => Float32Array.of(price, error);
    await bench.race({
      title: `option pricing, ${paths} paths`,
      ...ONCE_A_ROUND,
      ours: contender(() => estimate(bench.gpu, call, paths), figures),
      rivals: { "plain Bun": contender(() => plainEstimate(call, paths), figures) },
      check(output) {
        const [price, error = 0] = asFloats(output);
        const exact = closedForm(call);
        assertClose("the price", price, exact, (5 * error) / exact);
      },
    });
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
