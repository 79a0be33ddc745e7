// Runs a Krylov method on the device, some steps at a time. See krylov.cl.

import { sizeOf, WORK_GROUP_SOURCE } from "../../algorithms/internal.ts";
import { expressionFunction } from "../../codegen/index.ts";
import type { DeviceArray } from "../../compute/index.ts";
import { runtimeOf, submit } from "../../compute/internal.ts";
import {
  defineOperation,
  type Given,
  isSerial,
  type Launch,
  type Operand,
  type Planner,
  share,
  template,
} from "../../plan/index.ts";
import { arraysOf, checkMatrix, type SparseMatrix, type SparseType } from "../matrix.ts";
import { packBytes, productsWith } from "../product/plan.ts";
import type { CsrOperands } from "../tiles.ts";
import bicgstab from "./bicgstab.cl" with { type: "text" };
import cg from "./cg.cl" with { type: "text" };
import krylov from "./krylov.cl" with { type: "text" };

export type Method = "cg" | "bicgstab";
export type Vector = DeviceArray<SparseType>;

/** What a step is made of. Vectors go by their names in the kernels. */
interface Commands {
  multiply(x: string, y: string): void;
  project(a: string, b: string): void;
  launch(kernel: string): void;
}

const METHODS: Record<Method, { source: string; vectors: string[]; step(commands: Commands): void }> = {
  cg: {
    source: cg,
    vectors: ["x", "r", "p", "v"],
    step({ multiply, project, launch }) {
      multiply("p", "v");
      project("p", "v");
      launch("advance");
      launch("turn");
    },
  },
  bicgstab: {
    source: bicgstab,
    vectors: ["x", "r", "p", "v", "shadow", "y", "t"],
    step({ multiply, project, launch }) {
      multiply("y", "v");
      project("shadow", "v");
      launch("advance");
      multiply("y", "t");
      project("r", "t");
      launch("stabilize");
      launch("turn");
    },
  },
};

/** Every group adds up the shares of all, so there are few. */
const [MOST_GROUPS, GROUPS_PER_UNIT] = [1024, 4];
/** Room for a State of doubles. */
const STATE_WORDS = 12 + 8 * MOST_GROUPS;
/** The elements in the widest pack. */
const PADDING = 16;
/** A CPU's threads take longer to share less than this many packs than one takes to do them. */
const LEAST_SERIAL_RUN = 1024;

const solverProgram = template(({ method, type, width }: { method: Method; type: SparseType; width: number }) => ({
  functions: [expressionFunction(`${type}2`, "combine", `${type}2 a, ${type}2 b`, "a + b")],
  defines: {
    REAL: type,
    T: `${type}2`,
    PACK: `${type}${width}`,
    MOST_GROUPS,
    EPSILON: type === "float" ? "FLT_EPSILON" : "DBL_EPSILON",
  },
  files: { "work-group.cl": WORK_GROUP_SOURCE, "krylov.cl": krylov, [`${method}.cl`]: METHODS[method].source },
}));

type Real = Operand<SparseType>;
type Operands = Given<[...CsrOperands, scales: Real], [state: Operand, ...vectors: Real[]]>;

interface Steps {
  readonly method: Method;
  readonly count: number;
  readonly isFirst: boolean;
}

function planSteps(
  planner: Planner,
  given: Operands,
  { method, count, isFirst }: Steps,
  limits: Launch["named"],
): void {
  const [[tiles, offsets, columns, values, scales], [state, ...list]] = [given.reads, given.writes];
  const { vectors: names, step } = METHODS[method];
  const vector = (name: string) => list[names.indexOf(name)] as Real;
  const { type } = scales;
  const width = packBytes(planner) / sizeOf(type);
  const { target, launch } = solverProgram(planner, { method, type, width });
  const packs = scales.length / width;
  const mostGroups = Math.min(GROUPS_PER_UNIT * planner.info.maxComputeUnits, MOST_GROUPS);
  const { groups, run } = share(packs, isSerial(target) ? LEAST_SERIAL_RUN : target.group, mostGroups);
  const storages = Object.fromEntries(names.map((name) => [name, vector(name).storage]));
  const named = { packs, run, ...limits, state: state.storage, scales: scales.storage, ...storages };
  const product = productsWith(planner, [tiles, offsets, columns, values], type);
  const unpadded = (name: string) => vector(name).slice(0, offsets.length - 1);
  const commands: Commands = {
    multiply: (x, y) => product(unpadded(x), unpadded(y)),
    project: (a, b) => launch("project", groups, { ...named, a: storages[a], b: storages[b] }),
    launch: (kernel) => launch(kernel, groups, named),
  };
  if (isFirst) for (const kernel of ["begin", "turn"]) commands.launch(kernel);
  for (let done = 0; done < count; done++) step(commands);
}

const STEPS = defineOperation("solve", (given: Operands, steps: Steps) => {
  const limits = { goal: given.number(), most_steps: given.number() };
  return { plan: (planner) => planSteps(planner, given, steps, limits) };
});

/** A look makes the device wait for the host, and steps after the last that was needed waste their products. */
function stepsPerLook({ gpu, shape, values }: SparseMatrix): number {
  const worthALook = isSerial(runtimeOf(gpu).target) ? 2 ** 23 : 2 ** 27;
  return Math.min(Math.ceil(worthALook / (shape[0] + values.length)), 16);
}

/** A vector with room for whole packs. It is zeros, but for what `fill` writes to the part that is not padding. */
export function padded({ gpu, shape: [n] }: SparseMatrix, type: SparseType, fill?: (out: Vector) => void): Vector {
  const vector = gpu.zeros(type, Math.ceil(n / PADDING) * PADDING);
  fill?.(vector.slice(0, n));
  return vector;
}

export interface Round {
  readonly method: Method;
  readonly a: SparseMatrix;
  /** The preconditioner and the right-hand side, both padded. The second has the length 1, and is overwritten. */
  readonly scales: Vector;
  readonly r: Vector;
  /** The length of the residual to stop at. */
  readonly goal: number;
  readonly mostSteps: number;
  readonly signal: AbortSignal | undefined;
}

/** Solves a x = r from zero, until the method reckons that it is at the goal, breaks down, or is out of steps. */
export function iterate({
  method,
  a,
  scales,
  r,
  goal,
  mostSteps,
  signal,
}: Round): Promise<{ x: Vector; steps: number }> {
  const { gpu, shape } = a;
  return gpu.scope(async () => {
    const vectors = METHODS[method].vectors.map((name) => (name === "r" ? r : padded(a, r.type)));
    const state = gpu.zeros("uint", STATE_WORDS);
    const [writes, count] = [[state, ...vectors], stepsPerLook(a)];
    for (let isFirst = true; ; isFirst = false) {
      const reads = [...arraysOf(checkMatrix("a", a)), scales, ...writes];
      const numbers = [goal, Math.min(mostSteps, 2 ** 32 - 1)];
      submit(gpu, STEPS, { method, count, isFirst }, { reads, writes, numbers, name: method });
      const [steps = 0, isDone] = await state.slice(0, 2).read({ signal });
      if (isDone) return { x: (vectors[0] as Vector).slice(0, shape[0]), steps };
    }
  });
}
