// Gives a template the code that reaches some arrays, whatever views they are, and that calculates formulas from them.
// codegen/walk.ts lists the functions of the walk itself.

import {
  asValueOf,
  forEachLane,
  inline,
  storedTypeName,
  type TrackCode,
  valueTypeName,
  walkSource,
} from "../codegen/index.ts";
import {
  broadcastStrides,
  isScalar,
  planWalk,
  type Shape,
  type Track,
  typeKey,
  type WalkForm,
} from "../layout/index.ts";
import { type BoundOperator, type Calculation, loadsIn, type Value, valuesIn } from "./formula.ts";
import { FormulaWriter } from "./formula-source.ts";
import type { Argument, Operand } from "./operand.ts";
import type { Planner } from "./planner.ts";
import { isSerial, valueType } from "./target.ts";
import type { Accessors } from "./template.ts";

/** An array, by its name in the kernel. It must stretch to the walk's shape. */
export interface WalkedArray {
  readonly name: string;
  readonly array: Operand;
  readonly role: "read" | "write";
  /** The kernel never moves whole packs of it, so its layout does not stand in the way of packing the others. */
  readonly oneByOne?: boolean | undefined;
  /** For an array that does not broadcast to the walk's shape. The kernel must then keep within the array itself. */
  readonly strides?: readonly number[] | undefined;
}

export interface WalkRequest {
  readonly shape: Shape;
  /** The axes that make the rows, from the slowest. By default there are none, and so one row. */
  readonly rowAxes?: readonly number[];
  /** The axes that make the columns. By default they are all of them. */
  readonly columnAxes?: readonly number[];
  /** For a kernel that makes a batch of matrices, and so finds a matrix once and then its rows. */
  readonly batchAxes?: readonly number[];
  readonly arrays?: readonly WalkedArray[];
  /**
   * Gives the kernel `element(place)` and `elements(values, place)`. The formula's arrays are `in0`, `in1` and so on,
   * in the order of `loadsIn`.
   */
  readonly formula?: Value;
  /** Gives the kernel `combine(a, b)`, wherever PARAMETERS are in scope. */
  readonly operator?: BoundOperator;
  /**
   * Gives the kernel the type `Results`; `results_at(place)` and `results_of_pack(results, place)`, which calculate
   * them; and `put(place, results)` and `put_pack(place, results)`, which store them.
   */
  readonly assignment?: Calculation;
  /**
   * The value in `assignment` that the kernel works out itself. The two functions that calculate then take it last, as
   * one and as a pack.
   */
  readonly given?: Value;
  /** The kernel calculates the assignment at one place at a time, so its arrays have no say in PACK. */
  readonly assignsOneByOne?: boolean;
  /** For a kernel that writes functions of its own: it adds its formulas, and gives what writes them. */
  readonly custom?: (writer: FormulaWriter) => () => string[];
  /** The kernel moves every array one element at a time, so PACK is 1. */
  readonly oneByOne?: boolean;
  /** The kernel has only so many neighbours at a time. It is a power of two. */
  readonly widestPack?: number;
}

export interface Walked extends Accessors {
  readonly rows: number;
  readonly columns: number;
  /** The columns in a line. */
  readonly line: number;
  /** The value of PACK. With several column axes, on a GPU, no pack runs over the end of a line. */
  readonly pack: number;
}

/** A GPU moves 16 aligned bytes at a time best. A CPU wants enough lanes to fill its vector units, aligned or not. */
const [GPU_PACK_BYTES, CPU_PACK] = [16, 16];

function formulaFunctions(writer: FormulaWriter, formula: Value): string[] {
  const [type, results] = [writer.typeOf(formula), [formula]];
  return [
    writer.write({
      heading: `${type} element(Place place PARAMETERS)`,
      results,
      use: ([value]) => [`return ${value};`],
    }),
    writer.write({
      heading: `void elements(${type}* values, Place place PARAMETERS)`,
      results,
      isPack: true,
      use: ([value]) => [`values[lane] = ${value};`],
    }),
  ];
}

/** The type `Results`, and the functions that store it. */
function outputFunctions(writer: FormulaWriter, { results }: Calculation, outputs: readonly TrackCode[]): string[] {
  const fields = results.map((result, at) => `${writer.typeOf(result)} out${at};`);
  return [
    `typedef struct { ${fields.join(" ")} } Results;\n`,
    inline(
      "void put(Place place, Results results)",
      ...outputs.map((track) => `store_${track.name}(place, ${asValueOf(track, `results.${track.name}`)});`),
    ),
    inline(
      "void put_pack(Place place, const Results* results)",
      ...outputs.flatMap((track) => [
        `${track.value} ${track.name}_pack[PACK];`,
        ...forEachLane(`${track.name}_pack[lane] = ${asValueOf(track, `results[lane].${track.name}`)};`),
        `store_pack_${track.name}(place, ${track.name}_pack);`,
      ]),
    ),
  ];
}

