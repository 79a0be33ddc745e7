import { checkKeys } from "../../check.ts";
import type { DeviceArray } from "../../compute/index.ts";
import type { ScalarName } from "../../layout/index.ts";
import { hasDoubles } from "../../plan/index.ts";
import { checkArray, floatingResult, isComplex, type ScalarArray } from "../shared/array-checks.ts";
import { checkInputs } from "../shared/inputs.ts";
import { addition, complexAddition, expressionOperator } from "../shared/operator.ts";
import { ownCode } from "../shared/own-code.ts";
import {
  arithmeticType,
  type ComplexName,
  type FloatName,
  isFloat,
  partType,
  sizeOf,
  sumType,
} from "../shared/scalars.ts";
import {
  type AlongAxes,
  type Epilogue,
  FOLD_KEYS,
  type Folding,
  type FoldOptions,
  foldAll,
  foldAlong,
  hasAxis,
  type ReductionOptions,
} from "./fold.ts";
import { skipsNaN } from "./skip-nan.ts";
import type { Along, SumOptions } from "./sum.ts";

type Options = SumOptions<ScalarName> & FoldOptions;

/** The means of complex numbers along some axes. */
export function mean<Type extends ComplexName>(
  x: DeviceArray<Type>,
  options: AlongAxes<NoInfer<Type>>,
): DeviceArray<Type>;
/** The mean of complex numbers, as its real and its imaginary part. */
export function mean(x: DeviceArray<ComplexName>, options?: ReductionOptions): Promise<[re: number, im: number]>;
/** The means along some axes: doubles for doubles, and otherwise floats. Integers are added exactly. */
export function mean<
  Element extends ScalarName,
  Type extends FloatName = Element extends "double" ? "double" : "float",
>(x: DeviceArray<Element>, options: Along<Type>): DeviceArray<NoInfer<Type>>;
/** The mean of the elements, which is NaN if there are none. */
export function mean(x: DeviceArray<ScalarName>, options?: SumOptions<FloatName>): Promise<number>;
export function mean(x: DeviceArray, given: object = {}): unknown {
  const options: Options = given;
  const prepare = () => (isComplex(x) ? ofComplex(x, options) : ofReals(checkArray("x", x), options));
  if (hasAxis(options)) {
    const { folding, epilogue } = prepare();
    return foldAlong(folding, epilogue, options);
  }
  return Promise.try(async () => {
    const { folding, epilogue, isCounted } = prepare();
    const total = Array.from<number | bigint, number>(await foldAll(folding, options), Number);
    const count = isCounted ? (total.at(-1) as number) : x.length;
    const [re, im] = total.map((part) => part / count) as [number, number];
    return isComplex(x) ? [re, im] : epilogue.type === "half" ? Math.f16round(re) : re;
  });
}

interface Averaging {
  readonly folding: Folding;
  readonly epilogue: Epilogue;
  /** NaN is left out, so the total is a vector whose last component counts the other elements. */
  readonly isCounted: boolean;
}

function foldingOf(x: DeviceArray, held: string, term: string, operator: Folding["operator"]): Folding {
  const formula = { code: ownCode({ x: held }, operator.type, term), reads: [x], numbers: [] };
  return { name: "mean", inputs: checkInputs({ x }), formula, operator };
}

const KEYS = ["type", ...FOLD_KEYS] as const;

function ofReals(x: ScalarArray, options: Options): Averaging {
  const { gpu, type: element } = x;
  const type = floatingResult(gpu, checkKeys("options", options, KEYS), element === "double" ? "double" : "float");
  // A sum of 64-bit integers may wrap where their mean would not.
  const isExact = !isFloat(element) && sizeOf(element) < 8;
  const wide = type === "double" || element === "double" || (sizeOf(element) === 8 && hasDoubles(gpu));
  const real = arithmeticType(gpu, "type", wide ? "double" : "float") as "double" | "float";
  const result = type === "float" ? type : real;
  if (skipsNaN(options) && isFloat(element)) {
    const pair = `${real}2` as const;
    const folding = foldingOf(x, real, `(${pair})(x == x ? x : 0, x == x)`, expressionOperator(pair, "a + b", [0, 0]));
    return {
      folding,
      epilogue: { type, code: ownCode({ total: pair }, result, "total.x / total.y") },
      isCounted: true,
    };
  }
  const terms = isExact ? sumType(element) : real;
  const code = ownCode({ total: real, count: "ulong" }, result, "total / count");
  return { folding: foldingOf(x, terms, "x", addition(gpu, terms)), epilogue: { type, code }, isCounted: false };
}

function ofComplex(x: DeviceArray<ComplexName>, options: FoldOptions): Averaging {
  const [{ type }, real] = [x, partType(x)];
  if (!skipsNaN(checkKeys("options", options, FOLD_KEYS))) {
    const code = ownCode({ total: type, count: "ulong" }, type, `total / (${real})count`);
    return { folding: foldingOf(x, type, "x", complexAddition(type)), epilogue: { type, code }, isCounted: false };
  }
  const wide = `${real}4` as const;
  const term = `x.x == x.x && x.y == x.y ? (${wide})(x, 0, 1) : (${wide})0`;
  const folding = foldingOf(x, type, term, expressionOperator(wide, "a + b", [0, 0, 0, 0]));
  return { folding, epilogue: { type, code: ownCode({ total: wide }, type, "total.xy / total.w") }, isCounted: true };
}
