import type { DeviceArray } from "../../compute/index.ts";
import {
  bicgstab,
  cg,
  fromCoordinates,
  fromCsr,
  matmul,
  type SparseType,
  toDense,
  transpose,
} from "../../sparse/index.ts";
import { at, range, transposed } from "./plain.ts";
import type { Check, Trial } from "./trial.ts";

const REALS = { types: ["float"], takes: ["float", "double"] } as const;

const reals = (trial: Trial, values: readonly number[]) => trial.upload(values) as DeviceArray<SparseType>;

/** A matrix whose first row has half of its entries, and the same as dense rows. */
function lopsided(trial: Trial, height: number, width: number) {
  const { gpu, length } = trial;
  const [columns, values] = [trial.numbers(length, width), trial.numbers(length, 4)];
  const offsets = range(height + 1).map((row) => row && Math.floor((length * (height + row)) / (2 * height)));
  const rows = range(height).flatMap((row) => Array<number>(at(offsets, row + 1) - at(offsets, row)).fill(row));
  const dense = range(height).map(() => Array<number>(width).fill(0));
  for (const [entry, row] of rows.entries()) {
    const cells = dense[row] as number[];
    cells[at(columns, entry)] = at(cells, at(columns, entry)) + at(values, entry);
  }
  const shared = { columns: gpu.array("int", columns), values: reals(trial, values), shape: [height, width] };
  return { a: fromCsr({ ...shared, offsets: gpu.array("int", offsets) }), rows, shared, dense };
}

async function checkProduct(trial: Trial, columns: number[]): Promise<void> {
  const [{ a, dense }, [count = 1]] = [lopsided(trial, 301, 23), columns];
  const x = trial.numbers(23 * count, 4);
  const expected = dense.flatMap((row) =>
    range(count).map((k) => row.reduce((sum, value, column) => sum + value * at(x, column * count + k), 0)),
  );
  await trial.expect(`${count} columns`, matmul(a, reals(trial, x).reshape([23, ...columns])), expected);
}

/** Each row is tied to its two neighbours, in a ring. */
const solves = (solve: typeof cg): Check => ({
  ...REALS,
  async run(trial) {
    const [{ gpu }, n] = [trial, Math.ceil(trial.length / 30)];
    const around = (row: number) => [(row + n - 1) % n, row, (row + 1) % n];
    const x = trial.numbers(n);
    const b = range(n).map((row) => around(row).reduce((sum, column) => sum + at(x, column), 7 * at(x, row)));
    const a = fromCsr({
      offsets: gpu.array(
        "int",
        range(n + 1).map((row) => 3 * row),
      ),
      columns: gpu.array("int", range(n).flatMap(around)),
      values: reals(
        trial,
        range(n).flatMap(() => [1, 8, 1]),
      ),
      shape: [n, n],
    });
    await trial.expect("the solution", (await solve(a, reals(trial, b))).x, x, 0.05);
  },
});

export const SPARSE_CHECKS = {
  "sparse.fromCoordinates": {
    ...REALS,
    async run(trial) {
      const { rows, shared, dense } = lopsided(trial, 31, 23);
      const a = await fromCoordinates({ ...shared, rows: trial.gpu.array("int", rows) });
      await trial.expect("repeated entries", toDense(a), dense.flat());
    },
  },
  "sparse.transpose": {
    ...REALS,
    async run(trial) {
      const { a, dense } = lopsided(trial, 31, 23);
      await trial.expect("the transpose", toDense(transpose(a)), transposed(dense).flat());
    },
  },
  "sparse.matmul": { ...REALS, run: (trial) => checkProduct(trial, []), more: (trial) => checkProduct(trial, [20]) },
  "sparse.cg": solves(cg),
  "sparse.bicgstab": solves(bicgstab),
} satisfies Record<string, Check>;
