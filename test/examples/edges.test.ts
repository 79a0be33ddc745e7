import { expect, test } from "bun:test";
import { decode, encode } from "fast-png";
import { info } from "../support/device.ts";
import { scratch } from "./run.ts";

test("a gray PNG with one step gives one line, and none at the border", async () => {
  using place = scratch();
  const [width, height] = [23, 7];
  const data = Uint8Array.from({ length: width * height }, (_, i) => (i % width < 11 ? 40 : 168));
  await place.file("step.png").write(encode({ width, height, data, channels: 1 }));
  place.run("edges/main.ts", "step.png");

  const output = decode(await place.file("edges.png").bytes());
  expect(output).toMatchObject({ width: 2 * width, height, channels: 4 });
  // Sobel gives 4 times the rise over two pixels: 4 × 128 / 256 times row 9 of Pascal's triangle.
  const line = [1, 9, 36, 84, 126, 126, 84, 36, 9, 1].map((value) => 2 * value);
  const row = [...data.subarray(0, width), ...Array(6).fill(0), ...line, ...Array(7).fill(0)];
  const expected = Array(height)
    .fill(row.flatMap((gray) => [gray, gray, gray, 255]))
    .flat();
  expect([...output.data]).toEqual(expected);
});

// Oclgrind would trace a million rays for many minutes.
test.skipIf(info.name.includes("Oclgrind"))("with no input it paints a scene, which has edges", async () => {
  using place = scratch();
  expect(place.run("edges/main.ts")).toMatch(/^640×400 on .*, within [01]\/255 of the CPU$/m);
  const { data } = decode(await place.file("edges.png").bytes());
  const reds = data.filter((_, i) => i % 4 === 0 && (i / 4) % 1280 >= 640);
  expect(reds.filter((red) => red > 128).length / reds.length).toBeWithin(0.03, 0.3);
});
