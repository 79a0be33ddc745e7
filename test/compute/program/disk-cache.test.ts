import { afterAll, expect, test } from "bun:test";
import {
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { open } from "../../../src/compute/index.ts";
import { cacheKey, DiskCache, defaultCacheDirectory } from "../../../src/compute/program/disk-cache.ts";
import { resourceOf } from "../../../src/core/object/handle.ts";
import { scratchFolder } from "../../support/cc.ts";
import { inChild } from "../../support/child.ts";

const root = mkdtempSync(`${tmpdir()}/cache test `);
afterAll(() => rmSync(root, { recursive: true }));

const plainFolder = scratchFolder();

const SOURCE = "typedef int item; kernel void f(global item* x) { x[0] = VALUE; x[0] == 1; }";

function run(directory, source = SOURCE, options = { defines: { VALUE: 1 } }) {
  using gpu = open({ cache: { directory } });
  const { kernels, cached, log } = gpu.compile(source, options);
  const x = gpu.zeros("int", 1);
  kernels.f({ x }, { global: 1 });
  return { value: x.readSync()[0], cached, log };
}

test("a second compile comes from the cache, with the same result and warnings", async () => {
  const first = run(`${root}/hit`);
  expect(first).toMatchObject({ value: 1, cached: false });
  expect(run(`${root}/hit`)).toEqual({ ...first, cached: true });
  using gpu = open({ cache: { directory: `${root}/hit` } });
  expect((await gpu.compileAsync(SOURCE, { defines: { VALUE: 1 } })).cached).toBe(true);
  await gpu.compileAsync(SOURCE, { defines: { VALUE: 2 } });
  expect(run(`${root}/hit`, SOURCE, { defines: { VALUE: 2 } })).toMatchObject({ value: 2, cached: true });
});

test("a cached binary is built under the options that made it", () => {
  using gpu = open({ cache: { directory: `${root}/options` } });
  const [first, second] = [0, 1].map(() => gpu.compile(SOURCE, { options: "-DVALUE=1" }));
  expect([second.cached, resourceOf(second.program).options]).toEqual([true, resourceOf(first.program).options]);
});

test("options and included files are part of the key", () => {
  const directory = `${root}/key`;
  expect(run(directory, SOURCE, { options: "-DVALUE=1" }).value).toBe(1);
  expect(run(directory, SOURCE, { options: "-DVALUE=2" }).value).toBe(2);
  for (const value of [3, 4]) {
    writeFileSync(`${root}/value.h`, `#define VALUE ${value}`);
    expect(run(directory, `#include "value.h"\n${SOURCE}`, { includes: [root] })).toMatchObject({
      value,
      cached: false,
    });
  }
});

test("a missing include in a dead branch leaves caching on, and is seen once it exists", () => {
  const head = '#ifdef HOST\n#include <host.h>\n#endif\n#if __has_include("later.h")\n#include "later.h"\n#endif';
  const [directory, folder] = [`${root}/missing`, mkdtempSync(`${root}/headers `)];
  const source = `${head}\n#ifndef VALUE\n#define VALUE 1\n#endif\n${SOURCE}`;
  const again = () => run(directory, source, { includes: [folder] });
  expect([again(), again()]).toMatchObject([{ cached: false }, { value: 1, cached: true }]);
  writeFileSync(`${folder}/later.h`, "#define VALUE 2");
  expect(again()).toMatchObject({ value: 2, cached: false });
});

test("a header in a folder that only -I names is part of the key", () => {
  const again = () => run(`${root}/flag`, `#include <value.h>\n${SOURCE}`, { options: `-I ${plainFolder}` });
  for (const value of [5, 6]) {
    writeFileSync(`${plainFolder}/value.h`, `#define VALUE ${value}`);
    expect([again(), again()]).toMatchObject([
      { value, cached: false },
      { value, cached: true },
    ]);
  }
});

test("a cached program still knows its parameters' types", () => {
  using gpu = open({ cache: { directory: `${root}/types` } });
  const [, { kernels, cached }] = [0, 1].map(() => gpu.compile(SOURCE, { defines: { VALUE: 1 } }));
  expect(cached).toBe(true);
  expect(() => kernels.f({ x: gpu.zeros("float", 1) }, { global: 1 })).toThrow("DeviceArray<int>");
});

test("where a binary costs code generation, it is stored at exit, and only once every kernel has been launched", async () => {
  const work = async (_, { src, launches }) => {
    const { resourceOf } = await import(`${src}/core/object/handle.ts`);
    using gpu = (await import(`${src}/compute/index.ts`)).open();
    const { kernels, program, cached } = gpu.compile(
      "kernel void a(global int* x) { *x += 1; } kernel void b(global int* x) { *x += 2; }",
    );
    const x = gpu.zeros("int", 1);
    for (const name of launches) kernels[name]({ x }, { global: 1 });
    return [x.readSync()[0], cached, resourceOf(program).origin];
  };
  const child = async (...launches) => {
    const input = { src: `${import.meta.dir}/../../../src`, launches };
    return (
      await inChild(work, {
        input,
        quirks: { generatesCodeForBinary: true },
        env: { BUN_OPENCL_CACHE_DIR: `${root}/exit` },
      })
    ).value;
  };
  expect(await child("a")).toEqual([1, false, "source"]);
  expect(await child("a", "b")).toEqual([3, true, "source"]);
  expect(await child("b")).toEqual([2, true, "binary"]);
});

test("a source that depends on more than its text is not cached", () => {
  run(`${root}/never`, SOURCE, { defines: { VALUE: "sizeof(__TIME__)" } });
  expect(readdirSync(root)).not.toContain("never");
});

test("a damaged entry is rebuilt, and so is a sound one that the driver cannot use", () => {
  const directory = `${root}/damaged`;
  run(directory);
  const [name] = readdirSync(directory);
  const entry = readFileSync(`${directory}/${name}`);
  const damages = [
    entry.subarray(0, entry.length >> 1),
    entry.map((byte, index) => (index === entry.length - 9 ? ~byte : byte)),
    "",
  ];
  for (const damaged of damages) {
    writeFileSync(`${directory}/${name}`, damaged);
    expect(run(directory)).toMatchObject({ value: 1, cached: false });
  }
  for (const unusable of ["\0no JSON", '{"log":"","parameters":[]}\0no binary']) {
    new DiskCache(directory, 2 ** 20).set(name.split(".")[0], Buffer.from(unusable));
    expect(run(directory)).toMatchObject({ value: 1, cached: false });
  }
  expect(run(directory).cached).toBe(true);
});

test("a folder that cannot be made costs only time", () => {
  writeFileSync(`${root}/file`, "");
  expect(run(`${root}/file/cache`)).toMatchObject({ value: 1, cached: false });
});

test("processes share a folder, and a driver's variables are part of the key", async () => {
  const work = async (_, { entry, source }) => {
    using gpu = (await import(entry)).open();
    return gpu.compile(source, { defines: { VALUE: 1 } }).cached;
  };
  const input = { entry: import.meta.resolve("../../../src/compute/index.ts"), source: SOURCE };
  const child = async (env) =>
    (await inChild(work, { input, env: { BUN_OPENCL_CACHE_DIR: `${root}/shared`, ...env } })).value;
  await Promise.all([child(), child(), child()]);
  expect(readdirSync(`${root}/shared`)).toHaveLength(1);
  expect(await Promise.all([child(), child({ POCL_EXTRA_BUILD_FLAGS: "-DOTHER" })])).toEqual([true, false]);
});

test("past its limit, the cache drops what was used longest ago, and nothing of anyone else's", () => {
  const directory = `${root}/bounded`;
  mkdirSync(directory);
  writeFileSync(`${directory}/notes.txt`, new Uint8Array(9000));
  const cache = new DiskCache(directory, 3500);
  for (const index of [1, 2, 3]) {
    cache.set(cacheKey(index), new Uint8Array(1000));
    utimesSync(`${directory}/${cacheKey(index)}.clcache`, index, index);
  }
  cache.get(cacheKey(1));
  cache.set(cacheKey(4), new Uint8Array(1000));
  cache.set(cacheKey(5), new Uint8Array(4000));
  expect([1, 2, 3, 4, 5].filter((index) => cache.get(cacheKey(index)))).toEqual([1, 3, 4]);
  expect(statSync(`${directory}/notes.txt`).size).toBe(9000);
});

test("the default folder follows each system's custom", () => {
  expect(defaultCacheDirectory("linux", {}, "/home/u")).toBe("/home/u/.cache/bun-opencl");
  expect(defaultCacheDirectory("linux", { XDG_CACHE_HOME: "/c" }, "/home/u")).toBe("/c/bun-opencl");
  expect(defaultCacheDirectory("darwin", {}, "/Users/u")).toBe("/Users/u/Library/Caches/bun-opencl");
  expect(defaultCacheDirectory("win32", { LOCALAPPDATA: "D:\\Local" }, "C:\\u")).toBe("D:\\Local\\bun-opencl\\Cache");
  expect(defaultCacheDirectory("win32", { BUN_OPENCL_CACHE_DIR: "E:\\c" }, "C:\\u")).toBe("E:\\c");
});
