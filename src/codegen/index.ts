// Everything that writes OpenCL C. Nothing here needs a driver.

export { assemble, type Defines, defineLines, type Files } from "./assemble.ts";
export { FAULTS_SOURCE, type Site } from "./faults.ts";
export { type Code, faultParameters, formulaSource, makeCode, structAlias, withStructAliases } from "./formula.ts";
export { numberArgument } from "./function/arguments.ts";
export { type Captured, capture, classOfNumber, deviceFunction, type Uses } from "./function/capture.ts";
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
export type { Precision } from "./function/tree.ts";
export type { Elements, ReadonlyElements, Storable, WorkItem } from "./function/types.ts";
export { expressionFunction, type Recipe, templateSource } from "./template.ts";
export { inline, type ParameterCode, type TrackCode, walkSource } from "./walk.ts";