function resultFunctions(writer: FormulaWriter, { results }: Calculation, given: Value | undefined): string[] {
  const knowing = (text: string) => new Map(given && [[given, text]]);
  const type = given && writer.typeOf(given);
  return [
    writer.write({
      heading: `Results results_at(Place place${given ? `, ${type} given` : ""} PARAMETERS)`,
      results,
      known: knowing("given"),
      use: (values) => [`return (Results){${values.join(", ")}};`],
    }),
    writer.write({
      heading: `void results_of_pack(Results* results, Place place${given ? `, const ${type}* given` : ""} PARAMETERS)`,
      results,
      isPack: true,
      known: knowing("given[lane]"),
      use: (values) => [`results[lane] = (Results){${values.join(", ")}};`],
    }),
  ];
}

function formOf(planner: Planner, request: WalkRequest, arrays: readonly WalkedArray[], writer: FormulaWriter) {
  const { shape, rowAxes = [], columnAxes = [...shape.keys()], batchAxes, widestPack = Infinity } = request;
  const padded = (strides: readonly number[]) => shape.map((_, axis) => strides[axis] ?? 0);
  const tracks = arrays.map(({ array: { view }, oneByOne, strides }): Track => {
    const { byteOffset, elementBytes } = view;
    return {
      strides: strides ? padded(strides) : broadcastStrides(view, shape),
      byteOffset,
      elementBytes: oneByOne ? 0 : elementBytes,
    };
  });
  for (const { strides } of writer.counters.keys())
    tracks.push({ strides: padded(strides), byteOffset: 0, elementBytes: 0 });
  const canPack = !request.oneByOne && arrays.every(({ oneByOne, array }) => oneByOne || isScalar(array.type));
  const isAligned = !isSerial(planner.target);
  const widest = Math.max(0, ...tracks.map(({ elementBytes }) => elementBytes));
  // Where no array is packed, lanes still share what they have in common.
  const onGpu = widest > 0 ? GPU_PACK_BYTES / widest : writer.unpacked.size > 0 ? 4 : 1;
  const pack = Math.min(widestPack, !canPack ? 1 : isAligned ? onGpu : CPU_PACK);
  return planWalk(
    shape,
    tracks,
    rowAxes,
    columnAxes,
    { pack, isAligned, divides: isSerial(planner.target) },
    batchAxes,
  );
}

export function walk(planner: Planner, request: WalkRequest): Walked {
  const { shape, formula, operator, assignment, given, assignsOneByOne } = request;
  const writer = new FormulaWriter(planner, shape);
  if (formula) writer.add([formula]);
  if (operator) writer.add([operator.combine]);
  if (assignment) writer.add(assignment.results);
  const writeCustom = request.custom?.(writer);
  if (assignment && assignsOneByOne) {
    const packed = formula ? loadsIn([formula]) : [];
    for (const value of valuesIn(assignment.results, (each) => each === given))
      if (value.is === "load" && !packed.includes(value)) writer.unpacked.add(value);
  }

  const outputs = (assignment?.outputs ?? []).map(
    (output, at): WalkedArray => ({ ...output, name: `out${at}`, role: "write", oneByOne: assignsOneByOne }),
  );
  const arrays: WalkedArray[] = [
    ...Array.from(
      writer.loads,
      ([value, name]): WalkedArray => ({ ...value, name, role: "read", oneByOne: writer.unpacked.has(value) }),
    ),
    ...(request.arrays ?? []),
    ...outputs,
  ];
  const { form, rows, columns, line, numbers } = formOf(planner, request, arrays, writer);
  const places = arrays.flatMap(({ array }): Argument[] => [array.storage, array.offset()]);
  const named = arrays.map(({ name, role, array, oneByOne }) => [name, role, typeKey(array.type), oneByOne]);

  const code = (form: WalkForm): ReturnType<Accessors["code"]> => {
    const trackOf = ({ name, role, array: { type } }: WalkedArray): TrackCode => ({
      name,
      role,
      stored: storedTypeName(type),
      value: valueTypeName(type, valueType(planner, "half")),
    });
    const counters = Array.from(
      writer.counters.values(),
      (name): TrackCode => ({ name, role: "count", stored: "long", value: "long" }),
    );
    const functions = [
      ...writer.innerOperators(),
      ...(operator ? [writer.operator("combined", operator), "#define combine(a, b) combined(a, b ARGUMENTS)\n"] : []),
      ...(formula ? formulaFunctions(writer, formula) : []),
      ...(assignment ? outputFunctions(writer, assignment, outputs.map(trackOf)) : []),
      ...(writeCustom?.() ?? (assignment ? resultFunctions(writer, assignment, given) : [])),
    ];
    const files = {
      "<walk>": walkSource(form, [...arrays.map(trackOf), ...counters], writer.parameters),
      "<formula>": functions.join("\n"),
    };
    return writer.functions().map((functions) => ({ functions, files }));
  };
  return {
    key: JSON.stringify([form, named, writer.key, formula !== undefined, operator !== undefined]),
    values: [...places, ...numbers, ...writer.arguments],
    code: () => code(form),
    rows,
    columns,
    line,
    pack: form.pack,
  };
}
