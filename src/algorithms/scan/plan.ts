// Chooses and launches a scan's kernels. Where neighbours along the axis are neighbours in memory, the rows are scanned
// end to end as one sequence. Where they lie far apart, work-items go down neighbouring columns side by side.

import type { DeviceArray } from "../../compute/index.ts";
import { overlap, viewOf } from "../../compute/internal.ts";
import { numericType } from "../../layout/index.ts";
import type { Operator } from "../shared/operator.ts";
import { share } from "../shared/target.ts";
import { template } from "../shared/template.ts";
import { type WalkedArray, type WalkRequest, walk } from "../shared/walk.ts";
import words from "../shared/words.cl" with { type: "text" };
import workGroup from "../shared/work-group.cl" with { type: "text" };
import scanColumns from "./scan-columns.cl" with { type: "text" };
import scanRows from "./scan-rows.cl" with { type: "text" };
import scanTotals from "./scan-totals.cl" with { type: "text" };
import terms from "./terms.cl" with { type: "text" };
import { dispatchTiles, TILE_FILES, type Tiling, tileDefines } from "./tile-prefix.ts";

/** `scan`'s options, checked. At most one of `keys` and `heads` is given, and it stretches to the shape of `x`. */
export interface Scanning {
  readonly exclusive?: boolean;
  readonly axis?: number | undefined;
  readonly keys?: DeviceArray | undefined;
  readonly heads?: DeviceArray | undefined;
}

/** The macros of terms.cl. */
type Terms = { readonly VALUE: string } & Readonly<Record<"BY_PERIOD" | "BY_KEYS" | "BY_HEADS", boolean>>;

/** The size of a term with a flag. */
const MOST_TERM_BYTES = 16;

/** One scan, in the forms that its launches need. */
interface Job {
  readonly request: WalkRequest;
  readonly terms: Terms;
  readonly tiling: Tiling;
  readonly named: { readonly identity: Operator["identity"]; readonly exclusive: number };
}

/** Scans `x` into `out`, which has its shape, and is that very array or apart from it. */
export function scanInto(out: DeviceArray, x: DeviceArray, operator: Operator, scanning: Scanning = {}): void {
  const { gpu, shape, length } = x;
  if (length === 0) return;
  const { axis, keys, heads, exclusive = false } = scanning;
  const period = axis === undefined ? length : (shape[axis] as number);
  // Scattered stores cost far more than scattered loads, so `out` decides.
  const isAcross = period < length && hasCloserAxis(out, axis as number);

  const arrays: WalkedArray[] = [
    { name: "x", array: x, role: "read" },
    { name: "out", array: out, role: "write" },
  ];
  if (keys) arrays.push({ name: "keys", array: keys, role: "read" });
  if (heads) arrays.push({ name: "heads", array: heads, role: "read" });
  const cuts = { BY_PERIOD: period < length && !isAcross, BY_KEYS: keys !== undefined, BY_HEADS: heads !== undefined };
  const { byteSize } = numericType("type", operator.type);
  const carryBytes = Object.values(cuts).includes(true) ? MOST_TERM_BYTES : byteSize;
  const job = {
    request: { gpu, shape, arrays, operator, oneByOne: true },
    terms: { VALUE: operator.type, ...cuts },
    tiling: { stagedBytes: byteSize, carryBytes, keepsInput: !overlap(x, out) },
    named: { identity: operator.identity, exclusive: Number(exclusive) },
  };
  if (period === length) alongRows(job, [...shape.keys()], period);
  else if (isAcross) downColumns(job, axis as number, otherAxes(out, axis as number));
  else alongRows(job, [...otherAxes(out, axis as number), axis as number], period);
}

/** Whether another axis has its neighbours closer together in memory than this one. */
function hasCloserAxis(array: DeviceArray, axis: number): boolean {
  const { shape, strides } = viewOf(array);
  const distance = Math.abs(strides[axis] as number);
  const isCloser = (stride: number, other: number) => shape[other] !== 1 && Math.abs(stride) < distance;
  return shape[axis] !== 1 && strides.some(isCloser);
}

/** The axes but one, in the order in which the array has them in memory. */
function otherAxes(array: DeviceArray, axis: number): number[] {
  const distances = viewOf(array).strides.map(Math.abs);
  return [...distances.keys()].toSpliced(axis, 1).sort((a, b) => (distances[b] as number) - (distances[a] as number));
}

const rowsProgram = template((job: Pick<Job, "terms" | "tiling">, target) => ({
  defines: { ...job.terms, ...tileDefines(job.tiling, target) },
  files: { "terms.cl": terms, ...TILE_FILES, "scan-rows.cl": scanRows },
}));

function alongRows({ request, terms, tiling, named }: Job, columnAxes: number[], period: number): void {
  const walked = walk({ ...request, columnAxes });
  const program = rowsProgram(request.gpu, { terms, tiling }, walked);
  dispatchTiles(request.gpu, program, tiling, "scan", { count: walked.columns, period, ...named });
}

interface ColumnTuning {
  /** A work-item's columns, and the rows that it loads at a time. */
  readonly width: number;
  readonly items: number;
  /** With this many work-items for each compute unit, or this few rows, bands are not worth their second pass. */
  readonly enoughWork: number;
  readonly fewRows: number;
  /** Otherwise, the work-items to aim at for each compute unit, and the fewest rows in a band. */
  readonly mostWork: number;
  readonly leastRun: number;
}

const COLUMN_TUNING: Record<"serial" | "parallel", ColumnTuning> = {
  serial: { width: 512, items: 1, enoughWork: 1, fewRows: 4096, mostWork: 8, leastRun: 4096 },
  parallel: { width: 1, items: 16, enoughWork: 256, fewRows: 512, mostWork: 512, leastRun: 64 },
};

const columnTuning = (group: number) => (group === 1 ? COLUMN_TUNING.serial : COLUMN_TUNING.parallel);

const columnsProgram = template((defines: Terms, { group }) => ({
  defines: { ...defines, WIDTH: columnTuning(group).width, ITEMS: columnTuning(group).items, LOOK_BACK: false },
  files: {
    "terms.cl": terms,
    "words.cl": words,
    "work-group.cl": workGroup,
    "scan-totals.cl": scanTotals,
    "scan-columns.cl": scanColumns,
  },
}));

function downColumns({ request, terms, tiling, named }: Job, axis: number, columnAxes: number[]): void {
  const { gpu } = request;
  const walked = walk({ ...request, rowAxes: [axis], columnAxes });
  const { rows, columns } = walked;
  const { target, dispatch } = columnsProgram(gpu, terms, walked);
  const { width, enoughWork, fewRows, mostWork, leastRun } = columnTuning(target.group);
  const [across, units] = [Math.ceil(columns / width), gpu.info.maxComputeUnits];
  const isBanded = rows > fewRows && across < enoughWork * units;
  const { groups: bands, run } = share(rows, leastRun, isBanded ? Math.floor((mostWork * units) / across) : 1);
  const groups = Math.ceil((across * bands) / target.group);

  using carries = gpu.empty("uchar", (bands > 1 ? columns * bands : 1) * tiling.carryBytes);
  const all = { rows, columns, run, carries: carries.buffer, ...named };
  if (bands > 1) {
    dispatch("total_bands", groups, all);
    dispatch("scan_totals", columns, { ...all, count: bands });
  }
  dispatch("scan", groups, all);
}
