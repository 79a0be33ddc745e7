// Fits a step of a plan to a device: its program, its groups, its tables and its arguments.

import type { ComputeDevice } from "../../compute/index.ts";
import type { Buffer } from "../../index.ts";
import type { TableCache } from "../shared/table-cache.ts";
import { isSerial, share, smallerTarget, type Target, targetOf } from "../shared/target.ts";
import { type Program, template } from "../shared/template.ts";
import { serialRadices } from "./kernels/radices.ts";
import {
  type PassTraits,
  PRODUCT_RUN,
  parallelRecipe,
  productRecipe,
  SERIAL_LANES,
  serialRecipe,
} from "./kernels/recipes.ts";
import { capacityOf, type Room, SECTOR_BYTES, type Tile, tileFor } from "./kernels/tile.ts";
import type { Limits } from "./plan/rows.ts";
import {
  FACTORS,
  FORMS,
  jumpOf,
  linesOf,
  PACKINGS,
  type Pass,
  POINT_BYTES,
  type Precision,
  type Product,
  runsAcross,
  type Step,
} from "./plan/step.ts";
import { axesTable, passTable } from "./tables.ts";

/** All that stays the same from one call to the next. It holds no program or buffer, since caches may drop those. */
export interface Launch {
  readonly step: Step;
  readonly kernel: string;
  readonly groups: number;
  readonly numbers: Readonly<Record<string, number>>;
  /** The bytes of a CPU's `buffers`. */
  readonly bufferBytes?: number;
  program(): Program;
  axes(tables: TableCache): Buffer;
  table?(tables: TableCache): Buffer;
}

/** More would leave room for too few groups at a time. */
const MOST_LOCAL_BYTES = 48 * 1024;
/** A line of this size, in each lane of both buffers, takes 512 KiB of a core's cache. */
const SERIAL_LINE_BYTES = 32 * 1024;
const [SERIAL_GROUPS_PER_CORE, MOST_SERIAL_GROUPS] = [4, 256];

function roomOf({ info }: ComputeDevice, precision: Precision): Omit<Room, "group"> {
  return { localBytes: Math.min(info.localMemSize, MOST_LOCAL_BYTES), pointBytes: POINT_BYTES[precision] };
}

export function limitsOf(gpu: ComputeDevice, precision: Precision): Limits {
  const pointBytes = POINT_BYTES[precision];
  if (isSerial(gpu))
    return { pointBytes, along: SERIAL_LINE_BYTES / pointBytes, across: SERIAL_LINE_BYTES / pointBytes };
  const along = capacityOf({ ...roomOf(gpu, precision), group: targetOf(gpu).group });
  return { pointBytes, along, across: (along * pointBytes) / SECTOR_BYTES };
}

type Variant = PassTraits & Omit<Room, "group">;

function tileOf(variant: Variant, group: number): Tile {
  const { size, input, output, packing, localBytes, pointBytes } = variant;
  const access = { isAcross: input.isAcross || output.isAcross, isRagged: packing === "FROM_REALS" };
  return tileFor(size, access, { group, localBytes, pointBytes });
}

const serialProgram = template(serialRecipe);
const productProgram = template(productRecipe);
const parallelProgram = template((variant: Variant, { group }) => {
  if (group === 1) return serialRecipe(variant.precision);
  const tile = tileOf(variant, group);
  return { ...parallelRecipe(variant, tile), group: tile.lines * tile.items };
});

/** The tile of a program that has this group. It is one for a smaller target if the device's own did not fit. */
function tileWith(group: number, variant: Variant, target: Target): Tile {
  const tile = tileOf(variant, target.group);
  return tile.lines * tile.items === group ? tile : tileWith(group, variant, smallerTarget(target));
}

function traitsOf(pass: Pass, precision: Precision): PassTraits {
  const sideTraits = (name: "input" | "output") => {
    const [{ form }, jump] = [pass[name], jumpOf(pass[name])];
    const isDense = form === "COMPLEX" && jump === POINT_BYTES[precision];
    return { form, isDense, isAcross: runsAcross(pass.axes, name, jump) };
  };
  return {
    precision,
    size: pass.size,
    input: sideTraits("input"),
    output: sideTraits("output"),
    isShort: pass.input.count !== undefined,
    isBluestein: pass.points < pass.size,
    packing: pass.packing,
    twiddles: pass.order > 0,
  };
}

/** The numbers among STEP_PARAMETERS in lines.cl. */
function numbersOf({ input, output, axes, points, outputs, scale, conjugates, order }: Step): Launch["numbers"] {
  return {
    input_stride: input.stride,
    input_step: input.step ?? 1,
    input_count: input.count ?? 2 ** 32 - 1,
    input_period: input.period ?? 0,
    input_form: FORMS.indexOf(input.form),
    input_sign: conjugates.input ? -1 : 1,
    output_stride: output.stride,
    output_step: output.step ?? 1,
    output_period: output.period ?? 0,
    output_digit: output.digit ?? 1,
    output_form: FORMS.indexOf(output.form),
    output_sign: conjugates.output ? -1 : 1,
    scale,
    rank: axes.length,
    lines: linesOf(axes),
    points,
    outputs,
    order,
    angle: order && Math.PI / 2 / order,
  };
}

type Fitted = Omit<Launch, "step" | "axes">;

function fitProduct(gpu: ComputeDevice, { axes, outputs, factor }: Product, precision: Precision): Fitted {
  const program = () => productProgram(gpu, precision);
  const groups = linesOf(axes) * Math.ceil(outputs / PRODUCT_RUN);
  return { kernel: "fft_product", program, groups, numbers: { factor: FACTORS.indexOf(factor) } };
}

function fitPass(gpu: ComputeDevice, pass: Pass, precision: Precision): Fitted {
  const [{ size, points }, lines] = [pass, linesOf(pass.axes)];
  const variant = { ...traitsOf(pass, precision), ...roomOf(gpu, precision) };
  const program = isSerial(gpu) ? () => serialProgram(gpu, precision) : () => parallelProgram(gpu, variant);
  const withRadices = (radices: readonly number[]) => {
    const key = `${precision} ${points} by ${radices}`;
    const table = (tables: TableCache) => tables.uploaded(key, () => passTable(pass, radices, precision));
    return { kernel: "fft_pass", program, table };
  };

  const { group } = program().target;
  if (group > 1) {
    const tile = tileWith(group, variant, targetOf(gpu));
    return {
      ...withRadices(tile.stages.map(({ radix }) => radix)),
      groups: Math.ceil(lines / tile.lines),
      numbers: {},
    };
  }
  const mostGroups = Math.min(SERIAL_GROUPS_PER_CORE * gpu.info.maxComputeUnits, MOST_SERIAL_GROUPS);
  const { groups, run } = share(lines, SERIAL_LANES, mostGroups);
  return {
    ...withRadices(serialRadices(size)),
    groups,
    numbers: { size, packing: PACKINGS.indexOf(pass.packing), run },
    bufferBytes: groups * 2 * size * SERIAL_LANES * POINT_BYTES[precision],
  };
}

export function launchFor(gpu: ComputeDevice, step: Step, precision: Precision): Launch {
  const fitted = "factor" in step ? fitProduct(gpu, step, precision) : fitPass(gpu, step, precision);
  const axesKey = JSON.stringify(step.axes);
  return {
    ...fitted,
    step,
    numbers: { ...numbersOf(step), ...fitted.numbers },
    axes: (tables) => tables.uploaded(axesKey, () => axesTable(step.axes)),
  };
}
