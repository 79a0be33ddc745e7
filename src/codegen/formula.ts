// Joins a caller's code to a walk (walk.ts). A formula makes one value from the inputs at a place, and an operator makes
// one from two. A kernel reaches them through:
//
//   element(Place place ARGUMENTS)           the formula's value there
//   elements(values, Place place ARGUMENTS)  its values for a whole pack
//   combine(a, b)
//   put(place, value), put_pack(place, values)  store a formula's values in the arrays out0, out1 and so on

import { defineLines } from "./assemble.ts";
import { asValueOf, forEachLane, inline, type ParameterCode, type TrackCode } from "./walk.ts";

/** A caller's expression or function, as a C function. */
export interface Code {
  /** Different for each Code, so that a key can hold it in place of the other fields. */
  readonly id: number;
  /** The C function, with what it needs. If the first does not compile, the next is tried. */
  readonly sources: readonly string[];
  readonly name: string;
  readonly resultType: string;
  /** What it is called with: the names of a walk's tracks, of `parameters`, or an operator's `a` and `b`. */
  readonly arguments: readonly string[];
  /** What it needs from the host besides the walked arrays. */
  readonly parameters: readonly ParameterCode[];
  readonly usesIndex: boolean;
  /** It calls report_fault(), which must come before it. */
  readonly reportsFaults?: boolean;
  /** Its result is a struct with the fields out0, out1 and so on. */
  readonly hasSeveralOutputs?: boolean;
}

/** What a template calls a caller's struct, whose own name may be one that the template has a use for. */
export function structAlias(name: string): string {
  return `caller_${name}`;
}

/** A function's source with its structs under their aliases, and a function that gives a C type's name outside it. */
export function withStructAliases(source: string): [source: string, nameOf: (type: string) => string] {
  const names = Array.from(source.matchAll(/^typedef struct (\w+) \{/gm), (found) => found[1] as string);
  const aliases = defineLines(Object.fromEntries(names.map((name) => [name, structAlias(name)])));
  const aliased = `${aliases}${source}\n${names.map((name) => `#undef ${name}\n`).join("")}`;
  return [aliased, (type) => (names.includes(type) ? structAlias(type) : type)];
}

let codesMade = 0;

export function makeCode(code: Omit<Code, "id" | "usesIndex">): Code {
  return { ...code, id: codesMade++, usesIndex: code.arguments.includes("index") };
}

function elementFunctions(formula: Code, tracks: readonly TrackCode[]): string[] {
  const inputs = tracks.filter(({ name, role }) => role === "read" && formula.arguments.includes(name));
  const call = (index: string, input: (name: string) => string): string => {
    const value = (name: string) =>
      name === "index" ? index : inputs.some((track) => track.name === name) ? input(name) : name;
    return `${formula.name}(${formula.arguments.map(value).join(", ")})`;
  };
  return [
    inline(
      `${formula.resultType} element(Place place PARAMETERS)`,
      `return ${call("place.index", (name) => `load_${name}(place)`)};`,
    ),
    inline(
      `void elements(${formula.resultType}* values, Place place PARAMETERS)`,
      ...inputs.flatMap(({ name, value }) => [
        `${value} ${name}_pack[PACK];`,
        `load_pack_${name}(${name}_pack, place);`,
      ]),
      ...forEachLane(`values[lane] = ${call("further(place, lane ARGUMENTS).index", (name) => `${name}_pack[lane]`)};`),
    ),
  ];
}

function outputFunctions({ resultType, hasSeveralOutputs }: Code, tracks: readonly TrackCode[]): string[] {
  const outputs = tracks.filter(({ name }) => /^out\d+$/.test(name));
  if (outputs.length === 0) return [];
  const part = (whole: string, track: TrackCode): string =>
    asValueOf(track, hasSeveralOutputs ? `${whole}.${track.name}` : whole);
  return [
    inline(
      `void put(Place place, ${resultType} value)`,
      ...outputs.map((track) => `store_${track.name}(place, ${part("value", track)});`),
    ),
    inline(
      `void put_pack(Place place, const ${resultType}* values)`,
      ...outputs.flatMap((track) => [
        `${track.value} ${track.name}_pack[PACK];`,
        ...forEachLane(`${track.name}_pack[lane] = ${part("values[lane]", track)};`),
        `store_pack_${track.name}(place, ${track.name}_pack);`,
      ]),
    ),
  ];
}

export function formulaSource(
  formula: Code | undefined,
  operator: Code | undefined,
  tracks: readonly TrackCode[],
): string {
  const combine = operator ? `#define combine(a, b) ${operator.name}(${operator.arguments.join(", ")})\n` : "";
  return [
    combine,
    ...(formula ? [...elementFunctions(formula, tracks), ...outputFunctions(formula, tracks)] : []),
  ].join("\n");
}
