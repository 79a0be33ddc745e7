// Everything that writes OpenCL C. Nothing here needs a driver.

export { assemble, type Defines, defineLines, type Files } from "./assemble.ts";
export { FAULTS_SOURCE } from "./faults.ts";
export { type Code, formulaSource, makeCode } from "./formula.ts";
export { type Captured, capture, type Uses } from "./function/capture.ts";
export { type Input, type Translation, translate } from "./function/translate.ts";
export type { Elements, WorkItem } from "./function/types.ts";
export { expressionFunction, type Recipe, templateSource } from "./template.ts";
export { inline, type TrackCode, walkSource } from "./walk.ts";
