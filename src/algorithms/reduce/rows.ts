/// <reference path="../../cl.d.ts" />

// The kernel for a calculation that needs some totals of each row before it can go on, as softmax does. It goes over a
// row in *phases*: one for each total, and a last one for the results. What a phase has worked out it *keeps* for later
// ones, so that the row is read once.

import { defineLines } from "../../codegen/index.ts";
import { isScalar } from "../../layout/index.ts";
import {
  type Calculation,
  costOf,
  type FormulaWriter,
  isSerial,
  loadsIn,
  operandsOf,
  type Planner,
  powerOfTwoFrom,
  share,
  splitAxes,
  type Target,
  type Total,
  template,
  totalsIn,
  type Value,
  valuesIn,
  variesAlong,
  type Walked,
  type WalkRequest,
  walk,
} from "../../plan/index.ts";
import rowShare from "./row-share.cl" with { type: "text" };
import rowTotal from "./row-total.cl" with { type: "text" };
import source from "./rows.cl" with { type: "text" };
import { SERIAL_WORK } from "./sharing.ts";

/** On a CPU, what takes fewer instructions than this is worked out again, from the cache. */
const WORTH_KEEPING = 8;

/** The values that each phase keeps. */
function keptValues(phases: readonly (readonly Value[])[], axes: readonly number[], keepsAll: boolean): Value[][] {
  const isTotal = (value: Value) => value.is === "total" && !value.isInner;
  const costOf = (value: Value) =>
    valuesIn([value], isTotal).reduce((sum, each) => sum + (each.is === "applied" ? each.code.cost : 0), 0);
  const kept = phases.map((): Value[] => []);
  const makers = new Map<Value, number>();
  const pays = (value: Value) =>
    keepsAll || (costOf(value) >= WORTH_KEEPING && value.is === "applied" && isScalar(value.code.resultType));
  const isKept = (value: Value) => makers.has(value) && variesAlong(value, axes) && pays(value);
  for (const [phase, roots] of phases.entries()) {
    // What an inner total loops over has no one value at a column.
    const values = valuesIn(roots, (value) => value.is === "total" || isKept(value)).filter((value) => !isTotal(value));
    for (const value of values.filter(isKept)) {
      const own = kept[makers.get(value) as number] as Value[];
      if (!own.includes(value)) own.push(value);
    }
    for (const value of values) if (!makers.has(value)) makers.set(value, phase);
  }
  return kept;
}

/** The types Row and Kept, and for each phase the functions that rows.cl lists. */
function phaseFunctions(
  writer: FormulaWriter,
  totals: readonly Total[],
  phases: readonly (readonly Value[])[],
  kept: readonly Value[][],
): string[] {
  const all = kept.flat();
  const slotOf = (value: Value) => `kept->value${all.indexOf(value)}[at + lane]`;
  const functions = phases.flatMap((roots, phase) => {
    const total = totals[phase];
    const known = totals.slice(0, phase).map((each, at) => [each, `row.total${at}`] as const);
    const [own, earlier] = [kept[phase] as Value[], kept.slice(0, phase).flat()];
    const write = (name: string, isPack: boolean, keeps: boolean) =>
      writer.write({
        heading: `void ${name}_${phase}(T_${phase}* values, Place place, Row row, Kept* kept, INDEX at PARAMETERS)`,
        results: [...roots, ...(keeps ? own : [])],
        isPack,
        known: new Map<Value, string>([
          ...known,
          ...(keeps ? earlier : []).map((value) => [value, slotOf(value)] as const),
        ]),
        use: (texts) => [
          `values[lane] = ${total ? texts[0] : `(Results){${texts.slice(0, roots.length).join(", ")}}`};`,
          ...texts.slice(roots.length).map((text, at) => `${slotOf(own[at] as Value)} = ${text};`),
        ],
      });
    return [
      `typedef ${total?.operator.type ?? "Results"} T_${phase};`,
      ...(total
        ? [writer.operator(`combine_${phase}`, total.operator), `#define IDENTITY_${phase} ${writer.identityOf(total)}`]
        : []),
      write("pack", true, true),
      "#if GROUP == 1\n#define lane 0",
      write("one", false, true),
      "#undef lane\n#else",
      write("unkept_pack", true, false),
      "#endif",
    ];
  });
  return [
    `typedef struct { ${totals.map(({ operator }, at) => `${operator.type} total${at};`).join(" ")} } Row;`,
    `#define EACH_KEPT(apply) ${all.map((value, at) => `apply(${writer.typeOf(value)}, ${at})`).join(" ")}`,
    "#if GROUP == 1\n#define KEPT_FIELD(type, n) global type* value##n;\n#else\n#define KEPT_FIELD(type, n) type value##n[HELD * PACK];\n#endif",
    "typedef struct { char none; EACH_KEPT(KEPT_FIELD) } Kept;",
    ...functions,
  ];
}

interface RowKernel {
  readonly totals: number;
  readonly fillsRows: boolean;
  readonly inPlace: boolean;
  readonly byColumn: boolean;
  /** The work-items that a row would like, and how many packs each would then have. */
  readonly width: number;
  readonly held: number;
  /** A row is longer than its work-items can hold. */
  readonly isLong: boolean;
  readonly pack: number;
  /** Which values are kept, for the key. */
  readonly kept: readonly number[][];
}

