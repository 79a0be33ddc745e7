import { callable, checkKeys, integer } from "../../check.ts";
import { isOpenCLError, type OpenCLError } from "../../errors.ts";
import type { WaitOptions } from "../../index.ts";
import type { ComputeDevice } from "../device.ts";
import type { Member } from "./member.ts";
import { Pace } from "./pace.ts";

/** The part of a job that one device is given. */
export interface Chunk {
  readonly gpu: ComputeDevice;
  /** The items are `start` up to, and not including, `start + count`. */
  readonly start: number;
  readonly count: number;
  /** Fires when the chunk is given up. Pass it to a read into memory that outlives the chunk. */
  readonly signal: AbortSignal;
  /**
   * Ends the job early, as a search does that has found its answer. No further items are given out. This chunk and the
   * others that have begun still finish, so the results cover the items from 0 up to some point, without a gap.
   */
  stop(): void;
}

/** Options of `DeviceGroup.run`. */
export interface RunOptions extends WaitOptions {
  /** The number of items. What an item is, is up to the work. */
  readonly length: number;
  /** Every `start`, and every `count` but that of the range's last chunk, is a multiple of this. Default: 1. */
  readonly multipleOf?: number;
  /** The most items in a chunk, for work whose memory grows with them. */
  readonly maxCount?: number;
  /** A device that takes longer than this over one chunk counts as lost. */
  readonly timeoutMs?: number;
  /** Is called after each chunk, with the number of items that are done. */
  readonly onProgress?: (done: number, length: number) => void;
  /** With this, a device that fails is reported here and its chunk goes to the others. The last one fails the job. */
  readonly onDeviceError?: (error: OpenCLError, gpu: ComputeDevice) => void;
}

const RUN_KEYS = ["length", "multipleOf", "maxCount", "timeoutMs", "signal", "onProgress", "onDeviceError"] as const;

/** In units of `multipleOf` items. */
interface Span {
  first: number;
  size: number;
}

/** One range of work. A device has one chunk of it at a time, and gets the next when it is free. */
export class Job<T> {
  readonly #options: RunOptions;
  readonly #work: (chunk: Chunk) => T;
  readonly #unit: number;
  readonly #maxSize: number;
  /** The items that no device has had yet. */
  readonly #untouched: Span;
  /** Those, and the chunks of devices that failed. The last span is served first. */
  #pending: Span[];
  /** The job is over when this many items are done: all, unless it was stopped. */
  #end: number;
  readonly #paces = new Map<Member, Pace>();
  readonly #results: [start: number, value: Awaited<T>][] = [];
  readonly #outcome = Promise.withResolvers<Awaited<T>[]>();
  #done = 0;

  constructor(options: RunOptions, work: (chunk: Chunk) => T) {
    this.#options = { ...checkKeys("options", options, RUN_KEYS) };
    const { length, multipleOf = 1, maxCount = Number.MAX_SAFE_INTEGER, timeoutMs } = this.#options;
    this.#work = callable("work", work);
    this.#unit = integer("multipleOf", multipleOf, 1);
    this.#maxSize = Math.floor(integer("maxCount", maxCount, multipleOf) / multipleOf);
    this.#end = integer("length", length);
    this.#untouched = { first: 0, size: Math.ceil(length / multipleOf) };
    this.#pending = [this.#untouched];
    if (timeoutMs !== undefined) integer("timeoutMs", timeoutMs, 1);
    for (const name of ["onProgress", "onDeviceError"] as const) {
      if (options[name] !== undefined) callable(name, options[name]);
    }
  }

  /** `signal` must fire once the promise has rejected, to call off the other devices. */
  run(members: readonly Member[], signal: AbortSignal): Promise<Awaited<T>[]> {
    for (const member of members) this.#paces.set(member, new Pace());
    this.#dispatch(signal);
    return this.#outcome.promise;
  }

  #dispatch(signal: AbortSignal): void {
    if (this.#done === this.#end) {
      this.#outcome.resolve(this.#results.sort(([a], [b]) => a - b).map(([, value]) => value));
      return;
    }
    for (const [member, pace] of this.#paces) {
      const span = pace.busyWith === 0 ? this.#take(pace) : undefined;
      if (span === undefined) continue;
      pace.busyWith = span.size;
      this.#serve(member, pace, span, signal).catch((thrown) => {
        this.#paces.clear();
        this.#outcome.reject(thrown);
      });
    }
  }

  readonly #stop = (): void => {
    this.#end = Math.min(this.#end, this.#untouched.first * this.#unit);
    this.#pending = this.#pending.filter((span) => span !== this.#untouched);
  };

  #take(pace: Pace): Span | undefined {
    const span = this.#pending.at(-1);
    if (span === undefined) return undefined;
    const remaining = this.#pending.reduce((sum, { size }) => sum + size, 0);
    const others = [...this.#paces.values()].filter((other) => other !== pace);
    const size = Math.min(pace.next(remaining, others), span.size, this.#maxSize);
    if (size === 0) return undefined;
    span.first += size;
    span.size -= size;
    if (span.size === 0) this.#pending.pop();
    return { first: span.first - size, size };
  }

  async #serve(member: Member, pace: Pace, span: Span, cancel: AbortSignal): Promise<void> {
    const { length, timeoutMs, onProgress, onDeviceError } = this.#options;
    const { gpu } = member;
    const start = span.first * this.#unit;
    const count = Math.min(span.size * this.#unit, length - start);
    const work = this.#work;
    const task = async (signal: AbortSignal): Promise<Awaited<T>> => {
      const began = performance.now();
      const value = await work({ gpu, start, count, signal, stop: this.#stop });
      // Work that only enqueues would otherwise seem to take no time.
      await gpu.finish({ signal });
      pace.record(span.size, performance.now() - began);
      return value;
    };
    try {
      this.#results.push([start, await member.perform(task, cancel, { timeoutMs, waitsForEarlier: true })]);
    } catch (thrown) {
      this.#paces.delete(member);
      if (!onDeviceError || !isOpenCLError(thrown) || thrown.kind === "Aborted" || this.#paces.size === 0) throw thrown;
      onDeviceError(thrown, gpu);
      this.#pending.push(span);
      return this.#dispatch(cancel);
    }
    if (!this.#paces.has(member)) return;
    pace.busyWith = 0;
    this.#done += count;
    onProgress?.(this.#done, length);
    this.#dispatch(cancel);
  }
}
