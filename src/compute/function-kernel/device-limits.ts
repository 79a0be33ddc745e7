// What every translated function has, be it a kernel, an algorithm's formula or a ring's handler: its options, and the
// limits of the device.

import { choice, flag } from "../../check.ts";
import {
  type Border,
  checkBorder,
  NARROW_SIZES,
  type Precision,
  type Request,
  type Translation,
  type Uses,
} from "../../codegen/index.ts";
import { quirksOf } from "../../core/internal.ts";
import { failure } from "../../errors.ts";
import type { Device, DeviceInfo } from "../../index.ts";
import { byteRange } from "../../layout/index.ts";
import { hasDoubles } from "../../plan/index.ts";
import { type DeviceArray, viewOf } from "../memory/array.ts";

/** PoCL keeps the arrays of all a group's work-items on a stack of 8 MiB, some twice, and crashes if they overflow it. */
const STACK_BYTES = 2 ** 21;
/** The package itself chooses groups of up to this size there, and the limits on a function's arrays allow for them. */
const ALWAYS_FITS = 256;

/** Options of everything that takes a function. */
export interface FunctionOptions {
  /** Gives what the function needs from outside itself: numbers, tables and other functions, as in `() => ({ gain })`. */
  readonly uses?: Uses | undefined;
  /** The type of all reals. By default they are floats in arithmetic on data that a float holds, and otherwise doubles. */
  readonly precision?: Precision | undefined;
  /** What `get` and `sample` find outside an array. Without it, that is an error. */
  readonly border?: Border | undefined;
  /** `false` leaves out the checks of indices and numbers. A stray index can then corrupt memory or end the process. */
  readonly checked?: boolean | undefined;
}

export const FUNCTION_KEYS = ["uses", "precision", "checked", "border"] as const;

const PRECISIONS = { float: "float", double: "double" } as const;

type Settings = Pick<Request, "checked" | "precision" | "lacksDoubles" | "usesOwnMath" | "border">;

interface Opened {
  readonly info: DeviceInfo;
  readonly device: Device;
}

const defaults = new WeakMap<Opened, Settings>();

function defaultSettings(opened: Opened): Settings {
  const lacksDoubles = !hasDoubles(opened);
  const usesOwnMath = opened.info.deviceType === "cpu" && !lacksDoubles && quirksOf(opened.device).hasSlowMath;
  const settings = { checked: true, precision: undefined, border: undefined, lacksDoubles, usesOwnMath };
  defaults.set(opened, settings);
  return settings;
}

/** The part of a translation's request that follows from a caller's options, and from the device. */
export function settingsOf(opened: Opened, { precision, checked, border }: FunctionOptions): Settings {
  const usual = defaults.get(opened) ?? defaultSettings(opened);
  if (precision === undefined && checked === undefined && border === undefined) return usual;
  return {
    ...usual,
    checked: checked === undefined || flag("checked", checked),
    precision: precision === undefined ? undefined : choice("precision", precision, PRECISIONS),
    border: border === undefined ? undefined : checkBorder(border),
  };
}

/** `label` names the function in the error. */
export function requireExtensions(info: DeviceInfo, label: string, extensions: readonly string[]): void {
  for (const name of extensions) {
    if (info.extensions.includes(name)) continue;
    throw failure("Unsupported", `${label} needs ${name}, which ${info.name} lacks. Use 32-bit types, such as float.`);
  }
}

/** The most work-items that a group has room for, given the arrays that the function makes in each. */
export function largestGroupFor(device: Device, { privateBytes }: Translation): number {
  return quirksOf(device).keepsGroupOnStack ? Math.max(ALWAYS_FITS, Math.floor(STACK_BYTES / privateBytes)) : Infinity;
}

/** Whether a function needs 64 bits to find the elements of an array. */
export function isWide(array: DeviceArray): boolean {
  if (array.isContiguous || array.length >= NARROW_SIZES) return array.length >= NARROW_SIZES;
  const [start, end] = byteRange(viewOf(array));
  return (end - start) / viewOf(array).elementBytes >= NARROW_SIZES;
}

/** For `Input`. */
export function stridedRankOf(array: DeviceArray): number | undefined {
  return array.isContiguous ? undefined : viewOf(array).shape.length;
}

/** A border with a name repeats an array's own elements, so there must be some. */
export function requireElements(name: string, array: DeviceArray, { border }: FunctionOptions): void {
  if (array.length > 0 || typeof border !== "string") return;
  throw failure(
    "InvalidArgument",
    `${name} is empty, so it has no border "${border}". Check its length first, or use a number as border.`,
  );
}
