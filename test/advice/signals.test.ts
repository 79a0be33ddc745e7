import { affineTransform, butter, label, resample } from "../../src/signal/index.ts";
import { deviceForFile, followAdvice } from "./support.ts";

const gpu = deviceForFile();
const batch = gpu.array("uchar", [1, 0, 1, 1]).reshape([2, 1, 1, 2]);
const pixel = gpu.array("uchar", [1, 2, 3]).reshape([1, 1, 3]);
const ramp = gpu.array("float", [1, 2, 3]);

followAdvice([
  ["pass { sampleRate }", () => butter(2, 1000), () => butter(2, 1000, { sampleRate: 8000 }), butter(2, 0.25)],
  ["Use a lower order", () => butter(64, 1e-7), () => butter(8, 1e-7).length, 4],
  ["Use a simpler ratio", () => resample(ramp, 1_000_003, 1_000_000), () => resample(ramp, 1, 1), [1, 2, 3]],
  ["{ axes: [-2, -1] }", () => label(batch), async () => (await label(batch, { axes: [-2, -1] })).count, 2],
  [
    "{ axes: [1, 2] }",
    () => affineTransform(batch, [1, 1], { order: 0 }),
    () => affineTransform(batch, [1, 1], { order: 0, axes: [1, 2] }).reshape(4),
    [1, 0, 1, 1],
  ],
  [
    "the option axes names others",
    () => affineTransform(pixel, [2, 2], { order: 0 }),
    () => affineTransform(pixel, [2, 2], { order: 0, axes: [0, 1] }),
    [[[1, 2, 3]]],
  ],
]);
