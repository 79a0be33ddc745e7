// What the layers above need of the algorithms besides ./index.ts. Users cannot import it.

export { checkElements } from "./shared/array-checks.ts";
export { type DisposableRecord, disposableRecord } from "./shared/results.ts";
