/// <reference path="../cl.d.ts" />

import source from "./faults.cl" with { type: "text" };

/** The OpenCL C of `report_fault` and its kin, which a kernel with checks calls. */
export const FAULTS_SOURCE: string = source;

/** What a check guards: the indices of an array, such as "x in the kernel blur", or a number, with the whole message. */
export type Site =
  | { readonly array: string }
  | { readonly message: string }
  /** It words the message from the two numbers that the kernel gave report_fault(). */
  | { readonly explain: (first: bigint, second: bigint) => string };
