// A kernel cannot throw. One that fails a check notes that in its own slot of a record on the device
// (codegen/faults.cl). The host marks what each checked launch writes with a *taint*, and hands taints on to all that
// is calculated from those arrays. A read of a tainted array fetches the slots, and throws on the kernel's behalf.

import type { Site } from "../codegen/index.ts";
import { failure, type OpenCLError } from "../errors.ts";
import { type Buffer, createBufferFrom, fillBuffer, readBuffer, readBufferAsync, type TypedArray } from "../index.ts";
import { byteRange, isContiguous, rowMajorView, sameView, type View, viewsOverlap } from "../layout/index.ts";
import { remember } from "../memo.ts";
import { DeviceArray, leaseOf, viewOf } from "./memory/array.ts";
import type { Runtime } from "./runtime.ts";

/** As in faults.cl. Slot 0 is for launches whose faults are known already, and is never read. */
const [SLOT_LONGS, SLOTS, SITES_PER_SLOT] = [3, 8192, 2 ** 17];
const SLOT_BYTES = 8 * SLOT_LONGS;
/** An array that was written in more pieces has the oldest taken as one. */
const MOST_MARKS = 256;

const NONE: readonly never[] = [];

/** Stands for a launch's checks, for those of the launches that its inputs came from, or for both. */
export class Taint {
  parents: readonly Taint[] = NONE;
  /** Unset until the slots have been fetched. */
  isFaulty: boolean | undefined;
  /** Its own, or else the first of its parents'. */
  error: unknown;
  isReported = false;
  readonly slot: number;
  readonly sites: readonly Site[];

  constructor(slot = 0, sites: readonly Site[] = NONE) {
    this.slot = slot;
    this.sites = sites;
  }

  /** The launch's argument `site`. */
  get firstSite(): number {
    return this.slot * SITES_PER_SLOT;
  }
}

export interface Mark {
  readonly view: View;
  readonly range: readonly [start: number, end: number];
  taint: Taint;
}

/** An array or an image. */
type Memory = object | undefined;

const WHOLE = rowMajorView([1], 1);
const images = new WeakMap<object, { marks?: Mark[] | undefined }>();

const holderOf = (memory: object): { marks?: Mark[] | undefined } =>
  memory instanceof DeviceArray ? leaseOf(memory) : remember(images, memory, () => ({}));
const partOf = (memory: object): View => (memory instanceof DeviceArray ? viewOf(memory) : WHOLE);

export class Faults {
  /** Until this is set, no array has a taint that matters, and reads cost nothing extra. */
  isActive = false;
  readonly #runtime: Runtime;
  #record: Buffer | undefined;
  #lastSlot = 0;
  /** Each comes after its parents. */
  #unsettled: Taint[] = [];
  /** The faults that have not been thrown. */
  readonly #unreported = new Set<Taint>();
  #hasFoundAny = false;

  constructor(runtime: Runtime) {
    this.#runtime = runtime;
  }

  get record(): Buffer {
    const runtime = this.#runtime;
    this.#record ??= runtime.live().own(createBufferFrom(runtime.context, new BigInt64Array(SLOTS * SLOT_LONGS)));
    return this.#record;
  }

  /** Frees slots for so many launches. It blocks once in thousands of checked launches that nobody has waited for. */
  makeRoom(launches: number): void {
    if (this.#unsettled.length + launches >= SLOTS - 1) this.#settleSync();
  }

  /** The taint of a checked launch that is about to be made, after `makeRoom`. */
  check(sites: readonly Site[]): Taint {
    this.#lastSlot = (this.#lastSlot % (SLOTS - 1)) + 1;
    return this.#add(new Taint(this.#lastSlot, sites));
  }

  /** Notes that `writes` are overwritten with what comes from `reads`, and gives their taint. */
  trace(reads: readonly Memory[], writes: readonly Memory[], own?: Taint): Taint | undefined {
    if (!this.isActive) return undefined;
    const parents = this.#taintsOf(reads);
    const taint = own ?? (parents.length > 1 ? this.#add(new Taint()) : parents[0]);
    if (taint !== parents[0] && taint) taint.parents = parents;
    for (const memory of writes) if (memory) this.#mark(memory, taint, true);
    return taint;
  }

  /** Notes that some of an array may have been written, and none of it read. That makes up for faults already thrown. */
  traceSome(memory: object, taint: Taint | undefined): void {
    this.#mark(memory, taint, false);
  }

  /** Notes that a call has not run. */
  fail(error: unknown, writes: readonly Memory[]): Taint {
    const taint = Object.assign(new Taint(), { isFaulty: true, error });
    this.#unreported.add(taint);
    this.isActive = this.#hasFoundAny = true;
    for (const memory of writes) if (memory) this.#mark(memory, taint, true);
    return taint;
  }

  /** The taint of what a read of an array or an image would give now. */
  taintOf(memory: object): Taint | undefined {
    return this.isActive ? this.trace([memory], []) : undefined;
  }

  /** Makes `wait` throw for a taint. The slots are fetched beside what it waits for. `into` is wiped if it throws. */
  guard<T>(taint: Taint | undefined, wait: () => Promise<T>, into?: TypedArray): Promise<T> {
    if (taint === undefined) return wait();
    return this.#settled(wait).then((value) => {
      if (taint.isFaulty) throw this.report(taint, into);
      return value;
    });
  }

