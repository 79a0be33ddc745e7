// Seeded programs of calls on arrays. Their arithmetic is exact, so that every way of running one gives the same bits.

import {
  arange,
  argmax,
  cast,
  concat,
  einsum,
  map,
  matmul,
  max,
  min,
  reduce,
  scan,
  sort,
  sum,
  take,
  takeAlongAxis,
} from "../../src/algorithms/index.ts";
import { repeatsElements } from "../../src/layout/index.ts";

/** Each keeps its results small and whole. */
const UNARY = [
  "x + 1",
  "3 - x",
  ({ x }) => Math.abs(x) % 5,
  ({ x }, i) => (x + i) % 7,
  ({ x }) => Math.round(Math.exp(Math.abs(x) % 2)),
];
const BINARY = ["x - y", ({ x, y }) => Math.max(x, y), ({ x, y }) => (x * y) % 11, ({ x, y }) => (x < y ? x + 2 : y)];
const TYPES = ["float", "float", "float", "int", "half", "short"];
const SIZES = [1, 2, 3, 4, 5, 8, 17, 20, 32, 70];

export function randomProgram(seed, length) {
  let drawn = 0;
  const below = (count) => Bun.hash.xxHash32(`${drawn++}`, seed) % count;
  const pick = (list) => list[below(list.length)];
  const shape = Array.from({ length: 1 + below(3) }, () => pick(SIZES));
  const lengthOf = (sizes) => sizes.reduce((a, b) => a * b, 1);
  const data = (sizes) => Array.from({ length: lengthOf(sizes) }, () => below(19) - 9);
  const inputs = [shape, shape, shape.slice(-1)].map((sizes) => ({ sizes, type: pick(TYPES), values: data(sizes) }));
  const seeds = Array.from({ length }, () => below(2 ** 30));
  const returned = below(2 ** 30);

  /** Gives the inputs and some of the results, and what it has read on the way. */
  async function run(gpu, originals, log = []) {
    const live = [...originals];
    const seen = [];
    for (const own of seeds) {
      let count = 0;
      const below = (limit) => Bun.hash.xxHash32(`${count++}`, own) % limit;
      const pick = (list) => list[below(list.length)];
      const recent = () => live.at(-1 - Math.min(below(3), below(3), live.length - 1));
      const context = { gpu, below, pick, recent, live, seen, originals };
      const [name, step] = pick(STEPS);
      log.push(name);
      const made = step(context);
      if (made instanceof Promise) seen.push(await made);
      else if (made) live.push(...[made].flat());
    }
    return {
      seen,
      arrays: live.filter((array, at) => !array.disposed && (at === live.length - 1 || (returned >> at) % 8 === 0)),
    };
  }
  const upload = (gpu) => inputs.map(({ sizes, type, values }) => gpu.array(type, values, { shape: sizes }));
  return { upload, run };
}

const sameShape = (a, b) => `${a.shape}` === `${b.shape}`;

function stretches(a, to) {
  const missing = to.shape.length - a.shape.length;
  return missing >= 0 && a.shape.every((size, axis) => size === 1 || size === to.shape[axis + missing]);
}

function viewOf({ below, pick }, x) {
  const axis = below(x.shape.length || 1);
  if (x.shape.length === 0) return x;
  return pick([
    () => x.permute(),
    () => x.slice(x.shape[axis] > 1 ? 1 : 0, undefined, { axis }),
    () => x.slice(undefined, undefined, { axis, step: pick([-1, 2]) }),
    () => x.at(below(x.shape[axis]), { axis }),
    () => x.flip(),
    () => (x.shape.length > 1 ? x.diagonal({ offset: below(2) * Math.sign(x.shape[1] - 1) }) : x),
    () => (x.length < 2000 ? x.windows(1 + below(Math.min(x.shape[axis], 4)), { axis, step: pick([1, 1, 2, 3]) }) : x),
    () => (x.isContiguous ? x.reshape(pick([[-1], [-1, 1], x.shape.toReversed()])) : x),
    () => (x.length < 500 ? x.broadcastTo([2, ...x.shape]) : x),
  ])();
}

const bounded = (x) => map({ x }, ({ x }) => x % 13, { type: "float" });
const isWritable = (x) => !repeatsElements(x);

function unary({ pick, recent }) {
  return map({ x: recent() }, pick(UNARY), { type: pick(TYPES) });
}

function binary({ pick, recent, live }) {
  const x = recent();
  return map({ x, y: pick(live.filter((y) => stretches(y, x))) }, pick(BINARY), { type: pick(TYPES) });
}

function total({ pick, below }, x, keepDims, axis = below(x.shape.length)) {
  if (x.shape.length === 0) return x.copy();
  const options = { axis, keepDims };
  return pick([
    () => bounded(sum(x, { ...options, type: "float" })),
    () => max(x, options),
    () => min(x, options),
    () => map({ x: argmax(x, options) }, "x % 9", { type: "int" }),
    () => bounded(reduce(x, { ...options, map: (x) => x * x, type: "int" })),
  ])();
}

