import { argmin, cast, map, max, random, reduce, sum } from "bun-opencl/algorithms";
import type { ComputeDevice } from "bun-opencl/compute";
import { arrayRace, arraySuite } from "../arrays/race.ts";
import type { Bench, Suite } from "../harness/bench.ts";
import { measureStall } from "../harness/stall.ts";

type Pick = <T>(gpu: T, cpu: T) => T;

const floats = (gpu: ComputeDevice, shape: number[], seed = 1) => random(gpu, "float", shape, { seed });
const flat = (gpu: ComputeDevice, pick: Pick, seed = 1) => floats(gpu, [pick(2 ** 26, 2 ** 22)], seed);
const matrix = (gpu: ComputeDevice, pick: Pick) => floats(gpu, pick([16384, 4096], [4096, 1024]));

function sumAlong(axis: number, shape: (pick: Pick) => number[], target?: number) {
  return arrayRace({
    inputs: (gpu, pick) => ({ m: floats(gpu, shape(pick)) }),
    ours: ({ m }) => sum(m, { axis }),
    torch: { expression: `m.sum(${axis})`, target },
    cupy: { expression: `m.sum(${axis})` },
    plain({ m }, inputs) {
      const [rows = 0, columns = 0] = inputs.m.shape;
      const sums = new Float32Array(axis === 0 ? columns : rows);
      for (let row = 0, at = 0; row < rows; row++) {
        let total = 0;
        if (axis === 0)
          for (let column = 0; column < columns; column++)
            sums[column] = (sums[column] as number) + (m[at++] as number);
        else for (let column = 0; column < columns; column++) total += m[at++] as number;
        if (axis === 1) sums[row] = total;
      }
      return sums;
    },
    tolerance: 1e-3,
  });
}

function permutedCopy(type: "float" | "uchar", shape: number[], order: number[]) {
  return arrayRace({
    inputs: (gpu) => ({ x: cast(random(gpu, "float", shape, { seed: 1, max: 256 }), type) }),
    ours: ({ x }) => x.permute(order).copy(),
    torch: { expression: `x.permute(${order}).contiguous()`, target: 0.9 },
  });
}

const small = (gpu: ComputeDevice) => ({ x: floats(gpu, [1000]), y: floats(gpu, [1000], 2) });

