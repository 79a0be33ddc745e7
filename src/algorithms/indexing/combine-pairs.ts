// The first pass of a group-by, which leaves less to sort. See combine-pairs.cl.

import { type Defines, expressionFunction } from "../../codegen/index.ts";
import type { DeviceArray } from "../../compute/index.ts";
import type { ScalarName } from "../../layout/index.ts";
import type { ScalarArray } from "../shared/array-checks.ts";
import type { Operator } from "../shared/operator.ts";
import { radixKeyOf } from "../shared/radix-key.ts";
import { bitsOf, isFloat, sizeOf } from "../shared/scalars.ts";
import { isSerial, share } from "../shared/target.ts";
import { template } from "../shared/template.ts";
import { type WalkedArray, walk } from "../shared/walk.ts";
import source from "./combine-pairs.cl" with { type: "text" };
import { GROUPS_PER_UNIT, hasAtomicsFor, ITEMS, TABLE_FILES, tableDefines } from "./table.ts";

/** The rows of a group-by. */
export interface Rows {
  readonly keys: ScalarArray;
  /** Without these, each row's value is 1. */
  readonly values?: ScalarArray;
  readonly operator: Operator;
  readonly isSum: boolean;
}

/** Each array has room for a pair from every row. */
export interface PairList {
  readonly keys: ScalarArray;
  readonly values: ScalarArray | undefined;
  /** One element, which starts at 0. Without it nothing is combined, and the list gets every row. */
  readonly length: DeviceArray<"uint"> | undefined;
}

/** The rows that a group takes between two looks at its table. */
const ROUND = 1024;
/** The most rows for a thread of a CPU. A longer chain of float additions would lose more digits. */
const CPU_RUN = 2 ** 18;

interface Variant {
  readonly keyType: ScalarName;
  readonly hasAtomics: boolean;
  readonly defines: Defines;
}

const combineProgram = template(({ keyType, hasAtomics, defines }: Variant, target) => {
  const bits = bitsOf(keyType);
  return {
    group: hasAtomics ? target.group : 1,
    functions: [expressionFunction(bits, "canonical", `${bits} x`, canonical(keyType, "x"))],
    defines: { ...defines, BITS: bits, ITEMS, ROUND },
    files: { ...TABLE_FILES, "combine-pairs.cl": source },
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
export function combinePairs({ keys, values, operator, isSum }: Rows, list: PairList): void {
  const { gpu, shape, type: keyType, length: count } = keys;
  const type = operator.type as ScalarName;
  const arrays: WalkedArray[] = [{ name: "keys", array: keys.as(bitsOf(keyType)), role: "read" }];
  if (values) arrays.push({ name: "values", array: values, role: "read" });
  const walked = walk({ gpu, shape, operator, oneByOne: true, arrays });
  const defines = {
    ...tableDefines(gpu, sizeOf(keyType), type, isSum),
    VALUE: values ? "load_values(place)" : 1,
    COUNTS_ROWS: values === undefined && list.values !== undefined,
    KEEPS_VALUES: list.values !== undefined,
    IS_HALF: list.values?.type === "half",
  };
  const { dispatch } = combineProgram(gpu, { keyType, hasAtomics: hasAtomicsFor(gpu, keyType, type), defines }, walked);
  const units = gpu.info.maxComputeUnits;
  const { groups, run } = isSerial(gpu)
    ? share(count, 16 * ROUND, Math.max(units, Math.ceil(count / CPU_RUN)))
    : share(count, ROUND, units * GROUPS_PER_UNIT);
  const to = { length: list.length ?? null, pair_keys: list.keys.buffer, pair_values: list.values?.buffer ?? null };
  dispatch("combine_pairs", groups, { count, run, identity: operator.identity, ...to });
}
