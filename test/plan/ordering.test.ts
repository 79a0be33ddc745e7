// The schedules of scans and sorts, for devices that need not be here.

import { expect, test } from "bun:test";
import { planScan } from "../../src/algorithms/scan/plan.ts";
import { addition } from "../../src/algorithms/shared/operator.ts";
import { planSort } from "../../src/algorithms/sort/plan.ts";
import { rowMajorView } from "../../src/layout/index.ts";
import { combining, formatSchedule, Operand, Planner, Storage, TARGETS } from "../../src/plan/index.ts";

const info = { extensions: [], maxComputeUnits: 4, localMemSize: 2 ** 15 };

/** The steps that `plan` makes of two arrays of ints. */
function scheduleOf(form, shape, plan) {
  const planner = new Planner({ info, capability: 0, ...form }, new Map(), 2, 0);
  plan(planner, ...[0, 1].map((index) => new Operand(Storage.at(index), "int", rowMajorView(shape, 4))));
  return formatSchedule(planner.finish());
}

const scan = (planner, x, out) => planScan(planner, x, out, combining(addition(planner, "int")), {});
const sort = (planner, x, out) => planSort(planner, { keys: x }, { keys: out });

test("NVIDIA scans in one launch, unless that would overwrite what a late tile may need", () => {
  expect(scheduleOf(TARGETS.nvidia, [10_000], scan)).toEqual(["state b2", "launch scan(b2, b0, b1) on 2"]);
  expect(scheduleOf(TARGETS.nvidia, [10_000], (planner, x) => scan(planner, x, x))).toEqual([
    "allocate b2",
    "launch total_tiles(b2, b0) on 2",
    "launch scan_totals(b2, b0) on 1",
    "launch scan(b2, b0) on 2",
  ]);
});

test.each(["serial", "portable"])("the %s target scans one tile, and sorts short rows, in one launch", (name) => {
  expect(scheduleOf(TARGETS[name], [100], scan)).toEqual(["allocate b2", "launch scan(b2, b0, b1) on 1"]);
  expect(scheduleOf(TARGETS[name], [3, 100], sort)).toEqual(["launch sort_rows(b0, b1) on 1"]);
});

test("NVIDIA's radix sort counts once, and goes back and forth between the result and one spare array", () => {
  expect(scheduleOf(TARGETS.nvidia, [10_000], sort)).toEqual([
    "allocate b2",
    "allocate b3",
    "fill b3",
    "launch count_digits(b3, b2, b0, b1) on 2",
    "launch scatter(b3, b2, b0, b1) on 2",
    "launch scatter(b3, b2, b1, b0) on 2",
    "launch scatter(b3, b1, b2, b0) on 2",
    "launch scatter(b3, b2, b0, b1) on 2",
  ]);
});
