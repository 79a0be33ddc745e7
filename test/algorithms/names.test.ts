import { expect, test } from "bun:test";
import * as A from "../../src/algorithms/index.ts";
import { setUp } from "./support.ts";

const { open } = setUp();

test("a profile names the kernels of scans, sorts and indexing after their calls", async () => {
  const gpu = open({ profiling: true });
  const x = gpu.array("int", [2, 0, 1]);
  for (const [name, call] of Object.entries({
    scan: () => A.scan(x),
    offsets: () => A.scan(x, { name: "offsets" }),
    filter: () => A.filter(x, "x > 0"),
    positive: () => A.filter(x, "x > 0", { name: "positive" }),
    sort: () => A.sort(x),
    argsort: () => A.argsort(x),
    sortByKey: () => A.sortByKey(x, x),
    topK: () => A.topK(x, 1),
    take: () => A.take(x, x),
    scatter: () => A.scatter(gpu.zeros("int", 3), x, x),
    searchSorted: () => A.searchSorted(x, x),
    unique: () => A.unique(x),
    reduceByKey: () => A.reduceByKey(x, x),
    cast: () => A.cast(x, "float"),
    arange: () => A.arange(gpu, "float", 3),
    linspace: () => A.linspace(gpu, "float", 0, 1, 3),
  })) {
    await call();
    expect((await gpu.profile({ reset: true })).summary.map((row) => row.name.split(" ")[0])).toContain(name);
  }
});
