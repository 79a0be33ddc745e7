// The way into the compiler of functions: what a caller says about a function's parameters and result, and the OpenCL C
// that comes back. compile.ts lists the stages. They and acorn are loaded when the first function is translated.

import type { ElementType, Struct } from "../../layout/index.ts";
import type { Border } from "../borders.ts";
import type { Parameter } from "../code.ts";
import type { Site } from "../faults.ts";
import { type Captured, capture, type NumberClass } from "./capture.ts";
import type { Footprint, Precision } from "./tree.ts";

/** What one of a function's parameters stands for, and so which C parameters it becomes. */
export type Input =
  /** One C parameter of this type. A `half` arrives as a `float`, and a vector of them as one of floats. */
  | { readonly kind: "value"; readonly type: ElementType }
  /** A whole number from 0: an `int`, or a `long` if the request is `wide`. An array pattern gets one for each axis. */
  | { readonly kind: "index" }
  /** A caller's plain number or bigint. Its C type depends on how it is used. */
  | { readonly kind: "number"; readonly class: NumberClass }
  /** A `global` pointer, and then its offset and its length as longs. A view that is not contiguous says how many axes it has. */
  | {
      readonly kind: "array";
      readonly type: ElementType;
      readonly writable?: boolean;
      readonly stridedRank?: number | undefined;
    }
  /** The C parameters of an array. It is called with an offset from the index for each of its `rank` axes. */
  | {
      readonly kind: "neighbours";
      readonly type: ElementType;
      readonly rank: number;
      readonly stridedRank?: number | undefined;
    }
  /** The C parameters of its items, in order. */
  | { readonly kind: "tuple"; readonly items: readonly Input[] }
  /** The C parameters of its fields, in order. */
  | { readonly kind: "record"; readonly fields: Readonly<Record<string, Input>> }
  /** No C parameter. Calling it writes the statement `name(argument);`. */
  | { readonly kind: "macro"; readonly name: string; readonly argument: ElementType }
  /** No C parameter. A kernel's work-item. */
  | { readonly kind: "item" };

/** What becomes of the value that a function returns. */
export type Wanted =
  /** It must return nothing. */
  | { readonly kind: "nothing" }
  /** Its truthiness, as a `bool`. */
  | { readonly kind: "condition" }
  | {
      readonly kind: "value";
      /** The value is converted to this as a typed array would. For several outputs, one for all, or some by name. */
      readonly type?: ElementType | Readonly<Record<string, ElementType | undefined>>;
      /**
       * Holds where `type` is silent. It never cuts or wraps a number. A tuple gets a vector of its scalar. A
       * struct applies only to an object with its fields. Without it: float, int, long, or uchar for a boolean.
       */
      readonly fallback?: ElementType;
      /** A whole number does wrap into `fallback`. */
      readonly wraps?: boolean;
      /** An object that is no struct then stands for several outputs. */
      readonly several?: boolean;
    };

export interface Request {
  /** Of the C function. All else that the source defines starts with it, or is guarded against a second definition. */
  readonly name: string;
  /** By position. The function may declare fewer. */
  readonly inputs: readonly Input[];
  readonly result: Wanted;
  /** Indices and lengths may reach 2^31. */
  readonly wide?: boolean;
  /** `false` leaves out the checks of indices and of numbers. */
  readonly checked?: boolean;
  /** What `get` and `sample` find outside an array. Without it, a fault. */
  readonly border?: Border | undefined;
  /** `uses` is called only once, so its tables are part of the code. */
  readonly hasFixedUses?: boolean;
  /** Of all reals. Without it, they are floats only in arithmetic on data that a float holds. */
  readonly precision?: Precision | undefined;
  /** The device has no doubles. Reals are then floats, and a whole number that a float cannot hold is a fault. */
  readonly lacksDoubles?: boolean;
  /** `Math` comes from elementary.cl, which is faster on this device than the driver's functions. */
  readonly usesOwnMath?: boolean;
  /** The device takes inline PTX, which has an atomic add of floats. */
  readonly ptx?: boolean;
  /** C declarations that end the parameter list, for a macro that needs them. */
  readonly extraParameters?: string;
  /** A `kernel` in place of a `static inline` function. */
  readonly isKernel?: boolean;
}

