// Runs a call's plan, and remembers plans and tables for the device.

import type { ComputeDevice, DeviceArray } from "../../compute/index.ts";
import { viewOf } from "../../compute/internal.ts";
import type { Buffer } from "../../index.ts";
import { type Key, Memo, remember } from "../../memo.ts";
import { type TableCache, tablesOf } from "../shared/table-cache.ts";
import { type Launch, launchFor, limitsOf } from "./launches.ts";
import { filterSteps, paddedLength } from "./plan/bluestein.ts";
import { type Plan, planFor, planWith, type Request } from "./plan/plan.ts";
import type { Limits } from "./plan/rows.ts";
import { type Memory, POINT_BYTES, type Precision } from "./plan/step.ts";

/** A plan, fitted to a device. */
interface Schedule {
  readonly launches: readonly Launch[];
  readonly scratch: Plan["scratch"];
}

interface Cache {
  readonly schedules: Memo<Schedule>;
  readonly tables: TableCache;
}

type Place = Pick<DeviceArray, "buffer" | "byteOffset">;

const caches = new WeakMap<ComputeDevice, Cache>();

function cacheOf(gpu: ComputeDevice): Cache {
  return remember(caches, gpu, () => ({ schedules: new Memo(), tables: tablesOf(gpu) }));
}

/** Nothing is remembered if a program is missing, as it can be within `gpu.prepare`. */
function scheduleOf(
  gpu: ComputeDevice,
  precision: Precision,
  key: Key<Schedule>,
  plan: (limits: Limits) => Plan,
): Schedule {
  return key.and(precision).remember(() => {
    const { steps, scratch } = plan(limitsOf(gpu, precision));
    return { launches: steps.map((step) => launchFor(gpu, step, precision)), scratch };
  });
}

/** The spectrum of Bluestein's filter for a long row. The host would take far longer over it than the device does. */
function filterTable(gpu: ComputeDevice, precision: Precision, length: number): Buffer {
  const { schedules, tables } = cacheOf(gpu);
  const plan = (limits: Limits): Plan => planWith(limits, (planner) => filterSteps(length, planner));
  const byteSize = paddedLength(length) * POINT_BYTES[precision];
  return tables.computed(`${precision} filter of ${length}`, byteSize, (buffer) => {
    const schedule = scheduleOf(gpu, precision, schedules.key().and("filter").and(length), plan);
    enqueue(gpu, precision, schedule, { output: { buffer, byteOffset: 0 } });
  });
}

function enqueue(
  gpu: ComputeDevice,
  precision: Precision,
  schedule: Schedule,
  given: Partial<Record<Memory, Place>>,
): void {
  const { launches, scratch } = schedule;
  const { tables } = cacheOf(gpu);
  // All that can fail comes before the first launch, so that an array is never left half transformed.
  const ready = launches.map((launch) => {
    const { step } = launch;
    const filter = "factor" in step && step.factor === "BY_FILTER" ? filterTable(gpu, precision, step.points) : null;
    return { launch, table: launch.table?.(tables) ?? filter, axes: launch.axes(tables), program: launch.program() };
  });
  using temporaries = new DisposableStack();
  const allocate = (byteSize: number): Place => temporaries.use(gpu.empty("uchar", byteSize));
  const places = { ...given };
  for (const [name, byteSize] of scratch) places[name] = allocate(byteSize);
  const bufferBytes = Math.max(...launches.map(({ bufferBytes = 0 }) => bufferBytes));
  const buffers = bufferBytes > 0 ? allocate(bufferBytes).buffer : undefined;

  for (const { launch, program, axes, table } of ready) {
    const [from, to] = [places[launch.step.input.memory], places[launch.step.output.memory]] as [Place, Place];
    program.dispatch(launch.kernel, launch.groups, {
      ...launch.numbers,
      input: from.buffer,
      input_offset: from.byteOffset,
      output: to.buffer,
      output_offset: to.byteOffset,
      axes,
      table,
      buffers,
    });
  }
}

export type Transform = Omit<Request, "input" | "output">;

/** `output` is not empty, and is either `input` itself or apart from it. */
export function run(transform: Transform, precision: Precision, input: DeviceArray, output: DeviceArray): void {
  const { gpu } = input;
  const layoutOf = (array: DeviceArray) => ({
    ...viewOf(array),
    byteOffset: array.byteOffset % POINT_BYTES[precision],
  });
  const request = { ...transform, input: layoutOf(input), output: layoutOf(output) };
  const { schedules, tables } = cacheOf(gpu);
  let key = schedules.key().and(request.kind).and(request.length).and(request.scale).andEach(request.axes);
  for (const { shape, strides, byteOffset } of [request.input, request.output]) {
    key = key.andEach(shape).andEach(strides).and(byteOffset);
  }
  try {
    const schedule = scheduleOf(gpu, precision, key, (limits) => planFor(request, limits));
    enqueue(gpu, precision, schedule, { input, output });
  } finally {
    tables.trim();
  }
}
