// Long rows whose length has a large prime factor. Bluestein's algorithm turns their transform into a convolution with
// a chirp, which two transforms of a longer and handier length work out.

import { severalPasses } from "./long-rows.ts";
import { isInverse, type Rows, unpackedSides, type Workspace } from "./rows.ts";
import { linesOf, type Memory, type Product, type Side, type Step } from "./step.ts";

/** At least twice the length. It is 5 to 8 times a power of two, which wastes little and needs few programs. */
export function paddedLength(length: number): number {
  const unit = 2 ** (Math.ceil(Math.log2(2 * length)) - 3);
  return Math.ceil((2 * length) / unit) * unit;
}

/** Contiguous padded rows, and the steps that work on them in place. */
function paddedRows(memory: Memory, length: number, lines: number, workspace: Workspace) {
  const size = paddedLength(length);
  const rowBytes = size * workspace.pointBytes;
  const side: Side = { memory, form: "COMPLEX", stride: workspace.pointBytes };
  const inPlace = { input: side, output: side, axes: [{ size: lines, input: rowBytes, output: rowBytes }], scale: 1 };
  const conjugates = { input: false, output: false };
  return {
    rowBytes,
    product: { ...inPlace, points: length, outputs: size, conjugates, order: 2 * length } satisfies Partial<Product>,
    transform: (kind: "fft" | "ifft") => severalPasses({ ...inPlace, kind, length: size }, workspace),
  };
}

export function bluesteinSteps(rows: Rows, workspace: Workspace): Step[] {
  const { axes, length, scale } = rows;
  const { input, output, outputs } = unpackedSides(rows);
  const { rowBytes, product, transform } = paddedRows("padded", length, linesOf(axes), workspace);
  workspace.reserve("padded", linesOf(axes) * rowBytes);
  const strideOf = (at: number): number => linesOf(axes.slice(0, at)) * rowBytes;
  const inverse = isInverse(rows.kind);
  return [
    {
      ...product,
      factor: "BY_CHIRP",
      input,
      axes: axes.map((axis, at) => ({ ...axis, output: strideOf(at) })),
      conjugates: { input: inverse, output: false },
    },
    ...transform("fft"),
    { ...product, factor: "BY_FILTER", scale: 1 / product.outputs },
    ...transform("ifft"),
    {
      ...product,
      factor: "BY_CHIRP",
      output,
      outputs,
      axes: axes.map((axis, at) => ({ ...axis, input: strideOf(at) })),
      conjugates: { input: false, output: inverse },
      scale,
    },
  ];
}

/** The steps that write, as the output, the table that BY_FILTER multiplies by. */
export function filterSteps(length: number, workspace: Workspace): Step[] {
  const { product, transform } = paddedRows("output", length, 1, workspace);
  return [{ ...product, factor: "MAKE_FILTER" }, ...transform("fft")];
}
