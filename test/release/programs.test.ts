import { afterAll, expect, test } from "bun:test";
import { cpSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { scratch } from "../examples/run.ts";
import { COMPILERS, makeProject } from "../support/project.ts";
import printed from "./printed.json";

const project = makeProject();
afterAll(() => project[Symbol.dispose]());
for (const name of ["samples", "kernels"]) {
  cpSync(join(import.meta.dir, name), join(project.folder, name), { recursive: true });
}

/** The last digits of a float may differ between devices, and line breaks between versions of Bun. */
const rounded = (text) =>
  text
    .replace(/\d+\.\d+/g, (number) => Number(number).toPrecision(5))
    .replace(/\s+/g, " ")
    .trim();

test.each(COMPILERS)("the release's programs pass %s", (compiler) => {
  expect(project.typeCheck(compiler, ["samples"])).toBe("");
});

test.each(readdirSync(join(project.folder, "samples")))("%s prints what it did", async (file) => {
  using place = scratch();
  const child = Bun.spawn([process.execPath, join(project.folder, "samples", file)], place.options);
  const [output, code] = await Promise.all([child.stdout.text(), child.exited]);
  expect(code).toBe(0);
  if (printed[file] !== null) expect(rounded(output)).toBe(rounded(printed[file]));
});

test("a module that the release's `types` wrote is up to date", () => {
  const flags = ["--check", "-D", "REAL=float", "-D", "GAIN=2"];
  expect(project.command(["types", ...flags, "kernels/scale.cl"])).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("is up to date"),
  });
});
