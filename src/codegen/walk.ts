// The index arithmetic of a walk (layout/walk.ts), as OpenCL C. A kernel that includes it ends its parameters with
// PARAMETERS, passes ARGUMENTS on to each function below, and reaches its arrays only through these:
//
//   Place at_row(INDEX row)                     where a row starts, in every array at once
//   Place at_column(Place start, INDEX column)  a column of that row
//   Place further(Place place, INDEX count)     `count` columns on, within one line
//   INDEX left_in_line(INDEX column, INDEX end) how many columns from there, short of `end`, are in the same line
//
// For an array `x` there are also load_x(place) and load_pack_x(values, place), or store_x(place, value) and
// store_pack_x(place, values). These four take no ARGUMENTS.

import type { WalkForm } from "../layout/index.ts";
import { defineLines } from "./assemble.ts";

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
const count = (length: number, first = 0): number[] => Array.from({ length }, (_, index) => first + index);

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
  const last = columns.at(-1) as number;
  const strideOf = (track: number, axis: number): string =>
    axis === last && form.steps[track] !== "*"
      ? (form.steps[track] as string)
      : `${tracks[track]?.name}_stride_${axis}`;
  const arrays = tracks.filter(({ role }) => role !== "count");
  const parameters: ParameterCode[] = [
    ...arrays.flatMap((array): ParameterCode[] => [
      [pointerTo("uchar", array), array.name],
      ["long", `${array.name}_offset`],
    ]),
    ...[...rows.slice(1), ...columns.slice(1)].map((axis): ParameterCode => ["INDEX", `size_${axis}`]),
    ...tracks
      .flatMap((_, track) => [...rows, ...columns].map((axis) => strideOf(track, axis)))
      .flatMap((stride): ParameterCode[] => (stride.includes("_") ? [["long", stride]] : [])),
    ...others,
  ];

  const move = (axis: number, by: string): string[] =>
    tracks.flatMap(({ name }, track) => {
      const stride = strideOf(track, axis);
      return stride === "0" ? [] : `place.${name} += (long)(${by})${stride === "1" ? "" : ` * ${stride}`};`;
    });
  const unravel = ([first, ...rest]: number[], index: string): string[] => [
    ...rest.reverse().flatMap((axis) => [...move(axis, `${index} % size_${axis}`), `${index} /= size_${axis};`]),
    ...(first === undefined ? [] : move(first, index)),
    "return place;",
  ];
  const typeOf = (track: TrackCode): string => (track.role === "count" ? "long" : pointerTo(track.stored, track));
  const origin = tracks.map((track) =>
    track.role === "count" ? "0" : `(${typeOf(track)})(${track.name} + ${track.name}_offset)`,
  );
  const inLine = columns.length > 1 ? `min(end - column, size_${last} - column % size_${last})` : "end - column";

  return [
    defineLines({
      INDEX: form.isLong ? "ulong" : "uint",
      PACK: form.pack,
      PARAMETERS: parameters.map(([type, name]) => `, ${type} ${name}`).join(""),
      ARGUMENTS: parameters.map(([, name]) => `, ${name}`).join(""),
    }),
    `typedef struct {\n${tracks.map((track) => `  ${typeOf(track)} ${track.name};\n`).join("")}} Place;\n`,
    inline("Place at_row(INDEX row PARAMETERS)", `Place place = {${origin.join(", ")}};`, ...unravel(rows, "row")),
    inline("Place at_column(Place place, INDEX column PARAMETERS)", ...unravel(columns, "column")),
    inline("Place further(Place place, INDEX count PARAMETERS)", ...move(last, "count"), "return place;"),
    inline("INDEX left_in_line(INDEX column, INDEX end PARAMETERS)", `return ${inLine};`),
    ...tracks.flatMap((track, index) => ACCESSORS[track.role](track, form, form.steps[index] === "1")),
  ].join("\n");
}

/** Runs a statement for each `lane` of a pack. */
export function forEachLane(statement: string): string[] {
  return ["#pragma unroll", `for (uint lane = 0; lane < PACK; lane++) ${statement}`];
}

/** A pack as one vector, and as lanes. Halves come and go as floats. */
function packUnion({ stored }: TrackCode, { pack }: WalkForm): string {
  const lane = stored === "half" ? "float" : stored;
  return `union { ${lane}${pack} whole; ${lane} lanes[PACK]; } pack;`;
}

function loads(track: TrackCode, form: WalkForm, isDense: boolean): string[] {
  const { name, stored, value } = track;
  const [from, { pack, isAligned }] = [`place.${name}`, form];
  const vector =
    stored === "half"
      ? `vload${isAligned ? "a" : ""}_half${pack}(0, ${from})`
      : isAligned
        ? `*(${pointerTo(stored + pack, track)})${from}`
        : `vload${pack}(0, ${from})`;
  const packed =
    isDense && pack > 1
      ? [packUnion(track, form), `pack.whole = ${vector};`, ...forEachLane("values[lane] = pack.lanes[lane];")]
      : forEachLane(`values[lane] = load_${name}(place);`);
  return [
    inline(
      `${value} load_${name}(Place place)`,
      `return ${stored === "half" ? `vload_half(0, ${from})` : `*${from}`};`,
    ),
    inline(`void load_pack_${name}(${value}* values, Place place)`, ...packed),
  ];
}

function stores(track: TrackCode, form: WalkForm, isDense: boolean): string[] {
  const { name, stored, value } = track;
  const [to, { pack, isAligned }] = [`place.${name}`, form];
  const vector =
    stored === "half"
      ? `vstore${isAligned ? "a" : ""}_half${pack}(pack.whole, 0, ${to});`
      : isAligned
        ? `*(${pointerTo(stored + pack, track)})${to} = pack.whole;`
        : `vstore${pack}(pack.whole, 0, ${to});`;
  const packed =
    isDense && pack > 1
      ? [packUnion(track, form), ...forEachLane("pack.lanes[lane] = values[lane];"), vector]
      : [`store_${name}(place, values[0]);`];
  const single = stored === "half" ? `vstore_half((float)value, 0, ${to});` : `*${to} = value;`;
  return [
    inline(`void store_${name}(Place place, ${value} value)`, single),
    inline(`void store_pack_${name}(Place place, const ${value}* values)`, ...packed),
  ];
}

const ACCESSORS = { read: loads, write: stores, count: () => [] };
