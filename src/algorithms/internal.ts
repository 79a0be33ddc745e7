/// <reference path="../cl.d.ts" />

// What the layers above need of the algorithms besides ./index.ts. Users cannot import it.

import workGroup from "./shared/work-group.cl" with { type: "text" };

export { planTransform } from "./fft/plan.ts";
export { groupBy } from "./indexing/groups.ts";
export { productOf, realArithmetic } from "./matrix/product.ts";
export { planScan } from "./scan/plan.ts";
export { checkApart, checkArray, checkElements, type ScalarArray, withOutput } from "./shared/array-checks.ts";
export { addition } from "./shared/operator.ts";
export { ownCode } from "./shared/own-code.ts";
export { type DisposableRecord, disposableRecord } from "./shared/results.ts";
export { arithmeticType, bitsOf, type FloatName, isFloat, scalarValue, sizeOf } from "./shared/scalars.ts";

/** The OpenCL C of `group_scan`. */
export const WORK_GROUP_SOURCE: string = workGroup;
