// The index arithmetic of a walk (layout/walk.ts), as OpenCL C. A kernel that includes it ends its parameters with
// PARAMETERS, passes ARGUMENTS on to each function below, and reaches its arrays only through these:
//
//   Place at_row(INDEX row)                     where a row starts, in every array at once
//   Place at_column(Place start, INDEX column)  a column of that row
//   Place further(Place place, INDEX count)     `count` columns on, within one line
//   INDEX left_in_line(INDEX column, INDEX end) how many columns from there, short of `end`, are in the same line
//
// A walk with a batch has at_batch(INDEX batch) and at_row_of(Place start, INDEX row) in place of at_row.
//
// For an array `x` there are also load_x(place) and load_pack_x(values, place), or store_x(place, value) and
// store_pack_x(place, values). These four take no ARGUMENTS. For an array of halves, store_x also takes a double.

import { type ElementType, isScalar, type WalkForm } from "../layout/index.ts";
import { defineLines } from "./assemble.ts";
import { structAlias } from "./code.ts";

/** An array of a walk, or a counter, which is a `long` in each Place. */
export interface TrackCode {
  readonly name: string;
  readonly role: "read" | "write" | "count";
  /** The C type of an element in memory. */
  readonly stored: string;
  /** The C type that it is loaded as. It differs for `half`, which most devices can store but not calculate in. */
  readonly value: string;
}

/** A parameter of a kernel. */
export type ParameterCode = readonly [type: string, name: string];

const pointerTo = (type: string, { role }: TrackCode): string => `global ${role === "read" ? "const " : ""}${type}*`;
/** Without cl_khr_fp16 there are no vectors of halves to point to, so all halves are reached as their bits. */
const HALF = /^half(\d*)$/;
const count = (length: number, first = 0): number[] => Array.from({ length }, (_, index) => first + index);

export function storedTypeName(type: ElementType): string {
  return typeof type === "string" ? type : structAlias(type);
}

/** `half` is the type that a lone half is held in. Vectors of them are always held as floats. */
export function valueTypeName(type: ElementType, half: string): string {
  return type === "half" ? half : storedTypeName(type).replace(HALF, "float$1");
}

export function inline(heading: string, ...body: string[]): string {
  return `INLINE ${heading} {\n${body.map((line) => `${line.startsWith("#") ? "" : "  "}${line}\n`).join("")}}\n`;
}

/**
 * The arguments go in this order: each array's buffer and byte offset, the walk's numbers, and then those of `others`.
 * Each list starts with a comma, so it goes last.
 */
export function walkSource(
  form: WalkForm,
  tracks: readonly TrackCode[],
  others: readonly ParameterCode[] = [],
): string {
  const [rows, columns] = [count(form.rowAxes), count(form.columnAxes, form.rowAxes)];
  const batches = count(form.batchAxes, form.rowAxes + form.columnAxes);
  const last = columns.at(-1) as number;
  /** The stride if the form fixes it, or else undefined. */
  const fixedStride = (track: number, axis: number): number | undefined => {
    if (axis < form.rowAxes) return form.rowSteps[track] === "0" ? 0 : undefined;
    return axis === last && form.steps[track] !== "*" ? Number(form.steps[track]) : undefined;
  };
  const arrays = tracks.filter(({ role }) => role !== "count");
  const parameters: ParameterCode[] = [
    ...arrays.flatMap((array): ParameterCode[] => [
      [pointerTo("uchar", array), array.name],
      ["long", `${array.name}_offset`],
    ]),
    ...[rows, columns, batches]
      .flatMap((axes) => axes.slice(1))
      .flatMap((axis) => (form.hasReciprocals ? [`size_${axis}`, `reciprocal_${axis}`] : [`size_${axis}`]))
      .map((name): ParameterCode => ["INDEX", name]),
    ...tracks.flatMap(({ name }, track) =>
      [...rows, ...columns, ...batches].flatMap((axis): ParameterCode[] =>
        fixedStride(track, axis) === undefined ? [["long", `${name}_stride_${axis}`]] : [],
      ),
    ),
    ...others,
  ];

  const move = (axis: number, by: string): string[] =>
    tracks.flatMap(({ name }, track) => {
      const stride = fixedStride(track, axis);
      return stride === 0 ? [] : `place.${name} += (long)(${by})${stride === 1 ? "" : ` * ${name}_stride_${axis}`};`;
    });
  const quotient = (index: string, axis: number): string =>
    form.hasReciprocals ? `divided_by(${index}, size_${axis}, reciprocal_${axis})` : `${index} / size_${axis}`;
  const remainder = (index: string, axis: number): string => `${index} - ${quotient(index, axis)} * size_${axis}`;
  const unravel = ([first, ...rest]: number[], index: string): string[] => [
    ...rest
      .reverse()
      .flatMap((axis) => [
        `const INDEX on_${axis} = ${remainder(index, axis)};`,
        ...move(axis, `on_${axis}`),
        `${index} = ${quotient(index, axis)};`,
      ]),
    ...(first === undefined ? [] : move(first, index)),
    "return place;",
  ];
  const typeOf = (track: TrackCode): string =>
    track.role === "count" ? "long" : pointerTo(track.stored.replace(HALF, "ushort$1"), track);
  const origin = tracks.map((track) =>
    track.role === "count" ? "0" : `(${typeOf(track)})(${track.name} + ${track.name}_offset)`,
  );
  const start = `Place place = {${origin.join(", ")}};`;
  const inLine =
    columns.length > 1 ? `min(end - column, size_${last} - (${remainder("column", last)}))` : "end - column";

  return [
    defineLines({
      INDEX: form.isLong ? "ulong" : "uint",
      PACK: form.pack,
      PARAMETERS: parameters.map(([type, name]) => `, ${type} ${name}`).join(""),
      ARGUMENTS: parameters.map(([, name]) => `, ${name}`).join(""),
    }),
    `typedef struct {\n${tracks.map((track) => `  ${typeOf(track)} ${track.name};\n`).join("")}} Place;\n`,
    ...(form.batchAxes === 0
      ? [inline("Place at_row(INDEX row PARAMETERS)", start, ...unravel(rows, "row"))]
      : [
          inline("Place at_batch(INDEX batch PARAMETERS)", start, ...unravel(batches, "batch")),
          inline("Place at_row_of(Place place, INDEX row PARAMETERS)", ...unravel(rows, "row")),
        ]),
    inline("Place at_column(Place place, INDEX column PARAMETERS)", ...unravel(columns, "column")),
    inline("Place further(Place place, INDEX count PARAMETERS)", ...move(last, "count"), "return place;"),
    inline("INDEX left_in_line(INDEX column, INDEX end PARAMETERS)", `return ${inLine};`),
    ...tracks.flatMap((track, index) =>
      ACCESSORS[track.role](track, form, form.steps[index] === "1" && isScalar(track.stored)),
    ),
  ].join("\n");
}

