// Everything that writes OpenCL C. Nothing here needs a driver.

export { templateSource } from "./template.ts";
export { walkSource } from "./walk.ts";
