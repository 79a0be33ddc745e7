// Turns a file's bytes into an array's elements, on the device.

import { cast, take } from "../algorithms/index.ts";
import type { DeviceArray } from "../compute/index.ts";
import { prepare, runtimeOf } from "../compute/internal.ts";
import type { ScalarName } from "../layout/index.ts";
import { byteSizeOf, type Encoding, type StoredType, scalarOf } from "./stored.ts";

type Scalars = DeviceArray<ScalarName>;

/** The type that an array gets if the caller names none. */
export const naturalType = ({ type, float }: Encoding): StoredType => (float ? "float" : type);

/** Whether the file's bytes are the view's, as they are. */
export function isVerbatim({ type, float, isBigEndian }: Encoding, target: DeviceArray): boolean {
  return target.isContiguous && target.type === type && !isBigEndian && !float;
}

/** Fills a view, in row-major order. Its programs are built on other threads, if the call before has ended. */
export async function convert(
  bytes: Uint8Array,
  encoding: Encoding,
  target: DeviceArray,
  signal: AbortSignal | undefined,
): Promise<void> {
  const { gpu, type, shape } = target as DeviceArray<StoredType>;
  const { float, isBigEndian } = encoding;
  const stored = scalarOf(encoding.type);
  await prepare(runtimeOf(gpu).live(), async () => {
    const raw = gpu.empty("uchar", [bytes.length / byteSizeOf(stored), byteSizeOf(stored)]);
    await raw.writeAsync(bytes, { signal });
    const values = typeof float === "function" ? gpu.empty("float", 256) : undefined;
    if (typeof float === "function") await values?.writeAsync(new Float32Array(256).map((_, bits) => float(bits)));

    const ordered = isBigEndian ? raw.slice(undefined, undefined, { axis: 1, step: -1 }).copy() : raw;
    let scalars: Scalars = ordered.reshape(-1).as(stored);
    if (values) scalars = take(values, scalars as DeviceArray<"uchar">);
    else if (float) scalars = cast(scalars as DeviceArray<"ushort">, "float", { from: "bfloat16" });
    if (scalars.type !== scalarOf(type)) scalars = cast(scalars, scalarOf(type));
    scalars
      .as(type)
      .reshape(shape)
      .copyTo(target as DeviceArray<StoredType>);
  });
}
