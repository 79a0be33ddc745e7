import { callable, checkKeys, listOf, noMore, text } from "../../check.ts";
import {
  abortError,
  abortSignal,
  DeviceState,
  deadServerFinder,
  live,
  SELECTION_KEYS,
  signalOf,
} from "../../core/internal.ts";
import { failure } from "../../errors.ts";
import { type Device, type DeviceSelection, selectDevices, unwrap, type WaitOptions } from "../../index.ts";
import type { Struct } from "../../layout/index.ts";
import { type ComputeDevice, runtimeOf, selectionIn, type TypedBy } from "../device.ts";
import { functionKernelAsync } from "../function-kernel/function-kernel.ts";
import type {
  FunctionKernel,
  FunctionKernelOptions,
  KernelFunction,
  KernelParameters,
} from "../function-kernel/types.ts";
import type { CompiledProgram, CompileOptions } from "../program/program.ts";
import { DEVICE_OPTION_KEYS, type DeviceOptions, Runtime } from "../runtime.ts";
import { type Chunk, Job, type RunOptions } from "./job.ts";
import { Member } from "./member.ts";
import { disposeOf, PerDevice } from "./per-device.ts";

/** Options of `openGroup`: which devices, and how each works. */
export interface GroupOptions extends DeviceSelection, DeviceOptions {
  /** These very devices, such as sub-devices, in place of a selection. */
  readonly devices?: readonly Device[];
}

/** Several opened devices that share jobs. Disposing it disposes them, and ends the jobs that still run. */
export class DeviceGroup implements Disposable {
  /** The devices, numbered as in errors. One that was lost stays here, disposed. */
  readonly gpus: readonly ComputeDevice[];
  readonly #members: readonly Member[];

  constructor(members: readonly Member[]) {
    this.#members = members;
    this.gpus = Object.freeze(members.map(({ gpu }) => gpu));
  }

  /** Compiles for all the devices at the same time, leaving the event loop running. */
  compile<Source extends string, const Structs extends readonly Struct[] = [], Signature extends string = never>(
    source: Source,
    options: CompileOptions<Structs, Signature> = {},
  ): Promise<PerDevice<CompiledProgram<NoInfer<TypedBy<Source, Signature>>, NoInfer<Structs>>>> {
    return this.each((gpu) => gpu.compileAsync<Source, Structs, Signature>(source, options));
  }

  /** Makes a kernel of a function on all the devices at the same time, as `gpu.kernelAsync` does on one. */
  kernel<const Parameters extends KernelParameters>(
    parameters: Parameters,
    fn: KernelFunction<NoInfer<Parameters>>,
    options?: FunctionKernelOptions,
  ): Promise<PerDevice<FunctionKernel<Parameters>>> {
    return this.each((gpu) => functionKernelAsync<Parameters>(runtimeOf(gpu), parameters, fn, options));
  }

  /** Calls `make` once for each device: to put data there before a job, or to collect it afterwards. */
  async each<T>(make: (gpu: ComputeDevice) => T, options: WaitOptions = {}): Promise<PerDevice<Awaited<T>>> {
    callable("make", make);
    return this.#withLiveMembers(signalOf(options), async (members, cancel) => {
      const making = members.map((member) => member.perform(() => make(member.gpu), cancel));
      try {
        const values = await Promise.all(making);
        return new PerDevice(new Map(members.map(({ gpu }, index) => [gpu, values[index] as Awaited<T>])));
      } catch (thrown) {
        for (const made of making) made.then(disposeOf).catch(() => {});
        throw thrown;
      }
    });
  }

  /**
   * Splits the items from 0 to `length` into chunks, and calls `work` for each on whichever device is free. The chunks'
   * sizes follow the devices' speeds. Gives what `work` returned, in the order of the items.
   */
  async run<T>(options: RunOptions, work: (chunk: Chunk) => T, ...extra: []): Promise<Awaited<T>[]> {
    noMore("run", extra, "Put every option in the first, as in { length, signal }");
    const job = new Job(options, work);
    return this.#withLiveMembers(abortSignal(options.signal), (members, cancel) => job.run(members, cancel));
  }

  /** Does not wait for work that was given up. */
  dispose(): void {
    const reason = failure("Aborted", "The group was disposed while it had work. Await the work first.");
    for (const member of this.#members) member.close(reason);
  }

  [Symbol.dispose](): void {
    this.dispose();
  }

  toString(): string {
    return `DeviceGroup(${this.gpus.join(", ")})`;
  }

  [Symbol.for("nodejs.util.inspect.custom")](): string {
    return this.toString();
  }

  /** Gives `use` the devices that are left, and a signal that fires with the caller's, or when `use` fails. */
  async #withLiveMembers<T>(
    signal: AbortSignal | undefined,
    use: (members: readonly Member[], cancel: AbortSignal) => Promise<T>,
  ): Promise<T> {
    const members = this.#members.filter(({ closed }) => !closed);
    if (members.length === 0) {
      throw failure("InvalidArgument", "The group has been disposed, or has lost all its devices. Open a new one.");
    }
    const controller = new AbortController();
    const abort = (): void => controller.abort(abortError(signal as AbortSignal));
    signal?.addEventListener("abort", abort);
    try {
      return await use(members, controller.signal);
    } catch (thrown) {
      controller.abort(failure("Aborted", "The work failed on another device.", { cause: thrown }));
      throw thrown;
    } finally {
      signal?.removeEventListener("abort", abort);
    }
  }
}

/**
 * PoCL 5.0 miscounts the users of a kernel's machine code when two devices run it at once on different grids, and fails
 * an assertion. Programs that were built with different options do not share code, so each device gets one of its own.
 */
function distinguishingOption({ platform }: DeviceState, earlier: readonly DeviceState[]): string {
  const predecessors = earlier.filter((device) => device.platform === platform).length;
  return platform.quirks.sharesCodeBetweenDevices && predecessors > 0 ? ` -D BUN_OPENCL_TWIN_${predecessors}` : "";
}

/** Opens every device, on any platform, that fits the options and the environment. The best comes first. */
export function openGroup(options: GroupOptions = {}, ...extra: []): DeviceGroup {
  noMore("openGroup", extra, "Put every option in the first");
  const { devices } = checkKeys("options", options, ["devices", ...SELECTION_KEYS, ...DEVICE_OPTION_KEYS]);
  const selection = selectionIn(options, devices !== undefined && "devices");
  const chosen = devices === undefined ? unwrap(selectDevices(selection)) : devices;
  const states = listOf("devices", chosen, (device, name) => live(DeviceState, name, device), 1);
  if (states.some((state) => deadServerFinder(state)?.())) {
    throw failure("DeviceLost", "A PoCL-Remote server has died, which cuts off the others too. Restart the process.");
  }
  using onFailure = new DisposableStack();
  const members = states.map((state, index) => {
    const buildOptions =
      text("buildOptions", options.buildOptions ?? "") + distinguishingOption(state, states.slice(0, index));
    const member = new Member(new Runtime(state.handle, { ...options, buildOptions }), states, index);
    onFailure.use(member.gpu);
    return member;
  });
  onFailure.move();
  return new DeviceGroup(members);
}
