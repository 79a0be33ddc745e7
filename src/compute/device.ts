import { callable, checkKeys, flag, noMore } from "../check.ts";
import { loadCompiler } from "../codegen/index.ts";
import { hostQueue, SELECTION_KEYS } from "../core/internal.ts";
import { failure, invalid } from "../errors.ts";
import {
  type Context,
  createSampler,
  type Device,
  type DeviceInfo,
  type DeviceSelection,
  finish,
  finishAsync,
  type ImageFormat,
  type Queue,
  type Sampler,
  type SamplerOptions,
  selectDevice,
  type TypedArray,
  unwrap,
  type WaitOptions,
} from "../index.ts";
import {
  checkShape,
  checkShapeFor,
  type ElementType,
  type InputOf,
  isScalar,
  isStruct,
  type Struct,
  scalarOfArray,
} from "../layout/index.ts";
import { compile, compileAsync, load } from "./compile.ts";
import type {
  FunctionKernel,
  FunctionKernelOptions,
  KernelFunction,
  KernelParameters,
} from "./function-kernel/types.ts";
import { allocateArray, type DeviceArray, pendingArray } from "./memory/array.ts";
import { type DataOf, type ElementOf, elementOf } from "./memory/element.ts";
import { HostArray } from "./memory/host-array.ts";
import { DeviceImage, type ImageOptions } from "./memory/image.ts";
import { flatten, type Nested } from "./memory/nested-lists.ts";
import type { MemoryPool } from "./memory/pool.ts";
import { inScope, prepare } from "./memory/scope.ts";
import type { Profile } from "./profile.ts";
import type { CompiledProgram, CompileOptions, LoadOptions } from "./program/program.ts";
import { DEVICE_OPTION_KEYS, type DeviceOptions, Runtime } from "./runtime.ts";

/** Options of `open`: which device, and how it works. */
export interface OpenOptions extends DeviceSelection, DeviceOptions {
  /** This very device, such as a sub-device, in place of a selection. */
  readonly device?: Device;
}

/** The text that a program's types follow. */
export type TypedBy<Source extends string, Signature extends string> = [Signature] extends [never] ? Source : Signature;

/** Options of `gpu.array`. */
export interface ArrayOptions {
  /** The sizes of its axes, of which one may be -1 for whatever is left. The default is the shape of the data. */
  readonly shape?: readonly number[] | undefined;
}

const functionKernels = (): typeof import("./function-kernel/function-kernel.ts") =>
  require("./function-kernel/function-kernel.ts");

/** The package's own way into an opened device. Users have no name for it. */
const RUNTIME: unique symbol = Symbol("runtime");

/** An opened device. Its commands take effect in the order of the calls. Disposing it releases all that it made. */
export class ComputeDevice implements Disposable, AsyncDisposable {
  /** The core handles, for the functional API. */
  readonly device: Device;
  readonly context: Context;
  readonly queue: Queue;
  readonly info: DeviceInfo;
  readonly pool: MemoryPool;
  readonly #runtime: Runtime;

  constructor(runtime: Runtime) {
    this.#runtime = runtime;
    this.device = runtime.device;
    this.context = runtime.context;
    this.queue = hostQueue(runtime.queue).handle;
    this.info = runtime.info;
    this.pool = runtime.pool;
  }

  static readonly [RUNTIME] = (gpu: ComputeDevice): Runtime => gpu.#runtime;

