// Keeps a device's tables from one call to the next. They are buffers of the runtime and not arrays, so no `gpu.scope`
// takes them, making one does not wait for the queue, and they end with the device.

import type { ComputeDevice } from "../../compute/index.ts";
import { type Runtime, runtimeOf } from "../../compute/internal.ts";
import { type Buffer, createBuffer, createBufferFrom, type TypedArray } from "../../index.ts";
import { remember } from "../../memo.ts";

const MOST_TABLES = 256;
const MOST_BYTES = 2 ** 28;

interface Table {
  readonly buffer: Buffer;
  readonly byteSize: number;
}

export class TableCache {
  readonly #runtime: Runtime;
  readonly #mostBytes: number;
  /** From the one used longest ago. */
  readonly #tables = new Map<string, Table>();
  #byteSize = 0;

  constructor(runtime: Runtime, mostBytes: number = MOST_BYTES) {
    this.#mostBytes = mostBytes;
    this.#runtime = runtime;
  }

  /** A table that the host works out. It stays usable until `trim`. */
  uploaded(key: string, contents: () => TypedArray): Buffer {
    return this.#use(key, () => {
      const data = contents();
      const buffer = this.#runtime.own(createBufferFrom(this.#runtime.context, data, "readOnly"));
      return { buffer, byteSize: data.byteLength };
    });
  }

  /** A table that kernels write. It is not kept if `fill` throws. */
  computed(key: string, byteSize: number, fill: (table: Buffer) => void): Buffer {
    return this.#use(key, () => {
      using onFailure = new DisposableStack();
      const buffer = onFailure.use(this.#runtime.own(createBuffer(this.#runtime.context, byteSize)));
      fill(buffer);
      onFailure.move();
      return { buffer, byteSize };
    });
  }

  /** Releases the oldest tables until the rest are within the bounds. Queued kernels keep those that they read. */
  trim(): void {
    for (const [key, table] of this.#tables) {
      if (this.#tables.size <= MOST_TABLES && this.#byteSize <= this.#mostBytes) return;
      this.#tables.delete(key);
      this.#byteSize -= table.byteSize;
      table.buffer[Symbol.dispose]();
    }
  }

  #use(key: string, make: () => Table): Buffer {
    const table = this.#tables.get(key) ?? make();
    if (!this.#tables.delete(key)) this.#byteSize += table.byteSize;
    this.#tables.set(key, table);
    return table.buffer;
  }
}

const caches = new WeakMap<ComputeDevice, TableCache>();

export function tablesOf(gpu: ComputeDevice): TableCache {
  return remember(caches, gpu, () => new TableCache(runtimeOf(gpu)));
}
