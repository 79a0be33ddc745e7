import { expect, test } from "bun:test";

// A crash or a hang in a driver would take the test runner with it, so these tests run in child processes.

const ROOT = `${import.meta.dir}/../../..`;

/** Runs Bun to its end. glibc overwrites what is freed, so that a use after free shows. */
export async function runBun(args, { cwd = ROOT, env = {}, timeout = 150_000 } = {}) {
  const child = Bun.spawn([process.execPath, ...args], {
    cwd,
    env: { ...process.env, MALLOC_PERTURB_: "165", ...env },
    stderr: "pipe",
    timeout,
    killSignal: "SIGKILL",
  });
  const [stdout, stderr] = await Promise.all([child.stdout.text(), child.stderr.text(), child.exited]);
  expect(child.signalCode ?? child.exitCode, `${stdout}\n${stderr}`).toBe(0);
  return stdout;
}

/** What each way of running the tests adds to Bun's arguments. */
const WAYS = { plainly: [], "on threads": ["--preload", `${ROOT}/test/support/force-threads.ts`] };

/** One test for each way, which runs the tests of `define` in a process of their own. SAFETY_ISOLATED=1 runs them in this one. */
export function isolated(name, file, define, ways = Object.keys(WAYS)) {
  if (process.env.SAFETY_ISOLATED) define();
  else test.each(ways)(`${name}, %s`, (way) => runBun(["test", ...WAYS[way], file], { env: { SAFETY_ISOLATED: "1" } }));
}
