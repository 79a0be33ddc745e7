// Gathers Oclgrind's messages, one for each work-item that goes wrong, into distinct faults. A message looks like this:
//
//   Invalid write of size 4 at global memory address 0x2000000000010
//       Kernel: blur
//       Entity: Global(2,0,0) Local(0,0,0) Group(2,0,0)
//         store i32 1, i32 addrspace(1)* %arrayidx, align 4
//       At line 2 (column 12) of blur.cl:
//         (a line of the source)

import { RECORD_MARK } from "../../debugging.ts";
import { remember } from "../../memo.ts";
import type { Place, ReportedPlace } from "./places.ts";

export interface Fault {
  readonly message: string;
  /** Missing if no kernel was running. */
  readonly kernel: string | undefined;
  /** A data race has two, and a fault in a program without a source has none. */
  readonly places: readonly Place[];
  /** The global id of one work-item that met it. */
  readonly workItem: readonly number[] | undefined;
  count: number;
}

const PLACE = new RegExp(String.raw`^\tAt line (\d+) \(column (\d+)\) of (.*):\n\s*(?:${RECORD_MARK}(\w+))?`, "gm");

/** Oclgrind's second message about one stray access, where the array has a fixed size. */
const STATIC_INDEX = /^Index \(.*\) exceeds/;

export class FaultList {
  readonly #faults = new Map<string, Fault>();
  readonly #places = new Map<string, Place>();
  readonly #locate: (place: ReportedPlace) => Place;

  constructor(locate: (place: ReportedPlace) => Place) {
    this.#locate = locate;
  }

  add(text: string): void {
    const [heading = ""] = text.trim().split("\n\t", 1);
    if (heading === "") return;
    const message = heading.replace(/ at (\w+) memory address 0x\w+/, " in $1 memory").replace(/\s+/g, " ");
    const kernel = /^\tKernel: +(.*)/m.exec(text)?.[1];
    const found = new Set(Array.from(text.matchAll(PLACE), (match) => this.#place(match)));
    // The two sides of a race come in either order.
    const places = [...found].sort((a, b) => a.line - b.line || a.column - b.column);
    const key = JSON.stringify([message.replace(/^Index \(.*?\)/, "Index"), kernel, places]);
    const fault = this.#faults.get(key);
    if (fault) fault.count++;
    else {
      const workItem = /Global\((\d+,\d+,\d+)\)/.exec(text)?.[1]?.split(",").map(Number);
      this.#faults.set(key, { message, kernel, places, workItem, count: 1 });
    }
  }

  /** In the order in which they first happened. */
  distinct(): Fault[] {
    const faults = [...this.#faults.values()];
    const site = ({ kernel, places }: Fault) => JSON.stringify([kernel, places]);
    const strays = new Set(faults.filter(({ message }) => /^Invalid (read|write)/.test(message)).map(site));
    return faults.filter((fault) => !(STATIC_INDEX.test(fault.message) && strays.has(site(fault))));
  }

  #place([whole, line, column, file = "", record]: RegExpExecArray): Place {
    return remember(this.#places, whole, () =>
      this.#locate({ file, line: Number(line), column: Number(column), record }),
    );
  }
}
