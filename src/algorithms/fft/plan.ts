// Plans a transform: the tables and the scratch memory of its steps, and then their launches.

import { sameView } from "../../layout/index.ts";
import { type Operand, overlaps, type Planner, planCopy, type Storage } from "../../plan/index.ts";
import { fitted, limitsOf } from "./launches.ts";
import { stepsFor, type Transform } from "./steps/axes.ts";
import { filterSteps, paddedLength } from "./steps/bluestein.ts";
import type { Workspace } from "./steps/rows.ts";
import { type Memory, POINT_BYTES, type Precision, type Scratch, type Step } from "./steps/step.ts";
import { axesTable } from "./tables.ts";

/** The spectrum of Bluestein's filter for a long row. The host would take far longer over it than the device does. */
function filterTable(planner: Planner, precision: Precision, length: number): Storage {
  const byteSize = paddedLength(length) * POINT_BYTES[precision];
  return planner.computedTable(`${precision} filter of ${length}`, byteSize, (own, output) =>
    planSteps(own, precision, { output }, (workspace) => filterSteps(length, workspace)),
  );
}

function planSteps(
  planner: Planner,
  precision: Precision,
  arrays: Partial<Record<Memory, Operand>>,
  stepsOf: (workspace: Workspace) => Step[],
): void {
  const scratch = new Map<Scratch, number>();
  const reserve = (name: Scratch, bytes: number) => void scratch.set(name, Math.max(bytes, scratch.get(name) ?? 0));
  // All that can fail comes before the first launch, so that an array is never left half transformed.
  const launches = stepsOf({ ...limitsOf(planner.target, precision), reserve }).map((step) => {
    const own = fitted(planner, step, precision);
    const needsFilter = "factor" in step && step.factor === "BY_FILTER";
    const table = needsFilter ? filterTable(planner, precision, step.points) : own.table;
    return { ...own, step, table, axes: planner.table(JSON.stringify(step.axes), () => axesTable(step.axes)) };
  });
  for (const [name, byteSize] of scratch) arrays[name] = planner.allocate("uchar", byteSize);
  const bufferBytes = Math.max(...launches.map(({ bufferBytes = 0 }) => bufferBytes));
  const buffers = bufferBytes > 0 ? planner.allocate("uchar", bufferBytes).storage : undefined;

  for (const { step, program, kernel, groups, numbers, table, axes } of launches) {
    const [from, to] = [arrays[step.input.memory], arrays[step.output.memory]] as [Operand, Operand];
    const places = { input: from.storage, input_offset: from.offset(), output: to.storage, output_offset: to.offset() };
    program.launch(kernel, groups, { ...numbers, ...places, axes, table, buffers });
  }
}

/** `output` may overlap `input`. */
export function planTransform(planner: Planner, transform: Transform, input: Operand, output: Operand): void {
  if (output.length === 0) return;
  // One row's result would overwrite another row's input.
  const clashes = overlaps(output, input) && !sameView(output.view, input.view);
  const result = clashes ? planner.allocate(output.type, output.shape) : output;
  const request = { ...transform, input: input.view, output: result.view };
  planSteps(planner, transform.precision, { input, output: result }, (workspace) => stepsFor(request, workspace));
  if (clashes) planCopy(planner, result, output);
}
