/// <reference path="../../cl.d.ts" />

// Plans a median filter. A small window has a network of its own. A large one takes keys with the border around them.

import { sizeOf } from "../../algorithms/internal.ts";
import type { Defines } from "../../codegen/index.ts";
import { lengthOf, type ScalarName } from "../../layout/index.ts";
import { isSerial, type Planner } from "../../plan/index.ts";
import { vectorOf } from "../shared/samples.ts";
import { bitsOf, type Conversion, nanKey } from "./arithmetic.ts";
import { planExtension } from "./direct.ts";
import bits from "./kernels/median-bits.cl" with { type: "text" };
import heaps from "./kernels/median-heaps.cl" with { type: "text" };
import network from "./kernels/median-network.cl" with { type: "text" };
import { medianNetwork } from "./network.ts";
import { argumentsOf, CPU_LANES, filterTemplate, launchItems, type Pass, sharesIn, type Triple } from "./pass.ts";
import { sizesOf } from "./volumes.ts";

/** A larger network takes long to build, and more registers than a GPU has. */
const LARGEST_NETWORK = 125;
/** From this width on, a CPU is quicker at replacing a window's edge than at counting all of it. */
const LEAST_HEAP_WIDTH = 40;
const HEAPS_PER_CORE = 4;

function nanDefines({ output }: Conversion): Defines {
  const key = nanKey("max", output);
  return { NAN_KEY: `(V)${key ?? 0}`, "IS_NAN(key)": key ? "(key == NAN_KEY)" : "0" };
}

function sharingRows(window: Triple): number {
  return window[1] === 1 ? 1 : lengthOf(window) > 49 ? 2 : 4;
}

const networkKernels = filterTemplate<{ window: Triple }>({
  rows: (_, { window }) => sharingRows(window),
  recipe(options) {
    const [DEPTH, HEIGHT, WIDTH] = options.window;
    const NETWORK = medianNetwork(DEPTH * WIDTH, HEIGHT, sharingRows(options.window)).join(" \\\n");
    return {
      defines: { ...nanDefines(options), DEPTH, HEIGHT, WIDTH, NETWORK },
      files: { "median-network.cl": network },
    };
  },
});

const SIGNED: readonly ScalarName[] = ["char", "short", "int", "long"];

const bitsKernels = filterTemplate<object>({
  rows: () => 1,
  recipe: (options) => ({
    defines: {
      ...nanDefines(options),
      MASK: vectorOf(SIGNED[Math.log2(sizeOf(options.type))] as ScalarName, options.lanes),
    },
    files: { "median-bits.cl": bits },
  }),
});

const heapsKernels = filterTemplate<object>({
  rows: () => 1,
  lanes: () => 1,
  recipe: (options) => ({ defines: nanDefines(options), files: { "median-heaps.cl": heaps } }),
});

/** The pass's fold is "max". */
export function planMedian(planner: Planner, pass: Pass): void {
  const { window } = pass;
  if (lengthOf(window) <= LARGEST_NETWORK)
    launchItems(networkKernels(planner, pass, { window }), "median_by_network", pass);
  else planLarge(planner, { ...pass, arithmetic: { fold: "max", type: bitsOf(pass.from.type) } });
}

function planLarge(planner: Planner, given: Pass): void {
  const { batch, depth, height, width, channels } = sizesOf(given.from);
  const [z, y, x] = given.window;
  // A row's last value may have lanes past its end.
  const shape = [batch, depth + z - 1, height + y - 1, width + x - 1 + Math.ceil(CPU_LANES / channels), channels];
  const keys = planner.allocate(given.arithmetic.type, shape);
  planExtension(planner, { ...given, to: keys });

  const pass = { ...given, from: keys };
  if (isSerial(planner.target) && x >= LEAST_HEAP_WIDTH) planHeaps(planner, pass);
  else launchItems(bitsKernels(planner, pass, {}), "median_by_bits", pass);
}

function planHeaps(planner: Planner, pass: Pass): void {
  const { window, arithmetic, to } = pass;
  // Each share starts by filling a window, which should be a small part of its work.
  const run = [Math.min(32 * window[2], sizesOf(to).width) * sizesOf(to).channels, 1] as const;
  const shares = sharesIn(to, run);
  const items = Math.min(shares, HEAPS_PER_CORE * planner.info.maxComputeUnits);
  heapsKernels(planner, pass, {}).launch("median_by_heaps", items, {
    ...argumentsOf(pass, run),
    shares,
    keys: planner.allocate(arithmetic.type, [items, ...window]).storage,
    numbers: planner.allocate("int", [items, 2, ...window]).storage,
  });
}
