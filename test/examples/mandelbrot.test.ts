import { expect, test } from "bun:test";
import { join } from "node:path";
import { decode } from "fast-png";
import { scratchFolder } from "../support/cc.ts";

const file = join(scratchFolder(), "mandelbrot.png");
const run = (...args) =>
  Bun.spawnSync([process.execPath, join(import.meta.dir, "../../examples/mandelbrot.ts"), ...args]);

test("mandelbrot agrees with plain Bun, fills its bar, and writes a picture", async () => {
  const { exitCode, stdout, stderr } = run("37", "21", file);
  // Oclgrind reports on stderr, and scripts/dev looks for that in the tests' output.
  process.stderr.write(stderr);
  expect(stdout.toString()).toMatch(/█{40} 100%\n.*37×21: .* plain Bun: .*, 0 pixels wrong\n$/s);
  expect(exitCode).toBe(0);
  const { width, height, data, palette } = decode(await Bun.file(file).bytes());
  expect([width, height]).toEqual([37, 21]);
  expect(new Set(Array.from(data, (shade) => String(palette[shade]))).size).toBeGreaterThan(100);
});

test("mandelbrot refuses a size that is no number", () => {
  const { exitCode, stderr } = run("wide", "21", file);
  expect([exitCode, stderr.toString()]).toEqual([2, expect.stringContaining("WIDTH and HEIGHT")]);
});
