// Feeds a template the index arithmetic for some arrays, whatever views they are. codegen/walk.ts lists the functions
// that its kernels then have.

import { FAULTS_SOURCE, formulaSource, structAlias, type TrackCode, walkSource } from "../../codegen/index.ts";
import type { ComputeDevice, DeviceArray } from "../../compute/index.ts";
import { viewOf } from "../../compute/internal.ts";
import {
  broadcastStrides,
  type ElementType,
  planWalk,
  rowMajorStrides,
  type Shape,
  type Track,
  type View,
  type Walk,
  type WalkForm,
} from "../../layout/index.ts";
import { Memo } from "../../memo.ts";
import type { Formula } from "./formula.ts";
import type { Operator } from "./operator.ts";
import { isScalar, typeKey, valueType } from "./scalars.ts";
import { isSerial } from "./target.ts";
import type { Feed } from "./template.ts";

/** An array, by its name in the kernel. It must stretch to the walk's shape. */
export interface WalkedArray {
  readonly name: string;
  readonly array: DeviceArray;
  readonly role: "read" | "write";
  /** The kernel never moves whole packs of it, so its layout does not stand in the way of packing the others. */
  readonly oneByOne?: boolean;
  /** For an array that does not broadcast to the walk's shape. The kernel must then keep within the array itself. */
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
  /** The kernel moves every array one element at a time, so PACK is 1. */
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

/** A walk, and the key of its code. */
type Planned = Walk & { readonly key: string };

const plans = new Memo<Planned>();

export function walk(request: WalkRequest): Walked {
  const { gpu, shape, formula, operator } = request;
  const arrays = (formula?.arrays ?? []).concat(request.arrays ?? []);
  const values: unknown[] = [];
  let key = plans.key().and(isSerial(gpu)).and(formula?.code.id).and(operator?.code.id).and(request.oneByOne);
  key = key.andEach(shape).andEach(request.rowAxes).andEach(request.columnAxes).andEach(request.indexStrides);
  for (const { name, array, role, oneByOne, strides, seenAs } of arrays) {
    const view = seenAs?.view ?? viewOf(array);
    key = key
      .and(name)
      .and(role)
      .and(oneByOne)
      .and(typeKey(seenAs?.type ?? array.type));
    key = key
      .andEach(view.shape)
      .andEach(view.strides)
      .andEach(strides)
      .and(view.byteOffset % GPU_PACK_BYTES);
    values.push(array.buffer, view.byteOffset);
  }
  const planned = key.remember(() => plan(request, arrays));
  for (const number of planned.numbers) values.push(number);
  if (formula) for (const value of formula.values) values.push(value);
  if (operator) for (const value of operator.values) values.push(value);
  const { form, rows, columns } = planned;
  return { key: planned.key, values, code: () => codeOf(request, arrays, form), rows, columns, pack: form.pack };
}

function plan(request: WalkRequest, arrays: readonly WalkedArray[]): Planned {
  const { gpu, shape, formula, operator, rowAxes = [], columnAxes = [...shape.keys()] } = request;
  const tracks = arrays.map(({ array, oneByOne, strides, seenAs }): Track => {
    const view = seenAs?.view ?? viewOf(array);
    const { byteOffset, elementBytes } = view;
    return { strides: strides ?? broadcastStrides(view, shape), byteOffset, elementBytes: oneByOne ? 0 : elementBytes };
  });
  if (formula?.code.usesIndex) {
    tracks.push({ strides: request.indexStrides ?? rowMajorStrides(shape), byteOffset: 0, elementBytes: 0 });
  }

  const types = arrays.map(({ array, seenAs }) => (seenAs ?? array).type);
  const canPack = !request.oneByOne && arrays.every(({ oneByOne }, at) => oneByOne || isScalar(types[at]));
  const isAligned = !isSerial(gpu);
  const widest = Math.max(1, ...tracks.map(({ elementBytes }) => elementBytes));
  const pack = !canPack ? 1 : isAligned ? GPU_PACK_BYTES / widest : CPU_PACK;
  const planned = planWalk(shape, tracks, rowAxes, columnAxes, { pack, isAligned });
  const named = arrays.map(({ name, role }, at) => [name, role, typeKey(types[at])]);
  return { ...planned, key: JSON.stringify([planned.form, named, formula?.code.id, operator?.code.id]) };
}

function codeOf(
  { gpu, formula, operator }: WalkRequest,
  arrays: readonly WalkedArray[],
  form: WalkForm,
): ReturnType<Feed["code"]> {
  const tracks = arrays.map((array) => trackCode(gpu, array));
  if (formula?.code.usesIndex) tracks.push({ name: "index", role: "count", stored: "long", value: "long" });
  const others = [formula, operator].flatMap((given) => given?.code.parameters ?? []);
  const checks = formula?.code.reportsFaults || operator?.code.reportsFaults ? FAULTS_SOURCE : "";
  const files = {
    "<walk>": walkSource(form, tracks, others),
    "<formula>": formulaSource(formula?.code, operator?.code, tracks),
  };
  return (formula?.code.sources ?? [""]).map((source) => ({
    functions: [checks, source, ...(operator?.code.sources ?? [])],
    files,
  }));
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
