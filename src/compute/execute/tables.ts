// Memory that schedules keep from one run to the next. It is no array, so no `gpu.scope` takes it, making it does not
// wait for the queue, and it ends with the device.

import { type Buffer, createBufferFrom } from "../../index.ts";
import type { Runtime } from "../runtime.ts";

const MOST_TABLES = 256;
const MOST_BYTES = 2 ** 28;

/** Constants, by a key that says all that they depend on. */
export class Tables {
  readonly #mostBytes: number;
  /** From the one used longest ago. */
  readonly #tables = new Map<string, Buffer>();
  #byteSize = 0;

  constructor(mostBytes: number = MOST_BYTES) {
    this.#mostBytes = mostBytes;
  }

  /** The table stays usable until `trim`. */
  get(key: string, make: () => Buffer): Buffer {
    const table = this.#tables.get(key) ?? make();
    if (!this.#tables.delete(key)) this.#byteSize += table.size;
    this.#tables.set(key, table);
    return table;
  }

  /** Releases the oldest tables until the rest are within the bounds. Queued kernels keep those that they read. */
  trim(): void {
    while (this.#tables.size > MOST_TABLES || this.#byteSize > this.#mostBytes) {
      const [key, table] = this.#tables.entries().next().value as [string, Buffer];
      this.#tables.delete(key);
      this.#byteSize -= table.size;
      table[Symbol.dispose]();
    }
  }
}

interface State {
  readonly buffer: Buffer;
  epoch: number;
}

const EPOCHS = 2 ** 32;

/** The memory of `state` steps. Clearing it for each launch would take NVIDIA a second command. */
export class States {
  readonly #runtime: Runtime;
  readonly #states = new Map<string, State>();

  constructor(runtime: Runtime) {
    this.#runtime = runtime;
  }

  next(name: string, byteSize: number, epochStep = 0): State {
    let state = this.#states.get(name);
    if (state === undefined || state.buffer.size < byteSize || state.epoch + epochStep >= EPOCHS) {
      state?.buffer[Symbol.dispose]();
      this.#states.delete(name);
      const zeros = new Uint8Array(2 ** Math.ceil(Math.log2(byteSize)));
      state = { buffer: this.#runtime.own(createBufferFrom(this.#runtime.context, zeros)), epoch: 0 };
      this.#states.set(name, state);
    }
    state.epoch += epochStep;
    return state;
  }
}