  /** Follows a blocking read. */
  guardSync(taint: Taint | undefined, into: TypedArray): void {
    if (taint !== undefined && taint.isFaulty === undefined) this.#settleSync();
    if (taint?.isFaulty) throw this.report(taint, into);
  }

  /** The error of a faulty taint, which is about to be thrown. */
  report(taint: Taint | undefined, into?: TypedArray): unknown {
    if (into) new Uint8Array(into.buffer, into.byteOffset, into.byteLength).fill(0);
    const sources = new Set(taint && [taint]);
    for (const each of sources) {
      this.#unreported.delete(each);
      for (const parent of each.parents) sources.add(parent);
      each.parents = [];
      each.isReported = true;
    }
    return taint?.error;
  }

  /** Makes `wait` throw for all the faults so far that no read has thrown. */
  async finish(wait: () => Promise<void>): Promise<void> {
    await this.#settled(wait);
    this.#throwUnreported();
  }

  finishSync(): void {
    this.#settleSync();
    this.#throwUnreported();
  }

  #throwUnreported(): void {
    const faults = [...this.#unreported];
    this.#unreported.clear();
    for (const fault of faults) fault.isReported = true;
    const errors = new Map(faults.map(({ error }) => [(error as Error).message, error as OpenCLError]));
    if (errors.size > 1)
      throw failure(
        "InvalidArgument",
        `There were ${faults.length} faults:\n${[...errors.keys()].slice(0, 16).join("\n")}`,
      );
    if (faults[0]) throw faults[0].error;
  }

