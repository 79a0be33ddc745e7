import { expect, test } from "bun:test";
import { existsSync, mkdtempSync } from "node:fs";
import { scratchFolder, sharedLibrary } from "../../support/cc.ts";
import { openQueue } from "../../support/device.ts";
import { runBun } from "./isolate.ts";
import { filled, must } from "./kit.ts";

const folder = scratchFolder();
const run = (program, ...args) => runBun([`${import.meta.dir}/programs/${program}.ts`, ...args], { timeout: 90_000 });

test.each(["main thread", "workers"])("Bun's signal handlers survive a driver in the %s", async (where) => {
  expect(JSON.parse(await run("signals", where))).toEqual({
    replaced: [],
    trap: "RuntimeError",
    timeout: "ERR_SCRIPT_EXECUTION_TIMEOUT",
    signal: "SIGUSR1",
  });
});

test("a Worker may end with waits, transfers, builds and callbacks pending", async () => {
  expect(await run("worker")).toBe("terminate true\nexit true\nthrow true\n");
});

test.each(["0", "60"])("the process may exit %s ms into its work", async (delay) => {
  expect(await run("exit", delay)).toBe("exiting\n");
});

test("a Worker that ends gives its memory back", async () => {
  expect((await run("worker-memory")).trim().split("\n")).toEqual([
    "return [] true 0",
    "exit [] true 0",
    "throw [] true 0",
    "listen [] true 8",
    "terminate [host,context] true 0",
  ]);
});

test.each([
  "the script's end",
  "process.exit",
  "binary()",
  "a released queue",
  "a Worker's exit",
  "an exit beside a Worker",
])("queued launches survive %s", async (way) => {
  const directory = mkdtempSync(`${folder}/cache-`);
  const args = [`${import.meta.dir}/programs/queued.ts`, way, directory];
  expect(await runBun(args, { env: { POCL_CACHE_DIR: `${directory}/pocl` } })).toBe("");
});

test("a pending wait keeps the process alive, and nothing else does", async () => {
  expect(await run("liveness")).toBe(
    "waitAsync true\nfinishAsync true\nreadBufferAsync true\nbuildProgramAsync true\n",
  );
});

test("timers keep firing in a tight loop of waits", async () => {
  using opened = openQueue();
  using buffer = filled(opened.context, 4);
  const waits = [
    () => must.finishAsync(opened.queue),
    () => must.readBufferAsync(opened.queue, buffer, new Uint8Array(4)),
    () => must.readBufferAsync(opened.queue, buffer, new Uint8Array(0)),
    () => must.waitAsync([]),
  ];
  for (const wait of waits) {
    let ticks = 0;
    const timer = setInterval(() => ticks++, 1);
    const giveUp = performance.now() + 5000;
    while (ticks < 5 && performance.now() < giveUp) await wait();
    clearInterval(timer);
    expect(ticks).toBeGreaterThanOrEqual(5);
  }
});

test("a library that was planted in the working directory is not loaded", async () => {
  const source = '#include <stdio.h>\n__attribute__((constructor)) void planted(void) { fopen("loaded", "w"); }';
  for (const name of ["libOpenCL.so.1", "libOpenCL.so"]) sharedLibrary(`${folder}/${name}`, source);
  const program = `
    import { loaderCandidates } from ${JSON.stringify(`${import.meta.dir}/../../../src/ffi/loader.ts`)};
    import { getPlatforms } from ${JSON.stringify(`${import.meta.dir}/../../../src/index.ts`)};
    getPlatforms();
    console.log(loaderCandidates("linux", {}).every((path) => path.startsWith("/")));`;
  expect(await runBun(["-e", program], { cwd: folder })).toBe("true\n");
  expect(existsSync(`${folder}/loaded`)).toBe(false);
});
