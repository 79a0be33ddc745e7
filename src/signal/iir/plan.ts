/// <reference path="../../cl.d.ts" />

import {
  isSerial,
  type Planner,
  powerOfTwoUpTo,
  type ScalarOperand,
  type Storage,
  type Target,
  template,
} from "../../plan/index.ts";
import { areInterleaved, lanesOf, type Types, walkBatch, withLanes } from "../shared/lanes.ts";
import type { Real } from "../shared/samples.ts";
import { CASCADE, CASCADE_LENGTH, FIRST_MATRIX, MATRIX } from "./sections.ts";
import source from "./sos-filter.cl" with { type: "text" };

export interface Filtering {
  readonly axis: number;
  readonly sections: number;
  readonly real: Real;
}

const SHORTEST_CHUNK = 64;

const filterProgram = template(({ sections, ...types }: Types & { sections: number }, target) =>
  withLanes(types, target, {
    defines: { SECTIONS: sections, MATRIX_ROW: 2 * CASCADE },
    files: { "sos-filter.cl": source },
  }),
);

/** Cutting a line doubles the work, so lines stay whole if they keep the device busy. */
function chunkFor(target: Target, lines: number, length: number): number {
  const busy = target.info.maxComputeUnits * (isSerial(target) ? lanesOf(target) / 2 : 128);
  return lines >= busy ? length : Math.max(SHORTEST_CHUNK, powerOfTwoUpTo((lines * length) / (8 * busy)));
}

export function planSosFilter(
  planner: Planner,
  x: ScalarOperand,
  out: ScalarOperand,
  table: Storage,
  job: Filtering,
): void {
  const cascades = Math.ceil(job.sections / CASCADE);
  const between = cascades > 1 ? planner.allocate(job.real, x.shape) : out;
  for (let at = 0; at < cascades; at++) {
    const cascade = { ...job, sections: Math.min(CASCADE, job.sections - at * CASCADE) };
    planCascade(
      planner,
      at > 0 ? between : x,
      at < cascades - 1 ? between : out,
      [table, at * CASCADE_LENGTH],
      cascade,
    );
  }
}

function planCascade(
  planner: Planner,
  x: ScalarOperand,
  out: ScalarOperand,
  [table, start]: [Storage, number],
  { axis, sections, real }: Filtering,
): void {
  const walked = walkBatch(planner, x, out, [axis]);
  const { target, launch } = filterProgram(planner, { from: x.type, held: real, to: out.type, sections }, walked);
  const [lines, length] = [walked.rows, x.shape[axis] as number];
  const chunk = chunkFor(target, lines, length);
  const chunks = Math.ceil(length / chunk);
  const statesFor = (chunks: number) => planner.allocate(real, chunks > 1 ? [lines, chunks, 2 * sections] : 1).storage;

  /** From what each chunk leaves in a filter at rest, to the states that it starts with. */
  const planCarry = (carried: Storage, chunks: number, chunk: number): void => {
    // A wide fan saves launches, but keeps a GPU waiting for one chunk after another.
    const fan = isSerial(target) || lines * chunks <= 4096 ? 32 : 8;
    const fans = Math.ceil(chunks / fan);
    const [joined, groups] = [statesFor(fans), Math.ceil((lines * fans) / target.group)];
    const named = {
      lines,
      chunks,
      fan,
      table,
      start: start + FIRST_MATRIX + Math.log2(chunk) * MATRIX,
      carried,
      joined,
    };
    if (fans > 1) {
      launch("carry", groups, { ...named, writes: 0 });
      planCarry(joined, fans, chunk * fan);
    }
    launch("carry", groups, { ...named, writes: 1 });
  };

  const steps = { x_step: x.strides[axis], out_step: out.strides[axis], by_line: Number(areInterleaved(x, axis)) };
  const named = { lines, length, chunks, chunk, ...steps, table, start, carried: statesFor(chunks) };
  const groups = Math.ceil((lines * chunks) / (target.group * lanesOf(target)));
  if (chunks > 1) {
    launch("filter", groups, { ...named, writes: 0 });
    planCarry(named.carried, chunks, chunk);
  }
  launch("filter", groups, { ...named, writes: 1 });
}
