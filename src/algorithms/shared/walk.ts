// Feeds a template the index arithmetic for some arrays, whatever views they are. codegen/walk.ts lists the functions
// that its kernels then have.

import { FAULTS_SOURCE, formulaSource, structAlias, type TrackCode, walkSource } from "../../codegen/index.ts";
import type { ComputeDevice, DeviceArray } from "../../compute/index.ts";
import { viewOf } from "../../compute/internal.ts";
import type { ElementType, View } from "../../layout/index.ts";
import {
  broadcastStrides,
  planWalk,
  rowMajorStrides,
  SCALARS,
  type ScalarName,
  type Shape,
  type Track,
} from "../../layout/index.ts";
import type { Formula } from "./formula.ts";
import type { Operator } from "./operator.ts";
import { valueType } from "./scalars.ts";
import { isSerial } from "./target.ts";
import type { Feed } from "./template.ts";

/** An array, by its name in the kernel. It must stretch to the walk's shape. */
export interface WalkedArray {
  readonly name: string;
  readonly array: DeviceArray;
  readonly role: "read" | "write";
  /** The kernel never moves whole packs of it, so its layout does not stand in the way of packing the others. */
  readonly oneByOne?: boolean;
  /** In place of those that broadcasting gives, for an array of another size along an axis, which the kernel minds. */
  readonly strides?: readonly number[];
  /** How to see the array's buffer, if not as the array itself does. */
  readonly seenAs?: { readonly view: View; readonly type: ElementType };
}

export interface WalkRequest {
  readonly gpu: ComputeDevice;
  readonly shape: Shape;
  /** The axes that make the rows, from the slowest. By default there are none, and so one row. */
  readonly rowAxes?: readonly number[];
  /** The axes that make the columns. By default they are all of them. */
  readonly columnAxes?: readonly number[];
  readonly arrays?: readonly WalkedArray[];
  /** Adds its arrays, as `in0`, `in1`..., and gives the kernel `element(place)` and `elements(values, place)`. */
  readonly formula?: Formula;
  /** What each axis adds to the formula's index. By default that is the element's place in row-major order. */
  readonly indexStrides?: readonly number[] | undefined;
  /** Gives the kernel `combine(a, b)`, wherever PARAMETERS are in scope. */
  readonly operator?: Operator;
  /** Makes PACK 1. */
  readonly oneByOne?: boolean;
}

export interface Walked extends Feed {
  readonly rows: number;
  readonly columns: number;
  /** The value of PACK. With several column axes, on a GPU, no pack runs over the end of a line. */
  readonly pack: number;
}

/** A GPU moves 16 aligned bytes at a time best. A CPU wants enough lanes to fill its vector units, aligned or not. */
const [GPU_PACK_BYTES, CPU_PACK] = [16, 16];

export function walk(request: WalkRequest): Walked {
  const { gpu, shape, formula, operator, rowAxes = [], columnAxes = shape.map((_, axis) => axis) } = request;
  const arrays = [...(formula?.arrays ?? []), ...(request.arrays ?? [])];
  const tracks: Track[] = [];
  const values: unknown[] = [];
  let [key, widest, canPack] = ["", 1, request.oneByOne !== true];
  for (const { name, array, role, oneByOne, strides, seenAs } of arrays) {
    const [view, { type }] = [seenAs?.view ?? viewOf(array), seenAs ?? array];
    const elementBytes = oneByOne ? 0 : view.elementBytes;
    tracks.push({ strides: strides ?? broadcastStrides(view, shape), byteOffset: view.byteOffset, elementBytes });
    values.push(array.buffer, view.byteOffset);
    widest = Math.max(widest, elementBytes);
    canPack &&= oneByOne || isScalar(type);
    key += `${role} ${typeof type === "string" ? type : type.declaration} ${name},`;
  }
  if (formula?.code.usesIndex) {
    tracks.push({ strides: request.indexStrides ?? rowMajorStrides(shape), byteOffset: 0, elementBytes: 0 });
  }

  const isAligned = !isSerial(gpu);
  const pack = !canPack ? 1 : isAligned ? GPU_PACK_BYTES / widest : CPU_PACK;
  const { form, rows, columns, numbers } = planWalk(shape, tracks, rowAxes, columnAxes, { pack, isAligned });
  values.push(...numbers, ...(formula?.values ?? []), ...(operator?.values ?? []));
  key += `${form.rowAxes} ${form.columnAxes} ${form.steps} ${form.pack} ${form.isLong} ${formula?.code.id} ${operator?.code.id}`;

  const code: Feed["code"] = () => {
    const trackCodes = arrays.map((array) => trackCode(gpu, array));
    if (formula?.code.usesIndex) trackCodes.push({ name: "index", role: "count", stored: "long", value: "long" });
    const others = [formula, operator].flatMap((given) => given?.code.parameters ?? []);
    const checks = formula?.code.reportsFaults || operator?.code.reportsFaults ? FAULTS_SOURCE : "";
    const files = {
      "<walk>": walkSource(form, trackCodes, others),
      "<formula>": formulaSource(formula?.code, operator?.code, trackCodes),
    };
    return (formula?.code.sources ?? [""]).map((source) => ({
      functions: [checks, source, ...(operator?.code.sources ?? [])],
      files,
    }));
  };
  return { key, values, code, rows, columns, pack: form.pack };
}

function isScalar(type: unknown): type is ScalarName {
  return typeof type === "string" && type in SCALARS;
}

function trackCode(gpu: ComputeDevice, { name, role, array, seenAs }: WalkedArray): TrackCode {
  const { type } = seenAs ?? array;
  const stored = typeof type === "string" ? type : structAlias(type.name);
  return {
    name,
    role,
    stored,
    value: isScalar(type) ? valueType(gpu, type) : stored.replace(/^half(?=\d+$)/, "float"),
  };
}
