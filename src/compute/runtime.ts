import { checkKeys, flag, integer, text } from "../check.ts";
import { aliasOf, computeCapability, createHostBuffer, hasHostBuffers, hostQueue, quirksOf } from "../core/internal.ts";
import { isDebugging } from "../debugging.ts";
import { failure } from "../errors.ts";
import {
  type Context,
  createContext,
  createQueue,
  type Device,
  type DeviceInfo,
  deviceInfo,
  finish,
  type Handle,
  type Queue,
  type Result,
  unwrap,
  type WaitOptions,
} from "../index.ts";
import { Memo } from "../memo.ts";
import { type Target, targetFor } from "../plan/index.ts";
import { Ambient } from "./ambient.ts";
import { GeneratedPrograms } from "./execute/programs.ts";
import type { HostBufferMaker } from "./execute/readback.ts";
import { Scheduler } from "./execute/scheduler.ts";
import { States, Tables } from "./execute/tables.ts";
import { Faults } from "./faults.ts";
import { type HazardTracker, IN_ORDER, OutOfOrderHazards } from "./hazards.ts";
import { Pool, type PoolOptions } from "./memory/pool.ts";
import type { Scope } from "./memory/scope.ts";
import { Profiler } from "./profile.ts";
import { type CacheOptions, DEFAULT_CACHE_BYTES, DiskCache, defaultCacheDirectory } from "./program/disk-cache.ts";

/** How an opened device works. */
export interface DeviceOptions {
  /** Record every command's device time, for `profile()`. */
  readonly profiling?: boolean;
  /** Let commands that touch different arrays overlap. Results stay those of the order of the calls. */
  readonly outOfOrder?: boolean;
  /** Compiler options for every build, before the build's own. */
  readonly buildOptions?: string;
  /** `false` turns the disk cache off. */
  readonly cache?: boolean | CacheOptions;
  /** `false` gives each array a buffer of its exact size, which is freed with it. */
  readonly pool?: boolean | PoolOptions;
}

export const DEVICE_OPTION_KEYS = ["profiling", "outOfOrder", "buildOptions", "cache", "pool"] as const;

function openCache(options: boolean | CacheOptions = true): DiskCache | undefined {
  if (options === false) return undefined;
  const { directory, byteLimit = DEFAULT_CACHE_BYTES } =
    options === true ? {} : checkKeys("cache", options, ["directory", "byteLimit"]);
  const folder =
    directory === undefined ? defaultCacheDirectory(process.platform, process.env) : text("cache.directory", directory);
  return new DiskCache(folder || ".", integer("cache.byteLimit", byteLimit));
}

type Releasable = Pick<Handle, "released" | typeof Symbol.dispose>;

/** What an opened device shares with its arrays, images and kernels, and keeps from its users. */
export class Runtime {
  readonly device: Device;
  readonly info: DeviceInfo;
  readonly context: Context;
  /** The package's own handle. Any use of the users' one first has the waiting calls enqueued. */
  readonly queue: Queue;
  readonly pool: Pool;
  readonly hazards: HazardTracker;
  readonly cache: DiskCache | undefined;
  readonly profiler: Profiler | undefined;
  readonly buildOptions: string;
  readonly faults: Faults = new Faults(this);
  readonly programs: GeneratedPrograms = new GeneratedPrograms(this);
  /** What has been planned, for calls and for windows of them. */
  readonly schedules: Memo<unknown> = new Memo(2 ** 17);
  readonly tables: Tables = new Tables();
  readonly states: States = new States(this);
  readonly scheduler: Scheduler;
  /** Tests change these two, to run a GPU's kernels on a CPU. */
  target: Target;
  hostBuffer: HostBufferMaker | undefined;
  /** The innermost `gpu.scope` around the code that is running. */
  readonly scope: Ambient<Scope> = new Ambient();
  closed = false;
  /** The caller gave up on some work, so closing does not wait for it either. */
  abandoned = false;
  /** Ends every wait on the device. A group fires it for a device that it gives up. */
  lifetime: AbortSignal | undefined;
  /** Weak, so that a forgotten object still reaches its finalizer. */
  #owned: WeakRef<Releasable>[] = [];
  #sweepAt = 64;

