// How the layers above hand an opened device their operations.

import type { Buffer } from "../index.ts";
import type { ElementType, Shape, TypedArray } from "../layout/index.ts";
import type { OperationKind } from "../plan/index.ts";
import { type ComputeDevice, runtimeOf } from "./device.ts";
import type { CallArguments } from "./execute/call.ts";
import { receiveValue } from "./execute/readback.ts";
import { type DeviceArray, pendingArray } from "./memory/array.ts";
import { elementOf } from "./memory/element.ts";

/** An array for an operation to write. Unlike `gpu.empty` it has no memory yet, so fusion can do without it. */
export function newArray<Type extends ElementType>(gpu: ComputeDevice, type: Type, shape: Shape): DeviceArray<Type> {
  return pendingArray(gpu, runtimeOf(gpu), elementOf(type), shape);
}

/** Runs an operation, at once or with the rest of its scope. The arguments must have been checked. */
export function submit<Attributes extends object>(
  gpu: ComputeDevice,
  kind: OperationKind<Attributes>,
  attributes: NoInfer<Attributes>,
  given: CallArguments,
): void {
  runtimeOf(gpu).scheduler.submit(kind, attributes, given);
}

/** `submit`, for an operation that hands the host a value. Its first two numbers are the arguments of deliver(). */
export function receive<Attributes extends object>(
  gpu: ComputeDevice,
  kind: OperationKind<Attributes>,
  attributes: NoInfer<Attributes>,
  given: CallArguments,
  { type, signal }: { readonly type: ElementType; readonly signal: AbortSignal | undefined },
): Promise<TypedArray> {
  const runtime = runtimeOf(gpu);
  const call = (slots: Buffer, slot: number) =>
    runtime.scheduler.submit(kind, attributes, { ...given, numbers: [slots, slot, ...(given.numbers ?? [])] });
  return receiveValue(runtime, type, call, signal);
}
