import { checkKeys, flag } from "../check.ts";
import type { ContentsOf, DataOf } from "../compute/index.ts";
import type { Runtime } from "../compute/internal.ts";
import { abortSignal, signalOf, until } from "../core/internal.ts";
import { failure } from "../errors.ts";
import { ok, type WaitOptions } from "../index.ts";
import type { ElementType, InputOf, TypedArray, ValueOf } from "../layout/index.ts";
import { attempt } from "../result.ts";
import type { Engine } from "./engine.ts";
import type { RingTransport } from "./link.ts";
import type { RingMetrics } from "./meter.ts";
import type { Plan, RingMode } from "./options.ts";
import type { Resources } from "./resources.ts";
import { disposedUnderRing } from "./slices.ts";
import { type Attempt, NOT_YET, Waiters } from "./waiters.ts";

/** What `Ring.status` gives. Counts are since the launch. */
export interface RingStatus {
  readonly state: "active" | "inactive" | "terminated" | "failed";
  readonly mode: RingMode;
  readonly transport: RingTransport;
  /** Messages that the queue has accepted, those of them that were handled, and the rest. */
  readonly sent: number;
  readonly processed: number;
  readonly pending: number;
  /** Replies that can be received now. */
  readonly unread: number;
  /** The share of the queue in use, from 0 to 1. At 1, sending waits. */
  readonly fill: number;
}

const ENDED: unique symbol = Symbol("ended");

/** A device holds its rings weakly, and a promise does not hold its ring. Without this, a waiter could be collected. */
const awaitedRings = new Set<object>();

