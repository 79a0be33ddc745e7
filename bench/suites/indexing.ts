import {
  arange,
  cast,
  concat,
  random,
  reduceByKey,
  scatter,
  searchSorted,
  sort,
  stack,
  take,
  takeAlongAxis,
  unique,
} from "bun-opencl/algorithms";
import type { ComputeDevice } from "bun-opencl/compute";
import { arrayRace, arraySuite } from "../arrays/race.ts";

/** A number on a GPU, and on a CPU. */
type Size = readonly [gpu: number, cpu: number];

const LARGE: Size = [2 ** 26, 2 ** 22];
const SMALL: Size = [1000, 1000];

const floats = (gpu: ComputeDevice, length: number, seed = 1) => random(gpu, "float", length, { seed });
const below = (gpu: ComputeDevice, max: number, length: number) => random(gpu, "int", length, { seed: 2, max });

/** What must be reached against each peer. */
interface Targets {
  torch?: number;
  cupy?: number;
}

/** A small call is timed for its overhead, which only a GPU's peers have too. */
function sized<Loop>(size: Size, plain: Loop): { repeats: number } | { plain: Loop } {
  return size === SMALL ? { repeats: 1000 } : { plain };
}

/** `skip` elements of each input are sliced off, which misaligns them. */
function gather(size: Size, { torch, cupy }: Targets, skip = 0) {
  return arrayRace({
    inputs: (gpu, pick) => ({ x: floats(gpu, pick(...size)), at: below(gpu, pick(...size) - skip, pick(...size)) }),
    ours: ({ x, at }) => (skip ? take(x.slice(skip), at.slice(skip)) : take(x, at)),
    torch: { setup: `x, at = x[${skip}:], at.long()[${skip}:]`, expression: "x[at]", target: torch },
    cupy: { setup: `x, at = x[${skip}:], at[${skip}:]`, expression: "x.take(at)", target: cupy },
    ...sized(size, ({ x, at }: { x: Float32Array; at: Int32Array }) => {
      const out = new Float32Array(at.length - skip);
      for (let i = 0; i < out.length; i++) out[i] = x[skip + (at[skip + i] as number)] as number;
      return out;
    }),
  });
}

function gatherRows(width: number) {
  return arrayRace({
    inputs(gpu, pick) {
      const rows = Math.floor(pick(...LARGE) / width);
      return { m: floats(gpu, rows * width).reshape([rows, width]), at: below(gpu, rows, rows) };
    },
    ours: ({ m, at }) => take(m, at, { axis: 0 }),
    torch: { expression: "m.index_select(0, at)", target: 0.9 },
    cupy: { expression: "m.take(at, 0)" },
    plain({ m, at }) {
      const out = new Float32Array(m.length);
      for (let row = 0, to = 0; row < at.length; row++) {
        const from = (at[row] as number) * width;
        for (let column = 0; column < width; column++) out[to++] = m[from + column] as number;
      }
      return out;
    },
  });
}

function addInto(keys: Size, size: Size, { torch, cupy }: Targets, skip = 0) {
  return arrayRace({
    inputs: (gpu, pick) => ({ x: floats(gpu, pick(...size)), at: below(gpu, pick(...keys), pick(...size)) }),
    ours({ x, at }) {
      const totals = x.gpu.zeros("float", keys[x.length === size[0] ? 0 : 1]);
      return scatter(totals, skip ? at.slice(skip) : at, skip ? x.slice(skip) : x, { op: "add" });
    },
    torch: {
      setup: `x, at = x[${skip}:], at[${skip}:]`,
      expression: `torch.zeros(${keys[0]}, device="cuda").index_add_(0, at, x)`,
      target: torch,
    },
    cupy: {
      setup: `x, at = x[${skip}:], at[${skip}:]`,
      expression: `(cupy.add.at(totals := cupy.zeros(${keys[0]}, "float32"), at, x), totals)[1]`,
      target: cupy,
    },
    ...sized(size, ({ x, at }: { x: Float32Array; at: Int32Array }) => {
      const totals = new Float32Array(keys[1]);
      for (let i = skip; i < x.length; i++) {
        const key = at[i] as number;
        totals[key] = (totals[key] as number) + (x[i] as number);
      }
      return totals;
    }),
    tolerance: 1e-3,
  });
}

/** The keys may be any numbers, so the loop needs a Map. CuPy gets the shortcut that small keys allow. */
function groupBy(keys: number, size: Size, cupy?: number) {
  return arrayRace({
    inputs: (gpu, pick) => ({ x: floats(gpu, pick(...size)), keys: below(gpu, keys, pick(...size)) }),
    ours: async ({ x, keys }) => (await reduceByKey(keys, x)).values,
    cupy: { expression: "(totals := cupy.bincount(keys, x))[totals > 0]", target: cupy },
    ...sized(size, ({ x, keys }: { x: Float32Array; keys: Int32Array }) => {
      const totals = new Map<number, number>();
      for (let i = 0; i < x.length; i++) {
        const key = keys[i] as number;
        totals.set(key, (totals.get(key) ?? 0) + (x[i] as number));
      }
      return Float32Array.from(Int32Array.from(totals.keys()).sort(), (key) => totals.get(key) as number);
    }),
    tolerance: 1e-3,
  });
}

function distinct(size: Size, cupy?: number) {
  return arrayRace({
    inputs: (gpu, pick) => ({ x: below(gpu, pick(...size), pick(...size)) }),
    ours: ({ x }) => unique(x),
    torch: { expression: "x.unique()" },
    cupy: { expression: "cupy.unique(x)", target: cupy },
    ...sized(size, ({ x }: { x: Int32Array }) => x.toSorted().filter((value, i, all) => value !== all[i - 1])),
  });
}

