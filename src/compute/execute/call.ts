// A call is an operation with its arrays and numbers. Calls that differ only in where their arrays are, and in their
// numbers, have one signature, and so share a schedule.

import type { Site } from "../../codegen/index.ts";
import { isContiguous, rowMajorView } from "../../layout/index.ts";
import type { Key } from "../../memo.ts";
import { describe, mayNotBuild, Operand, type Operation, type OperationKind, Storage } from "../../plan/index.ts";
import type { Taint } from "../faults.ts";
import { type DeviceArray, layoutOf, leaseOf, viewOf } from "../memory/array.ts";
import type { Lease } from "../memory/lease.ts";
import type { Scope } from "../memory/scope.ts";
import type { Runtime } from "../runtime.ts";
import { Executable, plannedOffset } from "./executable.ts";

/** Some may be absent. */
type Arrays = readonly (DeviceArray | undefined)[];

/** What a call gives its operation. See `Given`. */
export interface CallArguments {
  readonly reads: Arrays;
  readonly writes: Arrays;
  /** Its writes end `reads` too, but only since it keeps parts of them. Their faults do not reach what it writes. */
  readonly writesSome?: boolean | undefined;
  /** The call takes this list over. */
  readonly numbers?: unknown[] | undefined;
  /** For profiles, in place of the operation's own. */
  readonly name?: string | undefined;
}

export interface Signature {
  readonly executable: Executable;
  readonly sites: readonly Site[];
  /** It runs as it is, or has the caller's OpenCL C. A scope builds it at once, so that its errors come from the call. */
  readonly buildsAtCall: boolean;
}

/** Numbers the buffers of some calls, in the order in which they come. */
export class Buffers {
  readonly leases: Lease[] = [];
  /** For each, where the first of its views starts. */
  readonly bases: number[] = [];

  indexOf(lease: Lease, byteOffset: number): number {
    const index = this.leases.indexOf(lease);
    if (index >= 0) return index;
    this.bases.push(byteOffset);
    return this.leases.push(lease) - 1;
  }
}

const NO_LEASES: readonly Lease[] = [];

export class Call extends Buffers {
  readonly signature: Signature;
  readonly name: string;
  readonly reads: Arrays;
  readonly writes: Arrays;
  /** Its numbers, and then its fault record and its first site. */
  readonly inputs: unknown[];
  scope: Scope | undefined;
  /** The buffers that have no contents before it. */
  makes: readonly Lease[] = NO_LEASES;
  /** Kernels have calculated its results without storing them, and it waits in case anything else needs them. */
  isDormant = false;
  hasFailed = false;
  /** Set when it has run. */
  taint: Taint | undefined;
  #hasBeenTraced = false;
  readonly #writesSome: boolean | undefined;
  readonly #kind: OperationKind;
  readonly #attributes: object;

  constructor(runtime: Runtime, kind: OperationKind, attributes: object, given: CallArguments) {
    super();
    const { reads, writes, numbers = [], name = kind.name } = given;
    this.name = name;
    this.reads = reads;
    this.writes = writes;
    this.inputs = numbers;
    this.#writesSome = given.writesSome;
    this.#kind = kind;
    this.#attributes = attributes;
    numbers.push(null, 0);

    let key = runtime.schedules.key().and(kind).and(numbers.length);
    for (const field in attributes) {
      const value = (attributes as Record<string, unknown>)[field];
      key = Array.isArray(value) ? key.and(Array).andEach(value) : key.and(Object.is(value, -0) ? "-0" : value);
    }
    key = this.#withArrays(this.#withArrays(key.and(reads.length), reads), writes);
    key.value ??= this.#sign(runtime);
    this.signature = key.value as Signature;
  }

  /** The operation, over some numbering of buffers, with its inputs from `first` on. */
  operation({ target }: Runtime, buffers: Buffers, first: number): Operation {
    const operandOf = (array: DeviceArray | undefined): Operand | undefined => {
      if (array === undefined) return undefined;
      const view = viewOf(array);
      const index = buffers.indexOf(leaseOf(array), view.byteOffset);
      const byteOffset = plannedOffset(buffers.bases[index] as number, view.byteOffset);
      return new Operand(Storage.at(index), array.type, {
        ...(isContiguous(view) ? rowMajorView(view.shape, view.elementBytes) : view),
        byteOffset,
      });
    };
    const operands = { target, reads: this.reads.map(operandOf), writes: this.writes.map(operandOf) };
    return describe(this.#kind, this.#attributes, operands, { first, numbers: this.inputs.length - 2 });
  }

  /** Hands any faults on from its inputs to its results, and gets it a record for its own. It comes before the launch. */
  trace({ faults }: Runtime): void {
    const { inputs, signature } = this;
    if (signature.sites.length === 0 && !faults.isActive) return;
    // A second run can only find what the first has.
    const own = signature.sites.length > 0 && !this.#hasBeenTraced ? faults.check(signature.sites) : undefined;
    if (signature.sites.length > 0) {
      inputs[inputs.length - 2] = faults.record;
      inputs[inputs.length - 1] = own?.firstSite ?? 0;
    }
    if (this.#hasBeenTraced) return;
    this.#hasBeenTraced = true;
    if (!this.#writesSome) this.taint = faults.trace(this.reads, this.writes, own);
    else {
      this.taint = faults.trace(this.reads.slice(0, -this.writes.length), [], own);
      for (const array of this.writes) if (array) faults.traceSome(array, this.taint);
    }
  }

  run(): void {
    this.signature.executable.run(this, this.inputs, this.name);
  }

  /** Numbers their buffers too. Most arrays have a buffer to themselves from its start, and add only their layout. */
  #withArrays(start: Key<unknown>, arrays: Arrays): Key<unknown> {
    let key = start;
    for (let at = 0; at < arrays.length; at++) {
      const array = arrays[at];
      key = key.and(array && layoutOf(array));
      if (array === undefined) continue;
      const { byteOffset } = viewOf(array);
      const known = this.leases.length;
      const index = this.indexOf(leaseOf(array), byteOffset);
      if (index < known || byteOffset !== 0)
        key = key.and(index).and(plannedOffset(this.bases[index] as number, byteOffset));
    }
    return key;
  }

  #sign(runtime: Runtime): Signature {
    const operation = this.operation(runtime, this, 0);
    return {
      executable: new Executable(runtime, operation, [...this.leases.keys()], this.leases.length, this.inputs.length),
      sites: operation.sites,
      buildsAtCall: operation.calculation === undefined || mayNotBuild(operation.calculation),
    };
  }
}
