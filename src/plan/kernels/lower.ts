/// <reference path="../../cl.d.ts" />

// Chooses the kernel for a calculation, by its form.

import { lengthOf, rowMajorView } from "../../layout/index.ts";
import { type Calculation, type Placed, totalsIn, valuesIn, walkedAxes } from "../formula.ts";
import { costOf } from "../fusion/costs.ts";
import type { Planner } from "../planner.ts";
import { isSerial, type Target } from "../target.ts";
import { template } from "../template.ts";
import { walk } from "../walk.ts";
import { planCopy } from "./copy.ts";
import source from "./map.cl" with { type: "text" };

/** Packs for each work-item. */
const itemsFor = (group: number, pack: number): number => (group === 1 ? 4096 / pack : pack === 1 ? 4 : 2);

const mapProgram = template(({ pack, byLine }: { pack: number; byLine: boolean }, { group }) => ({
  defines: { ITEMS: itemsFor(group, pack), BY_LINE: byLine },
  files: { "map.cl": source },
}));

function planMap(planner: Planner, assignment: Calculation): void {
  const walked = walk(planner, { shape: assignment.shape, columnAxes: walkedAxes(assignment), assignment });
  const { pack, columns: count, line } = walked;
  const tileOf = ({ group }: Target) => group * itemsFor(group, pack) * pack;
  // Tiles that keep within a line spare a division for each element.
  const byLine = line < count && pack === 1 && line >= 2 * tileOf(planner.target) && !isSerial(planner.target);
  const { target, launch } = mapProgram(planner, { pack, byLine }, walked);
  const tile = tileOf(target);
  const length = byLine && !isSerial(target) ? line : count;
  const groups = isSerial(target)
    ? Math.ceil(count / tile)
    : Math.floor(length / tile) + Math.ceil((length % tile) / target.group);
  launch("map", (count / length) * groups, { count: length }, costOf(target, assignment));
}

export function planCalculation(planner: Planner, calculation: Calculation): void {
  const { shape, results, outputs } = calculation;
  const [only, other] = results;
  const own = valuesIn(results).find((value) => value.is === "product") ?? totalsIn(results)[0];
  const over = ({ array, strides }: Placed) =>
    array.with({ ...rowMajorView(shape, array.view.elementBytes, array.view.byteOffset), strides });
  if (own) own.plan(planner, calculation);
  else if (only?.is === "load" && !other) planCopy(planner, over(only), over(outputs[0] as Placed));
  else if (lengthOf(shape) > 0) planMap(planner, calculation);
}
