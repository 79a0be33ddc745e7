/// <reference path="../cl.d.ts" />

// What the layers above need of the algorithms besides ./index.ts. Users cannot import it.

import { lazy } from "../lazy.ts";
import workGroup from "./shared/work-group.cl" with { type: "text" };

export { checkApart, checkArray, checkElements, type ScalarArray, withOutput } from "./shared/array-checks.ts";
export { addition } from "./shared/operator.ts";
export { ownCode } from "./shared/own-code.ts";
export { type DisposableRecord, disposableRecord } from "./shared/results.ts";
export { arithmeticType, bitsOf, type FloatName, isFloat, scalarValue, sizeOf } from "./shared/scalars.ts";

/** The OpenCL C of `group_scan`. */
export const WORK_GROUP_SOURCE: string = workGroup;

const transforms = (): typeof import("./fft/plan.ts") => require("./fft/plan.ts");
export const planTransform = /* @__PURE__ */ lazy(transforms, "planTransform");

const groupings = (): typeof import("./indexing/groups.ts") => require("./indexing/groups.ts");
export const groupBy = /* @__PURE__ */ lazy(groupings, "groupBy");

const products = (): typeof import("./matrix/product.ts") => require("./matrix/product.ts");
export const productOf = /* @__PURE__ */ lazy(products, "productOf");
export const realArithmetic = /* @__PURE__ */ lazy(products, "realArithmetic");

const scans = (): typeof import("./scan/plan.ts") => require("./scan/plan.ts");
export const planScan = /* @__PURE__ */ lazy(scans, "planScan");
