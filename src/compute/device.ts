import { checkKeys, flag, hostView, text } from "../check.ts";
import { SELECTION_KEYS } from "../core/internal.ts";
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
import type { ElementType, Struct } from "../layout/index.ts";
import { scalarOfArray } from "../layout/index.ts";
import { allocateArray, type DeviceArray } from "./memory/array.ts";
import { type DataOf, type ElementOf, elementOf } from "./memory/element.ts";
import { HostArray } from "./memory/host-array.ts";
import { DeviceImage, type ImageOptions } from "./memory/image.ts";
import type { MemoryPool } from "./memory/pool.ts";
import type { Profile } from "./profile.ts";
import { build, buildAsync, buildBinary } from "./program/build.ts";
import { CompiledProgram, type CompileOptions, declarationsOf, type LoadOptions } from "./program/program.ts";
import { assemble } from "./program/source.ts";
import { DEVICE_OPTION_KEYS, type DeviceOptions, Runtime } from "./runtime.ts";

/** Options of `open`: which device, and how it works. */
export interface OpenOptions extends DeviceSelection, DeviceOptions {
  /** This very device, such as a sub-device, in place of a selection. */
  readonly device?: Device;
}

/** The text that a program's types follow. */
export type TypedBy<Source extends string, Signature extends string> = [Signature] extends [never] ? Source : Signature;

const LOAD_KEYS = ["signature", "structs", "options"] as const;
const COMPILE_KEYS = [...LOAD_KEYS, "includes", "defines", "file"] as const;

/** For the layers above, whose handles must be released with the device. */
export let runtimeOf: (gpu: ComputeDevice) => Runtime;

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
    this.queue = runtime.queue;
    this.info = runtime.info;
    this.pool = runtime.pool;
  }

  static {
    runtimeOf = (gpu) => gpu.#runtime;
  }

  /** Compiles OpenCL C, or takes its binary from the disk cache. For a literal source, tsc knows the kernels. */
  compile<Source extends string, const Structs extends readonly Struct[] = [], Signature extends string = never>(
    source: Source,
    options: CompileOptions<Structs, Signature> = {},
  ): CompiledProgram<NoInfer<TypedBy<Source, Signature>>, NoInfer<Structs>> {
    const [input, declarations] = this.#prepare(source, options);
    return new CompiledProgram(this.#runtime, build(this.#runtime, input), declarations);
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
    const [input, declarations] = this.#prepare(source, options);
    return new CompiledProgram(this.#runtime, await buildAsync(this.#runtime, input), declarations);
  }

  /** Loads SPIR-V, or what `CompiledProgram.binary` gave. `signature` types it, and names what the driver cannot. */
  load<Signature extends string = string, const Structs extends readonly Struct[] = []>(
    binary: Uint8Array,
    options: LoadOptions<Structs, Signature> = {},
  ): CompiledProgram<NoInfer<Signature>, NoInfer<Structs>> {
    const runtime = this.#runtime.live();
    if (!(binary instanceof Uint8Array)) throw invalid("binary", binary, "a Uint8Array");
    const declarations = declarationsOf(checkKeys("options", options, LOAD_KEYS), "");
    const line = `${runtime.buildOptions} ${text("options", options.options ?? "")}`;
    return new CompiledProgram(runtime, buildBinary(runtime, hostView("binary", binary), line), declarations);
  }

  /** A copy of a typed array on the device. */
  array<View extends TypedArray>(data: View): DeviceArray<ElementOf<View>>;
  /** An array of any type, from its typed array or from plain values, which are range-checked. */
  array<const Type extends ElementType>(type: Type, data: NoInfer<DataOf<Type>>): DeviceArray<Type>;
  array(first: unknown, second?: unknown): unknown {
    const [type, data] = second === undefined ? [scalarOfArray(first)?.name, first] : [first, second];
    if (type === undefined) {
      throw invalid("data", data, 'a typed array; name the type of other data, as in array("float", [1, 2])');
    }
    if (typeof data === "number") throw invalid("data", data, "the elements; for a length, use zeros() or empty()");
    const element = elementOf(type);
    const view = element.encode("data", data);
    const array = allocateArray(this, this.#runtime, element, view.byteLength / element.byteSize);
    try {
      return array.write(view as DataOf<ElementType>);
    } catch (error) {
      array.dispose();
      throw error;
    }
  }

  /** An array whose elements are undefined until they are written. */
  empty<const Type extends ElementType>(type: Type, length: number): DeviceArray<Type> {
    return allocateArray(this, this.#runtime, elementOf(type), length);
  }

  /** An array of zeros. */
  zeros<const Type extends ElementType>(type: Type, length: number): DeviceArray<Type> {
    const array = this.empty(type, length);
    if (array.byteSize % 4 === 0) array.as("uint").fill(0);
    else array.as("uchar").fill(0);
    return array;
  }

  /** Pinned host memory, zeroed. It is slow to allocate and quick to transfer, so keep it and reuse it. */
  hostArray<const Type extends ElementType>(type: Type, length: number): HostArray<Type> {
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

  /** Resolves once the commands so far have ended. */
  async finish(options: WaitOptions = {}): Promise<void> {
    const runtime = this.#runtime.live();
    runtime.settle(await finishAsync(this.queue, runtime.waitOptions(options)));
  }

  /** Blocks until the commands so far have ended. */
  finishSync(): void {
    unwrap(finish(this.#runtime.live().queue));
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

  #prepare(source: string, options: CompileOptions) {
    const input = assemble(source, checkKeys("options", options, COMPILE_KEYS), this.#runtime.live().buildOptions);
    return [input, declarationsOf(options, input.text)] as const;
  }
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
