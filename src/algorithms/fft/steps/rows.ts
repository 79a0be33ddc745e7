// The transform of all the rows along one axis, and the single pass that does it if they are short.

import { isSmooth } from "../kernels/radices.ts";
import { inMemoryOrder, type LineAxis, type Pass, type Scratch, type Side } from "./step.ts";

export type Kind = "fft" | "ifft" | "rfft" | "irfft";

export interface Rows {
  readonly kind: Kind;
  /** For a real transform, the number of reals. */
  readonly length: number;
  readonly input: Omit<Side, "form">;
  readonly output: Omit<Side, "form">;
  /** The other axes. */
  readonly axes: readonly LineAxis[];
  readonly scale: number;
}

/** What a device can do in one pass. */
export interface Limits {
  readonly pointBytes: number;
  /** The most points in a line. */
  readonly along: number;
  /** The same where a group needs several lines to use all the bytes that it fetches. */
  readonly across: number;
}

export interface Workspace extends Limits {
  /** Makes a scratch array at least this large. */
  reserve(scratch: Scratch, byteSize: number): void;
}

export const isInverse = (kind: Kind): boolean => kind === "ifft" || kind === "irfft";
export const spectrumLength = (reals: number): number => Math.floor(reals / 2) + 1;

/** The length of the complex transform that does the work. */
export function pointsOf({ kind, length }: Pick<Rows, "kind" | "length">): number {
  return (kind === "rfft" || kind === "irfft") && length % 2 === 0 ? length / 2 : length;
}

/** Bluestein's algorithm pads a line. A power of two is quick, and lets many lengths share a program. */
export function sizeFor(points: number): number {
  return isSmooth(points) ? points : 2 ** Math.ceil(Math.log2(2 * points));
}

/** The sides of a transform that takes each real as a point of its own. */
export function unpackedSides({ kind, length, input, output }: Rows): Pick<Pass, "input" | "output" | "outputs"> {
  return {
    input: { ...input, form: kind === "rfft" ? "REAL" : kind === "irfft" ? "HERMITIAN" : "COMPLEX", period: length },
    output: { ...output, form: kind === "irfft" ? "REAL" : "COMPLEX" },
    outputs: kind === "rfft" ? spectrumLength(length) : length,
  };
}

export function onePass(rows: Rows): Pass {
  const { kind, length, scale } = rows;
  const [points, sides] = [pointsOf(rows), unpackedSides(rows)];
  const pass: Pass = {
    ...sides,
    axes: inMemoryOrder(rows.axes, sides.input),
    points,
    size: sizeFor(points),
    packing: "UNPACKED",
    scale,
    conjugates: { input: isInverse(kind), output: isInverse(kind) },
    order: 0,
  };
  if (points === length) return pass;
  const { input, output } = sides;
  return kind === "rfft"
    ? { ...pass, packing: "FROM_REALS", input: { ...input, form: "PAIRS" }, scale: scale / 2 }
    : {
        ...pass,
        packing: "TO_REALS",
        input: { ...input, form: "COMPLEX" },
        output: { ...output, form: "PAIRS" },
        outputs: points,
      };
}
