import { integer } from "../../check.ts";
import { disposeWithOldScript } from "../../hot-reload.ts";
import { type Buffer, createBuffer, mapBuffer, releaseBuffer, unwrap } from "../../index.ts";
import { type ElementType, MAX_VIEW_BYTES } from "../../layout/index.ts";
import type { Runtime } from "../runtime.ts";
import type { Element, ViewOf } from "./element.ts";

/** Pinned host memory, which moves to and from the device at bus speed. Disposing it detaches the view. */
export class HostArray<out Type extends ElementType = ElementType> implements Disposable {
  readonly type: Type;
  readonly length: number;
  /** Use it like any typed array, but do not transfer its `buffer`. */
  readonly view: ViewOf<Type>;
  /** The mapped core buffer. */
  readonly buffer: Buffer;

  constructor(runtime: Runtime, element: Element, length: number) {
    const byteSize = integer("length", length, 0, Math.floor(MAX_VIEW_BYTES / element.byteSize)) * element.byteSize;
    const { storage } = element;
    this.length = length;
    this.type = element.type as Type;
    using onFailure = new DisposableStack();
    this.buffer = onFailure.use(
      runtime.own(createBuffer(runtime.context, byteSize || storage.byteSize, { pinned: true })),
    );
    const { view } = unwrap(mapBuffer(runtime.queue, this.buffer, storage.name));
    onFailure.move();
    disposeWithOldScript(runtime, this.buffer);
    new Uint8Array(view.buffer).fill(0);
    this.view = (length > 0 ? view : view.subarray(0, 0)) as ViewOf<Type>;
  }

  dispose(): void {
    releaseBuffer(this.buffer);
  }

  [Symbol.dispose](): void {
    this.dispose();
  }
}
