import { existsSync } from "node:fs";
import {
  type Diagnostic,
  formatDiagnostics,
  parseDiagnostics,
  prepareSource,
  readSource,
  type SourceOptions,
} from "../compute/internal.ts";
import { isOpenCLError } from "../errors.ts";
import {
  buildProgram,
  createContext,
  createProgram,
  type Device,
  type Program,
  programBuildInfo,
  programInfo,
  unwrap,
} from "../index.ts";
import { type Flags, plural, UsageError } from "./command.ts";

/** How one file's build went. */
type FileReport<Extra> = {
  readonly file: string;
  readonly diagnostics: readonly Diagnostic[];
  /** The diagnostics with their source lines, and whatever else went wrong. */
  readonly log: string;
} & ({ readonly ok: false } | ({ readonly ok: true; readonly kernels: readonly string[] } & Extra));

/** The flags as the options of `gpu.compile`. */
export function sourceOptions({ define = [], include = [], options = "" }: Flags): SourceOptions {
  const defines = define.map((entry) => {
    const [, name, value = "1"] = /^([A-Za-z_]\w*)(?:=(.*))?$/.exec(entry) ?? [];
    if (name === undefined) throw new UsageError(`--define ${JSON.stringify(entry)} is not NAME or NAME=VALUE.`);
    return [name, value];
  });
  const missing = include.find((folder) => !existsSync(`${folder}/`));
  if (missing !== undefined) throw new UsageError(`--include ${JSON.stringify(missing)} is not a folder.`);
  return { defines: Object.fromEntries(defines), includes: include, options };
}

/** Builds a file, past the cache, and passes the program to `use` if that worked. One file's failure is a report. */
export function buildFile<Extra extends object>(
  device: Device,
  file: string,
  settings: SourceOptions,
  use: (program: Program) => Extra,
): FileReport<Extra> {
  using context = unwrap(createContext([device]));
  let text = "";
  const report = <Ok extends boolean>(ok: Ok, log: string) => ({
    file,
    ok,
    diagnostics: parseDiagnostics(log, text),
    log: formatDiagnostics(log, text),
  });
  try {
    const input = prepareSource(readSource(file), { ...settings, file }, "");
    text = input.text;
    using program = unwrap(createProgram(context, text));
    unwrap(buildProgram(program, [device], input.options));
    const kernels = unwrap(programInfo(program)).kernelNames?.toSorted() ?? [];
    return { ...report(true, unwrap(programBuildInfo(program, device)).log), kernels, ...use(program) };
  } catch (thrown) {
    if (!isOpenCLError(thrown)) throw thrown;
    const failed = report(false, thrown.kind === "BuildError" ? thrown.log : "");
    return { ...failed, log: failed.log || thrown.message };
  }
}

/** Each file's log, and a line that says what became of it. */
export function describeFiles<Extra>(reports: readonly FileReport<Extra>[], outcome: (extra: Extra) => string): string {
  const ending = (report: FileReport<Extra>) =>
    report.ok ? `${plural(report.kernels.length, "kernel")}, ${outcome(report)}` : "failed";
  return reports
    .flatMap((report) => [report.log, `${report.file}: ${ending(report)}`])
    .filter(Boolean)
    .join("\n");
}
