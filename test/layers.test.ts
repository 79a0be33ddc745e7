// The linter's rules on imports, tried on a small tree with the checkout's own configuration.
import { afterAll, expect, test } from "bun:test";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { makeProject } from "./support/project.ts";

const checkout = join(import.meta.dir, "..");
const [DEEP, UPWARD, CYCLE] = ["Enter a layer through", "may not use that one", "part of a cycle"];

/** A file of src/, what it imports, and the complaint about that. */
const IMPORTS = [
  ["compute/memory/deep.ts", "../../core/queue/queue.ts", DEEP],
  ["core/deep.ts", "../ffi/loader.ts", DEEP],
  ["cli/deep.ts", "../algorithms/map/index.ts", DEEP],
  ["core/queue/up.ts", "../../compute/index.ts", UPWARD],
  ["core/codegen.ts", "../codegen/index.ts", UPWARD],
  ["codegen/function/up.ts", "../../index.ts", UPWARD],
  ["layout/up.ts", "../codegen/index.ts", UPWARD],
  ["ffi/up.ts", "../core/internal.ts", UPWARD],
  ["errors.ts", "./layout/index.ts", UPWARD],
  ["ring/sideways.ts", "../algorithms/index.ts", UPWARD],
  ["algorithms/up.ts", "../io/index.ts", UPWARD],
  ["sparse/up.ts", "../io/index.ts", UPWARD],
  ["io/deep.ts", "../algorithms/map/map.ts", DEEP],
  ["linalg/deep.ts", "../algorithms/matrix/product.ts", DEEP],
  ["signal/deep.ts", "../algorithms/fft/fft.ts", DEEP],
  ["compute/past-core.ts", "../ffi/index.ts", UPWARD],
  ["core/raw.ts", "bun:ffi", UPWARD],
  ["core/hen.ts", "./egg.ts", CYCLE],
  ["core/egg.ts", "./hen.ts", CYCLE],
  ["index.ts", "./core/queue/queue.ts"],
  ["ffi/raw.ts", "bun:ffi"],
  ["core/queue/within.ts", "../device/device.ts"],
  ["codegen/down.ts", "../layout/index.ts"],
  ["layout/down.ts", "../errors.ts"],
  ["compute/down.ts", "../core/internal.ts"],
  ["ring/down.ts", "../index.ts"],
  ["io/down.ts", "../algorithms/internal.ts"],
  ["io/sparse.ts", "../sparse/index.ts"],
  ["signal/down.ts", "../algorithms/internal.ts"],
  ["cli/down.ts", "../algorithms/index.ts"],
];

const project = makeProject(
  Object.fromEntries(IMPORTS.map(([file, path]) => [`src/${file}`, `export { name } from "${path}";\n`])),
);
afterAll(() => project[Symbol.dispose]());
for (const file of ["biome.json", "layers.grit", ".gitignore"])
  cpSync(join(checkout, file), join(project.folder, file));
const biome = join(checkout, "node_modules/@biomejs/biome/bin/biome");
const { diagnostics } = JSON.parse(project.spawn([process.execPath, biome, "lint", "--reporter=json", "src"]).stdout);

test.each(IMPORTS.map(([file, path, complaint]) => ({ file, path, complaint })))(
  "src/$file imports $path",
  ({ file, complaint }) => {
    const found = diagnostics.filter(({ location }) => location.path === `src/${file}`).map(({ message }) => message);
    expect(found).toEqual(complaint ? [expect.stringContaining(complaint)] : []);
  },
);
