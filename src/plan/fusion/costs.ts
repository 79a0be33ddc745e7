// Whether fusing is worth it. Costs are in instructions for one element.

import { lengthOf } from "../../layout/index.ts";
import { type Calculation, type Load, loadsIn, totalsIn, valuesIn, variesAlong, walkedAxes } from "../formula.ts";
import { byteSizeOf } from "../operand.ts";
import { isSerial, type Target } from "../target.ts";
import { splitAxes } from "./split.ts";

const COSTS = {
  /** `store` is for writing an element and reading it back. `spare` is what a kernel can do while it waits for memory. */
  serial: { load: 1, stridedLoad: 8, store: 4, launch: 2e4, spare: 1, pack: 16 },
  parallel: { load: 4, stridedLoad: 32, store: 48, launch: 4e7, spare: 8, pack: 4 },
};

/** A device need take only 1 KiB of arguments, and a long kernel is slow to compile. Totals take local memory. */
const MOST = { argumentBytes: 850, calls: 48, totals: 6, totalBytes: 48 };

/** On a GPU, one group takes this long over a row in about the time of the launches that it saves. */
const SHORT_ROW = 2 ** 15;

const costsOn = (target: Target) => COSTS[isSerial(target) ? "serial" : "parallel"];

/** The axis along which a kernel's neighbouring lanes lie. */
function fastestAxis(calculation: Calculation): number {
  const [total] = totalsIn(calculation.results);
  const split = total && splitAxes(calculation, total.axes);
  const axes = !split ? walkedAxes(calculation) : split.byColumn ? split.kept : split.folded;
  return axes.findLast((axis) => calculation.shape[axis] !== 1) ?? 0;
}

function costOfLoads(target: Target, loads: readonly Load[], axis: number): number {
  const { load, stridedLoad } = costsOn(target);
  return loads.reduce(
    (sum, { strides }) => sum + (Math.abs(strides[axis] ?? 0) > 1 ? stridedLoad : strides[axis] ? load : 0),
    0,
  );
}

/** A kernel's instructions. What is the same for a whole pack is done once for it, partly in time that is to spare. */
export function costOf(target: Target, calculation: Calculation): number {
  const { shape, results } = calculation;
  const { pack, spare } = costsOn(target);
  const [axis, walked] = [fastestAxis(calculation), walkedAxes(calculation)];
  const count = lengthOf(walked.map((each) => shape[each] as number));
  const inner = [...shape.keys()].filter((each) => !walked.includes(each));
  // Along a shorter axis, the elements are calculated one by one.
  const fillsPack = (shape[axis] ?? 1) >= pack;
  let [ofEach, ofPack] = [0, 0];
  for (const value of valuesIn(results)) {
    const own = value.is === "applied" ? value.code.cost : value.is === "load" ? costOfLoads(target, [value], axis) : 0;
    const turns = lengthOf(inner.map((each) => (variesAlong(value, [each]) ? (shape[each] as number) : 1)));
    if (variesAlong(value, [axis]) || !fillsPack) ofEach += own * turns;
    else ofPack += own * turns;
  }
  return count * (ofEach + Math.max(0, ofPack / pack - spare));
}

/** What a kernel of its own costs a producer, besides its instructions. */
export function costOfStoring(target: Target, { outputs }: Calculation): number {
  const { store, launch } = costsOn(target);
  return outputs.reduce((sum, { array }) => sum + store * array.length, launch);
}

/** Whether a group for each row is as fast as the kernels that share a row among many. */
function suitsRows(target: Target, calculation: Calculation, axes: readonly number[]): boolean {
  const { byColumn, results, count } = splitAxes(calculation, axes);
  const units = target.info.maxComputeUnits;
  if (isSerial(target)) return byColumn ? results * count <= 2 ** 12 : results >= units || count <= SHORT_ROW;
  return byColumn ? results >= 16 * units || count <= SHORT_ROW / 32 : 2 * results >= units || count <= SHORT_ROW;
}

/** Whether one kernel can do a calculation well. */
export function fitsOneKernel(target: Target, calculation: Calculation): boolean {
  const { shape, results, outputs } = calculation;
  const values = valuesIn(results);
  const [first, ...others] = totalsIn(results);
  const tracks = loadsIn(results).length + outputs.length + values.filter(({ is }) => is === "counter").length;
  const axes = shape.filter((size) => size > 1).length;
  const bytes = 8 * (tracks * (2 + axes) + 2 * values.filter(({ is }) => is === "argument").length);
  const calls = values.filter(({ is }) => is === "applied").length;
  if (bytes > MOST.argumentBytes || calls > MOST.calls || others.length >= MOST.totals) return false;
  const isFold = others.length === 0 && outputs.every(({ strides }) => !first?.axes.some((axis) => strides[axis]));
  if (first === undefined || isFold) return true;
  const totalBytes = [first, ...others].reduce((sum, { operator }) => sum + byteSizeOf(operator.element), 0);
  return totalBytes <= MOST.totalBytes && suitsRows(target, calculation, first.axes);
}
