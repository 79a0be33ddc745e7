// Checks a caller's rows, columns and offsets on the device. What is wrong is a fault of the copy that this makes.

import type { ScalarArray } from "../algorithms/internal.ts";
import { FAULTS_SOURCE, type Site } from "../codegen/index.ts";
import { newArray, submit } from "../compute/internal.ts";
import { defineOperation, type Given, type Operand, template, walk } from "../plan/index.ts";
import source from "./indices.cl" with { type: "text" };
import type { Indices } from "./matrix.ts";

type Name = "rows" | "columns" | "offsets";

const runFor = (group: number): number => (group === 1 ? 16384 : 4 * group);

const checkProgram = template((_: 0, { group }) => ({
  functions: [FAULTS_SOURCE],
  defines: { RUN: runFor(group) },
  files: { "indices.cl": source },
}));

/** In the order of indices.cl. */
function expectations(name: Name, limit: number): string[] {
  if (name !== "offsets") return [`at least 0 and less than ${limit}, the number of ${name} in shape`];
  return [
    "0, where the first row starts",
    `offsets that rise to exactly ${limit}, the number of values`,
    "at least the offset before it",
  ];
}

const CHECK = defineOperation(
  "sparse indices",
  (given: Given<[Operand], [Operand]>, { name, limit }: { name: Name; limit: number }) => {
    const [[indices], [checked]] = [given.reads, given.writes];
    const shown = (value: bigint) => (indices.type === "ulong" ? BigInt.asUintN(64, value) : value);
    const sites = expectations(name, limit).map(
      (expected): Site => ({ explain: (at, value) => `${name}[${at}] is ${shown(value)}; expected ${expected}.` }),
    );
    const check = given.check(sites);
    return {
      plan(planner) {
        const { shape, length: count } = indices;
        if (count === 0) return;
        const arrays = [{ name: "given", array: indices, role: "read" } as const];
        const { target, launch } = checkProgram(planner, 0, walk(planner, { shape, arrays, oneByOne: true }));
        const named = { count, limit, checked: checked.storage, ...check };
        launch(name === "offsets" ? "check_offsets" : "check_indices", Math.ceil(count / runFor(target.group)), named);
      },
    };
  },
);

/** `limit` is the number of rows or columns, or for offsets that of the entries. */
export function checkedIndices(name: Name, given: ScalarArray, limit: number): Indices {
  const checked = newArray(given.gpu, "uint", given.shape);
  submit(given.gpu, CHECK, { name, limit }, { reads: [given], writes: [checked] });
  return checked;
}
