// Bins by a table of edges (by-edges.cl), which are those of NumPy's `linspace` to the last bit.

import { submit } from "../../compute/internal.ts";
import { SCALARS, type ScalarName } from "../../layout/index.ts";
import { defineOperation, type HostTable } from "../../plan/index.ts";
import { bitsOf, type FloatName, isFloat, wider } from "../shared/scalars.ts";
import { type Counted, type Counting, planCount } from "./count.ts";

/** `tiny` is the most that underflow takes from a result, on a device that may flush subnormals to zero. */
export const FLOATS = {
  half: { round: Math.f16round, epsilon: 2 ** -10, tiny: 2 ** -24, greatest: 65504 },
  float: { round: Math.fround, epsilon: 2 ** -23, tiny: 2 ** -126, greatest: 2 ** 128 - 2 ** 104 },
  double: { round: Number, epsilon: 2 ** -52, tiny: 2 ** -1022, greatest: Number.MAX_VALUE },
} as const;

interface Range {
  readonly bins: number;
  readonly min: number;
  readonly max: number;
}

/** For an integer type, the ends must be below 2^53 in size. The table ends with an entry above every value that counts. */
export function countByEdges({ counts, x, weights }: Counted, min: number, max: number): void {
  const [{ gpu, type }, bins] = [x, counts.length];
  const range = { bins, min, max };
  const size = Math.max(-min, max);
  const { EDGE, low, high, table } = isFloat(type) ? floatEdges(type, range) : integerEdges(type, range);
  const REAL = type === "double" ? type : "float";

  // The position of an edge is off by its rounding to the type, by up to six roundings in the kernel, and by three here.
  const { epsilon, tiny } = FLOATS[isFloat(type) ? type : "double"];
  const scale = bins / (max - min);
  const miss =
    (epsilon * size + tiny * (type === "double" ? bins : 1)) * scale +
    (3 * FLOATS[REAL].epsilon + 2 * Number.EPSILON) * bins;
  const canEstimate = miss < bins && Math.max(max - min, scale) < 1 / FLOATS[REAL].tiny;
  const estimate = canEstimate ? { scale, shift: (low - min) * scale, miss } : { scale: 0, shift: 0, miss: bins };
  // Scaling by a power of two rounds nothing, so that needs no table.
  const IS_EXACT = canEstimate && isFloat(type) && min === 0 && max * 2 ** Math.round(Math.log2(scale)) === bins;
  const BY_NEAREST = estimate.miss < 0.5;
  const edges: HostTable | null = IS_EXACT
    ? null
    : { key: `${type} edges of ${bins} from ${min} to ${max}`, contents: table };
  const numbers = [edges, low, high, estimate.scale, estimate.shift, estimate.miss];
  submit(gpu, BY_EDGES, { EDGE, REAL, IS_EXACT, BY_NEAREST }, { reads: [x, weights], writes: [counts], numbers });
}

type Macros = {
  readonly EDGE: string;
  readonly REAL: string;
  readonly IS_EXACT: boolean;
  readonly BY_NEAREST: boolean;
};

const BY_EDGES = defineOperation("histogram", (given: Counting, macros: Macros) => {
  const { reads, number } = given;
  const defines = { ...macros, "AS_EDGE(x)": isFloat(reads[0].type) ? "(x)" : `convert_${macros.EDGE}_sat(x)` };
  const table = number();
  const range = { low: number(), high: number(), scale: number(), shift: number(), miss: number() };
  return {
    plan(planner) {
      const edges = macros.IS_EXACT ? null : planner.inputTable(table);
      planCount(planner, given, { by: "edges", defines, named: { edges, ...range } });
    },
  };
});

function edgeOf({ bins, min, max }: Range, index: number): number {
  if (index === bins) return max;
  const step = (max - min) / bins;
  return step < Infinity ? index * step + min : (1 - index / bins) * min + (index / bins) * max;
}

function integerEdges(type: ScalarName, range: Range) {
  const { bins, min, max } = range;
  const isNarrow = Math.max(-min, max) < 2 ** 30 && SCALARS[type].byteSize < 8;
  const edgeAt = (index: number): number => (index < bins ? Math.ceil(edgeOf(range, index)) : Math.floor(max) + 1);
  const table = () =>
    isNarrow
      ? new Int32Array(bins + 1).map((_, index) => edgeAt(index))
      : new BigInt64Array(bins + 1).map((_, index) => BigInt(edgeAt(index)));
  return { EDGE: isNarrow ? "int" : "long", low: Math.ceil(min), high: Math.floor(max), table };
}

/**
 * NumPy rounds each edge to the type, and refuses a range in which two then meet. Here those two are rounded up, which
 * leaves each value on the side of them that it truly is on.
 */
function floatEdges(type: FloatName, range: Range) {
  const { round, greatest } = FLOATS[type];
  const EDGE = wider(type, "float");
  const [low, high] = [Math.max(round(range.min), -greatest), Math.min(round(range.max), greatest)];
  const table = () => {
    const edges = new SCALARS[type].array(range.bins + 1) as Float32Array;
    const bits = new SCALARS[bitsOf(type)].array(edges.buffer as ArrayBuffer) as Uint32Array;
    [edges[0], edges[range.bins]] = [low, Infinity];
    for (let index = 1; index < range.bins; index++) {
      const exact = edgeOf(range, index);
      const near = round(exact);
      edges[index] = near;
      if (near < exact && (near === round(edgeOf(range, index - 1)) || near === round(edgeOf(range, index + 1))))
        bits[index] = (bits[index] as number) + (near < 0 ? -1 : 1);
    }
    return type === "half" ? new Float32Array(edges) : edges;
  };
  return { EDGE, low, high, table };
}
