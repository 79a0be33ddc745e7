import { convolve, maximumFilter, medianFilter, uniformFilter } from "../../src/signal/index.ts";
import { deviceForFile, followAdvice, quoted } from "./support.ts";

const gpu = deviceForFile();
const x = gpu.array("uchar2", [
  [1, 4],
  [3, 2],
]);
const batch = gpu.zeros("float", [1, 1, 1, 2]).fill(7);
const wide = gpu.array("float", [
  [1, 2, 3],
  [4, 5, 6],
]);
const tall = [
  [0, 0],
  [1, 0],
  [0, 0],
];

const ints = gpu.array("int", [2 ** 24 + 1, 2 ** 24 + 1]);

followAdvice([
  !gpu.info.extensions.includes("cl_khr_fp64") && [
    'pass { type: "float" }',
    () => uniformFilter(ints, 2),
    () => uniformFilter(ints, 2, { type: "float" }),
    [2 ** 24, 2 ** 24],
  ],
  [
    'x.reshape([2, 1]).as("uchar")',
    () => maximumFilter(x, 3, { axes: 0 }),
    (message) => maximumFilter(quoted(/x\.reshape.*"\)/, { x })(message), 3, { axes: 0 }),
    [
      [3, 4],
      [3, 4],
    ],
  ],
  ["the option axes names them", () => medianFilter(batch, 5), () => medianFilter(batch, 5, { axes: 3 }), [[[[7, 7]]]]],
  [
    'Use the mode "same"',
    () => convolve(wide, tall, { mode: "valid" }),
    () => convolve(wide, tall, { mode: "same" }),
    [
      [1, 2, 3],
      [4, 5, 6],
    ],
  ],
]);
