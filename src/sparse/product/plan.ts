// Plans y = a x: one launch over the tiles, and one for the rows that lie in several.

import { sizeOf } from "../../algorithms/internal.ts";
import {
  isSerial,
  type Operand,
  type Planner,
  planCopy,
  planFill,
  powerOfTwoFrom,
  template,
} from "../../plan/index.ts";
import type { SparseType } from "../matrix.ts";
import { type CsrOperands, pathArguments, withTiles } from "../tiles.ts";
import byEntries from "./by-entries.cl" with { type: "text" };
import byRows from "./by-rows.cl" with { type: "text" };
import addCarries from "./carries.cl" with { type: "text" };
import parameters from "./parameters.cl" with { type: "text" };

type Dense = Operand<SparseType>;

interface ProductKernel {
  readonly value: SparseType;
  readonly type: SparseType;
  /** The columns in a pack. */
  readonly width: number;
  /** The packs that a GPU's work-items take side by side. */
  readonly lanes: number;
}

/** The widest load that pays: a CPU's cache line, and a GPU's vector. */
export const packBytes = ({ target }: Planner): number => (isSerial(target) ? 64 : 16);

const MOST_LANES = 32;

const productProgram = template(({ value, type, width, lanes }: ProductKernel, { group }) =>
  withTiles({
    defines: {
      VALUE: value,
      T: type,
      PACK: width === 1 ? type : `${type}${width}`,
      LANES: Math.min(lanes, group),
      IS_NARROW: lanes === 1,
    },
    files: {
      "parameters.cl": parameters,
      ...(group > 1 && width === 1 ? { "by-entries.cl": byEntries } : { "by-rows.cl": byRows }),
      "carries.cl": addCarries,
    },
  }),
);

/** Fetching a scattered element takes as long as this many instructions. */
const WORK_PER_PRODUCT = 32;

const packWidth = (planner: Planner, type: SparseType, columns: number): number =>
  Math.min(powerOfTwoFrom(columns), packBytes(planner) / sizeOf(type));

/**
 * Gives a function that plans a product with `a`, so that a solver's many products share their scratch memory. Its
 * arrays start where their buffers do and have no gaps, and their rows are whole packs.
 */
export function productsWith(
  planner: Planner,
  [tiles, offsets, columns, values]: CsrOperands,
  type: SparseType,
  denseColumns = 1,
): (x: Dense, y: Dense) => void {
  const width = packWidth(planner, type, denseColumns);
  const [packs, count] = [denseColumns / width, tiles.length - 1];
  const lanes = Math.min(powerOfTwoFrom(packs), isSerial(planner.target) ? 2 : MOST_LANES);
  const { target, launch } = productProgram(planner, { value: values.type, type, width, lanes });
  const shared = {
    ...pathArguments(tiles, offsets, values.length),
    columns: columns.storage,
    values: values.storage,
    carries: planner.allocate(type, [count, denseColumns]).storage,
    count,
    packs,
    given_packs: packs,
  };
  return (x, y) => {
    if (values.length === 0 || x.length === 0) return planFill(planner, y, 0);
    const named = { ...shared, last_column: (x.shape[0] as number) - 1, x: x.storage, y: y.storage };
    launch(
      "multiply",
      count * Math.ceil(packs / Math.min(lanes, target.group)),
      named,
      values.length * denseColumns * WORK_PER_PRODUCT,
    );
    if (count > 1) launch("add_carries", Math.ceil(count / target.group) * packs, named);
  };
}

/** `x` and `y` are any views of one axis or two. */
export function planProduct(planner: Planner, a: CsrOperands, x: Dense, y: Dense): void {
  if (y.length === 0) return;
  const [{ type }, [, columns = 1]] = [y, y.shape];
  const width = packWidth(planner, type, columns);
  const padded = Math.ceil(columns / width) * width;
  const standIn = (array: Dense): Dense => {
    if (padded > columns) return planner.filled(type, array.shape.with(1, padded));
    return array.isContiguous && array.view.byteOffset === 0 ? array : planner.allocate(type, array.shape);
  };
  const unpadded = (array: Dense) => (padded === columns ? array : array.slice(0, columns, { axis: 1 }));

  const [from, to] = [standIn(x), standIn(y)];
  if (from !== x) planCopy(planner, x, unpadded(from));
  productsWith(planner, a, type, padded)(from, to);
  if (to !== y) planCopy(planner, unpadded(to), y);
}