/** Runs a statement for each `lane` of a pack. */
export function forEachLane(statement: string): string[] {
  return ["#pragma unroll", `for (uint lane = 0; lane < PACK; lane++) ${statement}`];
}

/** A variable of any real type as a track's `value`, such that storing it in halves has rounded it only once. */
export function asValueOf({ stored }: TrackCode, variable: string): string {
  const lanes = HALF.exec(stored)?.[1];
  if (lanes === undefined) return variable;
  if (lanes === "") return `rounded_to_odd(${variable})`;
  return `(float${lanes})(${count(Number(lanes))
    .map((lane) => `rounded_to_odd(${variable}.s${lane.toString(16)})`)
    .join(", ")})`;
}

/** NVIDIA moves a vector of halves one at a time, so on a GPU a pack of them moves as its bits. */
function packedAs(track: TrackCode, { isAligned }: WalkForm): TrackCode {
  return track.stored === "half" && isAligned ? { ...track, stored: "ushort" } : track;
}

/** A pack as one vector, and as lanes. Halves come and go as floats. */
function packUnion({ stored }: TrackCode, { pack }: WalkForm): string {
  const lane = stored === "half" ? "float" : stored;
  return `union { ${lane}${pack} whole; ${lane} lanes[PACK]; } pack;`;
}

/** How to load or store `stored`, or a pack of it, at a place. */
function accessOf(track: TrackCode, pack = 1, isAligned = true): { load: string; store(value: string): string } {
  const at = `place.${track.name}`;
  const width = pack > 1 ? pack : "";
  const halves = HALF.exec(track.stored);
  if (halves) {
    const [lanes, pointer] = [width || halves[1], `(${pointerTo("half", track)})${at}`];
    const suffix = `${lanes && isAligned ? "a" : ""}_half${lanes}`;
    return {
      load: `vload${suffix}(0, ${pointer})`,
      store: (value) => `vstore${suffix}((float${lanes})(${value}), 0, ${pointer});`,
    };
  }
  if (!isAligned) return { load: `vload${pack}(0, ${at})`, store: (value) => `vstore${pack}(${value}, 0, ${at});` };
  const whole = pack > 1 ? `*(${pointerTo(track.stored + pack, track)})${at}` : `*${at}`;
  return { load: whole, store: (value) => `${whole} = ${value};` };
}

function loads(track: TrackCode, form: WalkForm, isDense: boolean): string[] {
  const { name, value } = track;
  const moved = packedAs(track, form);
  const packed =
    isDense && form.pack > 1
      ? [
          packUnion(moved, form),
          `pack.whole = ${accessOf(moved, form.pack, form.isAligned).load};`,
          ...forEachLane(
            `values[lane] = ${moved === track ? "pack.lanes[lane]" : "vload_half(lane, (half*)pack.lanes)"};`,
          ),
        ]
      : forEachLane(`values[lane] = load_${name}(place);`);
  return [
    inline(`${value} load_${name}(Place place)`, `return ${accessOf(track).load};`),
    inline(`void load_pack_${name}(${value}* values, Place place)`, ...packed),
  ];
}

function stores(track: TrackCode, form: WalkForm, isDense: boolean): string[] {
  const { name, value } = track;
  const moved = packedAs(track, form);
  const packed =
    isDense && form.pack > 1
      ? [
          packUnion(moved, form),
          ...forEachLane(
            moved === track
              ? "pack.lanes[lane] = values[lane];"
              : "vstore_half((float)values[lane], lane, (half*)pack.lanes);",
          ),
          accessOf(moved, form.pack, form.isAligned).store("pack.whole"),
        ]
      : [`store_${name}(place, values[0]);`];
  const [type, given] = track.stored === "half" ? ["widest_real", asValueOf(track, "value")] : [value, "value"];
  return [
    inline(`void store_${name}(Place place, ${type} value)`, accessOf(track).store(given)),
    inline(`void store_pack_${name}(Place place, const ${value}* values)`, ...packed),
  ];
}

const ACCESSORS = { read: loads, write: stores, count: () => [] };
