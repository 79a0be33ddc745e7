// Brings a file's arrays to the device. Other threads read several pieces ahead, while this one uploads the oldest.

import { disposableRecord } from "../algorithms/internal.ts";
import type { ComputeDevice, DeviceArray } from "../compute/index.ts";
import { runtimeOf } from "../compute/internal.ts";
import { abortSignal } from "../core/internal.ts";
import { choices, failure, show } from "../errors.ts";
import { lengthOf, SCALARS, uninitialized } from "../layout/index.ts";
import { convert, isVerbatim, naturalType } from "./convert.ts";
import { PIECE_BYTES, piecesOf } from "./pieces.ts";
import { handled } from "./readers.ts";
import { badFile } from "./source.ts";
import { byteSizeOf, type StoredArray, type StoredType, scalarOf } from "./stored.ts";

/** The checked arguments of a `load`. */
export interface Loading {
  readonly gpu: ComputeDevice;
  readonly type: StoredType | undefined;
  readonly names: readonly string[] | undefined;
  readonly sparse: boolean | undefined;
  readonly signal: AbortSignal | undefined;
}

/** One thread cannot copy out of the system's cache as fast as the bus carries, and a disk likes several requests. */
const READS_AHEAD = 8;
const MOST_NAMES_SHOWN = 20;

/** Ends the advice for an array of a record that cannot be loaded. */
export const OR_THE_OTHERS = ", or load only the others, with the option names";

/** Refuses a file that is not what the option `sparse` says. */
export function requireKind(label: string, isSparse: boolean, { sparse = isSparse }: Loading): void {
  if (sparse === isSparse) return;
  throw badFile(label, `it holds ${isSparse ? "a" : "no"} sparse matrix, and sparse is ${sparse}. Leave sparse out`);
}

const isComplex = (type: StoredType): boolean => type !== scalarOf(type);

function typeFor({ label, encoding }: StoredArray, asked: StoredType | undefined): StoredType {
  const natural = naturalType(encoding);
  if (asked === undefined || isComplex(asked) === isComplex(natural)) return asked ?? natural;
  const problem = `it holds ${isComplex(natural) ? "complex" : "real"} numbers, and type is "${asked}"`;
  throw badFile(label, `${problem}. Leave type out`);
}

/** Refuses what could never fit, before any of it is read. */
function requireRoom(stored: readonly StoredArray[], { gpu, type }: Loading): void {
  const { pool } = runtimeOf(gpu);
  const sizes = stored.map((each) => lengthOf(each.shape) * byteSizeOf(typeFor(each, type)));
  for (const size of sizes) pool.checkSize(size);
  const [total, { byteLimit }] = [sizes.reduce((a, b) => a + b, 0), pool.stats()];
  if (total <= byteLimit) return;
  const fix = stored.length > 1 ? "Choose some with the option names, or pass" : "Pass";
  throw failure(
    "OutOfMemory",
    `No room for the file's ${total} bytes on ${gpu.info.name}: the pool's limit is ${byteLimit} bytes. ${fix} a narrower type.`,
  );
}

/** A new, contiguous array for each. If one fails, none is left. */
export async function upload(stored: readonly StoredArray[], loading: Loading): Promise<DeviceArray[]> {
  const { gpu, signal } = loading;
  requireRoom(stored, loading);
  using onFailure = new DisposableStack();
  const arrays: DeviceArray[] = [];
  // One for each read, and one for the write that is under way.
  const buffers: Uint8Array[] = [];
  const ahead: { reading: Promise<Uint8Array>; from: StoredArray; target: DeviceArray }[] = [];
  let writing: Promise<void> | undefined;
  const uploadOldest = async (): Promise<void> => {
    const { reading, from, target } = ahead.shift() as (typeof ahead)[number];
    const [bytes, before] = [await reading, writing];
    // One piece crosses the bus while the next is staged.
    if (isVerbatim(from.encoding, target))
      writing = handled(target.reshape(-1).as("uchar").writeAsync(bytes, { signal }));
    else await convert(bytes, from.encoding, target, signal);
    await before;
  };

  let count = 0;
  for (const from of stored) {
    const array = onFailure.use(gpu.empty(typeFor(from, loading.type), from.shape));
    arrays.push(array);
    const inFileOrder = from.isColumnMajor ? array.permute() : array;
    const elementBytes = byteSizeOf(from.encoding.type);
    const reader = from.open();
    for (const piece of piecesOf(inFileOrder.shape, PIECE_BYTES / elementBytes)) {
      if (ahead.length === READS_AHEAD) await uploadOldest();
      const [turn, byteSize] = [count++ % (READS_AHEAD + 1), piece.length * elementBytes];
      const buffer = (): Uint8Array => {
        if ((buffers[turn]?.length ?? 0) < byteSize)
          buffers[turn] = uninitialized(SCALARS.uchar, byteSize) as Uint8Array;
        return buffers[turn] as Uint8Array;
      };
      ahead.push({ reading: handled(reader.next(byteSize, buffer)), from, target: piece.of(inFileOrder) });
    }
  }
  while (ahead.length > 0) await uploadOldest();
  await writing;
  abortSignal(signal);
  onFailure.move();
  return arrays;
}

/** `upload`, for a file of named arrays. Only those that the caller wants are looked at. */
export async function uploadRecord(
  label: string,
  members: ReadonlyMap<string, () => StoredArray | Promise<StoredArray>>,
  loading: Loading,
): Promise<Record<string, DeviceArray>> {
  const all = [...members.keys()];
  const names = [...new Set(loading.names ?? all)];
  const stored: StoredArray[] = [];
  for (const name of names) {
    const describe = members.get(name);
    if (describe === undefined) {
      const more = all.length > MOST_NAMES_SHOWN ? `, and ${all.length - MOST_NAMES_SHOWN} more` : "";
      throw badFile(label, `it has no array ${show(name)}. It has ${choices(all.slice(0, MOST_NAMES_SHOWN))}${more}`);
    }
    abortSignal(loading.signal);
    stored.push(await describe());
  }
  const arrays = await upload(stored, loading);
  return disposableRecord(Object.fromEntries(names.map((name, at) => [name, arrays[at] as DeviceArray])));
}
