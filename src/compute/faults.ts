// A kernel cannot throw. One that checks its indices skips a stray access and notes it in a small record on the
// device (codegen/faults.cl). The next wait fetches the record, and throws on the kernel's behalf.

import type { Site } from "../codegen/index.ts";
import { failure, type OpenCLError } from "../errors.ts";
import { type Buffer, createBufferFrom, fillBuffer, readBuffer, readBufferAsync } from "../index.ts";
import { remember } from "../memo.ts";
import type { Runtime } from "./runtime.ts";

const RECORD_LONGS = 3;

export class Faults {
  readonly #runtime: Runtime;
  /** A site is an array that a kernel indexes. These name them in errors. */
  readonly #sites: Site[] = [];
  readonly #firstSites = new Map<string, number>();
  #record: Buffer | undefined;
  /** A checked kernel was launched since the record was last fetched. Until then, waits cost nothing extra. */
  #isArmed = false;

  constructor(runtime: Runtime) {
    this.#runtime = runtime;
  }

  /** Numbers a kernel's sites, such as "x in the kernel blur", and gives the number of the first. */
  sites(descriptions: readonly Site[]): number {
    const add = () => this.#sites.push(...descriptions) - descriptions.length;
    return remember(this.#firstSites, JSON.stringify(descriptions), add);
  }

  /** The record, for a launch that is about to be made. */
  arm(): Buffer {
    const runtime = this.#runtime;
    this.#isArmed = true;
    this.#record ??= runtime.live().own(createBufferFrom(runtime.context, new BigInt64Array(RECORD_LONGS)));
    return this.#record;
  }

  /** Makes `wait` throw for the launches so far. The record is fetched behind them, beside what it waits for. */
  after<T>(wait: () => Promise<T>): Promise<T> {
    const record = this.#record;
    if (!this.#isArmed || record === undefined) return wait();
    const { hazards, queue, lifetime } = this.#runtime.live();
    const found = new BigInt64Array(RECORD_LONGS);
    const fetched = hazards.start({ reads: [record] }, ({ waitFor }) =>
      readBufferAsync(queue, record, found, { waitFor, signal: lifetime }),
    );
    this.#isArmed = false;
    const checked = async (): Promise<T> => {
      try {
        const value = await wait();
        this.#runtime.settle(await fetched);
        return value;
      } catch (error) {
        // This wait has an error of its own, so a fault is left for the next.
        this.#isArmed = true;
        throw error;
      }
    };
    return checked().then((value) => {
      this.#throwIfSet(record, found);
      return value;
    });
  }

  /** Throws for the launches so far, and blocks to find out. */
  checkSync(): void {
    const record = this.#record;
    if (!this.#isArmed || record === undefined) return;
    const { hazards, queue } = this.#runtime;
    const found = new BigInt64Array(RECORD_LONGS);
    hazards.run({ reads: [record] }, (options) => readBuffer(queue, record, found, options));
    this.#isArmed = false;
    this.#throwIfSet(record, found);
  }

  #throwIfSet(record: Buffer, [site = 0n, index, length]: BigInt64Array): void {
    if (site === 0n) return;
    const { hazards, queue, closed } = this.#runtime;
    if (!closed) hazards.run({ writes: [record] }, (options) => fillBuffer(queue, record, new Uint32Array(1), options));
    throw faultError(this.#sites[Number(site) - 1] as Site, index, length);
  }
}

export function faultError(site: Site, index: unknown, length: unknown): OpenCLError {
  if ("message" in site) return failure("InvalidArgument", site.message);
  const problem = `The index ${index} is out of range for ${site.array}, whose length is ${length}`;
  return failure("InvalidArgument", `${problem}. That access was skipped; correct the index, or check it first.`);
}
