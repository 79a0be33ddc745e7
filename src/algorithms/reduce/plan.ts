/// <reference path="../../cl.d.ts" />

// Plans a calculation that has totals in it.

import {
  byteSizeOf,
  type Calculation,
  costOf,
  isSerial,
  type Planner,
  partsFor,
  splitAxes,
  type Total,
  template,
  totalsIn,
  type WalkRequest,
  walk,
} from "../../plan/index.ts";
import deliver from "../shared/deliver.cl" with { type: "text" };
import source from "./reduce.cl" with { type: "text" };
import { shareColumns, shareRows, widestFor, widthFor } from "./sharing.ts";

interface FoldKernel {
  readonly type: string;
  readonly totalBytes: number;
  readonly pack: number;
  readonly byColumn: boolean;
  readonly toHost: boolean;
}

const foldProgram = template(({ type, totalBytes, pack, byColumn, toHost }: FoldKernel) => ({
  // BATCH is the loads that a work-item of a GPU has in flight.
  defines: { T: type, BY_COLUMN: byColumn, TO_HOST: toHost, WIDEST: widestFor(totalBytes), BATCH: pack === 1 ? 4 : 2 },
  files: { "deliver.cl": toHost ? deliver : "", "reduce.cl": source },
}));

/** One total, and an epilogue that makes the results from it. */
function planFold(planner: Planner, calculation: Calculation, total: Total): void {
  const { shape, delivery } = calculation;
  const { operands, operator } = total;
  const { byColumn, folded, kept } = splitAxes(calculation, total.axes);
  const request: WalkRequest = {
    shape,
    formula: operands[0],
    operator,
    rowAxes: byColumn ? folded : kept,
    columnAxes: byColumn ? kept : folded,
    ...(delivery ? {} : { assignment: calculation, given: total, assignsOneByOne: true }),
  };
  let walked = walk(planner, request);
  if (byColumn && !isSerial(planner.target) && walked.columns % walked.pack !== 0)
    walked = walk(planner, { ...request, oneByOne: true });
  const { rows, columns, pack } = walked;
  const results = byColumn ? columns : rows;
  if (results === 0) return;

  const totalBytes = byteSizeOf(operator.element);
  const { target, launch } = foldProgram(
    planner,
    { type: operator.type, totalBytes, pack, byColumn, toHost: delivery !== undefined },
    walked,
  );
  const work = costOf(target, calculation);
  // Each part of a long launch must fill the device.
  const info = { ...target.info, maxComputeUnits: target.info.maxComputeUnits * partsFor(target, work) };
  const { width, parts, run, blocks } = (byColumn ? shareColumns : shareRows)(walked, { ...target, info }, totalBytes);
  const partials = parts > 1 ? planner.allocate(operator.element, parts * results).storage : null;
  const across = widthFor(results, parts, target.group, totalBytes);
  const finishers = parts > 1 ? Math.ceil(results / across) : 0;
  // The counter by which a group learns that it is the last. Each launch leaves it at 0 again.
  const arrivals = finishers === 1 && target.ptx && target.group > 1 ? planner.state("arrivals", 4).storage : null;
  const both = { parts, identity: operator.identity, partials, ...delivery };
  launch("reduce", blocks * parts, { ...both, rows, columns, run, width, arrivals, finish_width: across }, work);
  if (!arrivals) launch("finish", finishers, { ...both, results, width: across });
}

/** Mostly it takes fusion to make a calculation with several totals, so these load on first use. */
const rowKernels = (): typeof import("./rows.ts") => require("./rows.ts");

export function planTotals(planner: Planner, calculation: Calculation): void {
  const [total, ...others] = totalsIn(calculation.results) as [Total, ...Total[]];
  const fillsRows = calculation.outputs.some(({ strides }) =>
    total.axes.some((axis) => strides[axis] && calculation.shape[axis] !== 1),
  );
  if (others.length > 0 || fillsRows) rowKernels().planRowKernel(planner, calculation, fillsRows);
  else planFold(planner, calculation, total);
}
