// The programs that the package writes itself, such as the algorithms' kernels. Each is built once for an opened
// device and kept by its source. A user's own programs are not here: they last until the user disposes them.

import { isOpenCLError } from "../../errors.ts";
import { NO_WARNINGS } from "../../layout/index.ts";
import { remember } from "../../memo.ts";
import type { GroupLimits } from "../../plan/index.ts";
import { compile, compileAsync } from "../compile.ts";
import type { CompiledProgram } from "../program/program.ts";
import type { Runtime } from "../runtime.ts";

const MOST_PROGRAMS = 256;

interface Entry {
  readonly source: string;
  readonly program: CompiledProgram;
  lastUse: number;
}

/** A driver may also blame its assembler's refusal on a status that does not say so, such as CL_INVALID_BINARY. */
function isBuildError(error: unknown): boolean {
  if (!isOpenCLError(error)) return false;
  return error.kind === "BuildError" || (error.kind === "OpenCLError" && error.call === "clBuildProgram");
}

export class GeneratedPrograms {
  /** Whoever keeps a program must get it again when this has changed. */
  evictions = 0;
  readonly #runtime: Runtime;
  readonly #capacity: number;
  readonly #entries = new Map<string, Entry>();
  readonly #building = new Map<string, Promise<void>>();
  readonly #failures = new Map<string, unknown>();
  readonly #groupLimits = new Map<string, number>();
  #uses = 0;

  constructor(runtime: Runtime, capacity: number = MOST_PROGRAMS) {
    this.#capacity = capacity;
    this.#runtime = runtime;
  }

  get groupLimits(): GroupLimits {
    return this.#groupLimits;
  }

  /** Whether `get` would answer without building. */
  knows(source: string): boolean {
    return this.#entries.has(source) || this.#failures.has(source);
  }

  get(source: string): Entry {
    if (this.#failures.has(source)) throw this.#failures.get(source);
    try {
      const entry = this.#entries.get(source) ?? this.#keep(source, compile(this.#runtime, NO_WARNINGS + source));
      this.noteUse(entry);
      return entry;
    } catch (error) {
      this.#noteFailure(source, error);
      throw error;
    }
  }

  noteUse(entry: Entry): void {
    entry.lastUse = this.#uses++;
  }

  /** Builds a source if need be, and gives what `groupLimits` then says of it. */
  groupLimit(source: string, group: number): number | undefined {
    try {
      const limit = Math.min(...Object.values(this.get(source).program.kernels).map((each) => each.maxWorkGroupSize));
      if (limit < group) this.#groupLimits.set(source, limit);
    } catch (error) {
      if (!isBuildError(error)) throw error;
    }
    return this.#groupLimits.get(source);
  }

  buildOf(source: string): Promise<void> | undefined {
    return this.#building.get(source);
  }

  /** Builds a source on another thread. If that fails, `get` says why. */
  prefetch(source: string): Promise<void> {
    return remember(this.#building, source, async () => {
      try {
        const program = await compileAsync(this.#runtime, NO_WARNINGS + source);
        // A call that could not wait may have built it meanwhile.
        if (this.#entries.has(source)) program.dispose();
        else this.#keep(source, program);
      } catch (error) {
        this.#noteFailure(source, error);
      }
      this.#building.delete(source);
    });
  }

  #noteFailure(source: string, error: unknown): void {
    if (!isBuildError(error)) return;
    if (this.#failures.size >= this.#capacity) {
      for (const failed of this.#failures.keys()) this.#groupLimits.delete(failed);
      this.#failures.clear();
    }
    this.#failures.set(source, error);
    this.#groupLimits.set(source, 0);
  }

  #keep(source: string, program: CompiledProgram): Entry {
    if (this.#entries.size >= this.#capacity) {
      const [oldest, entry] = this.#entries.entries().reduce((a, b) => (a[1].lastUse < b[1].lastUse ? a : b));
      this.#entries.delete(oldest);
      this.evictions++;
      entry.program.dispose();
    }
    const entry = { source, program, lastUse: this.#uses++ };
    this.#entries.set(source, entry);
    return entry;
  }
}
