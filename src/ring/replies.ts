import type { Element } from "../compute/internal.ts";
import { NUMERIC_TYPES, type TypedArray } from "../layout/index.ts";

/** Replies that have left the mailbox, and that nobody has received yet. */
export class Replies {
  length = 0;
  readonly #element: Element;
  readonly #chunks: Uint8Array[] = [];
  /** Into the oldest chunk. */
  #byteOffset = 0;

  constructor(element: Element) {
    this.#element = element;
  }

  add(bytes: Uint8Array): void {
    this.#chunks.push(bytes);
    this.length += bytes.length / this.#element.byteSize;
  }

  /** The oldest, as a number, a bigint, a tuple or an object. */
  takeOne(): unknown {
    const { byteSize, name } = this.#element;
    const chunk = this.#chunks[0] as Uint8Array;
    const contents = this.#decode(chunk, this.#byteOffset, byteSize) as TypedArray;
    this.length--;
    this.#byteOffset = (this.#byteOffset + byteSize) % chunk.length;
    if (this.#byteOffset === 0) this.#chunks.shift();
    const width = NUMERIC_TYPES.get(name)?.width ?? 1;
    return width === 1 ? contents[0] : Array.from({ length: width }, (_, lane) => contents[lane]);
  }

  /** All, as reading a device array gives them. */
  takeAll(): unknown {
    const chunks = this.#chunks.splice(0);
    if (this.#byteOffset > 0) chunks[0] = (chunks[0] as Uint8Array).slice(this.#byteOffset);
    const whole = chunks.length === 1 ? (chunks[0] as Uint8Array) : Bun.concatArrayBuffers(chunks, Infinity, true);
    this.length = 0;
    this.#byteOffset = 0;
    return this.#decode(whole, 0, whole.length);
  }

  #decode({ buffer }: Uint8Array, byteOffset: number, byteSize: number): unknown {
    const { storage } = this.#element;
    return this.#element.decode(new storage.array(buffer, byteOffset, byteSize / storage.byteSize));
  }
}
