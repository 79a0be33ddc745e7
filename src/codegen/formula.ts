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
  /** Its last argument is a `js_checks*`, which is made from the parameters NAME_faults and NAME_site. See faults.cl. */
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

/** What ends the `parameters` of a Code that reports faults. */
export function faultParameters(name: string): ParameterCode[] {
  return [
    ["global uint*", `${name}_faults`],
    ["uint", `${name}_site`],
  ];
}

const newChecks = ({ name }: Code): string => `js_checks checks = {${name}_faults, ${name}_site, 0};`;

function callOf({ name, reportsFaults }: Code, args: readonly string[]): string {
  return `${name}(${[...args, ...(reportsFaults ? ["&checks"] : [])].join(", ")})`;
}

function returning(code: Code, call: string): string[] {
  if (!code.reportsFaults) return [`return ${call};`];
  return [newChecks(code), `const ${code.resultType} result = ${call};`, "js_report(checks);", "return result;"];
}

function combineSource(operator: Code): string {
  const { resultType: type } = operator;
  const body = returning(operator, callOf(operator, operator.arguments));
  return `${inline(`${type} combined(${type} a, ${type} b PARAMETERS)`, ...body)}#define combine(a, b) combined(a, b ARGUMENTS)\n`;
}

function elementFunctions(formula: Code, tracks: readonly TrackCode[]): string[] {
  const inputs = tracks.filter(({ name, role }) => role === "read" && formula.arguments.includes(name));
  const call = (index: string, input: (name: string) => string): string => {
    const value = (name: string) =>
      name === "index" ? index : inputs.some((track) => track.name === name) ? input(name) : name;
    return callOf(formula, formula.arguments.map(value));
  };
  const lane = `values[lane] = ${call("further(place, lane ARGUMENTS).index", (name) => `${name}_pack[lane]`)};`;
  // Each lane has checks of its own, so that none depends on another.
  const lanes = formula.reportsFaults
    ? [
        "uint failed = 0;",
        ...forEachLane(`{ ${newChecks(formula)} ${lane} failed = max(failed, checks.failed); }`),
        `js_report((js_checks){${formula.name}_faults, ${formula.name}_site, failed});`,
      ]
    : forEachLane(lane);
  return [
    inline(
      `${formula.resultType} element(Place place PARAMETERS)`,
      ...returning(
        formula,
        call("place.index", (name) => `load_${name}(place)`),
      ),
    ),
    inline(
      `void elements(${formula.resultType}* values, Place place PARAMETERS)`,
      ...inputs.flatMap(({ name, value }) => [
        `${value} ${name}_pack[PACK];`,
        `load_pack_${name}(${name}_pack, place);`,
      ]),
      ...lanes,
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
  return [
    operator ? combineSource(operator) : "",
    ...(formula ? [...elementFunctions(formula, tracks), ...outputFunctions(formula, tracks)] : []),
  ].join("\n");
}
