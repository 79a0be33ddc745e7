import { blankComments } from "../../layout/index.ts";
import { UNNAMED_SOURCE } from "./includes.ts";

/** One message from the compiler. */
export interface Diagnostic {
  readonly file: string;
  /** From 1. */
  readonly line: number;
  /** From 1, in bytes of UTF-8, as compilers count. */
  readonly column: number;
  readonly severity: "error" | "warning" | "note";
  readonly message: string;
}

/** A diagnostic, and the line of source that it is about where that is known. */
export interface Entry extends Diagnostic {
  readonly source: string | undefined;
}

interface SourceLine {
  readonly file: string;
  readonly line: number;
  readonly text: string;
}

const PLACE = String.raw`(?<file>.+?):(?<line>\d+):(?<column>\d+)`;
const SEVERITY = "(?:fatal )?(?<severity>error|warning|note)";
const FORMS = [
  // PoCL, which adds the place of a macro's definition.
  new RegExp(`^${SEVERITY}: ${PLACE}(?: <Spelling=.*?:\\d+>)?: (?<message>.*)`, "s"),
  // Clang's own form: NVIDIA, Intel, Oclgrind and most others.
  new RegExp(`^${PLACE}: ${SEVERITY}: (?<message>.*)`, "s"),
];

/** The names that NVIDIA, Oclgrind, Intel, PoCL, AMD and Apple give the text that they were handed. */
const WHOLE_TEXT = /^(?:<kernel>|input\.cl|\d+|<program source>|.*[\\/](?:tempfile_\w+\.cl|CompileSource|OCL\w+\.cl))$/;

/** The line under a quoted source line. Newer compilers put a gutter before both. */
const CARET = /^(?: *\|)?[ ~]*\^[ ~]*$/;
const GUTTER = /^ *\d* \|(?: |$)/;

