import type { TypedArray } from "bun-opencl";
import { argsort, map, random, sort, topK } from "bun-opencl/algorithms";
import type { ComputeDevice, DeviceArray } from "bun-opencl/compute";
import { arrayRace, arraySuite } from "../arrays/race.ts";

type KeyType = "float" | "long";
/** A shape for a GPU, and one for a CPU if the case runs there too. */
type Shapes = [gpu: number[], cpu?: number[]];

function keys(gpu: ComputeDevice, type: KeyType, shape: number[]): DeviceArray<KeyType> {
  const length = shape.reduce((a, b) => a * b);
  const drawn = random(gpu, type === "float" ? "float" : "uint", 2 * length, { seed: 1 });
  return drawn.as(type).slice(0, length).reshape(shape);
}

/** Fills `out` with `each` of every row or column of a matrix, or of a flat array. */
function alongAxis<Out extends TypedArray>(
  x: TypedArray,
  shape: readonly number[],
  axis: number,
  out: Out,
  each: (line: TypedArray) => ArrayLike<number | bigint>,
): Out {
  const n = shape.at(axis) as number;
  const lines = x.length / n;
  const column = x.slice(0, axis === 0 ? n : 0);
  for (let line = 0; line < lines; line++) {
    if (axis !== 0) out.set(each(x.subarray(line * n, line * n + n)) as never, (line * out.length) / lines);
    else {
      for (let i = 0; i < n; i++) column[i] = x[i * lines + line] as never;
      const result = each(column);
      for (let i = 0; i < result.length; i++) out[i * lines + line] = result[i] as never;
    }
  }
  return out;
}

function plainArgsort(line: TypedArray): Uint32Array {
  const compare = (i: number, j: number) => {
    const a = line[i] as number;
    const b = line[j] as number;
    return a < b ? -1 : a > b ? 1 : i - j;
  };
  return new Uint32Array(line.length).map((_, i) => i).sort(compare);
}

/** Keeps the best so far in order. Most elements cost one comparison. */
function plainTop(line: TypedArray, k: number): Float32Array {
  const top = new Float32Array(k).fill(-Infinity);
  for (let i = 0; i < line.length; i++) {
    const value = line[i] as number;
    if (value <= (top[k - 1] as number)) continue;
    let at = k - 1;
    for (; at > 0 && (top[at - 1] as number) < value; at--) top[at] = top[at - 1] as number;
    top[at] = value;
  }
  return top;
}

/** PyTorch has no sort that leaves the indices out. */
const SORTS = {
  sort: {
    ours: sort,
    torch: (axis: number) => `torch.sort(x, dim=${axis}, stable=True).values`,
    plain: (x: TypedArray, shape: readonly number[], axis: number) =>
      alongAxis(x, shape, axis, x.slice(), (line) => line.toSorted()),
  },
  argsort: {
    ours: argsort,
    torch: (axis: number) => `torch.argsort(x, dim=${axis}, stable=True)`,
    plain: (x: TypedArray, shape: readonly number[], axis: number) =>
      alongAxis(x, shape, axis, new Uint32Array(x.length), plainArgsort),
  },
};

function sorting(name: keyof typeof SORTS, type: KeyType, [large, small]: Shapes, { axis = -1, target = 0.7 } = {}) {
  const { ours, torch, plain } = SORTS[name];
  const length = large.reduce((a, b) => a * b);
  return arrayRace<{ x: DeviceArray<KeyType> }>({
    inputs: (gpu, pick) => ({ x: keys(gpu, type, pick(large, small ?? large)) }),
    ours: ({ x }) => ours(x, { axis }),
    torch: { expression: torch(axis), target },
    ...(length === 1000 && { cupy: { expression: `cupy.${name}(x)`, target: 1 } }),
    ...(small && { plain: ({ x }, inputs) => plain(x, inputs.x.shape, axis) }),
    repeats: length > 1e6 ? 2 : 200,
  });
}

/** `from` makes the keys out of uniform ones, `x`, and their index. */
function top(k: number, [large, small]: Shapes, { axis = -1, target = 0.7, from = "x" } = {}) {
  return arrayRace<{ x: DeviceArray<KeyType> }>({
    inputs: (gpu, pick) => ({ x: map({ x: keys(gpu, "float", pick(large, small ?? large)) }, from) }),
    ours: ({ x }) => topK(x, k, { axis }).values,
    torch: { expression: `torch.topk(x, ${k}, ${axis}).values`, target },
    ...(small && {
      plain: ({ x }, { x: { shape } }) => {
        const out = new Float32Array((x.length / (shape.at(axis) as number)) * k);
        return alongAxis(x, shape, axis, out, (line) => plainTop(line, k));
      },
    }),
    repeats: large.reduce((a, b) => a * b) > 1e6 ? 20 : 200,
  });
}

const FLAT: Shapes = [[2 ** 26], [2 ** 22]];
// biome-ignore format: a table
const MATRICES = {
  "rows of 16": [[2 ** 22, 16], [2 ** 18, 16]],
  "rows of 1,000": [[65536, 1000], [4096, 1000]],
  "1,024 rows": [[1024, 65536], [1024, 4096]],
  "a few long rows": [[7, 9_000_001], [7, 600_001]],
  "short columns": [[16, 2 ** 22], [16, 2 ** 18]],
  "long columns": [[16384, 4096], [4096, 1024]],
} satisfies Record<string, Shapes>;

/** A plain argsort takes seconds, so a CPU races only the flat one. */
const byShape = Object.entries(MATRICES).flatMap(([title, shapes]) => {
  const axis = title.endsWith("columns") ? 0 : 1;
  return [
    [`sort of ${title}`, sorting("sort", "float", shapes, { axis })],
    [`argsort of ${title}`, sorting("argsort", "float", [shapes[0]], { axis })],
  ];
});

export default arraySuite({
  "top 100": top(100, FLAT, { target: 3 }),
  "top 100 of sorted keys": top(100, FLAT, { target: 3, from: "i" }),
  "top 100 of many equal keys": top(100, FLAT, { target: 3, from: "floor(4 * x)" }),
  "top 10 of each of 1,024 rows": top(10, MATRICES["1,024 rows"], { target: 2 }),
  "top 10 of each of 1,024 sorted rows": top(10, MATRICES["1,024 rows"], { target: 2, from: "i" }),
  "top 4,096 of each of 1,024 rows": top(4096, [MATRICES["1,024 rows"][0]], { target: 0.9 }),
  "top 2,000 of each of 256 rows": top(2000, [[256, 50_000]], { target: 0.9 }),
  "top 2,000 of a hundred thousand": top(2000, [[100_000]], { target: 0.9 }),
  "top 5,000 of ten million": top(5000, [[10_000_000]], { target: 0.9 }),
  "top 10 of rows of 1,000": top(10, MATRICES["rows of 1,000"]),
  "top 2 of rows of 16": top(2, MATRICES["rows of 16"]),
  "top 10 of long columns": top(10, MATRICES["long columns"], { axis: 0 }),
  "top 10 of a thousand": top(10, [[1000]]),
  "sort of floats": sorting("sort", "float", FLAT),
  "argsort of floats": sorting("argsort", "float", FLAT, { target: 0.9 }),
  "argsort of 64-bit keys": sorting("argsort", "long", [FLAT[0]], { target: 0.9 }),
  "argsort of a million keys": sorting("argsort", "float", [[1e6]], { target: 0.9 }),
  "argsort of a thousand keys": sorting("argsort", "float", [[1000]], { target: 0.9 }),
  ...Object.fromEntries(byShape),
});
