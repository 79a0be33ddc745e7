// The first pass of a group-by, which leaves less to sort. See combine-pairs.cl.

import { type Defines, expressionFunction } from "../../codegen/index.ts";
import type { ScalarName } from "../../layout/index.ts";
import {
  type BoundOperator,
  isSerial,
  type Planner,
  planFill,
  powerOfTwoUpTo,
  type ScalarOperand,
  share,
  template,
  type WalkedArray,
  walk,
} from "../../plan/index.ts";
import { radixKeyOf } from "../shared/radix-key.ts";
import { bitsOf, isFloat, sizeOf } from "../shared/scalars.ts";
import source from "./combine-pairs.cl" with { type: "text" };
import globalTable from "./global-table.cl" with { type: "text" };
import { GLOBAL_CELL_FILES, GROUPS_PER_UNIT, hasAtomicsFor, ITEMS, TABLE_FILES, tableDefines } from "./table.ts";

/** The rows of a group-by. */
export interface Rows {
  readonly keys: ScalarOperand;
  /** Without these, each row's value is 1. */
  readonly values: ScalarOperand | undefined;
  readonly operator: BoundOperator;
  readonly isSum: boolean;
  /** It is a sum of 64-bit integers, which must not wrap. */
  readonly isChecked: boolean;
}

/** Each array starts where its buffer does, and has room for a pair from every row. */
export interface PairList {
  readonly keys: ScalarOperand;
  readonly values: ScalarOperand | undefined;
  /** One uint. Without it nothing is combined, and the list gets every row. */
  readonly length?: ScalarOperand | undefined;
}

/** The rows that a group takes between two looks at its table. */
const ROUND = 1024;
/** The most rows for a thread of a CPU. A longer chain of float additions would lose more digits. */
const CPU_RUN = 2 ** 18;

/** The most slots of global-table.cl, which stay in a GPU's cache, and the rows that pay for clearing and listing one. */
const GLOBAL_TABLE = { slots: 2 ** 20, rowsPerSlot: 16 };
const GLOBAL_TABLE_FILES = { ...GLOBAL_CELL_FILES, "global-table.cl": globalTable };

interface CombineKernel {
  readonly keyType: ScalarName;
  readonly hasAtomics: boolean;
  readonly defines: Defines;
}

const combineProgram = template(({ keyType, hasAtomics, defines }: CombineKernel, target) => {
  const bits = bitsOf(keyType);
  return {
    group: hasAtomics ? target.group : 1,
    functions: [expressionFunction(bits, "canonical", `${bits} x`, canonical(keyType, "x"))],
    defines: { ...defines, BITS: bits, ITEMS, ROUND },
    files: { ...TABLE_FILES, ...(defines.HAS_GLOBAL_TABLE ? GLOBAL_TABLE_FILES : {}), "combine-pairs.cl": source },
  };
});

/** An expression in the bits called `name` that gives keys the same bits if they count as equal: both zeros, and all NaNs. */
export function canonical(type: ScalarName, name: string): string {
  if (!isFloat(type)) return name;
  const { rank, last } = radixKeyOf(type, false, name);
  const bits = bitsOf(type);
  return `(${bits})(${rank}) == ${last} ? ${last} >> 1 : (${bits})(${name} << 1) == 0 ? 0 : ${name}`;
}

/** Fills `list` with pairs that have the same totals for each key as the rows, of which there must be some. */
export function planPairs(planner: Planner, { keys, values, operator, isSum, isChecked }: Rows, list: PairList): void {
  const { shape, type: keyType, length: count } = keys;
  const type = operator.type as ScalarName;
  const arrays: WalkedArray[] = [{ name: "keys", array: keys.as(bitsOf(keyType)), role: "read" }];
  if (values) arrays.push({ name: "values", array: values, role: "read" });
  const walked = walk(planner, { shape, operator, oneByOne: true, arrays });
  const table = tableDefines(planner.target, sizeOf(keyType), type, isSum);
  const hasAtomics = hasAtomicsFor(planner, keyType, type);
  const slots = Math.min(GLOBAL_TABLE.slots, powerOfTwoUpTo(count / GLOBAL_TABLE.rowsPerSlot));
  // Any other operator would start again whenever a rival got in first.
  const hasGlobalTable =
    list.length !== undefined && !isSerial(planner.target) && hasAtomics && isSum && !isChecked && slots >= ROUND;
  const defines = {
    ...table,
    HAS_GLOBAL_TABLE: hasGlobalTable,
    VALUE: values ? "load_values(place)" : 1,
    COUNTS_ROWS: values === undefined && list.values !== undefined,
    IS_CHECKED: isChecked,
    KEEPS_VALUES: list.values !== undefined,
    IS_HALF: list.values?.type === "half",
  };
  const { target, launch } = combineProgram(planner, { keyType, hasAtomics, defines }, walked);
  const units = planner.info.maxComputeUnits;
  const { groups, run } = isSerial(planner.target)
    ? share(count, 16 * ROUND, Math.max(units, Math.ceil(count / CPU_RUN)))
    : share(count, ROUND, units * GROUPS_PER_UNIT);
  const named = {
    count,
    run,
    identity: operator.identity,
    length: list.length?.storage ?? null,
    pair_keys: list.keys.storage,
    pair_values: list.values?.storage ?? null,
    ...(hasGlobalTable && {
      table_slots: slots,
      table_keys: planner.allocate(table.KEY, slots).storage,
      table_cells: planner.allocate(table.CELL, slots).storage,
      table_balance: planner.allocate("int", 1).storage,
    }),
  };
  if (hasGlobalTable) launch("clear_global_table", slots / target.group, named);
  else if (list.length) planFill(planner, list.length, 0);
  launch("combine_pairs", groups, named);
  if (hasGlobalTable) launch("list_global_table", slots / target.group / ITEMS, named);
}
