// A sample system, and the solver in plain Bun to check and to time against.
import { repeatableRandom } from "../shared/random.ts";
import { type SparseMatrix, TOLERANCE } from "./solve.ts";

/** A square net of springs, whose knots are each tied to their neighbours and weakly to the ground, under random loads. */
export function springs(side: number): { matrix: SparseMatrix; b: Float32Array } {
  const [starts, columns, values] = [[0], [] as number[], [] as number[]];
  for (let knot = 0; knot < side * side; knot++) {
    const [x, y] = [knot % side, Math.floor(knot / side)];
    const tied = [y > 0 && knot - side, x > 0 && knot - 1, knot, x < side - 1 && knot + 1, y < side - 1 && knot + side];
    for (const column of tied) {
      if (column === false) continue;
      columns.push(column);
      values.push(column === knot ? 4.01 : -1);
    }
    starts.push(columns.length);
  }
  const random = repeatableRandom();
  return {
    matrix: { starts: new Int32Array(starts), columns: new Int32Array(columns), values: new Float32Array(values) },
    b: new Float32Array(side * side).map(() => random() - 0.5),
  };
}

function multiply({ starts, columns, values }: SparseMatrix, vector: Float32Array, out: Float32Array): void {
  for (let row = 0; row < out.length; row++) {
    let total = 0;
    for (let at = starts[row]!; at < starts[row + 1]!; at++) total += values[at]! * vector[columns[at]!]!;
    out[row] = total;
  }
}

function dot(a: Float32Array, b: Float32Array): number {
  let total = 0;
  for (let i = 0; i < a.length; i++) total += a[i]! * b[i]!;
  return total;
}

export function plainSolve(matrix: SparseMatrix, b: Float32Array): Float32Array {
  const [x, r, p, ap] = [new Float32Array(b.length), b.slice(), b.slice(), new Float32Array(b.length)];
  let rr = dot(r, r);
  const goal = TOLERANCE ** 2 * rr;
  while (rr > goal) {
    multiply(matrix, p, ap);
    const alpha = rr / dot(p, ap);
    for (let i = 0; i < x.length; i++) {
      x[i]! += alpha * p[i]!;
      r[i]! -= alpha * ap[i]!;
    }
    const before = rr;
    rr = dot(r, r);
    for (let i = 0; i < p.length; i++) p[i] = r[i]! + (rr / before) * p[i]!;
  }
  return x;
}
