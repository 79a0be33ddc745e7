// Everything that writes OpenCL C. Nothing here needs a driver.

export { assemble, type Defines, defineLines, type Files } from "./assemble.ts";
export { ATOMICS_SOURCE } from "./atomics.ts";
export { BORDERS_SOURCE, type Border, checkBorder } from "./borders.ts";
export {
  argumentFor,
  type Code,
  makeCode,
  type Parameter,
  parameterType,
  partOfArray,
  type Role,
  structAlias,
  takesNumber,
  UNNAMED,
  withNested,
  withStructAliases,
} from "./code.ts";
export { type Expression, type ExpressionInput, expressionCode, expressionFunction } from "./expression.ts";
export { FAULTS_SOURCE, type Site } from "./faults.ts";
export { numberArgument } from "./function/arguments.ts";
export {
  type Captured,
  capture,
  classOfNumber,
  deviceFunction,
  NUMBER_CLASSES,
  type NumberClass,
  type Uses,
} from "./function/capture.ts";
export { NARROW_SIZES } from "./function/limits.ts";
export { TableArgument } from "./function/tables.ts";
export {
  type Input,
  type Interval,
  type LaunchBounds,
  loadCompiler,
  type Output,
  type RangeProof,
  type Request,
  type Translation,
  translate,
  type Wanted,
} from "./function/translate.ts";
export type { Footprint, Precision } from "./function/tree.ts";
export type { Elements, Index, Neighbours, ReadonlyElements, Storable, WorkItem } from "./function/types.ts";
export { PHILOX_SOURCE, type SeedOptions, seedAndStream } from "./philox.ts";
export { type Recipe, templateSource } from "./template.ts";
export {
  asValueOf,
  forEachLane,
  inline,
  type ParameterCode,
  storedTypeName,
  type TrackCode,
  valueTypeName,
  walkSource,
} from "./walk.ts";
