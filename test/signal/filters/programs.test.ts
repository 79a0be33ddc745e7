import { expect, test } from "bun:test";
import { convolve, gaussianFilter, maximumFilter, medianFilter, uniformFilter } from "../../../src/signal/index.ts";
import { setUp, sourcesUsedBy } from "../../algorithms/support.ts";

const { targets, simulated } = setUp();

const SHAPES = simulated
  ? [
      [16, 16],
      [21, 19],
    ]
  : [
      [128, 128],
      [131, 257],
      [300, 129],
    ];

test.each(targets)("a new size, border or sigma compiles nothing on the %s target", (_, gpu) =>
  gpu.scope(async () => {
    const sources = sourcesUsedBy(gpu);
    const counts = [];
    for (const [at, shape] of SHAPES.entries()) {
      const [x, border] = [gpu.zeros("float", shape), ["reflect", "wrap", 1][at]];
      gaussianFilter(x, 1 + at, { border });
      uniformFilter(x, 50 + at, { border });
      maximumFilter(x, 3 + at, { border });
      medianFilter(x, [1, 5], { border });
      convolve(x, gpu.zeros("float", [3, 3 + at]), { border });
      if (!simulated) convolve(x, gpu.zeros("float", [24, 23]), { border });
      await gpu.finish();
      counts.push(sources.size);
    }
    expect(counts[0]).toBeGreaterThan(4);
    expect(counts).toEqual(SHAPES.map(() => counts[0]));
  }),
);
