import type { ScalarName } from "bun-opencl";
import { filter, histogram, map, random, scan } from "bun-opencl/algorithms";
import type { ComputeDevice, DeviceArray } from "bun-opencl/compute";
import { arrayRace, arraySuite } from "../arrays/race.ts";

type Pick = <T>(gpu: T, cpu: T) => T;
type Numbers = DeviceArray<ScalarName>;

/** Whole numbers from 0 to 99, in any type, so that every peer bins and compares them alike. */
function percents(gpu: ComputeDevice, type: ScalarName, shape: number | number[], seed = 1): Numbers {
  return map({ x: random(gpu, "uchar", shape, { seed, max: 100 }) }, "x", { type });
}

/** What each algorithm does with an array, and how the peers do it. `x` is Python's text for the array. */
const ALGORITHMS = {
  scan: {
    ours: (x: Numbers) => scan(x, { type: x.type }),
    torch: (x: string) => `${x}.cumsum(0, dtype=x.dtype)`,
    cupy: (x: string) => `${x}.cumsum(dtype=x.dtype)`,
    plain(x: Float32Array) {
      const out = new Float32Array(x.length);
      for (let i = 0, total = 0; i < x.length; i++) out[i] = total += x[i] as number;
      return out;
    },
  },
  filter: {
    ours: (x: Numbers) => filter(x, "x >= 50"),
    torch: (x: string) => `(v := ${x})[v >= 50]`,
    cupy: (x: string) => `(v := ${x})[v >= 50]`,
    plain(x: Float32Array) {
      const out = new Float32Array(x.length);
      let kept = 0;
      for (let i = 0; i < x.length; i++) if ((x[i] as number) >= 50) out[kept++] = x[i] as number;
      return out.subarray(0, kept);
    },
  },
  histogram: {
    ours: (x: Numbers) => histogram(x, { bins: 128, min: 0, max: 128 }),
    torch: (x: string) => `torch.histc(${x}, 128, 0, 128)`,
    cupy: (x: string) => `cupy.histogram(${x}, 128, (0, 128))[0]`,
    plain(x: Float32Array) {
      const counts = new Uint32Array(128);
      for (let i = 0; i < x.length; i++) {
        const value = x[i] as number;
        if (value >= 0 && value < 128) counts[value | 0] = (counts[value | 0] as number) + 1;
      }
      return counts;
    },
  },
};

/** Float sums differ in their last bits, and PyTorch counts floats in floats. */
const TOLERANCE = 1e-4;

function casesOf(name: string, { ours, torch, cupy, plain }: (typeof ALGORITHMS)[keyof typeof ALGORITHMS]) {
  const small = arrayRace({
    inputs: (gpu) => ({ x: percents(gpu, "float", 1000) }),
    ours: ({ x }) => ours(x),
    cupy: { expression: cupy("x"), target: 1 },
    tolerance: TOLERANCE,
    repeats: 2000,
  });
  const sliced = arrayRace({
    inputs: (gpu, pick) => ({ x: percents(gpu, "float", pick(2 ** 26, 2 ** 22)) }),
    ours: ({ x }) => ours(x.slice(1)),
    torch: { expression: torch("x[1:]"), target: 0.9 },
    plain: ({ x }) => plain((x as Float32Array).subarray(1)),
    tolerance: TOLERANCE,
  });
  return [
    [`${name} of 1,000 floats`, small],
    [`${name} of a slice from element 1`, sliced],
  ];
}