  /** Compiles OpenCL C, or takes its binary from the disk cache. For a literal source, tsc knows the kernels. */
  compile<Source extends string, const Structs extends readonly Struct[] = [], Signature extends string = never>(
    source: Source,
    options: CompileOptions<Structs, Signature> = {},
  ): CompiledProgram<NoInfer<TypedBy<Source, Signature>>, NoInfer<Structs>> {
    return compile(this.#runtime, source, options) as never;
  }

  /** `compile`, leaving the event loop running. */
  async compileAsync<
    Source extends string,
    const Structs extends readonly Struct[] = [],
    Signature extends string = never,
  >(
    source: Source,
    options: CompileOptions<Structs, Signature> = {},
  ): Promise<CompiledProgram<NoInfer<TypedBy<Source, Signature>>, NoInfer<Structs>>> {
    return (await compileAsync(this.#runtime, source, options)) as never;
  }

  /**
   * A kernel from a TypeScript function, which each work-item runs.
   *
   * @example gpu.kernel({ x: "float[]" }, ({ x }, item) => { x[item.x] = item.x; })
   */
  kernel<const Parameters extends KernelParameters>(
    parameters: Parameters,
    fn: KernelFunction<NoInfer<Parameters>>,
    options?: FunctionKernelOptions,
  ): FunctionKernel<Parameters> {
    return functionKernels().functionKernel(this.#runtime, parameters, fn, options);
  }

  /** `kernel`, leaving the event loop running. */
  kernelAsync<const Parameters extends KernelParameters>(
    parameters: Parameters,
    fn: KernelFunction<NoInfer<Parameters>>,
    options?: FunctionKernelOptions,
  ): Promise<FunctionKernel<Parameters>> {
    return functionKernels().functionKernelAsync(this.#runtime, parameters, fn, options);
  }

  /** Loads SPIR-V, or what `CompiledProgram.binary` gave. `signature` types it, and names what the driver cannot. */
  load<Signature extends string = string, const Structs extends readonly Struct[] = []>(
    binary: Uint8Array,
    options: LoadOptions<Structs, Signature> = {},
  ): CompiledProgram<NoInfer<Signature>, NoInfer<Structs>> {
    return load(this.#runtime, binary, options) as never;
  }

  /** A copy of a typed array on the device. */
  array<View extends TypedArray>(data: View, options?: ArrayOptions): DeviceArray<ElementOf<View>>;
  /** An array of any type, from its typed array, from bare bytes, or from plain values in lists, which may nest. */
  array<const Type extends ElementType>(
    type: Type,
    data: NoInfer<DataOf<Type> | Nested<InputOf<Type>>> | ArrayBufferLike,
    options?: ArrayOptions,
  ): DeviceArray<Type>;
  array(...args: unknown[]): unknown {
    const isNamed = (typeof args[0] === "string" || isStruct(args[0])) && args[1] !== undefined;
    const [type, data, options = {}, ...extra] = isNamed ? args : [scalarOfArray(args[0])?.name, ...args];
    if (type === undefined) {
      throw invalid("data", data, 'a typed array; name the type of other data, as in array("float", [1, 2])');
    }
    if (typeof data === "number") throw invalid("data", data, "the elements; for a length, use zeros() or empty()");
    noMore("array", extra, "To copy a part of a typed array, pass its subarray()");
    const { shape } = checkKeys("options", options as ArrayOptions, ["shape"]);
    const element = elementOf(type);
    const [nested, flat = data] = flatten("data", data, element) ?? [];
    const view = element.encode("data", flat);
    const length = view.byteLength / element.byteSize;
    const sizes = shape === undefined ? (nested ?? [length]) : checkShapeFor(length, shape);
    const array = allocateArray(this, this.#runtime, element, sizes);
    try {
      return array.write(view as DataOf<ElementType>);
    } catch (error) {
      array.dispose();
      throw error;
    }
  }

  /** An array of a length or a shape, whose elements are undefined until they are written. */
  empty<const Type extends ElementType>(
    type: Type,
    shape: number | readonly number[],
    ...extra: []
  ): DeviceArray<Type> {
    noMore("empty", extra, 'Give the sizes as one list, as in empty("float", [2, 3])');
    return allocateArray(this, this.#runtime, elementOf(type), checkShape("shape", shape));
  }

  /** An array of zeros, of a length or a shape. */
  zeros<const Type extends ElementType>(
    type: Type,
    shape: number | readonly number[],
    ...extra: []
  ): DeviceArray<Type> {
    noMore("zeros", extra, 'Give the sizes as one list, as in zeros("float", [2, 3])');
    const array = pendingArray<Type>(this, this.#runtime, elementOf(type), checkShape("shape", shape));
    const filled: DeviceArray = isScalar(type)
      ? array
      : array.reshape(array.length).as(array.byteSize % 4 === 0 ? "uint" : "uchar");
    filled.fill(0);
    return array;
  }

  /**
   * Runs `work`, and then disposes the arrays that it made on this device, except those in what it returns. If it is
   * async, that happens when its promise settles. Its calls run together, in as few kernels as pays.
   *
   * @example gpu.scope(() => sum(map({ m }, "m * m"), { axis: 0 }))
   */
  scope<T>(work: () => T): T {
    return inScope(this.#runtime.live(), callable("work", work));
  }

  /** `scope`, with the programs that algorithms need compiled on other threads. `work` runs once. */
  async prepare<T>(work: () => T): Promise<Awaited<T>> {
    callable("work", work);
    await loadCompiler();
    return prepare(this.#runtime.live(), work);
  }

  /** Pinned host memory, zeroed. It is slow to allocate and quick to transfer, so keep it and reuse it. */
  hostArray<const Type extends ElementType>(type: Type, length: number, ...extra: []): HostArray<Type> {
    noMore("hostArray", extra, "It is flat, so give the number of elements");
    return new HostArray(this.#runtime.live(), elementOf(type), length);
  }

  /** An image of one to three dimensions, or an array of them. */
  image<Type extends ImageFormat["type"] = "unormInt8">(options: ImageOptions<Type>): DeviceImage<Type> {
    return new DeviceImage(this, this.#runtime.live(), options);
  }

  /** A sampler, for a kernel's `sampler_t` parameter. */
  sampler(options?: SamplerOptions): Sampler {
    return this.#runtime.live().own(createSampler(this.context, options));
  }

  /** Resolves once the commands so far have ended. It throws the faults that no read has thrown. */
  async finish(options: WaitOptions = {}): Promise<void> {
    const runtime = this.#runtime.live();
    const limits = runtime.waitOptions(options);
    const starting = runtime.scheduler.startAll();
    if (starting) await starting;
    await runtime.faults.finish(async () => runtime.settle(await finishAsync(runtime.queue, limits)));
  }

  /** `finish`, blocking. */
  finishSync(): void {
    const { faults } = this.#runtime.live();
    unwrap(finish(this.queue));
    faults.finishSync();
  }

  /** The device time of the commands so far, once they have ended. `reset` starts the next profile afresh. */
  async profile(options: { readonly reset?: boolean } = {}): Promise<Profile> {
    const { profiler } = this.#runtime;
    const reset = flag("reset", checkKeys("options", options, ["reset"]).reset);
    if (profiler === undefined) {
      throw failure("InvalidArgument", "This device records no times. Use open({ profiling: true }).");
    }
    await this.finish();
    const profile = profiler.snapshot(this.info.name);
    if (reset) profiler.reset();
    return profile;
  }

  /** Waits for the queued commands, unless a wait for them was aborted, and releases all that the device made. */
  dispose(): void {
    this.#runtime.close();
  }

  [Symbol.dispose](): void {
    this.dispose();
  }

  /** `dispose`, leaving the event loop running during the wait. */
  async [Symbol.asyncDispose](): Promise<void> {
    if (!this.#runtime.closed && !this.#runtime.abandoned) await finishAsync(this.queue);
    this.dispose();
  }

  toString(): string {
    return `ComputeDevice(${this.info.name}${this.#runtime.closed ? ", disposed" : ""})`;
  }

  [Symbol.for("nodejs.util.inspect.custom")](): string {
    return this.toString();
  }
}

/** For the layers above, whose handles must be released with the device. */
export const runtimeOf = ComputeDevice[RUNTIME];

/** A caller's argument `gpu`. */
export function checkDevice(gpu: unknown): void {
  if (!(gpu instanceof ComputeDevice)) throw invalid("gpu", gpu, "a device from open()");
}

/** The selection among some options. There must be none if the option `overriddenBy` is given. */
export function selectionIn(options: DeviceSelection, overriddenBy: string | false): DeviceSelection {
  const entries = SELECTION_KEYS.flatMap((key) => (options[key] === undefined ? [] : [[key, options[key]] as const]));
  if (overriddenBy && entries[0]) throw invalid(...entries[0], `none, since ${overriddenBy} leaves nothing to select`);
  return Object.fromEntries(entries);
}

/** Opens the best device that fits the options and the environment: a GPU before a CPU. */
export function open(options: OpenOptions = {}): ComputeDevice {
  checkKeys("options", options, ["device", ...SELECTION_KEYS, ...DEVICE_OPTION_KEYS]);
  const selection = selectionIn(options, options.device !== undefined && "device");
  return new ComputeDevice(new Runtime(options.device ?? unwrap(selectDevice(selection)), options));
}
