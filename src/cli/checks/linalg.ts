import { matmul } from "../../algorithms/index.ts";
import type { DeviceArray } from "../../compute/index.ts";
import {
  cholesky,
  det,
  eigh,
  inv,
  lstsq,
  norm,
  pinv,
  qr,
  slogdet,
  solve,
  solveTriangular,
  svd,
} from "../../linalg/index.ts";
import { at, total } from "./plain.ts";
import type { Check, Trial } from "./trial.ts";

type Reals = DeviceArray<"float" | "double">;

/** A batch that repeats one symmetric matrix, whose eigenvalues lie from 1 to 3. */
interface Sample {
  readonly a: Reals;
  readonly rows: number[][];
  /** Compares each matrix of a result with this one. */
  expect(actual: Reals, rows: readonly (readonly number[])[]): Promise<void>;
}

function sample(trial: Trial, count: number, n: number): Sample {
  const numbers = trial.numbers(n * n);
  const element = (i: number, j: number) => (i === j ? 2 : at(numbers, Math.min(i, j) * n + Math.max(i, j)) / 64 / n);
  const rows = Array.from({ length: n }, (_, i) => Array.from({ length: n }, (_, j) => element(i, j)));
  const a = trial.upload(rows.flat()).reshape([n, n]).broadcastTo([count, n, n]) as Reals;
  const expect: Sample["expect"] = (actual, expected) =>
    trial.expect(`${count} of ${n}×${n}`, actual, Array.from({ length: count }, () => expected.flat()).flat(), 1e-3);
  return { a, rows, expect };
}

/** The sizes reach a team for each matrix, and with `hasMore` a work-item for each, and blocks of one large matrix. */
function row(check: (sample: Sample) => Promise<void>, hasMore = false): Check {
  const more = async (trial: Trial) => {
    await check(sample(trial, 256, 3));
    await check(sample(trial, 1, trial.length > 10_000 ? 400 : 91));
  };
  return {
    types: ["float"],
    takes: ["float", "double"],
    run: (trial) => check(sample(trial, 2, 13)),
    ...(hasMore && { more }),
  };
}

const identity = (rows: number[][]) => rows.map((own, i) => own.map((_, j) => Number(i === j)));
const transposed = (m: Reals) => m.permute([0, 2, 1]);

/** By elimination, which this matrix needs no pivoting for. */
function determinant([first, ...rest]: number[][]): number {
  if (first === undefined) return 1;
  const pivot = at(first, 0);
  return pivot * determinant(rest.map((own) => own.map((x, j) => x - (at(own, 0) / pivot) * at(first, j)).slice(1)));
}

async function expectRebuilt({ a, rows, expect }: Sample, left: Reals, values: Reals, right: Reals): Promise<void> {
  const [scales, n] = [await values.read(), rows.length];
  const scaled = (await left.read()).map((x, i) => x * (scales[Math.floor(i / n / n) * n + (i % n)] as number));
  await expect(matmul(a.gpu.array(scaled, { shape: a.shape }), right), rows);
}

export const LINALG_CHECKS = {
  solve: row(({ a, rows, expect }) => expect(solve(a, a), identity(rows)), true),
  inv: row(({ a, rows, expect }) => expect(matmul(inv(a), a), identity(rows))),
  lstsq: row(({ a, rows, expect }) => expect(lstsq(a, a), identity(rows))),
  pinv: row(({ a, rows, expect }) => expect(matmul(pinv(a), a), identity(rows))),
  solveTriangular: row(({ a, rows, expect }) => expect(solveTriangular(qr(a).r, qr(a).r), identity(rows))),
  det: row(({ a, rows, expect }) =>
    expect(det(a.slice([0, 0, 0], [2, 5, 5])), [[determinant(rows.slice(0, 5).map((own) => own.slice(0, 5)))]]),
  ),
  slogdet: row(({ a, rows, expect }) => expect(slogdet(a).log, [[Math.log(determinant(rows))]])),
  norm: row(({ a, rows, expect }) =>
    expect(norm(a, { axis: -1 }), [rows.map((own) => Math.sqrt(total(own.map((x) => x * x))))]),
  ),
  cholesky: row(({ a, rows, expect }) => {
    const l = cholesky(a);
    return expect(matmul(l, transposed(l)), rows);
  }, true),
  qr: row(({ a, rows, expect }) => {
    const { q, r } = qr(a);
    return expect(matmul(q, r), rows);
  }, true),
  eigh: row((given) => {
    const { values, vectors } = eigh(given.a);
    return expectRebuilt(given, vectors, values, transposed(vectors));
  }, true),
  svd: row((given) => {
    const { u, s, vt } = svd(given.a);
    return expectRebuilt(given, u, s, vt);
  }),
} satisfies Record<string, Check>;
