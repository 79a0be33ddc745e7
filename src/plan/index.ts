// What to run, worked out without a driver: operations as values, their fusion, and schedules over symbolic buffers.

import { lazy } from "../lazy.ts";

export { combining, type Operator } from "./combine.ts";
export {
  type Applied,
  applied,
  appliedOver,
  argument,
  type BoundOperator,
  type Calculation,
  counter,
  type Load,
  load,
  loadsIn,
  mayNotBuild,
  operandsOf,
  type Placed,
  type Product,
  partOf,
  placed,
  rewritten,
  type Total,
  totalsIn,
  type Value,
  valuesIn,
  variesAlong,
  walkedAxes,
} from "./formula.ts";
export { FormulaWriter, type Piece } from "./formula-source.ts";
export { costOf } from "./fusion/costs.ts";
export type { Stage, Visibility } from "./fusion/fuse.ts";
export { type Split, splitAxes } from "./fusion/split.ts";
export { planCopy, planFill } from "./kernels/copy.ts";
export { planCalculation } from "./kernels/lower.ts";
export { COPY, FILL, isCalculable } from "./moves.ts";
export { type Argument, byteSizeOf, Input, Offset, Operand, overlaps, type ScalarOperand, Storage } from "./operand.ts";
export {
  type Check,
  type Description,
  defineOperation,
  describe,
  type Given,
  type Operation,
  type OperationKind,
  planOperation,
} from "./operation.ts";
export { partsFor, sizesOf } from "./parts.ts";
export { type GroupLimits, Planner } from "./planner.ts";
export { formatSchedule, type HostTable, type Launch, launchesIn, type Schedule, type Step } from "./schedule.ts";
export {
  type Device,
  hasDoubles,
  isSerial,
  localBytesOf,
  powerOfTwoFrom,
  powerOfTwoUpTo,
  share,
  smallerTarget,
  TARGETS,
  type Target,
  targetFor,
  valueType,
} from "./target.ts";
export { type Program, template } from "./template.ts";
export { type Walked, type WalkedArray, type WalkRequest, walk } from "./walk.ts";

const fusion = (): typeof import("./fusion/fuse.ts") => require("./fusion/fuse.ts");
export const fuse = /* @__PURE__ */ lazy(fusion, "fuse");