function search(size: Size, cupy?: number) {
  return arrayRace({
    inputs: (gpu, pick) => ({
      edges: sort(floats(gpu, Math.min(2 ** 16, size[0]), 2)),
      x: floats(gpu, pick(...size)),
    }),
    ours: ({ edges, x }) => searchSorted(edges, x),
    torch: { expression: "torch.searchsorted(edges, x, out_int32=True)" },
    cupy: { expression: "cupy.searchsorted(edges, x)", target: cupy },
    ...sized(size, ({ edges, x }: { edges: Float32Array; x: Float32Array }) => {
      const out = new Uint32Array(x.length);
      for (let i = 0; i < x.length; i++) {
        let low = 0;
        let high = edges.length;
        while (low < high) {
          const middle = (low + high) >>> 1;
          if ((edges[middle] as number) < (x[i] as number)) low = middle + 1;
          else high = middle;
        }
        out[i] = low;
      }
      return out;
    }),
  });
}

function join(size: Size, { torch, cupy }: Targets) {
  return arrayRace({
    inputs: (gpu, pick) => ({ x: floats(gpu, pick(...size) / 2 - 1), y: floats(gpu, pick(...size) / 2 + 1, 2) }),
    ours: ({ x, y }) => concat([x, y]),
    torch: { expression: "torch.cat([x, y])", target: torch },
    cupy: { expression: "cupy.concatenate([x, y])", target: cupy },
    ...sized(size, ({ x, y }: { x: Float32Array; y: Float32Array }) => {
      const out = new Float32Array(x.length + y.length);
      for (let i = 0; i < x.length; i++) out[i] = x[i] as number;
      for (let i = 0; i < y.length; i++) out[x.length + i] = y[i] as number;
      return out;
    }),
  });
}

function toHalves(size: Size, { torch, cupy }: Targets, skip = 0) {
  return arrayRace({
    inputs: (gpu, pick) => ({ x: floats(gpu, pick(...size)) }),
    ours: ({ x }) => cast(skip ? x.slice(skip) : x, "half"),
    torch: { setup: `x = x[${skip}:]`, expression: "x.half()", target: torch },
    cupy: { setup: `x = x[${skip}:]`, expression: "x.astype('float16')", target: cupy },
    ...sized(size, ({ x }: { x: Float32Array }) => {
      const out = new Float16Array(x.length - skip);
      for (let i = 0; i < out.length; i++) out[i] = x[skip + i] as number;
      return out;
    }),
  });
}

function count(size: Size, cupy?: number) {
  return arrayRace({
    inputs: (gpu, pick) => ({ x: gpu.zeros("uchar", pick(...size)) }),
    ours: ({ x }) => arange(x.gpu, "float", x.length),
    torch: { expression: `torch.arange(${size[0]}, dtype=torch.float32, device="cuda")` },
    cupy: { expression: `cupy.arange(${size[0]}, dtype="float32")`, target: cupy },
    ...sized(size, ({ x }: { x: Uint8Array }) => {
      const out = new Float32Array(x.length);
      for (let i = 0; i < out.length; i++) out[i] = i;
      return out;
    }),
  });
}

const ROWS: Size = [50_000_000, 2 ** 22];

export default arraySuite({
  "take at random": gather(LARGE, { torch: 0.9 }),
  "take at random, from element 1": gather(LARGE, { torch: 0.9 }, 1),
  "take of rows of 1,024": gatherRows(1024),
  "take of rows of 1,023": gatherRows(1023),
  takeAlongAxis: arrayRace({
    inputs: (gpu) => ({
      x: floats(gpu, 2 ** 25).reshape([-1, 4096]),
      at: below(gpu, 4096, 2 ** 25).reshape([-1, 4096]),
    }),
    ours: ({ x, at }) => takeAlongAxis(x, at),
    cupy: { expression: "cupy.take_along_axis(x, at, 1)", target: 1 },
  }),
  "scatter: add into 1,000 keys": addInto([1000, 1000], LARGE, { torch: 5 }),
  "scatter: add into 1,000 keys, from element 1": addInto([1000, 1000], LARGE, { torch: 0.9 }, 1),
  "scatter: add into as many keys as values": addInto(LARGE, LARGE, {}),
  "reduceByKey with 8 keys": groupBy(8, ROWS, 1),
  "reduceByKey with 1,000 keys": groupBy(1000, ROWS, 1),
  "reduceByKey with 100,000 keys": groupBy(100_000, ROWS, 0.9),
  unique: distinct(LARGE),
  searchSorted: search(LARGE),
  "concat at an odd element": join(LARGE, { torch: 0.9 }),
  "stack as pairs": arrayRace({
    inputs: (gpu) => ({ x: floats(gpu, 2 ** 25), y: floats(gpu, 2 ** 25, 2) }),
    ours: ({ x, y }) => stack([x, y], { axis: -1 }),
    cupy: { expression: "cupy.stack([x, y], -1)" },
  }),
  "cast to half": toHalves(LARGE, {}),
  "cast to half, from element 1": toHalves(LARGE, { torch: 0.9 }, 1),
  arange: count(LARGE),
  "a small take": gather(SMALL, { cupy: 1 }),
  "a small scatter": addInto(SMALL, SMALL, { cupy: 1 }),
  "a small reduceByKey": groupBy(100, SMALL, 1),
  "a small unique": distinct(SMALL, 1),
  "a small searchSorted": search(SMALL, 1),
  "a small concat": join(SMALL, { cupy: 1 }),
  "a small cast": toHalves(SMALL, { cupy: 1 }),
  "a small arange": count(SMALL, 1),
});
