import { einsum, matmul, transpose } from "../../algorithms/index.ts";
import { at, total, transposed } from "./plain.ts";
import type { Check, Trial } from "./trial.ts";

async function multiply(trial: Trial, m: number, n: number, k: number): Promise<void> {
  const [[a, aRows], [b, bRows]] = [trial.matrix(m, k), trial.matrix(k, n)];
  const columns = transposed(bRows);
  const expected = aRows.flatMap((row) => columns.map((column) => total(row.map((value, i) => value * at(column, i)))));
  const product = matmul(a, b, trial.type === "half" ? { type: "float" } : {});
  await trial.expect(`${m}×${k} by ${k}×${n}`, product, expected);
}

const sideOf = ({ length }: Trial): number => Math.floor(Math.sqrt(length) / 3);

export const MATRIX_CHECKS = {
  matmul: {
    types: ["float", "half", "int"],
    run: (trial) => multiply(trial, sideOf(trial), sideOf(trial) + 2, sideOf(trial) + 4),
    // Thin shapes have tiles of their own.
    async more(trial) {
      await multiply(trial, sideOf(trial), 1, sideOf(trial));
      await multiply(trial, 3, 5, 8 * sideOf(trial));
    },
  },
  einsum: {
    types: ["float"],
    async run(trial) {
      const [m, rows] = trial.matrix(13, 7);
      const expected = rows.map((row) => total(row.map((value) => value * value)));
      await trial.expect(
        "short sums of squares",
        einsum("ij,ij->i", m, m, trial.type === "half" ? { type: "float" } : {}),
        expected,
      );
    },
  },
  transpose: {
    types: ["float"],
    async run(trial) {
      const [m, rows] = trial.matrix();
      await trial.expect(m.shape.join("×"), transpose(m), transposed(rows).flat());
    },
  },
} satisfies Record<string, Check>;
