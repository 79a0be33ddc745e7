// Turns a list of operations into fewer kernels. It goes from the last to the first. An operation whose result nobody
// reads is dropped. One whose readers can all calculate it themselves, for less than storing it costs, goes into them.

import { isContiguous, lengthOf, sameView, type View, viewsOverlap } from "../../layout/index.ts";
import { type Calculation, loadsIn, type Placed, totalsIn, valuesIn } from "../formula.ts";
import type { Operand, Storage } from "../operand.ts";
import type { Operation } from "../operation.ts";
import type { Target } from "../target.ts";
import { costOf, costOfStoring, fitsOneKernel } from "./costs.ts";
import { substituted } from "./substitute.ts";

/**
 * Who may read a buffer after some operations. It is "old" if it had contents before them. One that is "maybe" read can
 * be calculated again if so, and is left unstored if that would cost little.
 */
export type Visibility = "old" | "seen" | "maybe" | "unseen";

/** One operation, or one kernel for several. */
export interface Stage {
  /** The positions of its operations, in order. It takes the place of the last. */
  readonly members: readonly number[];
  /** Set if there are several. */
  readonly fused: Calculation | undefined;
  /** The buffers that it reads or writes. */
  readonly storages: readonly number[];
}

interface Kernel {
  readonly position: number;
  readonly operation: Operation;
  members: number[];
  calculation: Calculation | undefined;
}

const lookupsIn = ({ results }: Calculation): Operand[] =>
  valuesIn(results).flatMap((value) => ("lookups" in value ? value.lookups : []));

function readsOf({ operation, members, calculation }: Kernel): readonly Operand[] {
  if (members.length === 1 || calculation === undefined) return operation.reads;
  return [...loadsIn(calculation.results).map(({ array }) => array), ...lookupsIn(calculation)];
}

/** Whether any work-item could read what another has written. Each may read the very element that it writes. */
function racesWithItself(calculation: Calculation): boolean {
  const { shape, results, outputs } = calculation;
  const viewOf = ({ array, strides }: Placed): View => ({
    ...array.view,
    shape,
    strides: shape.map((_, axis) => strides[axis] ?? 0),
  });
  return outputs.some((output) => {
    const { storage, view } = output.array;
    const races = (read: Placed) =>
      read.array.storage === storage && viewsOverlap(viewOf(read), view) && !sameView(viewOf(read), viewOf(output));
    return (
      loadsIn(results).some(races) ||
      lookupsIn(calculation).some((array) => array.storage === storage && viewsOverlap(array.view, view))
    );
  });
}

/** Whether a kernel reads every element of some array. */
function readsAll({ shape, results }: Calculation, { storage, length }: Operand): boolean {
  return loadsIn(results).some(({ array, strides }) => {
    // With its axes in the order of their strides, such a load has no gaps and no repeats.
    const axes = [...shape.keys()]
      .filter((axis) => strides[axis])
      .sort((a, b) => Math.abs(strides[b] as number) - Math.abs(strides[a] as number));
    const view = {
      ...array.view,
      shape: axes.map((axis) => shape[axis] as number),
      strides: axes.map((axis) => Math.abs(strides[axis] as number)),
    };
    return array.storage === storage && isContiguous(view) && lengthOf(view.shape) === length;
  });
}

class Fusion {
  /** From the last. */
  readonly kernels: Kernel[] = [];
  readonly #target: Target;
  readonly #visibility: readonly Visibility[];
  readonly #readers = new Map<Storage, Set<Kernel>>();
  /** The positions of the operations that write each buffer. */
  readonly #writers = new Map<Storage, number[]>();

  constructor(target: Target, operations: readonly Operation[], visibility: readonly Visibility[]) {
    this.#target = target;
    this.#visibility = visibility;
    for (const [position, { writes }] of operations.entries())
      for (const { storage } of writes) this.#writers.set(storage, [...(this.#writers.get(storage) ?? []), position]);
    for (let position = operations.length - 1; position >= 0; position--)
      this.#add(operations[position] as Operation, position);
  }

