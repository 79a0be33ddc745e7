import { expectTypeOf } from "bun:test";
import type {
  Buffer,
  Context,
  Device,
  Event,
  Image,
  Kernel,
  OpenCLError,
  Platform,
  Queue,
  Result,
} from "../../src/index.ts";
import * as cl from "../../src/index.ts";

declare const platform: Platform;
declare const device: Device;
declare const context: Context;
declare const queue: Queue;
declare const buffer: Buffer;
declare const image: Image;
declare const kernel: Kernel;
declare const event: Event;
declare const error: OpenCLError;
declare const maybe: boolean;

const { unwrap } = cl;

// Each kind of handle is a type of its own, and nothing else passes for one.

// @ts-expect-error a context is no queue
cl.finish(context);
// @ts-expect-error a platform is no device, though both have an id
cl.deviceInfo(platform);
// @ts-expect-error an image is no buffer
cl.setArgBuffer(kernel, 0, image);
// @ts-expect-error a raw handle is a number
cl.releaseBuffer(buffer.handle);
// @ts-expect-error a copy is no handle
cl.releaseQueue({ ...queue });
// @ts-expect-error the DOM's Event is another thing
cl.wait([new globalThis.Event("load")]);
cl.migrateMemory(queue, [buffer, image]);
expectTypeOf(buffer).toExtend<Disposable>();
expectTypeOf([buffer.size, device.id, platform.id, queue.handle]).toEqualTypeOf<number[]>();

// `ok` narrows a Result, and `kind` narrows its error.

const made = cl.createBuffer(context, 4);
// @ts-expect-error it may have failed
made.value;
if (made.ok) expectTypeOf(made.value).toEqualTypeOf<Buffer>();
else expectTypeOf(made.error).toEqualTypeOf<OpenCLError>();

expectTypeOf(error).toExtend<Error>();
// @ts-expect-error only a BuildError has a log
error.log;
if (error.kind === "BuildError") expectTypeOf(error.log).toEqualTypeOf<string>();
if (error.kind === "OpenCLError") {
  expectTypeOf(error.code).toEqualTypeOf<number>();
  expectTypeOf([error.codeName, error.call]).toEqualTypeOf<string[]>();
}

// Only `event: true` gives an Event.

expectTypeOf(cl.enqueueKernel(queue, kernel, [1])).toEqualTypeOf<Result<undefined>>();
expectTypeOf(cl.enqueueKernel(queue, kernel, [1], [], { waitFor: [event] })).toEqualTypeOf<Result<undefined>>();
expectTypeOf(cl.enqueueKernel(queue, kernel, [1], [], { event: true })).toEqualTypeOf<Result<Event>>();
expectTypeOf(cl.writeBufferF32(queue, buffer, [1], { event: true })).toEqualTypeOf<Result<Event>>();
expectTypeOf(cl.copyBuffer(queue, buffer, buffer, { byteSize: 4, event: true })).toEqualTypeOf<Result<Event>>();
expectTypeOf(cl.enqueueMarker(queue, { event: maybe })).toEqualTypeOf<Result<Event | undefined>>();
expectTypeOf(cl.waitAsync([event])).toEqualTypeOf<Promise<Result<void>>>();

// Data has the type that was named.

expectTypeOf(unwrap(cl.readBufferF32(queue, buffer, 1))).toEqualTypeOf<Float32Array>();
expectTypeOf(unwrap(cl.readBufferI32(queue, buffer, 1))).toEqualTypeOf<Int32Array>();
expectTypeOf(unwrap(cl.mapBuffer(queue, buffer, "ulong")).view).toEqualTypeOf<BigUint64Array>();
// @ts-expect-error these are no floats
cl.writeBufferF32(queue, buffer, new Int32Array(1));

// Options are literals.

// @ts-expect-error it is "readOnly"
cl.createBuffer(context, 4, "read-only");
// @ts-expect-error it is "profiling"
cl.createQueue(context, device, { profile: true });
// @ts-expect-error there is no such order
cl.createImage(context, { format: { order: "cmyk", type: "float" }, width: 1 });

// Infos take their types from the tables. What came after OpenCL 1.2 may be absent.

const info = unwrap(cl.deviceInfo(device));
expectTypeOf(info.name).toEqualTypeOf<string>();
expectTypeOf(info.extensions).toEqualTypeOf<string[]>();
expectTypeOf(info.maxWorkItemSizes).toEqualTypeOf<number[]>();
expectTypeOf(info.deviceType).toEqualTypeOf<"cpu" | "gpu" | "accelerator" | "custom">();
expectTypeOf(info.svmCapabilities).toEqualTypeOf<("coarse" | "fine" | "system" | "atomics")[] | undefined>();
expectTypeOf(info.platform).toEqualTypeOf<Platform>();
// @ts-expect-error there is no such field
info.maxComputeUnit;
// @ts-expect-error an info is read-only
info.name = "";
expectTypeOf(unwrap(cl.queueInfo(queue)).context).toEqualTypeOf<Context>();
expectTypeOf(unwrap(cl.eventProfile(event)).start).toEqualTypeOf<bigint>();
expectTypeOf(unwrap(cl.eventInfo(event)).status).toEqualTypeOf<
  "queued" | "submitted" | "running" | "complete" | "failed"
>();
