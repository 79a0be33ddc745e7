import { integer } from "../../check.ts";
import { mapUntilForgotten } from "../../core/internal.ts";
import {
  type Buffer,
  type Context,
  createBuffer,
  ok,
  type Queue,
  releaseBuffer,
  type TypedArray,
  unwrap,
} from "../../index.ts";
import { type ElementType, MAX_VIEW_BYTES, type Scalar } from "../../layout/index.ts";
import { attempt } from "../../result.ts";
import type { Runtime } from "../runtime.ts";
import type { Element, ViewOf } from "./element.ts";

/** A driver may find that it has no room only when the buffer is mapped. */
function pinned(context: Context, queue: Queue, byteSize: number, scalar: Scalar): [Buffer, TypedArray] {
  using onFailure = new DisposableStack();
  const buffer = onFailure.use(unwrap(createBuffer(context, byteSize, { pinned: true })));
  const view = mapUntilForgotten(queue, buffer, scalar);
  onFailure.move();
  return [buffer, view];
}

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
    const { context, queue, pool } = runtime;
    const [buffer, view] = unwrap(
      pool.withRoom(() => attempt(() => pinned(context, queue, byteSize || storage.byteSize, storage))),
    );
    this.buffer = runtime.own(ok(buffer));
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
