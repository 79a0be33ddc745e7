// What a transform is made of. A *row* is all the elements along the axis that is being transformed. A *line* is the points
// that a kernel transforms together: a whole row if that is short, and otherwise evenly spaced points of one. A *step*
// is one launch, which reads every line once and writes it once. Strides are in bytes.

import { mergeAxes } from "../../../layout/index.ts";

export type Precision = "float" | "double";

export const POINT_BYTES = { float: 8, double: 16 } as const;

/**
 * How points are stored. A REAL one has no imaginary part. PAIRS makes one point of two reals. A HERMITIAN row is the
 * spectrum of reals, whose second half mirrors the first and is left out.
 */
export const FORMS = ["COMPLEX", "REAL", "PAIRS", "HERMITIAN"] as const;
export type Form = (typeof FORMS)[number];

/** An even number of reals is transformed as half as many points, with a correction on the side of the spectrum. */
export const PACKINGS = ["UNPACKED", "FROM_REALS", "TO_REALS"] as const;
export type Packing = (typeof PACKINGS)[number];

/** What a product multiplies by. MAKE_FILTER reads nothing, and writes the filter before its transform. */
export const FACTORS = ["BY_CHIRP", "BY_FILTER", "MAKE_FILTER"] as const;
export type Factor = (typeof FACTORS)[number];

/** Arrays that last for one call: between two axes, between two passes, and the padded rows of Bluestein's algorithm. */
export type Scratch = "axes" | "passes" | "padded";
export type Memory = "input" | "output" | Scratch;

/** Where a step reads or writes. Point j of a line is element `first + j * step` of its row. */
export interface Side {
  readonly memory: Memory;
  readonly form: Form;
  /** From one element of a row to the next. */
  readonly stride: number;
  /** The default is 1. */
  readonly step?: number;
  /** Elements from this one on are missing, and read as 0. */
  readonly count?: number | undefined;
  /** The whole length of a HERMITIAN row. */
  readonly period?: number;
  /** For a HERMITIAN output: the length of the first pass, which kept only half of its results. */
  readonly digit?: number;
}

/** An axis along which there are lines, and what a step along it adds to their places and to their `first`. */
export interface LineAxis {
  readonly size: number;
  readonly input: number;
  readonly output: number;
  readonly first?: number;
}

interface Work {
  readonly input: Side;
  readonly output: Side;
  /** From the fastest. */
  readonly axes: readonly LineAxis[];
  /** The length of the complex transform. */
  readonly points: number;
  /** The points that it stores for each line. */
  readonly outputs: number;
  readonly scale: number;
  /** Kernels transform forwards only. An inverse is that of the conjugates, conjugated. */
  readonly conjugates: { readonly input: boolean; readonly output: boolean };
  /** That of the roots of unity that it works out, or 0. A pass multiplies point k by root number `k * first`. */
  readonly order: number;
}

/** Transforms each line. */
export interface Pass extends Work {
  /** What the radices multiply to. It is more than `points` if the pass uses Bluestein's algorithm. */
  readonly size: number;
  readonly packing: Packing;
}

/** Multiplies each point by a factor of Bluestein's algorithm. */
export interface Product extends Work {
  readonly factor: Factor;
}

export type Step = Pass | Product;

export function jumpOf({ stride, step = 1 }: Side): number {
  return stride * step;
}

/** For sorting strides from the fastest. A broadcast axis, whose stride is 0, is the slowest. */
export function distance(stride: number): number {
  return Math.abs(stride) || Number.MAX_VALUE;
}

/** Whether some other line is nearer in memory than a line's own next point. */
export function runsAcross(axes: readonly LineAxis[], side: "input" | "output", jump: number): boolean {
  return axes.some((axis) => axis.size > 1 && distance(axis[side]) < distance(jump));
}

/** Numbers the lines so that those of one group are neighbours in memory, with as few axes as that takes. */
export function inMemoryOrder(axes: readonly LineAxis[], input: Side): LineAxis[] {
  const side = runsAcross(axes, "input", jumpOf(input)) ? "input" : "output";
  const sorted = axes.toSorted((a, b) => distance(b[side]) - distance(a[side]));
  const field = (name: keyof LineAxis): number[] => sorted.map((axis) => axis[name] ?? 0);
  const { sizes, strides } = mergeAxes(
    field("size"),
    [field("input"), field("output"), field("first")],
    [...sorted.keys()],
  );
  const merged = sizes.map((size, at) => {
    const [input = 0, output = 0, first = 0] = strides.map((own) => own[at]);
    return { size, input, output, first };
  });
  return merged.reverse();
}

export function linesOf(axes: readonly LineAxis[]): number {
  return axes.reduce((lines, { size }) => lines * size, 1);
}
