// Turns the place that Oclgrind reports into one that the user can open. A file that `#line` names is right already.
// A source without a name is most often a string in one of the script's modules, so it is looked for there.

import { readFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { sourceLine } from "../../compute/internal.ts";
import type { SourceRecord } from "../../debugging.ts";

interface Position {
  readonly file: string;
  /** From 1, as is the column, which counts bytes. */
  readonly line: number;
  readonly column: number;
}

export interface ReportedPlace extends Position {
  /** The name of the program's record. */
  readonly record: string | undefined;
}

export interface Place extends Position {
  /** The text of that line. */
  readonly source: string | undefined;
  /** Where the script compiled it, as `file:line`, if the text is in no file. */
  readonly compiledAt?: string;
}

const OUR_SOURCE = `${dirname(dirname(import.meta.dir))}/`;
/** What `gpu.compile` and Oclgrind call a source that has no name. */
const UNNAMED = ["<source>", "input.cl"];
/** Lines on each side that help to tell equal lines apart. */
const CONTEXT_LINES = 20;

const shortPath = (path: string): string => (path.startsWith(`${process.cwd()}/`) ? relative(".", path) : path);

function linesOf(path: string): string[] {
  try {
    return readFileSync(path, "utf8").split(/\r?\n/);
  } catch {
    return [];
  }
}

export function locate(folder: string, { record: name, ...position }: ReportedPlace): Place {
  const { file, line } = position;
  const record: SourceRecord | undefined = name && JSON.parse(readFileSync(join(folder, `${name}.json`), "utf8"));
  // The driver itself reads a file that the functional API includes.
  const source = (record && sourceLine(record.source, file, line)) ?? linesOf(file)[line - 1];
  const place = { ...position, source };
  if (record === undefined) return place;
  const [call] = userCalls(record);
  const inModule = UNNAMED.includes(file) ? findInModules(record, place) : undefined;
  if (inModule) return inModule;
  const isFile = linesOf(file).length > 0;
  return isFile || call === undefined ? place : { ...place, compiledAt: `${shortPath(call.file)}:${call.line}` };
}

/** The calls that are not the library's own, innermost first. */
function userCalls({ stack }: SourceRecord): Omit<Position, "column">[] {
  const frames = stack.matchAll(/^ +at (?:.*? \()?(\/.*?):(\d+)(?::\d+)?\)?$/gm);
  const calls = Array.from(frames, ([, file = "", line]) => ({ file, line: Number(line) }));
  return calls.filter(({ file }) => !file.startsWith(OUR_SOURCE));
}

/** Whether a line of a module gave this line of OpenCL C, as it stands or as a template. */
function gives(written: string | undefined, compiled: string | undefined): boolean {
  if (written === undefined || !compiled?.trim()) return false;
  if (written.includes(compiled.trim())) return true;
  const inside = written.replace(/^[^`]*[(=,]\s*`/, "").replace(/`.*/, "");
  const pieces = inside.split(/\$\{.*?\}/).map((piece) => piece.trim());
  return pieces.length > 1 && pieces.some(Boolean) && pieces.every((piece) => compiled.includes(piece));
}

/** The module's line that matches with the most of its neighbours; of several, the one nearest to the call. */
function findInModules(record: SourceRecord, place: Place): Place | undefined {
  const calls = userCalls(record);
  const [call] = calls;
  const context = Array.from({ length: 2 * CONTEXT_LINES + 1 }, (_, index) =>
    sourceLine(record.source, place.file, place.line + index - CONTEXT_LINES),
  );
  // A module that is still running counts as loaded only when it ends.
  const matches = [...new Set([...calls.map(({ file }) => file), ...record.modules])]
    .filter((file) => !file.startsWith(OUR_SOURCE))
    .flatMap((file) =>
      linesOf(file).flatMap((written, index, lines) => {
        if (!gives(written, place.source)) return [];
        const score = context.filter((compiled, at) => gives(lines[index + at - CONTEXT_LINES], compiled)).length;
        const distance = file === call?.file ? Math.abs(index + 1 - call.line) : Number.MAX_SAFE_INTEGER;
        return { file, line: index + 1, written, score, distance };
      }),
    );
  const [best] = matches.sort((a, b) => b.score - a.score || a.distance - b.distance);
  if (best === undefined || place.source === undefined) return undefined;
  const found = { ...place, file: shortPath(best.file), line: best.line };
  const start = best.written.indexOf(place.source.trim());
  // A line that a template has filled in is shown as it was compiled.
  if (start < 0) return found;
  const shift = Buffer.byteLength(best.written.slice(0, start)) - place.source.search(/\S/);
  return { ...found, column: place.column + shift, source: best.written };
}
