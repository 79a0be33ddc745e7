// What large problems cost on a GPU, from their schedules alone.
import { expect, test } from "bun:test";
import { rowMajorView } from "../../src/layout/index.ts";
import { planCholesky } from "../../src/linalg/methods/cholesky.ts";
import { planSolve } from "../../src/linalg/methods/lu.ts";
import { planQr } from "../../src/linalg/methods/qr.ts";
import { planEigh, planSvd } from "../../src/linalg/methods/spectral.ts";
import { Input, launchesIn, Operand, Planner, Storage } from "../../src/plan/index.ts";
import { H100 } from "../algorithms/targets.ts";

const check = { record: new Input(0), site: new Input(1) };

const PLANS = {
  cholesky: (planner, a, stack, n) => planCholesky(planner, a, stack(n, n), check),
  solve: (planner, a, stack, n) => planSolve(planner, a, stack(n, 1), stack(n, 1), check),
  qr: (planner, a, stack, n) => planQr(planner, a, { q: stack(a.shape[1], n), r: stack(n, n) }),
  eigh: (planner, a, stack, n) => planEigh(planner, a, stack(1, n), stack(n, n), check),
  svd: (planner, a, stack, n) =>
    planSvd(planner, a, { u: stack(a.shape[1], n), s: stack(1, n), v: stack(n, n) }, check),
};

function scheduleOf(name, count, m, n) {
  let storages = 0;
  const stack = (...sides) => new Operand(Storage.at(storages++), "float", rowMajorView([count, ...sides], 4));
  const planner = new Planner(H100, new Map(), 4, 2);
  PLANS[name](planner, stack(m, n), stack, n);
  return planner.finish();
}

test.each([
  ["cholesky", 2048, 2048, 0.5],
  ["solve", 2048, 2048, 1.2],
  ["qr", 2048, 2048, 2.6],
  ["eigh", 2048, 2048, 4.5],
  ["svd", 2048, 2048, 20],
  ["qr", 1e6, 64, 2.6],
  ["svd", 1e6, 64, 3.5],
])("%s of %d×%d has at most %d times as much scratch memory", (name, m, n, most) => {
  const bytes = scheduleOf(name, 1, m, n).steps.reduce(
    (sum, step) => sum + (step.is === "allocate" ? step.byteSize : 0),
    0,
  );
  expect(bytes / (4 * m * n)).toBeLessThanOrEqual(most);
});

test.each(Object.keys(PLANS))("%s of a batch is a launch or two, in programs that nearby sizes share", (name) => {
  const sources = (n) => launchesIn(scheduleOf(name, 1000, n, n)).map(({ source }) => source);
  expect(sources(30)).toHaveLength(name === "svd" ? 2 : 1);
  expect(sources(27)).toEqual(sources(30));
});
