/// <reference path="../../cl.d.ts" />

// One launch of a filter's kernel: its program, and the arguments that they all have.

import { sizeOf } from "../../algorithms/internal.ts";
import type { Defines, Files } from "../../codegen/index.ts";
import { lengthOf } from "../../layout/index.ts";
import {
  type Argument,
  isSerial,
  type Planner,
  type Program,
  type ScalarOperand,
  type Target,
  template,
} from "../../plan/index.ts";
import { BORDER_FILES } from "../shared/border.ts";
import { type Arithmetic, arithmeticDefines, type Conversion, conversionSource } from "./arithmetic.ts";
import patch from "./kernels/patch.cl" with { type: "text" };
import { asVolumes, groupingFor, sizesOf, type Volumes } from "./volumes.ts";
import type { Extent } from "./window.ts";

export type Triple = readonly [depth: number, height: number, width: number];

/** What the passes of one call have in common. */
export interface Filter {
  readonly arithmetic: Arithmetic;
  /** See `borderNumbers`. Where keys are compared, the number to fill with is `asBits`. */
  readonly border: Argument;
  readonly fill: Argument;
}

export interface Pass extends Filter {
  readonly from: Volumes;
  readonly to: Volumes;
  readonly window: Triple;
  /** How far a window starts before its result's own place. */
  readonly before: Triple;
  /** Multiplies a sum. */
  readonly scale?: number | undefined;
  /** Multiplies each sample of a sum that slides, which has no taps. */
  readonly weight?: number | undefined;
}

/** What a pass's program depends on. */
export type Types = Pick<Pass, "arithmetic" | "from" | "to">;

/** Has `plan` do one pass along up to three axes, between arrays of any layout. */
export function planPass(
  planner: Planner,
  filter: Filter,
  extents: readonly Extent[],
  arrays: readonly [from: ScalarOperand, to: ScalarOperand],
  plan: (pass: Pass) => void,
): void {
  const window = [-3, -2, -1].map((at) => extents.at(at)?.size ?? 1) as unknown as Triple;
  const before = [-3, -2, -1].map((at) => extents.at(at)?.before ?? 0) as unknown as Triple;
  const grouping = groupingFor(
    arrays[0].shape.length,
    extents.map(({ axis }) => axis),
  );
  asVolumes(planner, arrays, grouping, (from, to) => plan({ ...filter, from, to, window, before }));
}

/** A CPU's vector units take this many columns at a time. */
export const CPU_LANES = 16;

/** A kernel's program, and the size of its patches. */
export interface Kernels extends Program {
  readonly rows: number;
  readonly lanes: number;
}

interface Kernel<Options> {
  rows(target: Target, options: Options & Arithmetic): number;
  /** On a CPU. */
  lanes?(options: Options): number;
  recipe(options: Options & Conversion, target: Target): { readonly defines?: Defines; readonly files: Files };
}

export function filterTemplate<Options extends object>(
  kernel: Kernel<Options>,
): (planner: Planner, pass: Types, options: Options) => Kernels {
  const patchOf = (target: Target, options: Options & Arithmetic) => ({
    rows: kernel.rows(target, options),
    lanes: isSerial(target) ? (kernel.lanes?.(options) ?? CPU_LANES) : 1,
  });
  const programOf = template((options: Options & Omit<Conversion, "lanes">, target) => {
    const { rows, lanes } = patchOf(target, options);
    const conversion = { ...options, lanes };
    const { defines, files } = kernel.recipe(conversion, target);
    return {
      defines: { ...arithmeticDefines(conversion), ROWS: rows, ...defines },
      files: { ...BORDER_FILES, "<conversion>": conversionSource(conversion), "patch.cl": patch, ...files },
    };
  });
  return (planner, { arithmetic, from, to }, options) => {
    const program = programOf(planner, { ...options, ...arithmetic, input: from.type, output: to.type });
    return { ...program, ...patchOf(program.target, { ...options, ...arithmetic }) };
  };
}

/** The size of a share. With a `halo`, there are shares for so many columns past the result too. */
export type Run = readonly [columns: number, rows: number, halo?: number];
export type Named = Readonly<Record<string, Argument | undefined>>;

/** The arguments NAME and NAME_first, which say where an array starts. */
export function placeOf(name: string, array: ScalarOperand | undefined): Named {
  return { [name]: array?.storage ?? null, [`${name}_first`]: array?.offset(sizeOf(array.type)) ?? 0 };
}

function sharesInPlane(result: Volumes, [across, down, halo = 0]: Run): [across: number, down: number] {
  const { height, columns } = sizesOf(result);
  return [Math.ceil((columns + halo) / across), Math.ceil(height / down)];
}

export function sharesIn(result: Volumes, run: Run): number {
  const { batch, depth } = sizesOf(result);
  return batch * depth * lengthOf(sharesInPlane(result, run));
}

/** For PASS_PARAMETERS. */
export function argumentsOf({ from, to, border, fill, window, before, scale = 1, weight = 1 }: Pass, run: Run): Named {
  const [input, result] = [sizesOf(from), sizesOf(to)];
  const stridesOf = ({ strides }: Volumes) => [1, ...strides.slice(0, 3).reverse()];
  return {
    ...placeOf("in", from),
    ...placeOf("out", to),
    in_strides: stridesOf(from),
    out_strides: stridesOf(to),
    size: [input.width, input.height, input.depth, input.channels],
    result: [result.columns, result.height, result.depth, 0],
    window: [...window.toReversed(), 0],
    before: [...before.toReversed(), 0],
    batch: result.batch,
    run: [run[0], run[1], ...sharesInPlane(to, run)],
    border,
    fill,
    scale,
    weight,
  };
}

/** The instructions for each sample of each window. Most filters take fewer, and a median by bits a few more. */
const WORK_PER_SAMPLE = 32;

export const workOf = ({ to, window: [depth, height, width] }: Pass): number =>
  to.length * depth * height * width * WORK_PER_SAMPLE;

/** For a kernel whose work-groups each have a share. */
export function launchGroups({ launch }: Program, kernel: string, pass: Pass, run: Run, named: Named): void {
  launch(kernel, sharesIn(pass.to, run), { ...argumentsOf(pass, run), ...named }, workOf(pass));
}

/** For a kernel whose work-groups each have ROWS spans of one row. */
export function launchSpans(kernels: Kernels, kernel: string, pass: Pass, named: Named): void {
  launchGroups(kernels, kernel, pass, [kernels.rows * kernels.target.group * kernels.lanes, 1], named);
}

/** A CPU's work-item takes about this many columns, or as many samples from several short rows. */
const SERIAL_RUN = 1024;

/** For a kernel whose work-items each have a share. On a GPU that is one patch. */
export function launchItems(kernels: Kernels, kernel: string, pass: Pass, named: Named = {}): void {
  const { target, rows } = kernels;
  const run: Run = isSerial(target) ? [SERIAL_RUN, rows * Math.ceil(SERIAL_RUN / sizesOf(pass.to).columns)] : [1, rows];
  kernels.launch(
    kernel,
    Math.ceil(sharesIn(pass.to, run) / target.group),
    { ...argumentsOf(pass, run), ...named },
    workOf(pass),
  );
}
