import { afterAll, expect, test } from "bun:test";
import { join } from "node:path";
import * as algorithms from "../../src/algorithms/index.ts";
import { CHECKS } from "../../src/cli/checks/checks.ts";
import { CL } from "../../src/ffi/constants.ts";
import { SYMBOLS } from "../../src/ffi/symbols.ts";
import * as linalg from "../../src/linalg/index.ts";
import { info } from "../support/device.ts";
import { makeProject } from "../support/project.ts";
import { standIn } from "../support/stand-in.ts";

/** It builds about a hundred programs, which a CPU driver with an empty cache takes minutes over. */
const FULL_RUN_MS = 600_000;

const project = makeProject();
afterAll(() => project[Symbol.dispose]());

test("every algorithm has a row", () => {
  expect(Object.keys({ ...algorithms, ...linalg }).filter((name) => !Object.hasOwn(CHECKS, name))).toEqual([]);
});

test(
  "a good device passes every check, and the report says which device it is",
  () => {
    const { code, stdout } = project.command(["doctor", "--full"]);
    expect(stdout.match(/^error.*/gm)).toBeNull();
    for (const name of Object.keys(CHECKS)) expect(stdout).toMatch(new RegExp(`^ok +${name}: right`, "m"));
    for (const fact of [`Device: ${info.name}`, info.driverVersion, Bun.version]) expect(stdout).toContain(fact);
    expect(code).toBe(0);
  },
  FULL_RUN_MS,
);

const scaleTimes = (how) => `if (a3 && a1 >= ${CL.PROFILING_COMMAND_QUEUED}) *(unsigned long*)a3 ${how};`;

/** Follows each fill of zeros with one of another pattern. */
const SPOIL_FILL = `static char ones[128] = {1};
  ((long (*)(long, long, char*, long, long, long, long, long, long))real("clEnqueueFillBuffer"))
    (a0, a1, *(char*)a2 ? (char*)a2 : ones, a3, a4, a5, 0, 0, 0);`;

test.each([
  ["leaves other bytes in zeros", "fills", { clEnqueueFillBuffer: SPOIL_FILL }, /zeros: element 0 of 3 is 1, not 0/],
  ["counts in slow ticks", "timers", { clGetEventProfilingInfo: scaleTimes("/= 42") }, /took .* ms was timed at/],
  ["counts in fast ticks", "timers", { clGetEventProfilingInfo: scaleTimes("*= 3") }, /took .* ms was timed at/],
  [
    "spoils a read",
    "transfers",
    { clEnqueueReadBuffer: "if (a2 && a4 > 4000) ((char*)a5)[400] ^= 1;" },
    /element 100 /,
  ],
  ["crashes", "fills", { clEnqueueFillBuffer: "__builtin_trap();" }, /crashed the process/],
])("a driver that %s fails the check of %s", (name, check, changes, message) => {
  const library = standIn(join(project.folder, `${name}.so`), Object.entries(SYMBOLS), changes);
  const { code, stdout } = project.command(["doctor", "--full", "--only", check], { BUN_OPENCL_LIBRARY: library });
  expect(stdout.match(new RegExp(`^error +${check}: .*`, "m"))?.[0]).toMatch(message);
  expect([code, stdout.split("\n").at(-2)]).toEqual([1, expect.stringContaining(`these checks failed: ${check}.`)]);
});
