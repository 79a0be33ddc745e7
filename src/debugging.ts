// What the library does differently in a script that `bun-opencl debug` runs. The command names a folder in a variable,
// which also reaches the script's Workers and child processes, and there it finds each source that was compiled.

export const DEBUG_FOLDER_VARIABLE = "BUN_OPENCL_DEBUG_FOLDER";

/** What the folder holds for each source, as JSON. */
export interface SourceRecord {
  readonly source: string;
  /** The calls that led to its build. */
  readonly stack: string;
  /** The modules that had been loaded, one of which may hold its text. */
  readonly modules: readonly string[];
}

/** Opens the comment lines that give the name of a source's record. */
export const RECORD_MARK = "// bun-opencl debug: ";

const MOST_MARKS = 200_000;

/** If so, any selection gets the simulator, each array has a buffer of its exact size, and nothing is cached on disk. */
export function isDebugging(): boolean {
  return Boolean(process.env[DEBUG_FOLDER_VARIABLE]);
}

/**
 * The text to give the driver for a source: the source itself, unless the script is being debugged.
 *
 * Oclgrind does not say which program a fault is in. It gives the line number that `#line` sets, but quotes the line of
 * that number in the whole text. So every line that it can quote is made a comment with the name of the record.
 */
export function recordSource(source: string): string {
  const folder = process.env[DEBUG_FOLDER_VARIABLE];
  if (!folder) return source;
  const name = Bun.hash(source).toString(36);
  const record: SourceRecord = { source, stack: wholeStack(), modules: [Bun.main, ...Object.keys(require.cache)] };
  process.getBuiltinModule("node:fs").writeFileSync(`${folder}/${name}.json`, JSON.stringify(record));
  const restarts = Array.from(source.matchAll(/#\s*line\s+(\d+)/g), ([, line]) => Number(line));
  const highestLine = restarts.reduce((a, b) => Math.max(a, b), 0) + source.split("\n").length;
  return `${`${RECORD_MARK}${name}\n`.repeat(Math.min(highestLine, MOST_MARKS))}#line 1\n${source}`;
}

function wholeStack(): string {
  const { stackTraceLimit } = Error;
  Error.stackTraceLimit = 100;
  const { stack = "" } = new Error();
  Error.stackTraceLimit = stackTraceLimit;
  return stack;
}