  #add(taint: Taint): Taint {
    this.#unsettled.push(taint);
    this.isActive = true;
    return taint;
  }

  #taintsOf(reads: readonly Memory[]): Taint[] {
    const taints: Taint[] = [];
    for (const memory of reads) {
      const marks = memory && holderOf(memory).marks;
      if (!marks) continue;
      const view = partOf(memory);
      let range: Mark["range"] | undefined;
      for (const mark of marks) {
        if (mark.taint.isFaulty === false || taints.includes(mark.taint)) continue;
        range ??= mark.view === view ? mark.range : byteRange(view);
        const meets = Math.max(range[0], mark.range[0]) < Math.min(range[1], mark.range[1]);
        if (meets && (mark.view === view || viewsOverlap(mark.view, view))) taints.push(mark.taint);
      }
    }
    return taints;
  }

  #mark(memory: object, taint: Taint | undefined, overwrites: boolean): void {
    const holder = holderOf(memory);
    if (taint === undefined && holder.marks === undefined) return;
    const view = partOf(memory);
    const isSuperseded = ({ taint: old }: Mark) => overwrites || old.isReported || old.isFaulty === false;
    const same = holder.marks?.find((mark) => mark.view === view || sameView(mark.view, view));
    if (same && taint && same.taint !== taint)
      same.taint = isSuperseded(same) || taint.parents.includes(same.taint) ? taint : this.#union([same.taint, taint]);
    // A loop writes the same view each time.
    if (same && taint && holder.marks?.length === 1) return;

    const range = byteRange(view);
    const covers = (mark: Mark) =>
      mark === same || (range[0] <= mark.range[0] && mark.range[1] <= range[1] && isContiguous(view));
    const stays = (mark: Mark) =>
      (mark === same && taint) || (mark.taint.isFaulty !== false && !(isSuperseded(mark) && covers(mark)));
    const marks = holder.marks?.filter(stays) ?? [];
    if (taint && !same) marks.push({ view, range, taint });
    if (marks.length > MOST_MARKS) {
      const oldest = marks.splice(0, MOST_MARKS / 2);
      const [start, end] = [
        Math.min(...oldest.map(({ range }) => range[0])),
        Math.max(...oldest.map(({ range }) => range[1])),
      ];
      marks.unshift({
        view: rowMajorView([end - start], 1, start),
        range: [start, end],
        taint: this.#union(oldest.map(({ taint }) => taint)),
      });
    }
    holder.marks = marks.length > 0 ? marks : undefined;
  }

  #union(parents: readonly Taint[]): Taint {
    const union = this.#add(new Taint());
    union.parents = parents;
    return union;
  }

  /** The unsettled taints, and a place for the slots from `first` on that they have. */
  #toFetch(): [taints: Taint[], found: BigInt64Array, first: number] {
    const taints = this.#unsettled.slice();
    const slots = taints.flatMap(({ slot }) => slot || []);
    const [first, last] = slots.length > 0 ? [Math.min(...slots), Math.max(...slots)] : [1, 0];
    return [taints, new BigInt64Array((last - first + 1) * SLOT_LONGS), first];
  }

  async #settled<T>(wait: () => Promise<T>): Promise<T> {
    if (this.#unsettled.length === 0) return wait();
    const [taints, found, first] = this.#toFetch();
    const { record } = this;
    const { hazards, queue, lifetime } = this.#runtime;
    const fetched = hazards.start({ reads: [record] }, ({ waitFor }) =>
      readBufferAsync(queue, record, found, { offset: first * SLOT_LONGS, waitFor, signal: lifetime }),
    );
    const value = await wait();
    this.#runtime.settle(await fetched);
    this.#settle(taints, found, first);
    return value;
  }

  #settleSync(): void {
    if (this.#unsettled.length === 0) return;
    const [taints, found, first] = this.#toFetch();
    const { record } = this;
    const { hazards, queue } = this.#runtime;
    hazards.run({ reads: [record] }, (options) =>
      readBuffer(queue, record, found, { ...options, offset: first * SLOT_LONGS }),
    );
    this.#settle(taints, found, first);
  }

  #settle(taints: readonly Taint[], found: BigInt64Array, first: number): void {
    for (const taint of taints) {
      if (taint.isFaulty !== undefined) continue;
      const at = (taint.slot - first) * SLOT_LONGS;
      const site = taint.slot > 0 ? taint.sites[Number(found[at]) - 1] : undefined;
      const faulty = taint.parents.filter(({ isFaulty }) => isFaulty);
      taint.parents = faulty.filter(({ isReported }) => !isReported);
      // What a launch makes of a faulty input is not the cause, unless the caller knows of that already.
      taint.error =
        taint.parents[0]?.error ?? (site && faultError(site, found[at + 1], found[at + 2])) ?? faulty[0]?.error;
      taint.isFaulty = taint.error !== undefined;
      taint.isReported = !site && taint.parents.length === 0;
      if (site) this.#noteFound(taint);
    }
    this.#unsettled = this.#unsettled.filter(({ isFaulty }) => isFaulty === undefined);
    this.isActive = this.#hasFoundAny || this.#unsettled.length > 0;
  }

  #noteFound(taint: Taint): void {
    const { hazards, queue, closed } = this.#runtime;
    this.#hasFoundAny = true;
    this.#unreported.add(taint);
    if (closed) return;
    const [{ record }, range] = [this, { offset: (taint.slot * SLOT_BYTES) / 4, count: 1 }];
    hazards.run({ writes: [record] }, (options) =>
      fillBuffer(queue, record, new Uint32Array(1), { ...options, ...range }),
    );
  }
}

export function faultError(site: Site, index: unknown, length: unknown): OpenCLError {
  if ("message" in site) return failure("InvalidArgument", site.message);
  if ("explain" in site) return failure("InvalidArgument", site.explain(index as bigint, length as bigint));
  const problem = `The index ${index} is out of range for ${site.array}, whose length is ${length}`;
  return failure("InvalidArgument", `${problem}. That access was skipped; correct the index, or check it first.`);
}
