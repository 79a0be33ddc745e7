import { dot, map } from "bun-opencl/algorithms";
import type { ComputeDevice, DeviceArray } from "bun-opencl/compute";

/** Compressed sparse rows: the entries of a row are those from `starts[row]` up to `starts[row + 1]`. */
export interface SparseMatrix {
  starts: Int32Array;
  columns: Int32Array;
  values: Float32Array;
}

/** The solver stops when the residual, b - A x, is this much shorter than b. */
export const TOLERANCE = 1e-5;
/** Looking at the residual makes the host wait for the device, so it looks only after this many steps. */
export const STEPS_PER_LOOK = 20;

/** Solves A x = b, where A is symmetric and positive definite. */
export function solve(gpu: ComputeDevice, matrix: SparseMatrix, b: Float32Array) {
  return gpu.scope(async () => {
    const a = {
      starts: gpu.array(matrix.starts),
      columns: gpu.array(matrix.columns),
      values: gpu.array(matrix.values),
    };
    const multiply = (vector: DeviceArray<"float">) =>
      map(
        gpu,
        b.length,
        (row, { starts, columns, values, vector }) => {
          let total = 0;
          for (let at = starts[row]!; at < starts[row + 1]!; at++) total += values[at]! * vector[columns[at]!]!;
          return total;
        },
        { lookup: { ...a, vector } },
      );

    const x = gpu.zeros("float", b.length);
    const r = gpu.array(b); // the residual
    const p = r.copy(); // the direction of the next step
    // With `axis`, a dot product is an array of one value. It stays on the device, and broadcasts.
    let rr = dot(r, r, { axis: 0 });

    function step(): void {
      using ap = multiply(p);
      using pap = dot(p, ap, { axis: 0 });
      using before = rr;
      map(
        { x, r, p, ap, rr, pap },
        ({ x, r, p, ap, rr, pap }) => {
          const alpha = pap > 0 ? rr / pap : 0;
          return { x: x + alpha * p, r: r - alpha * ap };
        },
        { out: { x, r } },
      );
      rr = dot(r, r, { axis: 0 });
      map({ r, p, rr, before }, ({ r, p, rr, before }) => (before > 0 ? r + (rr / before) * p : 0), { out: p });
    }

    const goal = TOLERANCE ** 2 * (await rr.item());
    let steps = 0;
    for (; steps < b.length && (await rr.item()) > goal; steps += STEPS_PER_LOOK) {
      for (let i = 0; i < STEPS_PER_LOOK; i++) step();
    }
    return { x: await x.read(), steps };
  });
}
