// Includes are resolved here and not by the driver. One text then decides the binary, so it can be the cache's key,
// and no folder has to survive a driver's parsing of -I, where spaces break.

import { readFileSync, realpathSync, statSync } from "node:fs";
import { dirname, isAbsolute, join, resolve } from "node:path";
import { failure } from "../../errors.ts";
import { cleanSource, lineDirective } from "../../layout/index.ts";
import { type Directive, isOnce, macroOf, parseDirectives, type SourceFile } from "./directives.ts";

const MOST_INCLUDED_MIB = 16;
const DEEPEST_NESTING = 200;
/** `__has_include(` or its like, with the header and the closing parenthesis if the header is written out. */
const FILE_TEST = /__has_(include|include_next|embed)\s*\((?:\s*("[^"]+"|<[^>]+>)\s*\))?/g;

/** What diagnostics call a source that has no file name. */
export const UNNAMED_SOURCE = "<source>";

interface IncludeOptions {
  /** The source's name in diagnostics. If it is a path, quoted includes are first looked for beside it. */
  readonly file?: string | undefined;
  /** Folders to search, in order. */
  readonly includes?: readonly string[] | undefined;
  /** Folders that the compiler options name with `-I`. They are searched last. */
  readonly optionFolders?: readonly string[] | undefined;
  /** Gives a file its name in diagnostics. Default: its path, as it was reached. */
  readonly label?: ((path: string) => string) | undefined;
}

interface InlinedSource {
  /** Starts with a `#line` directive, so text may be put before it. */
  readonly text: string;
  /** False if an include remains: one whose file is missing, or one that only the preprocessor can follow. */
  readonly complete: boolean;
  /** Set if the driver has to read files itself, as for an include that a macro names: where it must look, in order. */
  readonly driverFolders?: readonly string[] | undefined;
}

/** The clean text of a source file. */
export function readSource(path: string): string {
  let text: string;
  try {
    text = readFileSync(path, "utf8");
  } catch (cause) {
    throw failure("InvalidArgument", `${path} could not be read: ${(cause as Error).message}`, { cause });
  }
  if (text.includes("\0")) throw failure("InvalidArgument", `${path} is not UTF-8 text; save it as UTF-8.`);
  return cleanSource(text);
}

/** Puts each included file in place of its `#include`, with `#line` directives that keep the user's positions. */
export function inlineIncludes(source: string, options: IncludeOptions = {}): InlinedSource {
  const { file, includes = [], optionFolders = [], label = (path: string) => path } = options;
  const name = file ?? UNNAMED_SOURCE;
  const text = cleanSource(source);
  if (!/include|import|embed/.test(text)) return { text: lineDirective(1, label(name)) + text, complete: true };
  const onDisk = file !== undefined && sizeOfFile(file) !== undefined;
  const folder = onDisk || dirname(name) !== "." ? dirname(name) : undefined;
  const inliner = new Inliner(includes, optionFolders, label);
  const inlined = inliner.expand(parseDirectives(text, onDisk ? realpathSync(name) : name), name, folder);
  const { complete, askingFolders } = inliner;
  const driverFolders =
    askingFolders.size > 0 ? [...askingFolders, ...includes, "."].filter((path) => path !== undefined) : undefined;
  return { text: inlined, complete, driverFolders };
}

/** One arm of an `#if`. Which arms are live is left to the compiler, so an inclusion counts only until its arm ends. */
interface Branch {
  open: boolean;
  /** Whether it holds `#line` directives, which the compiler skips if the arm is dead. */
  renumbered: boolean;
}

class Inliner {
  complete = true;
  /** The folder of each file that has an include which is left to the driver. An unnamed source has none. */
  readonly askingFolders = new Set<string | undefined>();
  readonly #folders: readonly string[];
  readonly #optionFolders: readonly string[];
  readonly #label: (path: string) => string;
  readonly #files = new Map<string, SourceFile>();
  /** Earlier searches, by folder and operand. Headers without guards repeat them, and on Windows each is slow. */
  readonly #found = new Map<string, [path: string, file: SourceFile] | undefined>();
  /** The files that are being expanded, outermost first. */
  readonly #active: SourceFile[] = [];
  readonly #branches: Branch[] = [];
  /** For each file, the innermost `#if` arm around its latest inclusion. */
  readonly #includedIn = new Map<string, Branch | undefined>();
  readonly #defined = new Set<string>();
  readonly #undefined = new Set<string>();
  readonly #onceGuards = new Map<string, string>();
  #room = MOST_INCLUDED_MIB * 2 ** 20;

  constructor(folders: readonly string[], optionFolders: readonly string[], label: (path: string) => string) {
    this.#optionFolders = optionFolders;
    this.#label = label;
    this.#folders = folders;
  }

  expand(file: SourceFile, name: string, folder: string | undefined): string {
    const { text, directives, guard } = file;
    // A guard whose macro is new is always entered, so it is no branch.
    const certain = guard !== undefined && !this.#defined.has(guard);
    this.#includedIn.set(file.identity, this.#branches.at(-1));
    this.#active.push(file);
    const label = this.#label(name);
    let output = lineDirective(1, label);
    let copied = 0;
    for (const directive of certain ? directives.slice(1, -1) : directives) {
      const replacement = this.#replace(directive, text.slice(directive.start, directive.end), name, folder);
      if (replacement === undefined) continue;
      output += `${text.slice(copied, directive.start)}${replacement}\n${lineDirective(directive.nextLine, label)}`;
      copied = directive.end + 1;
      for (const branch of this.#branches) branch.renumbered = true;
    }
    this.#active.pop();
    return output + text.slice(copied);
  }

  /** Takes note of one directive. Gives the text to put in its place, or undefined to leave it as it is. */
  #replace(directive: Directive, written: string, name: string, folder: string | undefined): string | undefined {
    const { keyword, operand } = directive;
    if (/^(include_next|import|embed)$/.test(keyword)) this.#leaveToDriver(folder);
    if (keyword === "include") return this.#include(operand, name, folder);
    if (isOnce(directive)) return "";
    if (keyword === "define") this.#defined.add(macroOf(directive));
    if (keyword === "undef") this.#undefined.add(macroOf(directive));
    const ended = /^(el|endif)/.test(keyword) ? this.#branches.pop() : undefined;
    if (ended !== undefined) ended.open = false;
    if (/^(el|if)/.test(keyword)) this.#branches.push({ open: true, renumbered: false });
    const answered = operand.includes("__has_") ? this.#answerTests(operand, folder) : operand;
    if (answered !== operand) return `#${keyword} ${answered}`;
    return ended?.renumbered ? written : undefined;
  }

  /** Puts 1 for each `__has_include` of a file that is found. For the others, the driver's answer is right. */
  #answerTests(operand: string, folder: string | undefined): string {
    return operand.replace(FILE_TEST, (test, kind: string, header: string | undefined) => {
      if (kind === "include" && header !== undefined) return this.#find(header, folder) === undefined ? test : "1";
      this.#leaveToDriver(folder);
      return test;
    });
  }

  #leaveToDriver(folder: string | undefined): void {
    this.complete = false;
    this.askingFolders.add(folder);
  }

  #include(operand: string, from: string, folder: string | undefined): string | undefined {
    const search = `${folder}\0${operand}`;
    if (!this.#found.has(search)) this.#found.set(search, this.#load(operand, folder));
    const found = this.#found.get(search);
    if (found === undefined) {
      this.complete = false;
      return undefined;
    }
    const [path, file] = found;
    const active = this.#active.some(({ identity }) => identity === file.identity);
    const seen = this.#includedIn.has(file.identity) && this.#includedIn.get(file.identity)?.open !== false;
    const guarded = file.once || (file.guard !== undefined && !this.#undefined.has(file.guard));
    if (guarded && (active || seen)) return "";
    if (active) {
      // Only the preprocessor knows where a cycle without guards ends.
      this.#leaveToDriver(folder);
      return `#include "${resolve(path)}"`;
    }
    if (this.#active.length > DEEPEST_NESTING) {
      throw failure("InvalidArgument", `Includes nest more than ${DEEPEST_NESTING} deep, at ${path} in ${from}.`);
    }
    this.#spend(file.text.length + path.length + from.length, path);
    // The blank line ends a last line that has no newline, or that ends in a backslash.
    const text = `${this.expand(file, path, dirname(path))}\n`;
    if (!file.once) return text;
    const guard = this.#onceGuards.get(file.identity) ?? `BUN_OPENCL_ONCE_${this.#onceGuards.size}`;
    this.#onceGuards.set(file.identity, guard);
    return `#ifndef ${guard}\n#define ${guard}\n${text}\n#endif`;
  }

  #find(operand: string, folder: string | undefined): string | undefined {
    const [, quoted, angled] = /^(?:"([^"]+)"|<([^>]+)>)/.exec(operand) ?? [];
    const name = quoted ?? angled;
    const folders = quoted === undefined ? this.#folders : [folder ?? [], this.#folders, "."].flat();
    const exists = (path: string): boolean => sizeOfFile(path) !== undefined;
    const inFolders = (file: string) => [...folders, ...this.#optionFolders].map((each) => join(each, file));
    const path = name === undefined ? undefined : (isAbsolute(name) ? [name] : inFolders(name)).find(exists);
    // A macro names the file, or it is an angled name in the working directory, where only some drivers look.
    if (path === undefined && (name === undefined || exists(name))) this.#leaveToDriver(folder);
    return path;
  }

  #load(operand: string, folder: string | undefined): [path: string, file: SourceFile] | undefined {
    const path = this.#find(operand, folder);
    if (path === undefined) return undefined;
    const identity = realpathSync(path);
    let file = this.#files.get(identity);
    if (file === undefined) {
      const size = sizeOfFile(path) ?? 0;
      if (size > this.#room) this.#spend(size, path);
      file = parseDirectives(readSource(path), identity);
      this.#files.set(identity, file);
    }
    return [path, file];
  }

  #spend(size: number, path: string): void {
    this.#room -= size;
    if (this.#room >= 0) return;
    const advice = "Give headers include guards, and pass large tables as arrays.";
    throw failure("InvalidArgument", `Includes add more than ${MOST_INCLUDED_MIB} MiB, at ${path}. ${advice}`);
  }
}

/** Undefined for anything but a regular file: reading a device or a pipe might never end. */
function sizeOfFile(path: string): number | undefined {
  try {
    const stats = statSync(path);
    return stats.isFile() ? stats.size : undefined;
  } catch {
    return undefined;
  }
}
