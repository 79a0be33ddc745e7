// Turns a call into steps, one axis after another.

import { lengthOf, rowMajorView, type View } from "../../../layout/index.ts";
import { isSmooth } from "../kernels/radices.ts";
import { bluesteinSteps } from "./bluestein.ts";
import { severalPasses } from "./long-rows.ts";
import { isInverse, type Kind, onePass, pointsOf, type Rows, sizeFor, spectrumLength, type Workspace } from "./rows.ts";
import { jumpOf, linesOf, type Memory, type Precision, runsAcross, type Side, type Step } from "./step.ts";

export interface Transform {
  readonly kind: Kind;
  readonly precision: Precision;
  /** The last is the real one, and the one that `length` is for. */
  readonly axes: readonly number[];
  readonly length: number;
  readonly scale: number;
}

/** Of a view's `byteOffset`, only the remainder by the size of a point matters. */
interface Request extends Transform {
  readonly input: View;
  readonly output: View;
}

function rowSteps(rows: Rows, workspace: Workspace): Step[] {
  const points = pointsOf(rows);
  if (!isSmooth(points)) return sizeFor(points) <= workspace.along ? [onePass(rows)] : bluesteinSteps(rows, workspace);
  const isAcross = (["input", "output"] as const).some((side) => runsAcross(rows.axes, side, rows[side].stride));
  return points <= (isAcross ? workspace.across : workspace.along) ? [onePass(rows)] : severalPasses(rows, workspace);
}

type Located = View & { readonly memory: Memory };

function rowsAlong(axis: number, kind: Kind, length: number, from: Located, to: Located): Rows {
  const bytes = (view: View, at: number): number => (view.strides[at] as number) * view.elementBytes;
  const given = from.shape[axis] as number;
  const isShort = given < (kind === "irfft" ? spectrumLength(length) : length);
  const axes = to.shape.map((size, at) => ({ size, input: bytes(from, at), output: bytes(to, at) }));
  return {
    kind,
    length,
    input: { memory: from.memory, stride: bytes(from, axis), count: isShort ? given : undefined },
    output: { memory: to.memory, stride: bytes(to, axis) },
    axes: axes.toSpliced(axis, 1),
    scale: 1,
  };
}

/** The rows of each axis in turn. Only the real axis, or the one with a new length, changes the shape. */
function axisByAxis({ kind, axes, length, ...views }: Request, workspace: Workspace): Rows[] {
  const input: Located = { ...views.input, memory: "input" };
  const output: Located = { ...views.output, memory: "output" };
  const [last, others] = [axes.at(-1) as number, axes.slice(0, -1)];
  const complex = (axis: number, from: Located, to: Located): Rows =>
    rowsAlong(axis, isInverse(kind) ? "ifft" : "fft", to.shape[axis] as number, from, to);
  if (kind !== "irfft" || others.length === 0) {
    return [rowsAlong(last, kind, length, input, output), ...others.map((axis) => complex(axis, output, output))];
  }
  // The real axis must come last, and the input must stay as it is.
  const shape = input.shape.with(last, Math.min(input.shape[last] as number, spectrumLength(length)));
  const between: Located = { ...rowMajorView(shape, workspace.pointBytes), memory: "axes" };
  workspace.reserve("axes", lengthOf(shape) * workspace.pointBytes);
  return [
    ...others.map((axis, at) => complex(axis, at === 0 ? input : between, between)),
    rowsAlong(last, kind, length, between, output),
  ];
}

/** Pairs of reals that lie just as complex numbers do are moved as those, in one access. */
function withWholePairs(step: Step, request: Request, pointBytes: number): Step {
  const joined = (name: "input" | "output"): Side => {
    const side = step[name];
    const isAligned = [request[name].byteOffset, ...step.axes.map((axis) => axis[name])].every(
      (bytes) => bytes % pointBytes === 0,
    );
    const canJoin = side.form === "PAIRS" && 2 * jumpOf(side) === pointBytes && side.count === undefined && isAligned;
    return canJoin ? { ...side, form: "COMPLEX", stride: pointBytes } : side;
  };
  return { ...step, input: joined("input"), output: joined("output") };
}

export function stepsFor(request: Request, workspace: Workspace): Step[] {
  return axisByAxis(request, workspace)
    .filter((rows) => linesOf(rows.axes) > 0)
    .flatMap((rows, at, all) => rowSteps(at === all.length - 1 ? { ...rows, scale: request.scale } : rows, workspace))
    .map((step) => withWholePairs(step, request, workspace.pointBytes));
}
