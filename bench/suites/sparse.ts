// On a GPU, against CuPy and PyTorch: a product with a vector should be within 0.95× of theirs, one with 32 columns twice
// as fast, building a matrix five times, and a solve three times. Elsewhere the peer is SciPy.

import { mkdtempDisposableSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { arange, filter, map, random } from "bun-opencl/algorithms";
import { load, save } from "bun-opencl/io";
import { bicgstab, cg, fromCoordinates, matmul, transpose } from "bun-opencl/sparse";
import { agreesWith, pythonRival } from "../arrays/race.ts";
import type { Bench, Suite } from "../harness/bench.ts";
import { type Places, type SparseCase, sparseSuite } from "../sparse/race.ts";

const PER_ROW = 16;

/** Columns at random. `row` is an expression in the entry's index `i`, the `side`, and a random `u` from 0 to 1. */
function drawn(row: string, onGpu = 4_000_000) {
  return (bench: Bench): Places => {
    const side = bench.pick(onGpu, onGpu / 16);
    const draw = (expression: string, seed: number) => {
      const u = random(bench.gpu, "float", side * PER_ROW, { seed });
      return map({ u, side: { int: side } }, `min((int)(${expression}), side - 1)`, { type: "int" });
    };
    return { side, rows: draw(row, 1), columns: draw("side * u", 2) };
  };
}

const EVEN = drawn(`i / ${PER_ROW}`);
const SHUFFLED = drawn("side * u");
/** Eight rows draw two thirds of the entries. */
const LOPSIDED = drawn(`i % 3 ? i % 8 * (side / 8) : i / ${PER_ROW}`);
const POWER_LAW = drawn("side * u * u * u * u");

/** A square net, in which each knot is tied to its neighbours. */
function net(onGpu: number, elsewhere: number) {
  return async (bench: Bench): Promise<Places> => {
    const n = bench.pick(onGpu, elsewhere);
    const knot = arange(bench.gpu, "int", n * n).reshape([-1, 1]);
    const [dx, dy] = [bench.gpu.array("int", [0, -1, 0, 1, 0]), bench.gpu.array("int", [-1, 0, 0, 0, 1])];
    const inputs = { x: map({ knot, dx, n }, "knot % n + dx"), y: map({ knot, dy, n }, "knot / n + dy"), n };
    const columns = map(inputs, "x >= 0 && x < n && y >= 0 && y < n ? y * n + x : -1");
    return { side: n * n, ...(await filter({ rows: knot.broadcastTo(columns.shape), columns }, "columns >= 0")) };
  };
}

const product = (places: SparseCase["places"], width?: number): SparseCase => ({
  places,
  width,
  ours: ({ a, x }) => matmul(a, x),
  scipy: "a @ x",
  torch: "a @ x",
  target: width ? 2 : 0.95,
  repeats: width ? 2 : 10,
});

/** The diagonal is constant, so the peers lose nothing by having no preconditioner. */
const solve = (solver: typeof cg, places: SparseCase["places"]): SparseCase => ({
  places,
  isSprings: true,
  ours: ({ a, x }) => solver(a, x),
  scipy: `sp.linalg.${solver.name}(a, x)`,
  target: 3,
  tolerance: 1e-2,
  repeats: 2,
});

export default {
  ...sparseSuite({
    "times a vector, even rows": product(EVEN),
    "times a vector, a few long rows": product(LOPSIDED),
    "times a vector, rows by a power law": product(POWER_LAW),
    "times a vector, a net": product(net(2000, 1000)),
    "times 32 columns, even rows": product(EVEN, 32),
    "times 32 columns, rows by a power law": product(POWER_LAW, 32),
    "building from coordinates": {
      places: SHUFFLED,
      ours: ({ coordinates }) => fromCoordinates(coordinates),
      scipy: "sp.coo_matrix((values, (rows, columns)), shape).tocsr().data",
      torch: "torch.sparse_coo_tensor(places, values, shape).coalesce().to_sparse_csr().values()",
      target: 5,
      repeats: 1,
    },
    transpose: {
      places: EVEN,
      ours: ({ a }) => transpose(a),
      scipy: "a.T.tocsr().data",
      repeats: 2,
    },
    "cg, large": solve(cg, net(1000, 700)),
    "cg, small": solve(cg, net(100, 100)),
    bicgstab: { ...solve(bicgstab, net(1000, 700)), isScipyOnly: true },
  }),

  // Parsing is the host's work, so a GPU would show nothing more.
  async "loading Matrix Market"(bench) {
    if (bench.onGpu) return;
    const { gpu } = bench;
    using folder = mkdtempDisposableSync(join(tmpdir(), "bun-opencl-bench-"));
    const path = join(folder.path, "a.mtx");
    using a = await gpu.scope(() => {
      const { side, rows, columns } = drawn("side * u", 2_000_000)(bench);
      const values = map(arange(gpu, "float", rows.length), "x / 64");
      return fromCoordinates({ rows, columns, values, shape: [side, side] });
    });
    await save(path, a);
    let values: Float32Array = new Float32Array();
    const python = { setup: "import scipy.io", expression: `scipy.io.mmread(${JSON.stringify(path)}).tocsr().data` };
    await bench.race({
      title: `loading Matrix Market (${a.values.length} entries)`,
      rounds: 4,
      repeats: 1,
      job: { name: "", size: 0 },
      ours: {
        async run() {
          using loaded = await load(gpu, path, { type: "float", sparse: true });
          values = await loaded.values.read();
        },
        result: () => values,
      },
      rivals: { SciPy: pythonRival("numpy", python, { type: "float" }) },
      check: agreesWith(await a.values.read(), 0),
    });
  },
} satisfies Suite;
