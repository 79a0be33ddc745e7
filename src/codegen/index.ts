// Everything that writes OpenCL C. Nothing here needs a driver.

export { type Defines, type Files, assemble, defineLines } from "./assemble.ts";
export { type Code, formulaSource, makeCode } from "./formula.ts";
export { type Recipe, expressionFunction, templateSource } from "./template.ts";
export { type TrackCode, walkSource } from "./walk.ts";
