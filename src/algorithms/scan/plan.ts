// Chooses a scan's kernels. Where neighbours along the axis are neighbours in memory, the rows are scanned
// end to end as one sequence. Where they lie far apart, work-items go down neighbouring columns side by side.

import { type Defines, FAULTS_SOURCE, type Site } from "../../codegen/index.ts";
import { type ElementType, isScalar, isStruct, type ScalarName } from "../../layout/index.ts";
import {
  type BoundOperator,
  byteSizeOf,
  type Check,
  type Device,
  hasDoubles,
  type Launch,
  load,
  loadsIn,
  Operand,
  overlaps,
  type Planner,
  powerOfTwoFrom,
  share,
  type Target,
  template,
  type Value,
  type WalkedArray,
  type WalkRequest,
  walk,
} from "../../plan/index.ts";
import { bitsOf, isFloat, isSigned, sizeOf } from "../shared/scalars.ts";
import workGroup from "../shared/work-group.cl" with { type: "text" };
import scanColumns from "./scan-columns.cl" with { type: "text" };
import scanRows from "./scan-rows.cl" with { type: "text" };
import scanTotals from "./scan-totals.cl" with { type: "text" };
import terms from "./terms.cl" with { type: "text" };
import { planTiles, type Tiling, tileRecipe } from "./tile-prefix.ts";

/** `scan`'s options, checked. At most one of `keys` and `heads` is given, and it stretches to the shape of `x`. */
export interface Scanning {
  readonly exclusive?: boolean;
  readonly axis?: number | undefined;
  readonly keys?: Operand | undefined;
  readonly heads?: Operand | undefined;
  /** For a sum of 32- or 64-bit integers: where to report that a result has wrapped. `out` must be apart from `x`. */
  readonly overflow?: Check | undefined;
}

/** The site of `overflow`, for a public call that takes the option `type`. */
export function overflowSite(device: Device, call: string, type: ScalarName): Site {
  const wider = sizeOf(type) < 8 ? (isSigned(type) ? "long" : "ulong") : hasDoubles(device) ? "double" : "float";
  const fix = `Pass { type: "${wider}" } to ${sizeOf(type) < 8 ? "keep" : "round"} it, or { type: "${type}" } to wrap it.`;
  return { message: `A running sum in ${call} is more than the type ${type} holds. ${fix}` };
}

/** The most that a term with a flag takes: terms.cl has a flag of up to 8 bytes after the value. */
function flaggedBytes(type: ElementType): number {
  const alignment = Math.max(8, isStruct(type) ? type.alignment : byteSizeOf(type));
  return (Math.ceil(byteSizeOf(type) / alignment) + 1) * alignment;
}

/** A value wider than this takes the local memory of several work-items, so its groups are smaller. */
const WIDE_BYTES = 16;

function groupFor(valueBytes: number, { group }: Target): number {
  return Math.min(group, (256 * WIDE_BYTES) / powerOfTwoFrom(valueBytes));
}

/** One scan, in the forms that its launches need. */
interface Job {
  readonly request: WalkRequest;
  /** The macros of terms.cl. */
  readonly terms: Defines;
  readonly valueBytes: number;
  readonly tiling: Tiling;
  readonly named: Launch["named"];
}

/** Scans an array, or a formula over the shape of `out`. Each array that it reads is `out` itself, or apart from it. */
export function planScan(
  planner: Planner,
  x: Operand | Value,
  out: Operand,
  operator: BoundOperator,
  scanning: Scanning,
): void {
  const { shape, length } = out;
  if (length === 0) return;
  const { axis, keys, heads, overflow, exclusive = false } = scanning;
  const period = axis === undefined ? length : (shape[axis] as number);
  // Scattered stores cost far more than scattered loads, so `out` decides.
  const isAcross = period < length && hasCloserAxis(out, axis as number);

  const formula = x instanceof Operand ? load(x, shape) : x;
  const arrays: WalkedArray[] = [{ name: "out", array: out, role: "write" }];
  if (keys) arrays.push({ name: "keys", array: keys, role: "read" });
  if (heads) arrays.push({ name: "heads", array: heads, role: "read" });
  const cuts = { BY_PERIOD: period < length && !isAcross, BY_KEYS: keys !== undefined, BY_HEADS: heads !== undefined };
  const { element } = operator;
  const valueBytes = byteSizeOf(element);
  const carryBytes = Object.values(cuts).includes(true) ? flaggedBytes(element) : valueBytes;
  const IS_INTEGER = isScalar(element) && !isFloat(element);
  const checks = { CHECKS_OVERFLOW: overflow !== undefined, ...(IS_INTEGER && { UNSIGNED: bitsOf(element) }) };
  const keepsInput = !loadsIn([formula]).some(({ array }) => overlaps(array, out));
  const job = {
    request: { shape, arrays, formula, operator, oneByOne: true },
    terms: { VALUE: operator.type, IS_INTEGER, ...cuts, ...checks },
    valueBytes,
    tiling: { stagedBytes: Math.min(powerOfTwoFrom(valueBytes), WIDE_BYTES), carryBytes, keepsInput },
    named: { identity: operator.identity, exclusive: Number(exclusive), ...overflow },
  };
  if (period === length) alongRows(planner, job, [...shape.keys()], period);
  else if (isAcross) downColumns(planner, job, axis as number, otherAxes(out, axis as number));
  else alongRows(planner, job, [...otherAxes(out, axis as number), axis as number], period);
}

