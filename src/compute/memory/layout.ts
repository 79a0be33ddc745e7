// Every call looks its schedule up by the layouts of its arrays. So equal layouts are one object, which is compared at once.

import { lengthOf, rowMajorView, type Shape, typeKey, type View } from "../../layout/index.ts";
import type { Key } from "../../memo.ts";
import type { Runtime } from "../runtime.ts";
import type { Element } from "./element.ts";

/** An array's type, shape and strides. After the schedules have been forgotten, an equal one is another object. */
export interface Layout {
  /** From byte 0. */
  readonly view: View;
  readonly length: number;
}

function keyOf({ schedules }: Runtime, { type }: Element, shape: Shape): Key<Layout> {
  return schedules.key().and(typeKey(type)).andEach(shape) as Key<Layout>;
}

export function rowMajorLayout(runtime: Runtime, element: Element, shape: Shape): Layout {
  const key = keyOf(runtime, element, shape);
  key.value ??= { view: rowMajorView(shape, element.byteSize), length: lengthOf(shape) };
  return key.value;
}

export function stridedLayout(runtime: Runtime, element: Element, view: View): Layout {
  const key = keyOf(runtime, element, view.shape).andEach(view.strides);
  key.value ??= { view: { ...view, byteOffset: 0 }, length: lengthOf(view.shape) };
  return key.value;
}
