import { readdirSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { formatEntry } from "../../compute/internal.ts";
import { type Command, plural, UsageError } from "../command.ts";
import { scratchFolder } from "../scratch-folder.ts";
import { type Fault, FaultList } from "./faults.ts";
import { oclgrindEnvironment, runLogged } from "./oclgrind.ts";
import { locate } from "./places.ts";

function describe({ message, kernel, places: [place, other], workItem, count }: Fault): string {
  const heading = `${message}, ${plural(count, "time")}${kernel === undefined ? "" : `, in the kernel ${kernel}`}`;
  return [
    place ? formatEntry({ ...place, severity: "error", message: heading }) : `error: ${heading}`,
    other && formatEntry({ ...other, severity: "note", message: "the other access" }),
    workItem && `  It happened to the work-item with the global id (${workItem.join(", ")}).`,
    place?.compiledAt && `  The program was compiled at ${place.compiledAt}.`,
  ]
    .filter(Boolean)
    .join("\n");
}

export const debug: Command = {
  summary: "Run a script on the Oclgrind simulator, and show its kernels' stray accesses and data races",
  takesFiles: true,
  takesScript: true,
  flags: ["no-races", "json"],
  async run([script = "", ...args], flags) {
    if (!statSync(script, { throwIfNoEntry: false })?.isFile()) {
      throw new UsageError(`The script ${JSON.stringify(script)} is not a file.`);
    }
    using scratch = scratchFolder();
    const folder = scratch.path;
    const environment = oclgrindEnvironment(folder, !flags["no-races"]);
    const list = new FaultList((place) => locate(folder, place));
    const { exitCode, signalCode } = await runLogged(
      [resolve(script), ...args],
      // JSON has standard output to itself.
      { folder, environment, stdout: flags.json ? 2 : 1 },
      (message) => list.add(message),
    );

    const faults = list.distinct();
    const hasCompiled = readdirSync(folder).some((name) => name.endsWith(".json"));
    const verdict = [
      faults.length > 0 ? `Oclgrind found ${plural(faults.length, "distinct fault")}.` : "Oclgrind found no faults.",
      hasCompiled ? [] : "The script compiled no OpenCL C.",
      exitCode === 0 ? [] : `The script ended with ${signalCode ?? `exit code ${exitCode}`}.`,
    ];
    return {
      ok: faults.length === 0 && exitCode === 0,
      text: [...faults.map(describe), verdict.flat().join(" ")].join("\n\n"),
      json: { faults, exitCode, signal: signalCode },
    };
  },
};
