// Races one sparse call: on a GPU against CuPy and PyTorch, and elsewhere against SciPy. Everyone gets the same rows and
// columns, and works out the same values, since there is no room to share those too.
import { arange, map } from "bun-opencl/algorithms";
import type { ComputeDevice, DeviceArray } from "bun-opencl/compute";
import { type Coordinates, fromCoordinates, SparseMatrix } from "bun-opencl/sparse";
import { agreesWith, pack, pythonRival, warmUp } from "../arrays/race.ts";
import type { Bench, Suite } from "../harness/bench.ts";
import type { Local } from "../harness/race.ts";

type Floats = DeviceArray<"float">;

/** The entries of a square matrix. */
export interface Places {
  readonly side: number;
  readonly rows: DeviceArray<"int">;
  readonly columns: DeviceArray<"int">;
}

export interface Operands {
  readonly coordinates: Coordinates<"float">;
  readonly a: SparseMatrix<"float">;
  readonly x: Floats;
}

export interface SparseCase {
  places(bench: Bench): Places | Promise<Places>;
  /** Its values make the matrix symmetric and positive definite. They are otherwise scattered. */
  readonly isSprings?: boolean;
  /** Of `x`, which is otherwise a vector. */
  readonly width?: number;
  ours(operands: Operands): Outcome | Promise<Outcome>;
  /** Over `a`, `x`, `rows`, `columns`, `values` and `shape`. SciPy's serves CuPy too, with `sp` for either's module. */
  readonly scipy: string;
  readonly torch?: string;
  readonly isScipyOnly?: boolean;
  /** The least that our speed over each peer's should be, on a GPU. */
  readonly target?: number;
  readonly tolerance?: number;
  readonly repeats?: number;
}

/** Of a matrix, the values are compared. */
type Outcome = Floats | SparseMatrix<"float"> | (Disposable & { readonly x: Floats });

const MOST_COMPARED = 2 ** 22;

function scattered(gpu: ComputeDevice, count: number): Floats {
  return map(arange(gpu, "long", count), "(x * x % 1021 - 510) / 512.0f", { type: "float" });
}

function setupFor(peer: "numpy" | "cupy" | "torch", side: number, { isSprings, width }: SparseCase): string {
  const start = {
    numpy: "import scipy.sparse as sp, scipy.sparse.linalg; xp = np",
    cupy: "import cupyx.scipy.sparse as sp, cupyx.scipy.sparse.linalg; xp = cupy",
    torch: "xp = torch",
  };
  const [range, floats] = peer === "torch" ? [', device="cuda"', "float()"] : ["", "astype(np.float32)"];
  const matrix =
    peer === "torch"
      ? `places = torch.stack([rows, columns]).long()
a = torch.sparse_coo_tensor(places, values, shape).coalesce().to_sparse_csr()
a = torch.sparse_csr_tensor(a.crow_indices().int(), a.col_indices().int(), a.values(), shape)`
      : "a = sp.coo_matrix((values, (rows, columns)), shape).tocsr()";
  return `${start[peer]}
def scattered(count): return ((xp.arange(count${range}) ** 2 % 1021 - 510) / 512).${floats}
shape = (${side}, ${side})
values = ${isSprings ? `xp.where(rows == columns, 4.01, -1.0).${floats}` : "scattered(len(rows))"}
x = scattered(${side * (width ?? 1)})${width ? `.reshape(-1, ${width})` : ""}
${matrix}`;
}

async function run(bench: Bench, title: string, race: SparseCase): Promise<void> {
  const { gpu, onGpu } = bench;
  const { side, rows, columns } = await gpu.scope(() => race.places(bench));
  const values = race.isSprings
    ? map({ rows, columns }, "rows == columns ? 4.01f : -1.0f", { type: "float" })
    : gpu.scope(() => scattered(gpu, rows.length));
  const coordinates = { rows, columns, values, shape: [side, side] };
  const x = gpu.scope(() => scattered(gpu, side * (race.width ?? 1))).reshape(race.width ? [side, race.width] : side);
  const operands = { coordinates, a: await fromCoordinates(coordinates), x };

  let last = await gpu.scope(() => race.ours(operands));
  const numbers = () => (last instanceof SparseMatrix ? last.values : "x" in last ? last.x : last).reshape(-1);
  // Odd, so that every column is among those compared.
  const step = Math.ceil(numbers().length / MOST_COMPARED) | 1;
  const result = () => numbers().slice(0, undefined, { step }).readSync();
  const [bytes, inputs] = pack({ rows, columns }, { rows: rows.readSync(), columns: columns.readSync() });
  const rival = (peer: "numpy" | "cupy" | "torch", expression: string) => {
    const python = { expression, setup: setupFor(peer, side, race), ...(onGpu && { target: race.target }) };
    return pythonRival(peer, python, { inputs, type: "float", step });
  };
  const ours: Local = {
    async run(repeats) {
      for (let repeat = 0; repeat < repeats; repeat++) {
        last[Symbol.dispose]();
        last = await gpu.scope(() => race.ours(operands));
      }
      gpu.finishSync();
    },
    result,
  };
  if (onGpu) await warmUp(ours);
  await bench.race({
    title: `${title} (${side} rows, ${operands.a.values.length} entries)`,
    rounds: 6,
    repeats: onGpu ? (race.repeats ?? 10) : 1,
    job: { name: "", size: 0 },
    inputs: [bytes],
    ours,
    rivals: onGpu
      ? {
          ...(!race.isScipyOnly && { CuPy: rival("cupy", race.scipy) }),
          ...(race.torch && { PyTorch: rival("torch", race.torch) }),
        }
      : { SciPy: rival("numpy", race.scipy) },
    check: agreesWith(result(), race.tolerance ?? 1e-4),
  });
}

export function sparseSuite(cases: Record<string, SparseCase>): Suite {
  return Object.fromEntries(
    Object.entries(cases).map(([title, race]) => [
      title,
      (bench: Bench) => bench.gpu.scope(() => run(bench, title, race)),
    ]),
  );
}
