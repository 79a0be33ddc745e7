// Fits a step to a device: its program, its groups, its table and its numbers.

import {
  isSerial,
  type Planner,
  type Program,
  type Storage,
  share,
  smallerTarget,
  type Target,
  template,
} from "../../plan/index.ts";
import { serialRadices } from "./kernels/radices.ts";
import {
  type PassTraits,
  PRODUCT_RUN,
  parallelRecipe,
  productRecipe,
  SERIAL_LANES,
  serialRecipe,
} from "./kernels/recipes.ts";
import { capacityOf, type Resources, SECTOR_BYTES, type Tile, tileFor } from "./kernels/tile.ts";
import type { Limits } from "./steps/rows.ts";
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
} from "./steps/step.ts";
import { passTable } from "./tables.ts";

interface Fitted {
  readonly program: Program;
  readonly kernel: string;
  readonly groups: number;
  readonly numbers: Readonly<Record<string, number>>;
  readonly table: Storage | null;
  /** The bytes of a CPU's `buffers`. */
  readonly bufferBytes?: number;
}

/** More would leave room for too few groups at a time. */
const MOST_LOCAL_BYTES = 48 * 1024;
/** A line of this size, in each lane of both buffers, takes 512 KiB of a core's cache. */
const SERIAL_LINE_BYTES = 32 * 1024;
const [SERIAL_GROUPS_PER_CORE, MOST_SERIAL_GROUPS] = [4, 256];

function memoryOf({ info }: Target, precision: Precision): Omit<Resources, "group"> {
  return { localBytes: Math.min(info.localMemSize, MOST_LOCAL_BYTES), pointBytes: POINT_BYTES[precision] };
}

export function limitsOf(target: Target, precision: Precision): Limits {
  const pointBytes = POINT_BYTES[precision];
  if (isSerial(target))
    return { pointBytes, along: SERIAL_LINE_BYTES / pointBytes, across: SERIAL_LINE_BYTES / pointBytes };
  const along = capacityOf({ ...memoryOf(target, precision), group: target.group });
  return { pointBytes, along, across: (along * pointBytes) / SECTOR_BYTES };
}

type PassOptions = PassTraits & Omit<Resources, "group">;

function tileOf(options: PassOptions, group: number): Tile {
  const { size, input, output, packing, localBytes, pointBytes } = options;
  const access = { isAcross: input.isAcross || output.isAcross, isRagged: packing === "FROM_REALS" };
  return tileFor(size, access, { group, localBytes, pointBytes });
}

const serialProgram = template(serialRecipe);
const productProgram = template(productRecipe);
const parallelProgram = template((options: PassOptions, { group }) => {
  if (group === 1) return serialRecipe(options.precision);
  const tile = tileOf(options, group);
  return { ...parallelRecipe(options, tile), group: tile.lines * tile.items };
});

/** The tile of a program that has this group. It is one for a smaller target if the device's own did not fit. */
function tileWith(group: number, options: PassOptions, target: Target): Tile {
  const tile = tileOf(options, target.group);
  return tile.lines * tile.items === group ? tile : tileWith(group, options, smallerTarget(target));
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
function numbersOf({ input, output, axes, points, outputs, scale, conjugates, order }: Step): Fitted["numbers"] {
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

function fitProduct(planner: Planner, product: Product, precision: Precision): Fitted {
  const { axes, outputs, factor } = product;
  return {
    program: productProgram(planner, precision),
    kernel: "fft_product",
    groups: linesOf(axes) * Math.ceil(outputs / PRODUCT_RUN),
    numbers: { ...numbersOf(product), factor: FACTORS.indexOf(factor) },
    table: null,
  };
}

function fitPass(planner: Planner, pass: Pass, precision: Precision): Fitted {
  const [{ target }, { size, points }, lines] = [planner, pass, linesOf(pass.axes)];
  const options = { ...traitsOf(pass, precision), ...memoryOf(target, precision) };
  const program = isSerial(target) ? serialProgram(planner, precision) : parallelProgram(planner, options);
  const both = { program, kernel: "fft_pass", numbers: numbersOf(pass) };
  const tableFor = (radices: readonly number[]) =>
    planner.table(`${precision} ${points} by ${radices}`, () => passTable(pass, radices, precision));

  if (!isSerial(program.target)) {
    const tile = tileWith(program.target.group, options, target);
    return { ...both, groups: Math.ceil(lines / tile.lines), table: tableFor(tile.stages.map(({ radix }) => radix)) };
  }
  const mostGroups = Math.min(SERIAL_GROUPS_PER_CORE * target.info.maxComputeUnits, MOST_SERIAL_GROUPS);
  const { groups, run } = share(lines, SERIAL_LANES, mostGroups);
  return {
    ...both,
    groups,
    numbers: { ...both.numbers, size, packing: PACKINGS.indexOf(pass.packing), run },
    table: tableFor(serialRadices(size)),
    bufferBytes: groups * 2 * size * SERIAL_LANES * POINT_BYTES[precision],
  };
}

export function fitted(planner: Planner, step: Step, precision: Precision): Fitted {
  return "factor" in step ? fitProduct(planner, step, precision) : fitPass(planner, step, precision);
}
