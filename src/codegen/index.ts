// Everything that writes OpenCL C. Nothing here needs a driver.

export { assemble, type Defines, defineLines, type Files } from "./assemble.ts";
export { FAULTS_SOURCE } from "./faults.ts";
export { type Code, formulaSource, makeCode } from "./formula.ts";
export { expressionFunction, type Recipe, templateSource } from "./template.ts";
export { type TrackCode, walkSource } from "./walk.ts";
