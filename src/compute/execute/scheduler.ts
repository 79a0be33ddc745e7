// Decides when a call runs. Outside a scope that is at once. Inside, it waits in the scope's batch. No two batches ever
// have calls whose order matters, and anything else that uses an array first has the calls on it run.

import { hostQueue, type QueueState } from "../../core/internal.ts";
import type { OperationKind } from "../../plan/index.ts";
import { attempt } from "../../result.ts";
import { type DeviceArray, leaseOf } from "../memory/array.ts";
import type { Lease } from "../memory/lease.ts";
import type { Snapshot } from "../memory/snapshot.ts";
import type { Runtime } from "../runtime.ts";
import type { Batch } from "./batch.ts";
import { Call, type CallArguments } from "./call.ts";

/** Calls may keep this much memory of disposed arrays from the pool. */
const MOST_HELD_BYTES = 2 ** 26;

export class Scheduler {
  /** At least the memory of the disposed arrays that calls have pinned. */
  heldBytes = 0;
  /** At least the memory that their results will need. */
  promisedBytes = 0;
  readonly #runtime: Runtime;
  readonly #queue: QueueState;
  /** Those that are not empty. */
  readonly #batches = new Set<Batch>();
  /** Those that still share their arrays' memory. */
  readonly #snapshots = new Set<Snapshot>();
  readonly #runAll = (): void => this.runAll();

  constructor(runtime: Runtime) {
    this.#runtime = runtime;
    this.#queue = hostQueue(runtime.queue);
  }

  /** Whether nothing has to come before a use of an array. */
  get isIdle(): boolean {
    return this.#batches.size === 0 && this.#snapshots.size === 0;
  }

  /** The arguments have been checked. */
  submit<Attributes extends object>(
    kind: OperationKind<Attributes>,
    attributes: Attributes,
    given: CallArguments,
  ): Call {
    const runtime = this.#runtime;
    const call = new Call(runtime, kind as OperationKind, attributes, given);
    const scope = runtime.openScope;
    const { executable, buildsAtCall } = call.signature;
    if (scope === undefined || (buildsAtCall && !scope.batch.isPatient)) executable.link();
    if (this.#snapshots.size > 0) for (const array of call.writes) if (array) leaseOf(array).beforeChange();
    if (this.#batches.size > (scope?.batch.isEmpty === false ? 1 : 0)) {
      for (const array of call.reads) if (array) this.beforeUse(array, false, scope?.batch);
      for (const array of call.writes) if (array) this.beforeUse(array, true, scope?.batch);
    }
    if (scope === undefined) {
      runtime.faults.makeRoom(1);
      call.trace(runtime);
      call.run();
    } else {
      call.scope = scope;
      scope.batch.add(call);
    }
    return call;
  }

  /** Enqueues the calls that must come before a read or a write of an array, other than those of the batch `own`. */
  beforeUse(array: DeviceArray, isWrite: boolean, own?: Batch): void {
    const lease = leaseOf(array);
    if (isWrite) lease.beforeChange();
    if (lease.pins === 0) return;
    for (const batch of isWrite ? this.#batches : lease.writer ? [lease.writer] : []) {
      if (batch === own || !batch.touches(lease)) continue;
      batch.flush();
      batch.drain();
    }
  }

  /** For a read by the host. It leaves the scope's temporaries unstored. */
  beforeRead(lease: Lease): void {
    lease.writer?.flush([lease]);
    lease.writer?.drain();
  }

  /** `beforeRead`, for a read that can wait for `prepare`. */
  read<T>(lease: Lease, start: () => Promise<T>): Promise<T> {
    const { writer } = lease;
    writer?.flush([lease]);
    return writer ? writer.after([lease], start) : start();
  }

  /** Gives a lease its memory at once. The calls that wait came first, and may hold some that would be free by now. */
  place(lease: Lease): void {
    if (
      !this.isIdle &&
      (this.heldBytes >= MOST_HELD_BYTES || !this.#runtime.pool.hasRoomFor(this.promisedBytes + lease.byteSize))
    ) {
      for (const batch of this.#batches) batch.flush();
      this.heldBytes = this.promisedBytes = 0;
    }
    if (!this.isIdle && !attempt(() => lease.buffer).ok) this.#runBatches();
    void lease.buffer;
  }

  /** Comes before what may use any array. */
  runAll(): void {
    this.#runBatches();
    for (const snapshot of this.#snapshots) snapshot.preserve();
  }

  #runBatches(): void {
    for (const batch of this.#batches) {
      batch.flush();
      batch.drain();
    }
  }

  /** `runAll`, leaving the event loop running. It gives no promise if that was done at once. */
  startAll(): Promise<unknown> | undefined {
    for (const batch of this.#batches) batch.flush();
    return this.isIdle ? undefined : Promise.all(Array.from(this.#batches, (batch) => batch.ready()));
  }

  /** Follows each change to a batch. */
  note(batch: Batch): void {
    if (batch.isEmpty) this.#batches.delete(batch);
    else this.#batches.add(batch);
    if (this.#batches.size === 0) this.heldBytes = this.promisedBytes = 0;
    this.#queue.beforeUse = this.isIdle ? undefined : this.#runAll;
  }

  /** Has a snapshot preserved before its array changes, or ends that. */
  watch(snapshot: Snapshot, isOn: boolean): void {
    snapshot.lease.snapshots ??= new Set();
    for (const set of [this.#snapshots, snapshot.lease.snapshots]) set[isOn ? "add" : "delete"](snapshot);
    this.#queue.beforeUse = this.isIdle ? undefined : this.#runAll;
  }
}
