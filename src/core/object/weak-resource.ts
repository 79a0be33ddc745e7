// The collector does not see device memory, and finalizers run only between turns of the event loop. So memory objects
// are listed weakly here. An allocation can then start a collection, and free at once what it found unreachable.

import type { DeviceFacts } from "../device/device-info.ts";
import type { Resource } from "./handle.ts";
import type { Native } from "./native.ts";

/** What the driver and the package keep for an object besides its contents, roughly. */
const OVERHEAD_BYTES = 2 ** 12;
/** Less garbage than this is not worth a collection. */
const LEAST_GROWTH_BYTES = 2 ** 28;

const unreleased = new Set<WeakResource>();
const forgotten = new FinalizationRegistry<WeakResource>((weak) => weak.finalize());
/** The weights of them all. */
let heldBytes = 0;
let lastCollection = { heldBytes: 0, heapBytes: 0 };

/** Is told when a resource ends. The driver's object is still there, so one that was forgotten can be taken over. */
export interface Heir {
  inherit(wasForgotten: boolean): void;
}

/** Stands for a resource without keeping it alive, and is its finalizer. */
export class WeakResource<R extends Resource = Resource> {
  readonly native: Native;
  heir: WeakRef<Heir> | undefined;
  readonly #resource: WeakRef<R>;
  #weight = 0;

  constructor(resource: R, byteSize: number) {
    this.native = resource.native;
    this.#resource = new WeakRef(resource);
    this.weigh(byteSize);
    unreleased.add(this);
    forgotten.register(resource, this, this);
  }

  deref(): R | undefined {
    return this.#resource.deref();
  }

  get released(): boolean {
    return this.deref()?.released ?? true;
  }

  /** Sets how much memory a collection would win, if it found the resource unreachable. */
  weigh(byteSize: number): void {
    const weight = byteSize && byteSize + OVERHEAD_BYTES;
    heldBytes += weight - this.#weight;
    this.#weight = weight;
  }

  /** Takes it off the list, and tells whether it was there. */
  end(wasForgotten: boolean): boolean {
    if (!unreleased.delete(this)) return false;
    forgotten.unregister(this);
    this.weigh(0);
    this.heir?.deref()?.inherit(wasForgotten);
    return true;
  }

  /** Only for a resource that has been collected. */
  finalize(): void {
    if (this.end(true)) this.native.drop();
  }

  /** Releases the resource, whether or not it has been collected. */
  release(): void {
    const resource = this.deref();
    if (resource) resource.handle[Symbol.dispose]();
    else if (this.end(false)) this.native.drop();
  }
}

/** Runs the collector, and frees the listed resources that nothing refers to. Gives their weight in bytes. */
export function collectForgotten(): number {
  const before = heldBytes;
  // A WeakRef keeps its target until the current job ends. `Bun.gc` lifts that, unlike the collections of bun:jsc.
  Bun.gc(true);
  for (const weak of unreleased) if (weak.deref() === undefined) weak.finalize();
  lastCollection = { heldBytes, heapBytes: process.memoryUsage().heapTotal };
  return before - heldBytes;
}

/**
 * Collects if memory has grown enough since the last time. Steps grow with the memory in use, so a program that forgets
 * nothing sees few collections, and shrink as the device fills. A large heap takes long to collect, so it lengthens them.
 */
export function collectIfDue({ globalMemSize, deviceType, hostUnifiedMemory }: DeviceFacts): number {
  const { heldBytes: kept, heapBytes } = lastCollection;
  const growth = heldBytes - kept;
  if (growth < Math.max(LEAST_GROWTH_BYTES, heapBytes)) return 0;
  // A device that shares the host's memory never says that it is full: the system ends the process.
  const tolerated = deviceType === "cpu" || hostUnifiedMemory ? kept / 2 : Math.max(kept / 2, globalMemSize / 16);
  return growth >= Math.min(tolerated, (globalMemSize - kept) / 4) ? collectForgotten() : 0;
}

/** Releases the listed resources, newest first. */
export function releaseListed(): void {
  for (const weak of [...unreleased].reverse()) weak.release();
}
