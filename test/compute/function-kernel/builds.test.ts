// Each of these gives the compiler another text for one function.

import { afterAll, expect, test } from "bun:test";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

const folder = mkdtempSync(join(tmpdir(), "bun-opencl-builds-"));
afterAll(() => rmSync(folder, { recursive: true }));

const imports = `import { run } from ${JSON.stringify(join(import.meta.dir, "program.ts"))};`;
const report = "console.log(JSON.stringify(await run(2)))";
await Bun.write(join(folder, "main.ts"), `${imports} (async () => { ${report}; process.exit(); })();`);
await Bun.write(join(folder, "main.test.ts"), `${imports} test("run", async () => ${report}, 150_000);`);

async function outputOf(...command) {
  const child = Bun.spawn(command, { cwd: folder, stderr: "pipe", timeout: 150_000 });
  const [stdout, stderr, exitCode] = await Promise.all([child.stdout.text(), child.stderr.text(), child.exited]);
  if (exitCode !== 0) throw new Error(stderr);
  return stdout;
}

const bun = (...args) => outputOf(process.execPath, ...args);

test.each([
  ["bun run", () => bun("run", "main.ts")],
  ["bun --hot", () => bun("--hot", "main.ts")],
  ["bun test --coverage", () => bun("test", "--coverage", "./main.test.ts")],
  [
    "a minified bundle that keeps names",
    async () => {
      await bun("build", "--target=bun", "--minify", "--keep-names", "main.ts", "--outfile", "bundle.js");
      return bun("bundle.js");
    },
  ],
  [
    "a compiled, minified executable of bytecode",
    async () => {
      await bun("build", "--compile", "--minify", "--bytecode", "main.ts", "--outfile", "app");
      return outputOf(join(folder, "app"));
    },
  ],
])("a kernel computes and prints the same under %s", async (_, output) => {
  const text = await output();
  expect(text).toContain("[0,673.5,896]");
  expect(text).toContain('100% "3" [ 336, 1.5 ] 5n\n');
});
