// Each call on hard matrices, with NumPy as the judge. reference.py lists the matrices and the errors.
import { describe, test } from "bun:test";
import { concat } from "../../src/algorithms/index.ts";
import { CALLS } from "./calls.ts";
import { setUpDevices, setUpReference } from "./support.ts";

const { gpu, serial, parallel, has, simulated } = setUpDevices();
const { matrices, expectAccurate } = setUpReference();
const onGpu = !simulated && gpu.info.deviceType === "gpu";
const MINUTES = 180_000;

/** A size is a side, or `[m, n]`. `count` repeats or cuts the batch. */
function testCalls(device, type, names, sizes, { count, sides = 3 } = {}) {
  test.each(names)(
    "%s",
    async (name) => {
      const { family, run, takesAnyShape } = CALLS[name];
      for (const [m, n = m] of sizes.map((size) => [size].flat())) {
        if (m !== n && !takesAnyShape) continue;
        using owned = new DisposableStack();
        const { kinds, array } = await matrices(device, type, family, m, n);
        let a = owned.use(array);
        if (count) a = owned.use(concat(Array(Math.ceil(count / kinds.length)).fill(a))).slice(0, count);
        const b = run.length > 1 ? { b: owned.use((await matrices(device, type, "sides", m, sides)).array) } : {};
        const results = run(a, b.b);
        for (const result of Object.values(results)) owned.use(result);
        await expectAccurate(name, kinds, { a, ...b, ...results }, 10 + Math.min(m, n) + Math.sqrt(Math.max(m, n)));
      }
    },
    MINUTES,
  );
}

const ALL = Object.keys(CALLS);
/** Between them, these run every kernel. */
const KERNELS = ["solve", "slogdet", "upper", "cholesky", "qr", "eigh", "svd"];
const few = simulated ? { count: 1 } : {};

describe("small matrices", () => {
  testCalls(gpu, "float", ALL, simulated ? [1, 2, [5, 3]] : [1, 2, 3, 16, 17, 33, [40, 5], [5, 40]]);
});

describe("matrices in blocks", () => {
  testCalls(serial, "float", ALL, simulated ? [[70, 3]] : [47, 64, [301, 7], [7, 301], [70, 40]], { sides: 20 });
  if (simulated) testCalls(serial, "float", KERNELS, [33], few);
});

describe.if(has("double"))("doubles", () => {
  testCalls(onGpu ? gpu : serial, "double", ["solve", "svd"], simulated ? [5] : [5, onGpu ? 100 : 17], few);
});

describe("a work-item for each matrix", () => {
  const [names, side] = simulated ? [KERNELS, 2] : onGpu ? [KERNELS, 8] : [["solve", "cholesky", "svd"], 3];
  testCalls(gpu, "float", names, [side], { count: 259 });
});

describe("a work-group for each matrix", () => {
  // Enough to fill the device, for which the groups are smaller.
  const count = 2 * gpu.info.maxComputeUnits + 1;
  const [names, sides] = simulated
    ? [KERNELS, [5]]
    : onGpu
      ? [KERNELS, [3, 23, 32, 64, 100]]
      : [["solve", "svd"], [13]];
  testCalls(onGpu ? gpu : parallel, "float", names, sides, { count });
});

describe("the largest matrices that the driver is quick with", () => {
  // Oclgrind finds the races of a GPU's kernels, which a CPU's driver would take minutes to compile.
  if (simulated) {
    testCalls(parallel, "float", ["solve", "lower", "cholesky", "qr"], [67, [260, 3]], few);
    testCalls(parallel, "float", ["eigh"], [41], few);
  } else {
    testCalls(gpu, "float", onGpu ? KERNELS : ["solve", "eigh"], [onGpu ? 500 : 150], { sides: 700, count: 2 });
    if (onGpu) testCalls(gpu, "float", ["lower", "upper"], [500]);
    testCalls(gpu, "float", ["qr", "lstsq"], [[5000, 20]]);
    testCalls(onGpu ? gpu : serial, "float", ["qr"], [[4200, onGpu ? 100 : 20]], { count: 2 });
  }
});
