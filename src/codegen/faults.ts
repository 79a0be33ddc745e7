/// <reference path="../cl.d.ts" />

import source from "./faults.cl" with { type: "text" };

/** The OpenCL C of `report_fault`, which a kernel that checks its indices calls. */
export const FAULTS_SOURCE: string = source;
