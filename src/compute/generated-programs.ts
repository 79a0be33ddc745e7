// The programs that the package writes itself, such as the algorithms' kernels. Each is built once for an opened
// device and kept by its source. A user's own programs are not here: they last until the user disposes them.

import { failure, isOpenCLError } from "../errors.ts";
import { NO_WARNINGS } from "../layout/index.ts";
import { remember } from "../memo.ts";
import { Ambient } from "./ambient.ts";
import { compile, compileAsync } from "./compile.ts";
import type { CompiledProgram } from "./program/program.ts";
import type { Runtime } from "./runtime.ts";

const MOST_PROGRAMS = 256;

const POSTPONED = "This call needs a program that is being built. prepare will run the work again.";

/** Whether this is the error with which `prepare` stops its work. */
export function isPostponement(error: unknown): boolean {
  return isOpenCLError(error) && error.message === POSTPONED;
}

interface Entry {
  readonly program: CompiledProgram;
  lastUse: number;
}

/** One run of the work that `prepare` was given. */
interface Attempt {
  /** The builds that it found missing. */
  readonly builds: Promise<void>[];
  isOver: boolean;
}

export class GeneratedPrograms {
  readonly #runtime: Runtime;
  readonly #capacity: number;
  readonly #entries = new Map<string, Entry>();
  readonly #building = new Map<string, Promise<void>>();
  /** Why a build on another thread failed, for the call that needed it to throw when it comes round again. */
  readonly #failures = new Map<string, unknown>();
  readonly #attempt = new Ambient<Attempt>();
  #uses = 0;

  constructor(runtime: Runtime, capacity: number = MOST_PROGRAMS) {
    this.#capacity = capacity;
    this.#runtime = runtime;
  }

  /** The program stays usable at least until the next call, which may dispose the one used longest ago. */
  get(source: string): CompiledProgram {
    const entry = this.#entries.get(source) ?? this.#build(source);
    entry.lastUse = this.#uses++;
    return entry.program;
  }

  /** Runs `work`. When it needs a program that is not built, it is stopped, and run again once that is there. */
  async prepare<T>(work: () => T): Promise<Awaited<T>> {
    for (let builds = 0; builds <= this.#capacity; ) {
      const attempt: Attempt = { builds: [], isOver: false };
      const [outcome] = await Promise.allSettled([this.#attempt.run(attempt, async () => work())]);
      attempt.isOver = true;
      // The work may have caught the error that stopped it, so only the list tells.
      if (attempt.builds.length === 0) {
        if (outcome.status === "rejected") throw outcome.reason;
        return outcome.value as Awaited<T>;
      }
      builds += (await Promise.all(attempt.builds)).length;
    }
    const problem = `The work given to prepare needs more than ${this.#capacity} programs, or a new one on every run`;
    throw failure("InvalidArgument", `${problem}. Pass values that change as inputs, and not inside an expression.`);
  }

  #build(source: string): Entry {
    const attempt = this.#attempt.current;
    if (attempt === undefined || attempt.isOver)
      return this.#keep(source, compile(this.#runtime, NO_WARNINGS + source));
    if (this.#failures.has(source)) throw this.#failures.get(source);
    attempt.builds.push(remember(this.#building, source, () => this.#buildAsync(source)));
    throw failure("Aborted", POSTPONED);
  }

  async #buildAsync(source: string): Promise<void> {
    try {
      const program = await compileAsync(this.#runtime, NO_WARNINGS + source);
      // A call outside prepare may have built it meanwhile.
      if (this.#entries.has(source)) program.dispose();
      else this.#keep(source, program);
    } catch (error) {
      if (this.#failures.size >= this.#capacity) this.#failures.clear();
      this.#failures.set(source, error);
    }
    this.#building.delete(source);
  }

  #keep(source: string, program: CompiledProgram): Entry {
    if (this.#entries.size >= this.#capacity) {
      const [oldest, entry] = this.#entries.entries().reduce((a, b) => (a[1].lastUse < b[1].lastUse ? a : b));
      this.#entries.delete(oldest);
      entry.program.dispose();
    }
    const entry = { program, lastUse: this.#uses++ };
    this.#entries.set(source, entry);
    return entry;
  }
}