/** Whether another axis has its neighbours closer together in memory than this one. */
function hasCloserAxis({ shape, strides }: Operand, axis: number): boolean {
  const distance = Math.abs(strides[axis] as number);
  const isCloser = (stride: number, other: number) => shape[other] !== 1 && Math.abs(stride) < distance;
  return shape[axis] !== 1 && strides.some(isCloser);
}

/** The axes but one, in the order in which the array has them in memory. */
function otherAxes({ strides }: Operand, axis: number): number[] {
  const distances = strides.map(Math.abs);
  return [...distances.keys()].toSpliced(axis, 1).sort((a, b) => (distances[b] as number) - (distances[a] as number));
}

const termFiles = ({ CHECKS_OVERFLOW }: Defines) => ({
  "faults.cl": CHECKS_OVERFLOW ? FAULTS_SOURCE : "",
  "terms.cl": terms,
});

const rowsProgram = template((job: Pick<Job, "terms" | "valueBytes" | "tiling">, target) => {
  const { defines, files } = tileRecipe(job.tiling, target);
  return {
    group: groupFor(job.valueBytes, target),
    defines: { ...job.terms, ...defines },
    files: { ...termFiles(job.terms), ...files, "scan-rows.cl": scanRows },
  };
});

function alongRows(
  planner: Planner,
  { request, terms, valueBytes, tiling, named }: Job,
  columnAxes: number[],
  period: number,
): void {
  const walked = walk(planner, { ...request, columnAxes });
  const program = rowsProgram(planner, { terms, valueBytes, tiling }, walked);
  planTiles(planner, program, tiling, "scan", { count: walked.columns, period, ...named });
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

/** The bytes of values that a work-item has registers for. */
const LOADED_BYTES = 128;

const columnsProgram = template(({ terms, valueBytes }: Pick<Job, "terms" | "valueBytes">, target) => ({
  group: groupFor(valueBytes, target),
  defines: {
    ...terms,
    WIDTH: columnTuning(target.group).width,
    ITEMS: Math.min(columnTuning(target.group).items, Math.floor(LOADED_BYTES / valueBytes)),
    LOOK_BACK: false,
  },
  files: {
    ...termFiles(terms),
    "work-group.cl": workGroup,
    "scan-totals.cl": scanTotals,
    "scan-columns.cl": scanColumns,
  },
}));

function downColumns(
  planner: Planner,
  { request, terms, valueBytes, tiling, named }: Job,
  axis: number,
  columnAxes: number[],
): void {
  const walked = walk(planner, { ...request, rowAxes: [axis], columnAxes });
  const { rows, columns } = walked;
  const { target, launch } = columnsProgram(planner, { terms, valueBytes }, walked);
  const { width, enoughWork, fewRows, mostWork, leastRun } = columnTuning(target.group);
  const [across, units] = [Math.ceil(columns / width), planner.info.maxComputeUnits];
  const isBanded = rows > fewRows && across < enoughWork * units;
  const { groups: bands, run } = share(rows, leastRun, isBanded ? Math.floor((mostWork * units) / across) : 1);
  const groups = Math.ceil((across * bands) / target.group);

  const carries = planner.allocate("uchar", (bands > 1 ? columns * bands : 1) * tiling.carryBytes).storage;
  const all = { rows, columns, run, carries, ...named };
  if (bands > 1) {
    launch("total_bands", groups, all);
    launch("scan_totals", columns, { ...all, count: bands });
  }
  launch("scan", groups, all);
}
