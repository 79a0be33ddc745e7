// The recipes of docs/io.md, as they stand there. pyarrow wrote the two fixtures, each in two batches.
import { afterAll, expect, test } from "bun:test";
import { join } from "node:path";
import { openForTests } from "../support/gpu.ts";
import { makeProject } from "../support/project.ts";

const page = await Bun.file(join(import.meta.dir, "../../docs/io.md")).text();
const samples = Array.from(page.matchAll(/^```ts\n(.*?)^```/gms), ([, code]) => code);
const project = makeProject({
  "sales.csv": `\ufeffprice,item,count\r\n1.5,tea,1\r\n,"a, b",2\r\n-2.25,jam,3\r\n4,oil,${2 ** 40}\r\n\r\n`,
});
afterAll(() => project[Symbol.dispose]());

test.each([
  ["loadCsv", join(project.folder, "sales.csv")],
  ["loadArrow", join(import.meta.dir, "../fixtures/sales.arrow")],
  ["loadParquet", join(import.meta.dir, "../fixtures/sales.parquet")],
])("%s", async (name, path) => {
  project.write(
    `${name}.ts`,
    samples.find((code) => code.includes(`function ${name}(`)),
  );
  const { [name]: recipe } = await import(join(project.folder, `${name}.ts`));
  using gpu = openForTests();
  const { price, count } = await recipe(gpu, path, ["count", "price"]);
  expect([await price.toList(), await count.toList()]).toEqual([
    [1.5, NaN, -2.25, 4],
    [1, 2, 3, 2 ** 40],
  ]);
  await expect(recipe(gpu, path, ["prize"])).rejects.toThrow("prize");
  await expect(recipe(gpu, `${path}.missing`, ["price"])).rejects.toThrow();
});
