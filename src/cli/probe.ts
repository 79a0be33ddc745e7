// The doctor's child process. Whatever touches a driver runs here, where a crash or a hang is a finding.

import { writeSync } from "node:fs";
import { open } from "../compute/index.ts";
import { runCheck } from "./checks/checks.ts";
import { type Listing, listPlatforms } from "./info.ts";

/** Drivers print to stdout too, so the probe's own lines are marked. */
const MARK = "bun-opencl probe: ";
const TIMEOUT_SECONDS = 60;

/** A probe's value, or what went wrong. `died` tells a crash or a hang from an error that was reported. */
type Outcome<Value> = { readonly value: Value } | { readonly problem: string; readonly died: boolean };

function say(message: { step: string } | Outcome<unknown>): void {
  writeSync(1, `\n${MARK}${JSON.stringify(message)}\n`);
}

const PROBES = {
  list(): Listing {
    say({ step: "listing the devices" });
    return listPlatforms();
  },

  load(library: string): true {
    say({ step: `loading ${library}` });
    try {
      process.dlopen({ exports: {} }, library);
    } catch (thrown) {
      // The other error is that a driver is no Node addon, and by then it has loaded.
      if ((thrown as NodeJS.ErrnoException).code === "ERR_DLOPEN_FAILED") throw thrown;
    }
    return true;
  },

  run(platform: number, index: number): true {
    say({ step: "opening the device" });
    using gpu = open({ platform, index, cache: false });
    say({ step: "compiling a kernel" });
    const { square } = gpu.compile(
      "kernel void square(global int* x) { int i = get_global_id(0); x[i] *= x[i]; }",
    ).kernels;
    say({ step: "running a kernel" });
    const inputs = Int32Array.from({ length: 256 }, (_, i) => i);
    const x = gpu.array(inputs);
    square({ x }, { global: inputs.length });
    if (x.readSync().some((value, i) => value !== i * i)) throw new Error("A kernel ran, and gave wrong results.");
    say({ step: "closing the device" });
    return true;
  },

  check(name: string): Promise<string> {
    say({ step: "running this check" });
    return runCheck(name);
  },
};

type Probes = typeof PROBES;

/** Runs one probe in a new process, with these changes to its environment. */
export function probe<Name extends keyof Probes>(
  name: Name,
  args: Parameters<Probes[Name]>,
  environment: Record<string, string | undefined> = {},
): Outcome<Awaited<ReturnType<Probes[Name]>>> {
  const child = Bun.spawnSync([process.execPath, import.meta.path, name, JSON.stringify(args)], {
    // A crash here is the driver's, so Bun is not to report it as its own.
    env: { ...process.env, BUN_ENABLE_CRASH_REPORTING: "0", ...environment },
    timeout: TIMEOUT_SECONDS * 1000,
    killSignal: "SIGKILL",
  });
  const lines = child.stdout.toString().split("\n");
  const messages = lines.filter((line) => line.startsWith(MARK)).map((line) => JSON.parse(line.slice(MARK.length)));
  const last = messages.at(-1) ?? { step: "starting" };
  if (child.success && last.step === undefined) return last;
  const ending = child.exitedDueToTimeout
    ? `gave no answer for ${TIMEOUT_SECONDS} seconds`
    : child.signalCode
      ? `crashed the process (${child.signalCode})`
      : `ended the process with code ${child.exitCode}`;
  return { problem: `The driver ${ending} while ${last.step ?? "shutting down"}.`, died: true };
}

if (import.meta.main) {
  const [name, args] = process.argv.slice(2) as [keyof Probes, string];
  try {
    say({ value: await Reflect.apply(PROBES[name], undefined, JSON.parse(args)) });
  } catch (thrown) {
    say({ problem: (thrown as Error).message, died: false });
  }
}
