import { expect, test } from "bun:test";
import { join } from "node:path";

test("shortest-paths agrees with Dijkstra's algorithm", () => {
  const path = join(import.meta.dir, "../../examples/shortest-paths.ts");
  // Oclgrind reports on stderr, and scripts/dev looks for that in the tests' output.
  const { exitCode, stdout } = Bun.spawnSync([process.execPath, path, "1000"], { stderr: "inherit" });
  const [, reached] = /^(\d+) of 1000 vertices reached with \d+ messages \(\w+\), 0 wrong\n$/.exec(`${stdout}`) ?? [];
  expect(Number(reached)).toBeGreaterThan(900);
  expect(exitCode).toBe(0);
});
