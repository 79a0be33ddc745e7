// Runs a script with Oclgrind, a simulator that checks every memory access, as its only OpenCL driver. The `oclgrind`
// command itself crashes Bun, so the simulator is loaded as any other driver is.

import { closeSync, createReadStream, existsSync, openSync, realpathSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { DEBUG_FOLDER_VARIABLE } from "../../debugging.ts";
import { failure } from "../../errors.ts";
import { probe } from "../probe.ts";

type Environment = Record<string, string | undefined>;

const LIBRARY = "liboclgrind-rt-icd.so";

/** The user's own variables win over these. The sizes are those of a small GPU; Oclgrind's own are far less. */
const DEFAULTS = {
  OCLGRIND_GLOBAL_MEM_SIZE: String(2 ** 31),
  OCLGRIND_LOCAL_MEM_SIZE: String(2 ** 16),
  // The optimizer merges lines, and drops stray accesses whose results are not used. Even forced inlining must
  // go: unoptimized, it leaves a call to llvm.experimental.noalias.scope.decl, which Oclgrind cannot run.
  OCLGRIND_BUILD_OPTIONS: "-cl-opt-disable -disable-llvm-passes",
};

function findLibrary(): string {
  if (process.platform !== "linux") {
    throw failure("Unsupported", "debug needs Oclgrind on Linux. Run it in a Linux container, or under WSL.");
  }
  const command = Bun.which("oclgrind");
  if (command === null) {
    const advice = "`apt install oclgrind`, or build it from https://github.com/jrprice/Oclgrind";
    throw failure("Unsupported", `debug needs Oclgrind, and there is no oclgrind on PATH. Install it: ${advice}.`);
  }
  const prefix = dirname(dirname(realpathSync(command)));
  const folders = ["lib", "lib64", "lib/oclgrind", "lib64/oclgrind"].map((folder) => join(prefix, folder));
  const library = folders.map((folder) => join(folder, LIBRARY)).find((path) => existsSync(path));
  if (library !== undefined) return library;
  throw failure("Unsupported", `${command} comes without ${LIBRARY}. Reinstall Oclgrind: \`apt install oclgrind\`.`);
}

/** The variables under which a process uses Oclgrind alone, and keeps its sources in `folder`. */
export function oclgrindEnvironment(folder: string, findsRaces: boolean): Environment {
  writeFileSync(join(folder, "oclgrind.icd"), `${findLibrary()}\n`);
  const environment = {
    ...DEFAULTS,
    ...process.env,
    [DEBUG_FOLDER_VARIABLE]: folder,
    OCL_ICD_VENDORS: `${folder}/`,
    OCL_ICD_FILENAMES: undefined,
    OCLGRIND_DATA_RACES: findsRaces ? "1" : undefined,
    // It stops at 1,000 by default, and one faulty launch would then hide all the later ones.
    OCLGRIND_MAX_ERRORS: String(2 ** 32 - 1),
  };
  // On any other driver the script would seem to have no faults.
  const listed = probe("list", [], environment);
  const names = "value" in listed ? listed.value.platforms.map(({ name }) => name).join(", ") : listed.problem;
  if (names === "Oclgrind") return environment;
  const fix = "It needs an ICD loader: `apt install ocl-icd-libopencl1`, and unset BUN_OPENCL_LIBRARY.";
  throw failure("Unsupported", `Oclgrind could not be made the only driver (${names}). ${fix}`);
}

/** Runs Bun with these arguments, and passes on each of Oclgrind's messages. Gives how the process ended. */
export async function runLogged(
  args: readonly string[],
  { folder, environment, stdout }: { folder: string; environment: Environment; stdout: 1 | 2 },
  onMessage: (message: string) => void,
): Promise<Pick<Bun.Subprocess, "exitCode" | "signalCode">> {
  // A named pipe, since each context would empty a file anew, and the messages can add up to gigabytes.
  const log = join(folder, "log");
  await Bun.$`mkfifo ${log}`;
  // While this is open the pipe does not end, as it would each time that the script closes a device.
  const keeper = openSync(log, "r+");
  const reading = readMessages(openSync(log, "r"), onMessage);
  const child = Bun.spawn([process.execPath, ...args], {
    env: { ...environment, OCLGRIND_LOG: log },
    stdio: ["inherit", stdout, "inherit"],
  });
  // Ctrl-C ends the script, which may be a server, and the report still follows.
  for (const signal of ["SIGINT", "SIGTERM"] as const) process.on(signal, () => child.kill(signal));
  await child.exited;
  closeSync(keeper);
  await reading;
  return child;
}

/** An empty line comes before each message. */
async function readMessages(fd: number, onMessage: (message: string) => void): Promise<void> {
  let unfinished = "";
  for await (const chunk of createReadStream("", { fd, encoding: "utf8" })) {
    const messages = (unfinished + chunk).split("\n\n");
    unfinished = messages.pop() as string;
    for (const message of messages) onMessage(message);
  }
  onMessage(unfinished);
}
