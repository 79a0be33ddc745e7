/** Every flag of every command. */
export const FLAGS = {
  include: { type: "string", short: "I", multiple: true, value: "DIR", help: "look for includes in this folder too" },
  define: { type: "string", short: "D", multiple: true, value: "NAME[=VALUE]", help: "define a macro" },
  options: { type: "string", value: "TEXT", help: "the compiler's options, as in --options=-cl-std=CL2.0" },
  check: { type: "boolean", help: "write nothing, and fail if a module is out of date" },
  full: { type: "boolean", help: "also check transfers, fills, timers and every algorithm on the selected device" },
  only: { type: "string", multiple: true, value: "CHECK", help: "with --full, run this check and not all" },
  "no-races": { type: "boolean", help: "do not look for data races, which takes much time and memory" },
  json: { type: "boolean", help: "report as JSON" },
  help: { type: "boolean", short: "h", help: "show this help" },
} as const;

export interface Flags {
  readonly include?: string[];
  readonly define?: string[];
  readonly options?: string;
  readonly check?: boolean;
  readonly full?: boolean;
  readonly only?: string[];
  readonly "no-races"?: boolean;
  readonly json?: boolean;
  readonly help?: boolean;
}

/** What a command found, for people and for programs. */
export interface Report {
  readonly ok: boolean;
  readonly text: string;
  readonly json: object;
}

export interface Command {
  readonly summary: string;
  readonly takesFiles: boolean;
  /** Its one file is a script, and all that follows on the command line is the script's own. */
  readonly takesScript?: boolean;
  readonly flags: readonly (keyof typeof FLAGS)[];
  run(files: readonly string[], flags: Flags): Report | Promise<Report>;
}

/** The command line itself is wrong. */
export class UsageError extends Error {}

export function plural(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

/** Rows of a label and its text, indented, with the texts aligned. */
export function table(rows: readonly (readonly [string, string])[], indent = "  "): string {
  const width = Math.max(...rows.map(([label]) => label.length));
  return rows.map(([label, text]) => `${indent}${label.padEnd(width)}  ${text}`).join("\n");
}