/** Lines that say nothing about the user's program. */
const CHATTER = [
  /^\s*$/,
  /^\d+ (warning|error).* generated\.$/,
  // Intel
  /^((Compilation|Linking|Device build) (started|done|failed)|Done\.|Options used by backend .*)$/,
  /^(remark: |Kernel [<"].* vectorized)/,
  // PoCL
  /^Device .* failed to build the program/,
  // Mesa
  /^Error executing LLVM compilation action\.$/,
  // NVIDIA, for every kernel
  /^\(\): Warning: Function \S+ is a kernel, so overriding noinline/,
];

/** The name of any text that comes before the first `#line`. */
const PREAMBLE = "<preamble>";
const WIDEST_EXCERPT = 160;

/**
 * The messages in a build log that name a place. `text` is exactly what the driver was given. With it, places are the
 * user's even on drivers that ignore `#line`.
 */
export function parseDiagnostics(log: string, text = ""): Diagnostic[] {
  return readLog(log, text)
    .filter((entry) => typeof entry !== "string")
    .map(({ source: _, ...diagnostic }) => diagnostic);
}

/**
 * A build log in one form for every driver: file, line, column and message, then the user's line with a caret.
 * `text` is exactly what the driver was given. Lines that name no place, such as link errors, pass through.
 */
export function formatDiagnostics(log: string, text: string): string {
  return readLog(log, text)
    .map((entry) => (typeof entry === "string" ? entry : formatEntry(entry)))
    .join("\n");
}

/** The first error in a build log that names a place. */
export function firstError(log: string, text: string): Entry | undefined {
  return readLog(log, text).find((entry): entry is Entry => typeof entry !== "string" && entry.severity === "error");
}

/** The line of `text` that a driver means by this file and line number. */
export function sourceLine(text: string, file: string, line: number): string | undefined {
  return locate({ file, line }, undefined, numberLines(text))?.text;
}

function readLog(log: string, text: string): (Entry | string)[] {
  const rows = log.split(/\r?\n/);
  const entries: (Entry | string)[] = [];
  const seen = new Set<string>();
  let lines: SourceLine[] | undefined;
  for (let at = 0; at < rows.length; at++) {
    const row = rows[at] as string;
    const reported = parseRow(row);
    if (reported === undefined) {
      if (!CHATTER.some((form) => form.test(row))) entries.push(row);
      continue;
    }
    let quoted: string | undefined;
    if (CARET.test(rows[at + 2] ?? "") && parseRow(rows[at + 1] ?? "") === undefined) {
      quoted = rows[at + 1]?.replace(GUTTER, "");
      at += 2;
      // A suggested fix is aligned with the driver's own excerpt, so it goes with it.
      while (/^\s/.test(rows[at + 1] ?? "")) at++;
    }
    // PoCL logs each warning twice.
    if (reported.severity !== "note" && seen.has(row) && quoted === undefined) continue;
    seen.add(row);
    lines ??= numberLines(text);
    const found = locate(reported, quoted, lines);
    entries.push({ ...reported, ...(found && { file: found.file, line: found.line }), source: found?.text ?? quoted });
  }
  return entries;
}

function parseRow(row: string): Diagnostic | undefined {
  const parts = FORMS.map((form) => form.exec(row)?.groups).find(Boolean);
  if (parts === undefined) return undefined;
  const { file = "", line, column, severity, message = "" } = parts;
  return { file, line: Number(line), column: Number(column), severity: severity as Diagnostic["severity"], message };
}

/** Each line of the text, with the place that the `#line` directives give it. */
function numberLines(text: string): SourceLine[] {
  if (text === "") return [];
  const code = blankComments(text);
  let file = /^#line /m.test(code) ? PREAMBLE : UNNAMED_SOURCE;
  let next = 1;
  let offset = 0;
  return text.split("\n").map((row) => {
    const numbered = { file, line: next++, text: row };
    const directive = /^\s*#\s*line\s+(\d+)(?:\s+"(.*)")?/.exec(code.slice(offset, offset + row.length));
    offset += row.length + 1;
    if (directive !== null) {
      next = Number(directive[1]);
      file = directive[2] ?? file;
    }
    return numbered;
  });
}

/** PoCL and Intel report the place that `#line` gives. NVIDIA and Oclgrind count the lines of the whole text. */
function locate(
  { file, line }: Pick<Diagnostic, "file" | "line">,
  quoted: string | undefined,
  lines: SourceLine[],
): SourceLine | undefined {
  // What the inliner adds after a file's last line, or in place of a directive, shares a number with a real line.
  const named = lines.filter((candidate) => candidate.file === file && candidate.line === line);
  const unnamed = WHOLE_TEXT.test(file);
  const candidates = [
    ...named.filter(({ text }) => !/^$|^#(line |endif$|\w+ BUN_OPENCL_ONCE_)/.test(text)),
    ...named,
    ...(unnamed ? lines.slice(line - 1, line) : []),
  ];
  // The quoted line settles it where the user's file has the driver's own name, or the driver counts in another way.
  const squeezed = quoted?.replace(/\s/g, "");
  const isQuoted = ({ text }: SourceLine) => text.replace(/\s/g, "") === squeezed;
  const elsewhere = () => (unnamed && squeezed ? lines.filter(isQuoted) : []);
  return (
    candidates.find(isQuoted) ??
    elsewhere().find((other, _, all) => other.line === line || all.length === 1) ??
    candidates[0]
  );
}

export function formatEntry({ file, line, column, severity, message, source }: Entry): string {
  const heading = `${file}:${line}:${column}: ${severity}: ${message}`;
  if (source === undefined) return heading;
  const bytes = Buffer.from(source);
  const split = Math.max(column - 1, 0);
  let before = printable(bytes.toString("utf8", 0, split));
  let after = printable(bytes.toString("utf8", split));
  if (before.length + after.length > WIDEST_EXCERPT) {
    const half = WIDEST_EXCERPT / 2;
    if (before.length > half) before = `…${before.slice(-half)}`.toWellFormed();
    if (after.length > half) after = `${after.slice(0, half)}…`.toWellFormed();
  }
  const margin = " ".repeat(String(line).length);
  return `${heading}\n  ${line} | ${before}${after}\n  ${margin} | ${" ".repeat(Bun.stringWidth(before))}^`;
}

/** Tabs become spaces, so that the caret lines up wherever the text is shown. */
function printable(text: string): string {
  return text.replaceAll("\t", "    ").replace(/\p{Cc}/gu, " ");
}
