// The eigenvalues and eigenvectors of tridiagonal matrices. Each round doubles the size of the blocks; see divide.cl.

import { type Argument, type Check, isSerial, type Planner, template } from "../../plan/index.ts";
import {
  planProduct,
  type Real,
  type Stack,
  sizesOf,
  stackArguments,
  stackRecipe,
  submatrix,
} from "../shared/stack.ts";
import source from "./divide.cl" with { type: "text" };
import type { Tridiagonal } from "./tridiagonal.ts";

/** A job is long and there are few, so small groups spread them over more of a GPU. */
const GROUP = 32;
/** A work-item of a CPU takes jobs that pass over about so many elements in all. */
const SERIAL_RUN = 2 ** 13;

const program = template((type: Real, { group }) => ({
  group: Math.min(group, GROUP),
  ...stackRecipe(type, { "divide.cl": source }, { CHECKED: true }),
}));

function allocateArrays(planner: Planner, { diagonal, beside }: Tridiagonal): Record<string, Argument> {
  const array = (type: Real | "int" = diagonal.type) => planner.allocate(type, diagonal.length).storage;
  return {
    // The eigenvalues of each block, and what was torn out between the blocks.
    values: diagonal.storage,
    beside: beside.storage,
    // In the order of D: its elements, z, where each came from, its role, and the rotation that deflated it.
    ...{ sorted: array(), z: array(), sources: array("int"), roles: array("int"), cosines: array(), sines: array() },
    // What is left of D and z after that, and for each of those a root, as a pole and an offset from it.
    ...{ poles: array(), weights: array(), origins: array(), offsets: array(), pole_counts: array("int") },
  };
}

/** A row of `values` gets the greatest eigenvalues, as many as it has room for. The matrices have at least two rows. */
export function planDivide(planner: Planner, matrices: Tridiagonal, values: Stack, vectors: Stack, check: Check): void {
  const [[count, n, wanted], { type }] = [sizesOf(vectors), vectors];
  const { target, launch } = program(planner, type);
  const arrays = { ...allocateArrays(planner, matrices), scales: planner.allocate(type, count).storage, n };
  const each = (kernel: string, jobs: number, half: number, named: Record<string, Argument> = {}) => {
    const run = isSerial(target) ? Math.ceil(SERIAL_RUN / half) : 1;
    launch(kernel, Math.ceil(jobs / run / target.group), { ...arrays, jobs, run, half_size: half, ...named });
  };
  // A row of these has only the columns of its own block.
  const newBand = () => {
    const memory = planner.allocate(type, count * n * n);
    return (width: number) => memory.slice(0, count * n * width).reshape([count, n, width]);
  };
  const mergedBand = newBand();
  let [band, nextBand] = [newBand(), newBand()];

  each("tear", count, n, { vectors: band(1).storage, ...check });
  for (let half = 1; half < n; half *= 2) {
    const size = Math.min(2 * half, n);
    const [halves, merged] = [band(half), mergedBand(size)];
    each("order", count * n, half, { vectors: halves.storage });
    each("deflate", count * Math.ceil(n / size), half);
    each("find_roots", count * n, half);
    each("reweigh", count * n, half);
    const results = { ...stackArguments({ results: values }), first_result: n - wanted, ...check };
    each("find_vectors", count * n, half, { merged: merged.storage, pitch: size, ...results });

    const [from, to] = size < n ? [merged, nextBand(size)] : [submatrix(merged, [], [n - wanted]), vectors];
    const [whole, left] = [n - (n % half), n % half];
    const split = (stack: Stack) => submatrix(stack, [0, whole]).reshape([count, whole / half, half, -1]);
    planProduct(planner, split(to), split(halves), split(from));
    planProduct(planner, submatrix(to, [whole]), submatrix(halves, [whole], [0, left]), submatrix(from, [whole]));
    [band, nextBand] = [nextBand, band];
  }
}