/** On a GPU: the elements that make a work-item worth starting, that it likes to hold, and that it has registers for. */
const [FEWEST_ELEMENTS, GOOD_ELEMENTS, MOST_ELEMENTS] = [8, 16, 32];

/** The most work-items for a row, as a multiple of the target's group. Only NVIDIA is known to have room for more. */
const widestFor = ({ group, ptx }: Target): number => group * (ptx && group > 1 ? 4 : 1);
/** Neighbours across a group that fill whole lines of the cache. */
const COALESCED = 16;

const widthIn = ({ width, byColumn }: Pick<RowKernel, "width" | "byColumn">, group: number): number =>
  Math.max(1, Math.min(width, group / (byColumn ? COALESCED : 1)));

export const rowShareFor = (phase: number): string =>
  `#undef PHASE\n${defineLines({ PHASE: phase })}#line 1\n${rowShare}`;

const rowProgram = template((kernel: RowKernel, target) => {
  const { totals, fillsRows, inPlace, byColumn, held } = kernel;
  const group = Math.min(widestFor(target), Math.max(target.group, kernel.width * (byColumn ? COALESCED : 1)));
  const width = widthIn(kernel, group);
  const phases = Array.from({ length: totals }, (_, phase) => phase);
  const each = phases.flatMap((phase) => [
    [`row-share.cl, for total ${phase}`, rowShareFor(phase)],
    [`row-total.cl, for total ${phase}`, rowTotal],
  ]);
  return {
    group,
    defines: {
      WIDTH: width,
      HELD: held,
      IS_LONG: kernel.isLong || width < kernel.width,
      BATCH: GOOD_ELEMENTS / kernel.pack,
      SPACING: byColumn ? group / width : 1,
      FILLS_ROWS: fillsRows,
      IN_PLACE: inPlace,
      TOTALS: totals,
      "EACH_TOTAL(apply)": phases.map((phase) => `apply(${phase})`).join(" "),
    },
    files: { ...Object.fromEntries(each), "rows.cl": source },
  };
});

function holding(
  { rows, columns, pack }: Walked,
  target: Target,
  byColumn: boolean,
): Pick<RowKernel, "width" | "held" | "isLong"> {
  if (isSerial(target)) return { width: 1, held: 0, isLong: false };
  const packs = columns / pack;
  const toFillDevice = Math.min(packs, (target.info.maxComputeUnits * target.group) / rows);
  const toCoalesce = byColumn ? 1 : Math.min(columns / FEWEST_ELEMENTS, 32 / pack);
  const toHold = Math.max(Math.min(columns / GOOD_ELEMENTS, target.group), columns / MOST_ELEMENTS);
  const width = widthIn(
    { width: powerOfTwoFrom(Math.max(toHold, toFillDevice, toCoalesce)), byColumn },
    widestFor(target),
  );
  const isLong = width * MOST_ELEMENTS < columns;
  return { width, isLong, held: Math.min(Math.ceil(packs / width), MOST_ELEMENTS / pack) };
}

/** The widest value that can be kept, as in rows.cl. */
const KEPT_BYTES = 8;

/** With `fillsRows` there are results at each column, and otherwise for each row. */
export function planRowKernel(planner: Planner, calculation: Calculation, fillsRows: boolean): void {
  const { shape, results, outputs } = calculation;
  const totals = totalsIn(results);
  const { axes } = totals[0] as Total;
  const { byColumn, folded, kept: rowAxes } = splitAxes(calculation, axes);
  const phases = [...totals.map(operandsOf), results];
  const kept = keptValues(phases, axes, !isSerial(planner.target));
  const custom = (writer: FormulaWriter) => {
    for (const total of totals) writer.identityOf(total);
    return () => phaseFunctions(writer, totals, phases, kept);
  };
  const request: WalkRequest = { shape, rowAxes, columnAxes: folded, assignment: calculation, custom };
  let walked = walk(planner, request);
  if (!isSerial(planner.target) && walked.columns % walked.pack !== 0)
    walked = walk(planner, { ...request, oneByOne: true });

  const values = valuesIn(results);
  const numbered = kept.map((own) => own.map((value) => values.indexOf(value)));
  const inPlace = loadsIn(results).some(({ array }) =>
    outputs.some((output) => output.array.storage === array.storage),
  );
  const kernel = {
    totals: totals.length,
    fillsRows,
    inPlace,
    byColumn,
    pack: walked.pack,
    kept: numbered,
    ...holding(walked, planner.target, byColumn),
  };
  const { target, launch } = rowProgram(planner, kernel, walked);
  const { rows, columns } = walked;
  if (!isSerial(target)) {
    const groups = Math.ceil(rows / (target.group / widthIn(kernel, target.group)));
    launch("rows", groups, { rows, columns }, costOf(target, calculation));
    return;
  }
  const { groups, run } = share(rows, Math.ceil(SERIAL_WORK / columns), 8 * target.info.maxComputeUnits);
  const scratch = planner.allocate("uchar", groups * kept.flat().length * columns * KEPT_BYTES).storage;
  launch("rows", groups, { rows, columns, run, scratch });
}