export interface Output {
  /** Its key, if the function returns several. */
  readonly name: string | undefined;
  /** As it is to be stored. The C function gives a `half` as a `float`. */
  readonly type: ElementType;
  /** For an integer: the most bits that its size can take. */
  readonly bits?: number | undefined;
}

/** The least and the greatest of something. */
export type Interval = readonly [min: number, max: number];

/** What is known of some launches of a kernel. */
export interface LaunchBounds {
  /** For each of `RangeProof.parameters`. */
  readonly parameters: readonly (Interval | undefined)[];
  /** For each axis. */
  readonly globalIds: readonly (Interval | undefined)[];
  readonly globalSizes: readonly (Interval | undefined)[];
}

export interface RangeProof {
  /** The positions of the C parameters that are whole numbers. */
  readonly parameters: readonly number[];
  /** Whether the checks that `Checks.are_proved` leaves out are needless, in any launch within these bounds. */
  readonly holdsFor: (bounds: LaunchBounds) => boolean;
  /** Some checks depend on the data, and stay even then. */
  readonly leavesChecks: boolean;
}

export interface Translation {
  /** As requested, unless it is a kernel's and C has another use for it. */
  readonly name: string;
  /**
   * Structs, helpers, tables and the function. If there are `sites`, a `js_checks*` follows its parameters, and
   * faults.cl must come first. A kernel has the record and the first site in its place. Several outputs are returned as
   * the struct `NAME_result`, with the fields `out0`, `out1` and so on.
   */
  readonly source: string;
  readonly parameters: readonly Parameter[];
  /** Those that the source declares. */
  readonly structs: readonly Struct[];
  /** About how many instructions a call takes. */
  readonly cost: number;
  readonly prints: boolean;
  /** See `Code`. */
  readonly interior: readonly number[] | undefined;
  readonly vectorizesInLoop: boolean;
  /** Set if it has an input of neighbours. */
  readonly footprint: Footprint | undefined;
  /** The C type that the function returns. */
  readonly resultType: string;
  readonly outputs: readonly Output[];
  /** What each check guards, for `runtime.faults.sites`. */
  readonly sites: readonly Site[];
  /** The extensions that the device must have, such as `cl_khr_fp64`. */
  readonly extensions: readonly string[];
  /** The memory that its arrays take, for each work-group and for each work-item. */
  readonly localBytes: number;
  readonly privateBytes: number;
  /** It cannot tell how its launch is divided into groups, so a grid of any size runs at full speed. */
  readonly isSplittable: boolean;
  /** Set for a kernel that can skip checks for a launch. */
  readonly proof?: RangeProof;
}

/** Throws an InvalidArgument, which shows the place and the fix, for what it cannot translate faithfully. */
export function translate(captured: Captured, request: Request): Translation {
  const { compile } = require("./compile.ts") as typeof import("./compile.ts");
  return compile(captured, request);
}

const REHEARSAL: Request = { name: "rehearsal", inputs: [{ kind: "value", type: "float" }], result: { kind: "value" } };

let loading: Promise<void> | undefined;

/** Loads the compiler a piece at a time, with turns of the event loop between, so that `translate` then blocks less. */
export function loadCompiler(): Promise<void> {
  const pieces = [
    // Unlike `require`, `import` reads and transpiles on other threads.
    () => import("./parse/parse.ts"),
    () => import("./infer/globals.ts"),
    () => import("./infer/infer.ts"),
    () => import("./compile.ts"),
    // The engine compiles each of the compiler's own functions when it is first called, which takes as long again.
    () => require("./parse/parse.ts").parseFunction("a rehearsal", "(x) => x"),
    () =>
      translate(
        capture("a rehearsal", (x: number) => x + 1),
        REHEARSAL,
      ),
  ];
  loading ??= (async () => {
    for (const load of pieces) {
      // A timer, since an immediate may run before the timers that are due, and so add to the stall before it.
      await Bun.sleep(1);
      await load();
    }
    await Bun.sleep(1);
  })();
  return loading;
}
