// The four transforms, and the checks of their arguments. steps/ turns a call into steps, kernels/ writes the programs
// for those, and plan.ts makes a schedule of them.

import { checkKeys, integer } from "../../check.ts";
import type { DeviceArray } from "../../compute/index.ts";
import { submit } from "../../compute/internal.ts";
import { choices, failure, invalid } from "../../errors.ts";
import { checkAxes, checkAxis, isScalar, lengthOf, type Shape, showShape } from "../../layout/index.ts";
import { defineOperation, type Given, type Operand } from "../../plan/index.ts";
import { checkElements, withOutput } from "../shared/array-checks.ts";
import { arithmeticType, type ComplexName } from "../shared/scalars.ts";
import { planTransform } from "./plan.ts";
import type { Transform } from "./steps/axes.ts";
import { isInverse, type Kind, spectrumLength } from "./steps/rows.ts";
import type { Precision } from "./steps/step.ts";

type RealOf<Type extends ComplexName> = Type extends "float2" ? "float" : "double";

/** Options of `fft`, `ifft`, `rfft` and `irfft`. */
export interface FftOptions<Type extends Precision | ComplexName> {
  /** One to three axes to transform along. The default is the last. `rfft` halves the last one in the list. */
  readonly axes?: number | readonly number[] | undefined;
  /**
   * The length of the transform along the last of `axes`, for which the input is cut short or padded with zeros.
   * For `irfft` it is the number of reals, which by default is even.
   */
  readonly length?: number | undefined;
  /** Which direction divides by the number of points. The default is "backward"; "ortho" shares it between the two. */
  readonly norm?: "backward" | "ortho" | "forward" | undefined;
  /** Where to write. It may be the input, or overlap it. */
  readonly out?: DeviceArray<Type> | undefined;
}

const MOST_AXES = 3;
/** Kernels count in 32 bits, and Bluestein's algorithm doubles a length. */
const [MOST_LENGTH, MOST_ROWS] = [2 ** 30, 2 ** 31];

/** The power of the number of points that a forward transform divides by. An inverse divides by the rest. */
const NORMS = { backward: 0, ortho: 0.5, forward: 1 };

function checkPrecision(kind: Kind, name: string, { gpu, type }: DeviceArray): Precision {
  const types = kind === "rfft" ? ["float", "double"] : ["float2", "double2"];
  const index = types.indexOf(type as string);
  if (index >= 0) return arithmeticType(gpu, name, index === 0 ? "float" : "double") as Precision;
  throw invalid(`${name}.type`, type, `"${types.join('" or "')}"${typeAdvice(kind, type)}`);
}

function typeAdvice(kind: Kind, type: DeviceArray["type"]): string {
  if (type === "float2" || type === "double2") return "; fft takes complex numbers";
  if (!isScalar(type)) return "";
  if (kind === "rfft") return '; cast(x, "float") converts it';
  const complex = type === "double" ? "double2" : "float2";
  const making = `map({ x }, ({ x }) => [x, 0], { type: "${complex}" }) makes reals complex`;
  if (complex !== `${type}2`) return `; ${making}`;
  return `; rfft takes reals, ${making}, and x.as("${complex}") views pairs as complex numbers`;
}

function checkTransformAxes(given: unknown, shape: Shape): number[] {
  const axes = given === undefined ? [checkAxis("The axis", -1, shape)] : checkAxes("axes", given, shape);
  if (axes.length === 0 || axes.length > MOST_AXES) throw invalid("axes", given, `1 to ${MOST_AXES} axes`);
  return axes;
}

/** The shape on the side of the signal, where the axes have the lengths of their transforms. */
function signalShape(kind: Kind, name: string, shape: Shape, axes: readonly number[], length: unknown): Shape {
  const last = axes.at(-1) as number;
  const usual = kind === "irfft" ? 2 * ((shape[last] as number) - 1) : (shape[last] as number);
  const signal = shape.with(last, length === undefined ? usual : integer("length", length, 1, MOST_LENGTH));
  for (const axis of axes) {
    const size = signal[axis] as number;
    const refuse = (problem: string) =>
      failure("InvalidArgument", `${name} has the shape ${showShape(shape)}, so along axis ${axis} ${problem}.`);
    if (size < 1) throw refuse(`the transform has no points${axis === last ? ". Pass a length of 1 or more" : ""}`);
    if (size > MOST_LENGTH) throw refuse("the transform has more than 2^30 points, which is the limit");
    if (lengthOf(signal) / size > MOST_ROWS) throw refuse("there are more than 2^31 rows. Transform it in slices");
  }
  return signal;
}

const TRANSFORM = defineOperation("fft", ({ reads, writes }: Given<[Operand], [Operand]>, transform: Transform) => ({
  plan: (planner) => planTransform(planner, transform, ...reads, ...writes),
}));

function transform<Type extends Precision | ComplexName>(
  kind: Kind,
  given: unknown,
  options: FftOptions<Type>,
): DeviceArray<Type> {
  const { norm = "backward" } = checkKeys("options", options, ["axes", "length", "norm", "out"]);
  const name = kind === "rfft" ? "x" : "z";
  const input = checkElements(name, given);
  const precision = checkPrecision(kind, name, input);
  const axes = checkTransformAxes(options.axes, input.shape);
  const signal = signalShape(kind, name, input.shape, axes, options.length);
  if (typeof norm !== "string" || !Object.hasOwn(NORMS, norm)) {
    throw invalid("norm", norm, `one of ${choices(Object.keys(NORMS))}`);
  }

  const last = axes.at(-1) as number;
  const length = signal[last] as number;
  const points = lengthOf(axes.map((axis) => signal[axis] as number));
  const scale = 1 / points ** (isInverse(kind) ? 1 - NORMS[norm] : NORMS[norm]);
  const result = {
    gpu: input.gpu,
    type: kind === "irfft" ? precision : (`${precision}2` as const),
    shape: kind === "rfft" ? signal.with(last, spectrumLength(length)) : signal,
  };
  return withOutput(options.out, result, (out) =>
    submit(
      input.gpu,
      TRANSFORM,
      { kind, precision, axes, length, scale },
      { reads: [input], writes: [out], name: kind },
    ),
  );
}

/**
 * The discrete Fourier transform of complex numbers, along the last axis or along `axes`.
 *
 * @example fft(image, { axes: [0, 1] })
 */
export function fft<Type extends ComplexName>(
  z: DeviceArray<Type>,
  options: FftOptions<NoInfer<Type>> = {},
): DeviceArray<Type> {
  return transform("fft", z, options);
}

/** The inverse of `fft`, which divides by the number of points. */
export function ifft<Type extends ComplexName>(
  z: DeviceArray<Type>,
  options: FftOptions<NoInfer<Type>> = {},
): DeviceArray<Type> {
  return transform("ifft", z, options);
}

/** The transform of n reals. It has the first `floor(n / 2) + 1` points, since the others mirror those. */
export function rfft<Type extends Precision>(
  x: DeviceArray<Type>,
  options: FftOptions<`${NoInfer<Type>}2`> = {},
): DeviceArray<`${Type}2`> {
  return transform("rfft", x, options);
}

/**
 * The inverse of `rfft`. An odd number of reals needs `length`.
 *
 * @example irfft(rfft(x), { length: x.length })
 */
export function irfft<Type extends ComplexName>(
  z: DeviceArray<Type>,
  options: FftOptions<RealOf<NoInfer<Type>>> = {},
): DeviceArray<RealOf<Type>> {
  return transform("irfft", z, options);
}