function scanAlong(axis: number, shape: (pick: Pick) => number[], hasTorch = true) {
  return arrayRace({
    inputs: (gpu, pick) => ({ m: random(gpu, "float", shape(pick), { seed: 1 }) }),
    ours: ({ m }) => scan(m, { axis }),
    ...(hasTorch && { torch: { expression: `m.cumsum(${axis})`, target: 0.9 } }),
    cupy: { expression: `m.cumsum(${axis})` },
    plain({ m }, inputs) {
      const [out, columns] = [new Float32Array(m.length), inputs.m.shape[1] as number];
      if (axis === 0) {
        out.set(m.subarray(0, columns));
        for (let at = columns; at < m.length; at++) out[at] = (out[at - columns] as number) + (m[at] as number);
        return out;
      }
      for (let start = 0; start < m.length; start += columns) {
        for (let at = start, total = 0; at < start + columns; at++) out[at] = total += m[at] as number;
      }
      return out;
    },
    tolerance: 1e-3,
  });
}

const flat = (gpu: ComputeDevice, pick: Pick, seed = 1) => random(gpu, "float", pick(2 ** 25, 2 ** 22), { seed });

export default arraySuite({
  ...Object.fromEntries(Object.entries(ALGORITHMS).flatMap(([name, algorithm]) => casesOf(name, algorithm))),
  "scan along axis 0": scanAlong(0, (pick) => pick([16384, 4096], [4096, 1024])),
  "scan along axis 1": scanAlong(1, (pick) => pick([16384, 4096], [4096, 1024])),
  "scan of a few long rows": scanAlong(1, (pick) => [7, pick(9_000_001, 600_001)]),
  "scan of many short rows": scanAlong(1, (pick) => [pick(9_000_001, 600_001), 7]),
  // PyTorch gives each column one thread, which takes it seconds.
  "scan of a few long columns": scanAlong(0, (pick) => [pick(9_000_001, 600_001), 7], false),
  "scan of many short columns": scanAlong(0, (pick) => [7, pick(9_000_001, 600_001)]),
  "scan in segments": arrayRace({
    inputs(gpu, pick) {
      const heads = map({ draw: flat(gpu, pick) }, "draw < 0.01f", { type: "uchar" });
      return { x: percents(gpu, "int", heads.length, 2), heads };
    },
    ours: ({ x, heads }) => scan(x, { heads }),
    torch: { expression: "(sums := x.cumsum(0)) - ((sums - x) * heads).cummax(0).values" },
    plain({ x, heads }) {
      const out = new Int32Array(x.length);
      for (let i = 0, total = 0; i < x.length; i++) out[i] = total = (heads[i] ? 0 : total) + (x[i] as number);
      return out;
    },
    repeats: 2,
  }),
  "filter of three columns": arrayRace({
    inputs: (gpu, pick) => ({ a: flat(gpu, pick), b: flat(gpu, pick, 2), c: flat(gpu, pick, 3) }),
    ours: async (columns) => {
      const { a, b, c } = await filter(columns, "a > 0.5f");
      for (const other of [a, b]) other.dispose();
      return c;
    },
    torch: { expression: "[a[at := (a > 0.5).nonzero()[:, 0]], b[at], c[at]][2]", target: 0.9 },
    plain({ a, b, c }) {
      const [keptA, keptB, keptC] = [
        new Float32Array(a.length),
        new Float32Array(a.length),
        new Float32Array(a.length),
      ];
      let kept = 0;
      for (let i = 0; i < a.length; i++) {
        if ((a[i] as number) <= 0.5) continue;
        keptA[kept] = a[i] as number;
        keptB[kept] = b[i] as number;
        keptC[kept++] = c[i] as number;
      }
      return keptC.subarray(0, kept);
    },
  }),
  "filter giving indices": arrayRace({
    inputs: (gpu, pick) => ({ x: flat(gpu, pick) }),
    ours: ({ x }) => filter(x, "x > 0.5f", { indices: true }),
    torch: { expression: "(x > 0.5).nonzero()", target: 0.9 },
    plain({ x }) {
      const out = new Uint32Array(x.length);
      let kept = 0;
      for (let i = 0; i < x.length; i++) if ((x[i] as number) > 0.5) out[kept++] = i;
      return out.subarray(0, kept);
    },
  }),
});
