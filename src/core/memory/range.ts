import { hostView, integer, within } from "../../check.ts";
import { failure, invalid } from "../../errors.ts";
import type { EnqueueOptions } from "../queue/command.ts";

// Turns the offsets and counts of a command into checked ranges of bytes.

/** Where in the device's memory a read or a write starts. */
export interface TransferOptions<WithEvent extends boolean = boolean> extends EnqueueOptions<WithEvent> {
  /** In elements of the typed array. Default: 0. */
  readonly offset?: number;
}

/** Which elements a command covers. */
export interface RangeOptions {
  /** The first element. Default: 0. */
  readonly offset?: number;
  /** Default: up to the end. */
  readonly count?: number;
}

/** Which bytes a copy covers. */
export interface CopyRange {
  readonly sourceByteOffset?: number;
  readonly targetByteOffset?: number;
  /** Default: up to the end of the source. */
  readonly byteSize?: number;
}

export const COPY_KEYS = ["sourceByteOffset", "targetByteOffset", "byteSize"] as const;

interface Sized {
  readonly byteSize: number;
}

/** Where `view` goes in, or comes from, `memory`. */
export function transferOffset(name: string, memory: Sized, view: ArrayBufferView, offset = 0): number {
  const byteOffset = integer("offset", offset) * ((view as Partial<Uint8Array>).BYTES_PER_ELEMENT ?? 1);
  within(name, memory.byteSize, byteOffset, view.byteLength);
  return byteOffset;
}

export function elementRange(
  name: string,
  memory: Sized,
  elementBytes: number,
  { offset = 0, count }: RangeOptions,
): [byteOffset: number, byteSize: number] {
  const byteOffset = integer("offset", offset) * elementBytes;
  const rest = Math.max(0, Math.floor((memory.byteSize - byteOffset) / elementBytes));
  const byteSize = (count === undefined ? rest : integer("count", count)) * elementBytes;
  within(name, memory.byteSize, byteOffset, byteSize);
  return [byteOffset, byteSize];
}

export const MAX_PATTERN_BYTES = 128;

/** A fill's range, in repeats of `pattern`. */
export function fillRange(
  name: string,
  memory: Sized,
  pattern: ArrayBufferView,
  range: RangeOptions,
): [byteOffset: number, byteSize: number] {
  const { byteLength } = hostView("pattern", pattern);
  if (MAX_PATTERN_BYTES % byteLength !== 0) throw invalid("pattern", pattern, "1, 2, 4, 8, 16, 32, 64 or 128 bytes");
  return elementRange(name, memory, byteLength, range);
}

export function copyRange<
  Memory extends Sized & { overlaps(at: number, other: Memory, otherAt: number, size: number): boolean },
>(
  source: Memory,
  target: Memory,
  { sourceByteOffset = 0, targetByteOffset = 0, byteSize }: CopyRange,
): [sourceByteOffset: number, targetByteOffset: number, byteSize: number] {
  const rest = Math.max(0, source.byteSize - integer("sourceByteOffset", sourceByteOffset));
  const size = byteSize === undefined ? rest : integer("byteSize", byteSize);
  within("source", source.byteSize, sourceByteOffset, size);
  within("target", target.byteSize, integer("targetByteOffset", targetByteOffset), size);
  if (source.overlaps(sourceByteOffset, target, targetByteOffset, size)) {
    throw failure("InvalidArgument", `The ${size} bytes of source and target overlap. Copy by way of other memory.`);
  }
  return [sourceByteOffset, targetByteOffset, size];
}