  constructor(device: Device, { profiling, outOfOrder, buildOptions = "", cache, pool = true }: DeviceOptions) {
    this.device = device;
    this.info = unwrap(deviceInfo(device));
    this.buildOptions = text("buildOptions", buildOptions);
    const diskCache = openCache(cache);
    // `bun-opencl debug` must see each source, and each array in a buffer of its exact size.
    this.cache = isDebugging() ? undefined : diskCache;
    const { byteLimit = this.info.globalMemSize } =
      typeof pool === "boolean" ? {} : checkKeys("pool", pool, ["byteLimit"]);
    integer("pool.byteLimit", byteLimit);
    using onFailure = new DisposableStack();
    this.context = onFailure.use(unwrap(createContext([device])));
    this.queue = aliasOf(unwrap(createQueue(this.context, device, { profiling, outOfOrder })));
    onFailure.move();
    this.scheduler = new Scheduler(this);
    this.target = targetFor(this, quirksOf(device).takesInlinePtx, computeCapability(device), process.platform);
    this.hostBuffer = this.target.ptx && hasHostBuffers(this.info) ? createHostBuffer : undefined;
    this.pool = new Pool(this.context, this.queue, this.info, pool !== false && !isDebugging(), byteLimit);
    this.hazards = outOfOrder ? new OutOfOrderHazards(this.queue) : IN_ORDER;
    const profiler = flag("profiling", profiling) ? new Profiler() : undefined;
    if (profiler) hostQueue(this.queue).observer = (name, event) => profiler.observe(name, event);
    this.profiler = profiler;
  }

  /** This runtime, which must still be open. */
  live(): this {
    if (!this.closed) return this;
    throw failure(
      "InvalidArgument",
      `The device ${this.info.name} has been disposed, with all that it made. Keep it open for as long as they are used.`,
    );
  }

  /** The handle in a Result, to be released with the runtime at the latest. */
  own<H extends Releasable>(result: Result<H>): H {
    const handle = unwrap(result);
    if (this.#owned.push(new WeakRef(handle)) >= this.#sweepAt) {
      this.#owned = this.#owned.filter((reference) => reference.deref()?.released === false);
      this.#sweepAt = 64 + 2 * this.#owned.length;
    }
    return handle;
  }

  /** The innermost scope that has not ended. Work that a scope started may go on after it. */
  get openScope(): Scope | undefined {
    let scope = this.scope.current;
    while (scope?.hasEnded) scope = scope.parent;
    return scope;
  }

  /** The options of a wait, with the runtime's lifetime in their signal. */
  waitOptions(options: WaitOptions): WaitOptions {
    const { signal } = checkKeys("options", options, ["signal"]);
    if (signal === undefined) return { signal: this.lifetime };
    return {
      signal: this.lifetime && signal instanceof AbortSignal ? AbortSignal.any([signal, this.lifetime]) : signal,
    };
  }

  /** Throws the error of a wait, if it has one. */
  settle(result: Result<void>): void {
    if (!result.ok && result.error.kind === "Aborted") this.abandoned = true;
    unwrap(result);
  }

  close(): void {
    if (this.closed) return;
    // Or a script would end before its last kernel has printed.
    if (!this.abandoned) this.scheduler.runAll();
    this.closed = true;
    if (!this.abandoned) finish(this.queue);
    for (const reference of this.#owned.splice(0)) reference.deref()?.[Symbol.dispose]();
    this.hazards.clear();
    this.profiler?.clear();
    this.pool.clear();
    this.queue[Symbol.dispose]();
    this.context[Symbol.dispose]();
  }
}
