import {
  abandonQueue,
  type DeviceState,
  deadServerFinder,
  hostQueue,
  isAvailable,
  type QueueState,
  until,
} from "../../core/internal.ts";
import { failure, isOpenCLError, type OpenCLError } from "../../errors.ts";
import { ComputeDevice } from "../device.ts";
import type { Runtime } from "../runtime.ts";

/** How often a busy device is asked whether it is still there. */
const HEARTBEAT_MS = 20;

interface TaskOptions {
  /** A task that takes longer loses the device. */
  readonly timeoutMs?: number | undefined;
  /** The task starts only once the work of aborted tasks has ended, so that rapid aborts pile nothing up. */
  readonly waitsForEarlier?: boolean;
}

/** One device of a group. It sees to it that a wait ends whatever the device does, and that errors name it. */
export class Member {
  readonly gpu: ComputeDevice;
  readonly #runtime: Runtime;
  readonly #queue: QueueState;
  readonly #label: string;
  readonly #devices: readonly DeviceState[];
  readonly #findDeadServer: (() => DeviceState | undefined) | undefined;
  readonly #lifetime = new AbortController();
  readonly #tasks = new Set<AbortController>();
  /** Whether the work that was last given up has ended. Asking releases the memory that was held for it. */
  #hasCaughtUp = (): boolean => true;

  /** `devices` are the group's, and this is the one at `index`. */
  constructor(runtime: Runtime, devices: readonly DeviceState[], index: number) {
    this.gpu = new ComputeDevice(runtime);
    this.#runtime = runtime;
    this.#queue = hostQueue(runtime.queue);
    this.#label = `Device ${index} (${runtime.info.name})`;
    this.#devices = devices;
    this.#findDeadServer = deadServerFinder(this.#queue.device);
    runtime.lifetime = this.#lifetime.signal;
  }

  get closed(): boolean {
    return this.#runtime.closed;
  }

  /**
   * Runs `task`, and settles with it or as soon as it is given up: when `cancel` fires, the member closes, or the device
   * is lost. The task's own signal fires then.
   */
  async perform<T>(
    task: (signal: AbortSignal) => T,
    cancel: AbortSignal,
    options: TaskOptions = {},
  ): Promise<Awaited<T>> {
    const { timeoutMs = Infinity, waitsForEarlier = false } = options;
    cancel.throwIfAborted();
    this.#lifetime.signal.throwIfAborted();
    const controller = new AbortController();
    const { signal } = controller;
    const givenUp = Promise.withResolvers<never>();
    const giveUp = (): void => controller.abort(cancel.reason);
    let hasStarted = false;
    // Time is counted in heartbeats, so that a blocked event loop does not count against the device.
    let beats = 0;
    const heartbeat = setInterval(() => {
      if (++beats * HEARTBEAT_MS >= timeoutMs) this.#lose(`did not finish a chunk within ${timeoutMs} ms`);
      else this.#checkAlive();
    }, HEARTBEAT_MS);
    signal.addEventListener("abort", () => {
      if (hasStarted) this.#abandon();
      givenUp.reject(signal.reason);
    });
    cancel.addEventListener("abort", giveUp);
    this.#tasks.add(controller);
    const start = async (): Promise<T> => {
      this.#checkAlive();
      const isBehind = !this.closed && !this.#hasCaughtUp();
      if (isBehind && waitsForEarlier) await until(() => signal.aborted || this.#hasCaughtUp());
      signal.throwIfAborted();
      hasStarted = true;
      return task(signal);
    };
    try {
      return await Promise.race([givenUp.promise, start()]);
    } catch (thrown) {
      // A dead device's own error would be that of some call, which does not say that the device is gone.
      if (!signal.aborted) this.#checkAlive();
      throw signal.aborted ? signal.reason : this.#withDeviceName(thrown);
    } finally {
      clearInterval(heartbeat);
      cancel.removeEventListener("abort", giveUp);
      this.#tasks.delete(controller);
    }
  }

  /** Its tasks end with `reason`. Later use of the device is an error, and so never reaches a driver that could block. */
  close(reason: OpenCLError): void {
    for (const task of this.#tasks) task.abort(reason);
    this.#lifetime.abort(reason);
    if (this.#findDeadServer?.()) this.#abandon();
    this.#runtime.close();
  }

  /** Gives up on the queue's work: nothing waits for it any more, and nothing is released until it has ended. */
  #abandon(): void {
    if (this.closed) return;
    this.#runtime.abandoned = true;
    this.#hasCaughtUp();
    this.#hasCaughtUp = abandonQueue(this.#queue);
  }

  #checkAlive(): void {
    if (this.closed) return;
    const { device } = this.#queue;
    const dead = isAvailable(device) ? this.#findDeadServer?.() : device;
    if (dead === device) this.#lose("is no longer available");
    else if (dead) {
      const index = this.#devices.indexOf(dead);
      this.#lose(
        `was cut off when the server of ${index < 0 ? "another device" : `device ${index}`} (${dead.facts.name}) died`,
      );
    }
  }

  #lose(what: string): void {
    this.close(failure("DeviceLost", `${this.#label} ${what}, and has left the group.`));
  }

  #withDeviceName(thrown: unknown): unknown {
    if (!isOpenCLError(thrown)) return thrown;
    return failure(thrown.kind, `${this.#label}: ${thrown.message}`, { ...thrown, cause: thrown });
  }
}