/** The form of a softmax. */
function rows(context) {
  const { pick, below, recent } = context;
  let x = recent();
  const axis = below(x.shape.length || 1);
  for (let phases = 1 + below(2); phases > 0; phases--)
    x = map({ x, y: total(context, x, true, axis) }, pick(BINARY), { type: "float" });
  return below(3) === 0 ? total(context, x, false, axis) : x;
}

const STEPS = Object.entries({
  unary,
  "unary again": unary,
  binary,
  "binary again": binary,
  rows,
  "rows again": rows,
  view: (context) => map({ x: viewOf(context, context.recent()) }, "x + 1"),
  "view of a view": (context) => viewOf(context, viewOf(context, context.recent())).copy(),
  "total of a view": (context) => total(context, viewOf(context, context.recent()), false),
  total: (context) => total(context, context.recent(), context.below(2) === 0),
  neighbours({ recent }) {
    const x = recent();
    return x.shape[0] > 1 ? map({ x: x.slice(1), y: x.slice(0, -1) }, "x - y") : undefined;
  },
  several: ({ recent }) =>
    Object.values(map({ x: recent() }, ({ x }) => ({ a: x + 1, b: x % 3 }), { type: { a: "float", b: "half" } })),
  lookup({ recent, pick, live }) {
    const table = pick(live.filter((x) => x.isContiguous));
    return (
      table &&
      map({ x: recent() }, ({ x, table }) => table[Math.trunc(Math.abs(x)) % table.length], {
        lookup: { table },
        type: "float",
      })
    );
  },
  cast: ({ recent, pick }) => cast(recent(), pick(TYPES)),
  take({ gpu, recent, below }) {
    const x = recent();
    if (x.shape.length === 0) return undefined;
    const axis = below(x.shape.length);
    return take(x, map({ at: arange(gpu, "int", 1 + below(20)), size: x.shape[axis] }, "at * 7 % size"), { axis });
  },
  "take along an axis"({ recent, below }) {
    const x = recent();
    if (x.shape.length === 0) return undefined;
    const axis = below(x.shape.length);
    return takeAlongAxis(x, argmax(x.flip(), { axis, keepDims: true }), { axis });
  },
  contraction({ recent, pick }) {
    const given = recent();
    if (given.shape.length === 0 || given.length > 5000) return undefined;
    const x = cast(bounded(given), pick(["float", "int", "char"]));
    const result = pick([() => einsum("...i,...i->...", x, x.flip()), () => einsum("i...,i...,j...->j...", x, x, x)])();
    return bounded(cast(result, "float"));
  },
  product({ recent, pick }) {
    const x = bounded(recent());
    if (x.shape.length !== 2) return x;
    const whole = (type) => cast(matmul(cast(x, type), cast(x.permute(), type)), "float");
    const product = pick([() => matmul(x, x.permute()), () => whole(pick(["int", "char"]))])();
    return pick([() => bounded(product), () => bounded(map({ product, y: x.at(0, { axis: 1 }) }, "product - y"))])();
  },
  "a product beside totals"(context) {
    const { recent, pick } = context;
    const x = bounded(recent());
    if (x.shape.length !== 2) return x;
    const product = matmul(x, x.slice(0, pick([2, 10, 16, 17])).permute());
    const y = total(context, pick([x, product]), true, 1);
    return bounded(pick([() => total(context, product, false), () => map({ product, y }, "product - y")])());
  },
  unfusible({ recent, pick }) {
    const x = recent();
    return x.shape.length === 0 || x.length > 5000
      ? x.copy()
      : bounded(pick([sort, (x) => scan(bounded(x), { axis: 0 }), (x) => concat([x, x])])(x));
  },
  "in place"({ pick, live }) {
    const x = pick(live.filter(isWritable));
    map({ x }, pick(UNARY), { out: x });
  },
  overwrite(context) {
    const x = context.recent();
    const to = context.pick(context.live.filter((y) => sameShape(x, y) && isWritable(y)));
    if (to) map({ x }, "2 - x", { type: to.type }).copyTo(to);
  },
  fill: (context) => void context.originals[0].slice(0, 1).fill(context.below(5)),
  zeros: ({ gpu, recent }) => map({ x: recent(), y: gpu.zeros("float", []) }, "x + y"),
  write: ({ originals: [, , x], below }) => void x.write(Array.from({ length: x.length }, () => below(5))),
  dispose({ below, live, originals }) {
    if (live.length > originals.length + 1)
      live.splice(originals.length + below(live.length - originals.length), 1)[0].dispose();
  },
  "awaited sum": ({ recent }) => sum(recent(), { type: "float" }),
  read: ({ pick, live }) => pick(live).toList(),
  "inner scope": (context) => context.gpu.scope(() => map({ x: rows(context) }, "x + 1")),
  kernel({ gpu, pick, live }) {
    const x = pick(live.filter((each) => each.type === "float" && each.isContiguous));
    if (x) kernelOf(gpu)({ x }, { global: 1 });
  },
});

const kernels = new WeakMap();

function kernelOf(gpu) {
  return kernels.getOrInsertComputed(
    gpu,
    () => gpu.compile("kernel void bump(global float* x) { x[0] += 1; }").kernels.bump,
  );
}