  #add(operation: Operation, position: number): void {
    const { writes, calculation, sites, hasEffects } = operation;
    const isSeen = writes.some((array) => this.#is("old", array) || this.#is("seen", array));
    const readers = [...new Set(writes.flatMap(({ storage }) => [...(this.#readers.get(storage) ?? [])]))];
    if (!isSeen && !hasEffects) {
      // A fault is seen even where the result is not.
      if (readers.length === 0 && sites.length === 0) return;
      if (readers.length > 0 && this.#inline(operation, position, readers)) return;
    }
    const kernel = {
      position,
      operation,
      members: [position],
      calculation: isFusible(operation) ? calculation : undefined,
    };
    this.kernels.push(kernel);
    this.#noteReads(kernel);
  }

  #is(visibility: Visibility, { storage }: Operand): boolean {
    return this.#visibility[storage.index] === visibility;
  }

  #noteReads(kernel: Kernel): void {
    for (const { storage } of readsOf(kernel))
      this.#readers.set(storage, (this.#readers.get(storage) ?? new Set()).add(kernel));
  }

  #inline(operation: Operation, position: number, readers: readonly Kernel[]): boolean {
    const { reads, writes, sites } = operation;
    const [target, producer] = [this.#target, operation.calculation as Calculation];
    const isTemporary = ({ storage }: Operand) => this.#writers.get(storage)?.length === 1;
    if (!isFusible(operation) || !writes.every(isTemporary)) return false;
    // These take a kernel's whole attention, so they are not worked out twice.
    const isProduct = valuesIn(producer.results).some(({ is }) => is === "product");
    const isHeavy = isProduct || totalsIn(producer.results).length > 0;
    const mayRecur = writes.some((array) => this.#is("maybe", array));
    if ((isHeavy && readers.length > 1) || (isProduct && mayRecur)) return false;

    const fused: Calculation[] = [];
    let saved = isHeavy ? Infinity : (mayRecur ? 0 : costOf(target, producer)) + costOfStoring(target, producer);
    for (const { calculation, position: last } of readers) {
      const isOverwritten = ({ storage }: Operand) =>
        this.#writers.get(storage)?.some((at) => at > position && at < last);
      const looksUp =
        calculation && lookupsIn(calculation).some(({ storage }) => writes.some((own) => own.storage === storage));
      const joined = calculation && !looksUp && !reads.some(isOverwritten) && substituted(calculation, producer);
      if (!joined || racesWithItself(joined) || !fitsOneKernel(target, joined)) return false;
      saved -= costOf(target, joined) - costOf(target, calculation);
      fused.push(joined);
    }
    const isChecked =
      sites.length === 0 ||
      readers.some((reader) => writes.some((own) => readsAll(reader.calculation as Calculation, own)));
    if (saved < 0 || !isChecked) return false;
    for (const [at, reader] of readers.entries()) {
      reader.calculation = fused[at];
      reader.members.unshift(position);
      this.#noteReads(reader);
    }
    return true;
  }
}

function isFusible({ calculation }: Operation): boolean {
  if (calculation === undefined || lengthOf(calculation.shape) === 0) return false;
  return valuesIn(calculation.results).every(
    (value) => value.is !== "applied" || (value.code.sources.length === 1 && !value.code.prints),
  );
}

/** `visibility` has an entry for each buffer. */
export function fuse(target: Target, operations: readonly Operation[], visibility: readonly Visibility[]): Stage[] {
  return new Fusion(target, operations, visibility).kernels.reverse().map((kernel) => ({
    members: kernel.members,
    fused: kernel.members.length > 1 ? kernel.calculation : undefined,
    storages: [...new Set([...readsOf(kernel), ...kernel.operation.writes].map(({ storage }) => storage.index))],
  }));
}