/** A kernel that handles messages. Each is handled exactly once, and replies come in the order of their messages. */
export class Ring<Message extends ElementType = ElementType, Reply extends ElementType = never>
  implements AsyncDisposable, AsyncIterable<ValueOf<Reply>>
{
  readonly #plan: Plan;
  readonly #engine: Engine;
  readonly #transport: RingTransport;
  readonly #resources: Resources;
  /** Through this the device ends the ring, when it is disposed. */
  readonly #lifetime: Disposable & { released: boolean };
  readonly #senders = new Waiters();
  readonly #receivers = new Waiters();
  readonly #drains = new Waiters();
  readonly #deactivations = new Waiters();
  #draining = 0;
  #isStepping = false;
  #isAwaited = false;
  #termination: Promise<void> | undefined;
  #hasEnded = false;
  /** `terminate` throws the error only if it `isUnreported`. */
  #failure: { readonly error: unknown; isUnreported: boolean } | undefined;

  constructor(plan: Plan, engine: Engine, transport: RingTransport, resources: Resources, runtime: Runtime) {
    this.#plan = plan;
    this.#engine = engine;
    this.#transport = transport;
    this.#resources = resources;
    this.#lifetime = runtime.own(ok({ released: false, [Symbol.dispose]: () => this.#endWithDevice(runtime) }));
  }

  /** Resolves once the queue has accepted the message, which waits while it is full. */
  async send(message: InputOf<Message>, options?: WaitOptions): Promise<void> {
    await this.#send(this.#plan.message.encodeOne("message", message), signalOf(options));
  }

  /** `send` for any number of messages, with no other among them. Leave a typed array unchanged until it resolves. */
  async sendBatch(messages: DataOf<Message>, options?: WaitOptions): Promise<void> {
    await this.#send(this.#plan.message.encode("messages", messages), signalOf(options));
  }

  /** The next reply. */
  async receive(options?: WaitOptions): Promise<ValueOf<Reply>> {
    return unlessEnded(await this.#receive("takeOne", signalOf(options))) as ValueOf<Reply>;
  }

  /** Every reply that is ready, once there is at least one. */
  async receiveBatch(options?: WaitOptions): Promise<ContentsOf<Reply>> {
    return unlessEnded(await this.#receive("takeAll", signalOf(options))) as ContentsOf<Reply>;
  }

  /** Replies, until the ring is terminated and none is left. Leaving the loop early loses none. */
  async *[Symbol.asyncIterator](): AsyncGenerator<ValueOf<Reply>, void> {
    for (;;) {
      const reply = await this.#receive("takeOne", undefined);
      if (reply === ENDED) return;
      yield reply as ValueOf<Reply>;
    }
  }

  /** Waits until the messages of every earlier send are handled, and gives the replies that nobody has received. */
  async drain(options?: WaitOptions): Promise<[Reply] extends [never] ? undefined : ContentsOf<Reply>> {
    const take = () => {
      this.#throwFault();
      return this.#plan.maxReplies > 0 ? this.#engine.replies.takeAll() : undefined;
    };
    return (await this.#drain(take, signalOf(options))) as never;
  }

  /** Handles messages again after `deactivate`. A new ring is already active. */
  activate(): void {
    this.#checkOpen();
    this.#engine.isActive = true;
    this.#advance();
  }

  /** Resolves once the kernel has left the device. Messages stay in the queue, and more are accepted. */
  async deactivate(...extra: []): Promise<void> {
    refuseSignal("deactivate", extra);
    this.#checkOpen();
    const engine = this.#engine;
    engine.isActive = false;
    await this.#wait(this.#deactivations, () => (engine.isActive || !engine.isOnDevice ? undefined : NOT_YET));
  }

  /** Handles the messages of every earlier send, and releases the ring. The last replies can still be received. */
  terminate(...extra: []): Promise<void> {
    refuseSignal("terminate", extra);
    this.#termination ??= this.#terminate();
    return this.#termination;
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.terminate();
  }

  status(): RingStatus {
    this.#advance();
    const { isActive, isPersistent, sent, processed, replies, room } = this.#engine;
    return {
      state: this.#failure ? "failed" : this.#hasEnded ? "terminated" : isActive ? "active" : "inactive",
      mode: isPersistent ? "persistent" : "eventDriven",
      transport: this.#transport,
      sent,
      processed,
      pending: sent - processed,
      unread: replies.length,
      fill: 1 - room / this.#plan.capacity,
    };
  }

  /** `reset` starts the next measurement afresh. */
  metrics(options: { readonly reset?: boolean } = {}): RingMetrics {
    const reset = flag("reset", checkKeys("options", options, ["reset"]).reset);
    this.#advance();
    return this.#engine.meter.read(reset);
  }

  toString(): string {
    const { message, reply, maxReplies } = this.#plan;
    const { state, mode, pending } = this.status();
    return `Ring<${message.name}${maxReplies > 0 ? `, ${reply.name}` : ""}>(${mode}, ${state}, ${pending} pending)`;
  }

  [Symbol.for("nodejs.util.inspect.custom")](): string {
    return this.toString();
  }

  #send(view: TypedArray, signal: AbortSignal | undefined): Promise<void> {
    this.#checkOpen();
    const engine = this.#engine;
    const { byteLength } = view;
    let done = 0;
    const offer = (): undefined | typeof NOT_YET => {
      if (view.byteLength !== byteLength) {
        const problem = "messages was transferred or resized before it was all sent.";
        throw failure("InvalidArgument", `${problem} Leave it alone until the promise settles.`);
      }
      const fitting = Math.min(byteLength - done, engine.room * this.#plan.message.byteSize);
      if (fitting > 0) engine.accept(new Uint8Array(view.buffer, view.byteOffset + done, fitting));
      done += fitting;
      return done < byteLength ? NOT_YET : undefined;
    };
    return this.#wait(this.#senders, offer, signal);
  }

  #receive(take: "takeOne" | "takeAll", signal: AbortSignal | undefined): Promise<unknown> {
    if (this.#plan.maxReplies === 0) {
      throw failure("InvalidArgument", "This ring has no replies. Launch it with a reply type, or wait with drain().");
    }
    const { replies } = this.#engine;
    // Replies from before a failure are still good.
    const tryTake = (): unknown => {
      this.#throwFault();
      if (replies.length > 0) return replies[take]();
      this.#throwFailure();
      return this.#hasEnded ? ENDED : NOT_YET;
    };
    return this.#join(this.#receivers, tryTake, signal);
  }

  async #drain<Value>(finish: () => Value, signal?: AbortSignal): Promise<Value> {
    const engine = this.#engine;
    this.#draining++;
    try {
      const sent = await this.#wait(this.#senders, () => engine.sent, signal);
      return await this.#wait(this.#drains, () => (engine.completed < sent ? NOT_YET : finish()), abortSignal(signal));
    } finally {
      this.#draining--;
    }
  }

  async #terminate(): Promise<void> {
    const engine = this.#engine;
    const mustThrow = this.#failure?.isUnreported ?? true;
    try {
      engine.isActive = true;
      await this.#drain(() => {});
      engine.isActive = false;
      await this.#wait(this.#deactivations, () => (engine.isOnDevice ? NOT_YET : undefined));
      this.#throwFault();
    } catch (error) {
      if (mustThrow) throw error;
    } finally {
      this.#hasEnded = true;
      engine.meter.stop();
      this.#serve();
      await this.#resources[Symbol.asyncDispose]();
      this.#lifetime.released = true;
    }
  }

  #endWithDevice({ abandoned }: Runtime): void {
    if (this.#lifetime.released) return;
    this.#lifetime.released = true;
    const engine = this.#engine;
    if (!this.#hasEnded) {
      // A ring that had handled everything loses nothing, so `terminate` has nothing to report.
      const isUnreported = engine.completed < engine.sent || !this.#senders.isEmpty;
      this.#failure ??= { error: disposedUnderRing("The device"), isUnreported };
      attempt(() => engine.halt());
      engine.meter.stop();
      this.#serve();
    }
    // A device whose work was given up may never answer.
    if (abandoned) void this.#resources[Symbol.asyncDispose]();
    else this.#resources[Symbol.dispose]();
  }

  #throwFault(): void {
    const { fault } = this.#engine;
    this.#engine.fault = undefined;
    if (fault) throw fault;
  }

  #checkOpen(): void {
    this.#throwFailure();
    if (this.#termination) throw failure("InvalidArgument", "The ring has been terminated. Launch a new one.");
  }

  #throwFailure(): void {
    if (this.#failure === undefined) return;
    this.#failure.isUnreported = false;
    throw this.#failure.error;
  }

  /** Waits in turn, unless the ring fails. */
  #wait<Value>(waiters: Waiters, tryOnce: Attempt<Value>, signal?: AbortSignal): Promise<Value> {
    const checked = (): Value | typeof NOT_YET => {
      this.#throwFailure();
      return tryOnce();
    };
    return this.#join(waiters, checked, signal);
  }

  #join<Value>(waiters: Waiters, tryOnce: Attempt<Value>, signal: AbortSignal | undefined): Promise<Value> {
    const served = waiters.join(tryOnce, signal);
    waiters.serve();
    this.#advance();
    return served;
  }

  #serve(): void {
    this.#receivers.serve();
    this.#senders.serve();
    this.#drains.serve();
    this.#deactivations.serve();
    const isAwaited = !(this.#receivers.isEmpty && this.#senders.isEmpty && this.#drains.isEmpty);
    if (isAwaited === this.#isAwaited) return;
    this.#isAwaited = isAwaited;
    if (isAwaited) awaitedRings.add(this);
    else awaitedRings.delete(this);
  }

  get #hasWork(): boolean {
    this.#engine.isDraining = this.#draining > 0;
    return !this.#failure && !this.#hasEnded && this.#engine.hasWork;
  }

  /** Gives true if something happened, or if there is nothing to do. Either ends the present wait. */
  readonly #step = (): boolean => {
    let hasProgressed = true;
    try {
      if (this.#hasWork) hasProgressed = this.#engine.step();
    } catch (error) {
      this.#failure = { error, isUnreported: true };
      this.#engine.meter.stop();
    }
    this.#serve();
    return hasProgressed;
  };

  /** Takes a step now, and more for as long as there is work. So an idle ring has no timer, and holds no process open. */
  #advance(): void {
    this.#step();
    if (!this.#isStepping && this.#hasWork) void this.#keepStepping();
  }

  async #keepStepping(): Promise<void> {
    this.#isStepping = true;
    while (this.#hasWork) await until(this.#step);
    this.#isStepping = false;
  }
}

/** Other arguments pass, so that these methods can be callbacks. */
function refuseSignal(method: string, [options]: readonly (WaitOptions | undefined)[]): void {
  if (options?.signal === undefined) return;
  throw failure("InvalidArgument", `${method} cannot be aborted. To limit the wait, call drain({ signal }) first.`);
}

function unlessEnded(reply: unknown): unknown {
  if (reply !== ENDED) return reply;
  throw failure(
    "InvalidArgument",
    "The ring has been terminated, and no reply is left. A for await loop ends by itself.",
  );
}
