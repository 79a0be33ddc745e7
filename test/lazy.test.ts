import { expect, test } from "bun:test";
import { join } from "node:path";

const SOURCE = join(import.meta.dir, "../src");
const index = await Bun.file(join(SOURCE, "index.ts")).text();
const modules = new Set(Array.from(index.matchAll(/require\("(.+?)"\)/g), ([, path]) => path));

// They import each other in cycles, and a program's first call decides where the loading starts.
test("any module that the entry point loads on demand can be the first", () => {
  expect(modules.size).toBeGreaterThan(20);
  const load = (path) => Bun.spawnSync([process.execPath, "-e", `require(${JSON.stringify(path)})`], { cwd: SOURCE });
  expect([...modules].filter((path) => !load(path).success)).toEqual([]);
});
