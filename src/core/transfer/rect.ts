import { checkKeys, hostView, integer, triple, within } from "../../check.ts";
import { failure, invalid } from "../../errors.ts";
import { CL, words } from "../../ffi/index.ts";
import type { Result } from "../../result.ts";
import { apiCall } from "../api-call.ts";
import { bufferForCopy } from "../drivers/copy-limits.ts";
import { type Buffer, BufferState } from "../memory/buffer.ts";
import { Command, commandOptions, type Enqueued, type EnqueueOptions } from "../queue/command.ts";
import { hostQueue, type Queue } from "../queue/queue.ts";
import type { Direction } from "./staging-ring.ts";

/** Where a rectangle lies in linear memory. */
export interface RectLayout {
  /** Its corner, as [bytes, rows, slices]. Default: zeros. */
  readonly byteOrigin?: readonly number[];
  /** From one row to the next. Default: the rectangle's own width. */
  readonly rowBytePitch?: number;
  /** From one slice to the next. Default: the rectangle's own rows. */
  readonly sliceBytePitch?: number;
}

/** Options of the rectangular transfers. */
export interface RectOptions<WithEvent extends boolean = boolean> extends EnqueueOptions<WithEvent> {
  /** Where the bytes come from. */
  readonly source?: RectLayout;
  /** Where they go. */
  readonly target?: RectLayout;
}

type Region = [bytes: number, rows: number, slices: number];

/** Checks that a rectangle fits in `capacity` bytes, and gives its geometry. `shift` moves the origin that the driver gets. */
function place(name: string, capacity: number, [width, rows, slices]: Region, layout: RectLayout = {}, shift = 0) {
  checkKeys(name, layout, ["byteOrigin", "rowBytePitch", "sliceBytePitch"]);
  const [x, y, z] = triple(`${name}.byteOrigin`, layout.byteOrigin ?? [0], 0);
  const row = integer(`${name}.rowBytePitch`, layout.rowBytePitch ?? width, width);
  const slice = integer(`${name}.sliceBytePitch`, layout.sliceBytePitch ?? row * rows, row * rows);
  if (slice % row !== 0) throw invalid(`${name}.sliceBytePitch`, slice, `a multiple of the row pitch, ${row}`);
  const [start, span] = [x + y * row + z * slice, (slices - 1) * slice + (rows - 1) * row + width];
  within(name, capacity, start, span);
  return { origin: words([x + shift, y, z]), pitches: [row, slice] as const, start, span };
}

type Axis = readonly [pitch: number, length: number];

/** Whether two bytes of one rectangle lie `distance` apart. The axes come longest pitch first. */
function spans(distance: number, [axis, ...rest]: readonly Axis[]): boolean {
  if (axis === undefined) return distance === 0;
  const [pitch, length] = axis;
  const whole = Math.floor(distance / pitch);
  return [whole, whole + 1].some((steps) => steps < length && spans(Math.abs(distance - steps * pitch), rest));
}

type Placed = ReturnType<typeof place>;

/** Rectangles in one buffer may interleave, if they have the same pitches. Oclgrind does not check. */
function checkApart(source: BufferState, from: Placed, target: BufferState, to: Placed, [width, rows, slices]: Region) {
  const distance = target.origin + to.start - source.origin - from.start;
  if (!source.overlaps(from.start, target, to.start, distance < 0 ? to.span : from.span)) return;
  const [row, slice] = from.pitches;
  const axes: Axis[] = [
    [slice, slices],
    [row, rows],
    [1, width],
  ];
  if (Bun.deepEquals(from.pitches, to.pitches) && !spans(Math.abs(distance), axes)) return;
  throw failure("InvalidArgument", "The rectangles of source and target overlap. Copy by way of another buffer.");
}

function transferRect<WithEvent extends boolean>(
  direction: Direction,
  queue: Queue,
  buffer: Buffer,
  view: ArrayBufferView,
  byteRegion: readonly number[],
  options: RectOptions<WithEvent>,
): Enqueued<WithEvent> {
  const state = hostQueue(queue);
  const memory = state.context.member(BufferState, "buffer", buffer);
  const region = triple("byteRegion", byteRegion, 1);
  commandOptions(options, "source", "target");
  const [deviceSide, hostSide, viewName, name] =
    direction === "read"
      ? (["source", "target", "into", "clEnqueueReadBufferRect"] as const)
      : (["target", "source", "data", "clEnqueueWriteBufferRect"] as const);
  const device = place(deviceSide, memory.byteSize, region, options[deviceSide]);
  const host = place(hostSide, hostView(viewName, view).byteLength, region, options[hostSide]);
  return new Command(state, options)
    .blocking()
    .enqueue(
      direction,
      name,
      memory.address,
      CL.TRUE,
      device.origin,
      host.origin,
      words(region),
      ...device.pitches,
      ...host.pitches,
      view,
    );
}

/** Reads a rectangle of [bytes, rows, slices] from a buffer, and blocks until that is done. */
export function readBufferRect<WithEvent extends boolean = false>(
  queue: Queue,
  buffer: Buffer,
  into: ArrayBufferView,
  byteRegion: readonly number[],
  options: RectOptions<WithEvent> = {},
): Result<Enqueued<WithEvent>> {
  return apiCall(arguments, 5, () => transferRect("read", queue, buffer, into, byteRegion, options));
}

/** Writes a rectangle of [bytes, rows, slices] to a buffer, and blocks until that is done. */
export function writeBufferRect<WithEvent extends boolean = false>(
  queue: Queue,
  buffer: Buffer,
  data: ArrayBufferView,
  byteRegion: readonly number[],
  options: RectOptions<WithEvent> = {},
): Result<Enqueued<WithEvent>> {
  return apiCall(arguments, 5, () => transferRect("write", queue, buffer, data, byteRegion, options));
}

/** Copies a rectangle of [bytes, rows, slices] between buffers. */
export function copyBufferRect<WithEvent extends boolean = false>(
  queue: Queue,
  source: Buffer,
  target: Buffer,
  byteRegion: readonly number[],
  options: RectOptions<WithEvent> = {},
): Result<Enqueued<WithEvent>> {
  return apiCall(arguments, 5, () => {
    const state = hostQueue(queue);
    const sourceMemory = state.context.member(BufferState, "source", source);
    const targetMemory = state.context.member(BufferState, "target", target);
    const region = triple("byteRegion", byteRegion, 1);
    commandOptions(options, "source", "target");
    const [sourceAddress, sourceShift] = bufferForCopy(sourceMemory);
    const [targetAddress, targetShift] = bufferForCopy(targetMemory);
    const from = place("source", sourceMemory.byteSize, region, options.source, sourceShift);
    const to = place("target", targetMemory.byteSize, region, options.target, targetShift);
    checkApart(sourceMemory, from, targetMemory, to, region);
    if (sourceAddress === targetAddress && !Bun.deepEquals(from.pitches, to.pitches)) {
      state.device.require(source === target, "copies with two pitches between the parts of one buffer");
      throw invalid("target", options.target, "the pitches of source, since both are in one buffer");
    }
    const geometry = [from.origin, to.origin, words(region), ...from.pitches, ...to.pitches] as const;
    return new Command(state, options).enqueue(
      "copy",
      "clEnqueueCopyBufferRect",
      sourceAddress,
      targetAddress,
      ...geometry,
    );
  });
}