const races = arraySuite({
  "sum along axis 0": sumAlong(0, (pick) => pick([16384, 4096], [4096, 1024]), 0.9),
  "sum along axis 1": sumAlong(1, (pick) => pick([16384, 4096], [4096, 1024]), 0.9),
  "sum of a few long rows": sumAlong(1, (pick) => [7, pick(9_000_001, 600_001)]),
  "sum of a few long columns": sumAlong(0, (pick) => [pick(9_000_001, 600_001), 7]),
  "sum of many short rows": sumAlong(1, (pick) => [pick(9_000_001, 600_001), 7]),
  "sum of many short columns": sumAlong(0, (pick) => [7, pick(9_000_001, 600_001)]),
  "a matrix plus a row": arrayRace({
    inputs: (gpu, pick) => ({ m: matrix(gpu, pick), row: floats(gpu, [pick(4096, 1024)], 2) }),
    ours: (inputs) => map(inputs, "m + row"),
    torch: { expression: "m + row", target: 0.9 },
    cupy: { expression: "m + row" },
    plain({ m, row }) {
      const out = new Float32Array(m.length);
      for (let at = 0; at < m.length; ) {
        for (let column = 0; column < row.length; column++, at++) out[at] = (m[at] as number) + (row[column] as number);
      }
      return out;
    },
  }),
  "add, with one input off by an element": arrayRace({
    inputs: (gpu, pick) => ({ x: flat(gpu, pick), y: flat(gpu, pick, 2) }),
    ours: ({ x, y }) => map({ x: x.slice(1), y: y.slice(0, -1) }, "x + y"),
    torch: { expression: "x[1:] + y[:-1]", target: 0.9 },
    cupy: { expression: "x[1:] + y[:-1]" },
    plain({ x, y }) {
      const out = new Float32Array(x.length - 1);
      for (let i = 0; i < out.length; i++) out[i] = (x[i + 1] as number) + (y[i] as number);
      return out;
    },
  }),
  "adding halves": arrayRace({
    inputs: (gpu, pick) => ({ x: cast(flat(gpu, pick), "half"), y: cast(flat(gpu, pick, 2), "half") }),
    ours: (inputs) => map(inputs, "x + y"),
    torch: { expression: "x + y", target: 0.9 },
  }),
  "a copy that puts channels first": permutedCopy("float", [64, 512, 512, 3], [0, 3, 1, 2]),
  "a copy that puts channels first, of bytes": permutedCopy("uchar", [64, 512, 512, 3], [0, 3, 1, 2]),
  "a copy that puts channels last": permutedCopy("float", [64, 3, 512, 512], [0, 2, 3, 1]),
  "sum of a slice from element 1": arrayRace({
    inputs: (gpu, pick) => ({ x: flat(gpu, pick) }),
    ours: ({ x }) => sum(x.slice(1), { axis: 0 }),
    torch: { expression: "x[1:].sum()", target: 0.9 },
    cupy: { expression: "x[1:].sum()" },
    plain({ x }) {
      let total = 0;
      for (let i = 1; i < x.length; i++) total += x[i] as number;
      return Float32Array.of(total);
    },
    tolerance: 1e-5,
  }),
  "argmin of rows of 16": arrayRace({
    inputs: (gpu, pick) => ({ m: flat(gpu, pick).reshape([-1, 16]) }),
    ours: ({ m }) => argmin(m, { axis: 1 }),
    torch: { expression: "m.argmin(1)", target: 2 },
    cupy: { expression: "m.argmin(1)" },
    plain({ m }) {
      const out = new Uint32Array(m.length / 16);
      for (let row = 0; row < out.length; row++) {
        let best = 16 * row;
        for (let at = best + 1; at < 16 * row + 16; at++) if ((m[at] as number) < (m[best] as number)) best = at;
        out[row] = best % 16;
      }
      return out;
    },
  }),
  "sqrt(tanh(2x + b) * x + 1)": arrayRace({
    inputs: (gpu, pick) => ({ x: matrix(gpu, pick), b: floats(gpu, [pick(4096, 1024)], 2) }),
    ours: (inputs) => map(inputs, "sqrt(tanh(2 * x + b) * x + 1)"),
    torch: { expression: "torch.sqrt(torch.tanh(2 * x + b) * x + 1)" },
    cupy: { expression: "cupy.sqrt(cupy.tanh(2 * x + b) * x + 1)", target: 5 },
    plain: ({ x, b }) => x.map((value, i) => Math.sqrt(Math.tanh(2 * value + (b[i % b.length] as number)) * value + 1)),
    tolerance: 1e-5,
  }),
  "softmax in three calls": arrayRace({
    inputs: (gpu, pick) => ({ m: matrix(gpu, pick) }),
    ours({ m }) {
      const top = max(m, { axis: 1, keepDims: true });
      const total = reduce({ m, top }, { map: "exp(m - top)", op: "a + b", identity: 0, axis: 1, keepDims: true });
      return map({ m, top, total }, "exp(m - top) / total");
    },
    torch: { expression: "torch.softmax(m, 1)" },
    cupy: { expression: "(e := cupy.exp(m - m.max(1, keepdims=True))) / e.sum(1, keepdims=True)", target: 2.5 },
    plain({ m }, inputs) {
      const [out, columns] = [new Float32Array(m.length), inputs.m.shape[1] as number];
      for (let start = 0, end = columns; start < m.length; start = end, end += columns) {
        let top = -Infinity;
        let total = 0;
        for (let at = start; at < end; at++) top = Math.max(top, m[at] as number);
        for (let at = start; at < end; at++) total += out[at] = Math.exp((m[at] as number) - top);
        for (let at = start; at < end; at++) out[at] = (out[at] as number) / total;
      }
      return out;
    },
    tolerance: 1e-4,
  }),
  "a small map": arrayRace({
    inputs: small,
    ours: (inputs) => map(inputs, "x + y"),
    torch: { expression: "x + y" },
    cupy: { expression: "x + y", target: 1 },
    repeats: 5000,
  }),
  "a small sum": arrayRace({
    inputs: small,
    ours: ({ x }) => sum(x, { axis: 0 }),
    torch: { expression: "x.sum()" },
    cupy: { expression: "x.sum()", target: 1 },
    tolerance: 1e-5,
    repeats: 5000,
  }),
});

/** Each run has a constant of its own in its code, so that no cache has its programs. */
function prepareAfresh({ gpu }: Bench): () => Promise<unknown> {
  const m = floats(gpu, [64, 64]);
  return () => {
    const fresh = `m + ${Math.random().toFixed(8)}f`;
    return gpu.prepare(() => reduce({ m: map({ m }, fresh) }, { map: fresh, op: (a, b) => a + b, identity: 0 }));
  };
}

export default {
  prepare: (bench) => measureStall(bench, "A first map and reduce within gpu.prepare", prepareAfresh(bench), 20),
  ...races,
} satisfies Suite;
