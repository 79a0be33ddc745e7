// In JavaScript, two names for one object see each other's changes, and replacing an array's element leaves a name for
// the old one as it was. A device has only values in memory. So each such name is watched from where it is given to
// where it is last used, and the writes in between decide whether a copy or a reference behaves as JavaScript does.

import { remember } from "../../../memo.ts";
import type { Budget } from "../budget.ts";
import type { Step } from "../tree.ts";

/** What was written to something while a name for it was in use. */
export interface Writes {
  /** A part of it. */
  readonly isChanged: boolean;
  /** The whole of it, or of what holds it. */
  readonly isReplaced: boolean;
}

/** A memory or a variable, and the way to the part of it that is meant. */
export type Target = readonly [owner: object, path: readonly Step[]];

export interface Watch {
  readonly targets: Target[];
  /** Hears of the writes, once the whole function is known. */
  readonly settle: (writes: Writes) => void;
  readonly since: number;
  until: number;
}

/** Whether two steps from one place may lead to the same part. */
function mayMeet(a: Step, b: Step): boolean {
  if ("field" in a || "field" in b) return "field" in a && "field" in b && a.field === b.field;
  return a.index.op !== "constant" || b.index.op !== "constant" || a.index.value === b.index.value;
}

export class Aliases {
  readonly #budget: Budget;
  readonly #watches: Watch[] = [];
  readonly #writes = new Map<object, [time: number, path: readonly Step[]][]>();
  /** Each use so far, in order. */
  readonly #used: Watch[] = [];
  #now = 0;

  constructor(budget: Budget) {
    this.#budget = budget;
  }

  watch(targets: Target[], settle: Watch["settle"]): Watch {
    const watch = { targets, settle, since: ++this.#now, until: this.#now };
    this.#watches.push(watch);
    return watch;
  }

  noteUse(watch: Watch): void {
    watch.until = ++this.#now;
    this.#used.push(watch);
  }

  noteWrite(owner: object, path: readonly Step[] = []): void {
    remember(this.#writes, owner, () => []).push([++this.#now, path]);
  }

  /** A name from before a loop that is used in it is in use to its end, since the next turn needs it again. */
  inLoop<T>(translate: () => T): T {
    const [start, first] = [this.#now, this.#used.length];
    const loop = translate();
    for (const watch of new Set(this.#used.splice(first))) if (watch.since <= start) this.noteUse(watch);
    return loop;
  }

  settle(): void {
    for (const { targets, settle, since, until } of this.#watches) {
      const found = { isChanged: false, isReplaced: false };
      for (const [owner, named] of targets) {
        const writes = this.#writes.get(owner) ?? [];
        this.#budget.spend(writes.length / 8);
        for (const [time, path] of writes) {
          if (time < since || time > until || named.some((step, at) => path[at] && !mayMeet(step, path[at]))) continue;
          found[path.length > named.length ? "isChanged" : "isReplaced"] = true;
        }
      }
      settle(found);
    }
  }
}
