// `gpu.scope`: holds back the calls that a function makes, so that they can be fused, and then disposes the arrays that
// it made, except those that it returns.

import { Batch } from "../execute/batch.ts";
import type { Taint } from "../faults.ts";
import type { Runtime } from "../runtime.ts";
import { asOwner, DeviceArray, leaseOf } from "./array.ts";
import type { Block } from "./block.ts";
import type { Lease } from "./lease.ts";

export interface Scope {
  readonly parent: Scope | undefined;
  /** The blocks of the arrays that were made inside, and that are still alive. */
  readonly blocks: Set<Block>;
  /** The same arrays, before they have blocks. A Set would leave them in its old tables, for a stale pointer to keep. */
  readonly unplaced: Lease[];
  /** It shares its parent's, unless it is a `prepare`. */
  readonly batch: Batch;
  hasEnded: boolean;
  /** The first of its calls that could not run. */
  failure: Taint | undefined;
}

/** The arrays in a value, however deep in lists, objects, maps and sets. */
function arraysIn(result: unknown): DeviceArray[] {
  if (result instanceof DeviceArray) return [result];
  const arrays: DeviceArray[] = [];
  const seen = new Set<unknown>().add(result);
  for (const value of seen) {
    if (value instanceof DeviceArray) arrays.push(value);
    else if (typeof value === "object" && value !== null && !ArrayBuffer.isView(value)) {
      const parts = value instanceof Map || value instanceof Set ? value.values() : Object.values(value);
      for (const part of parts) if (typeof part === "object") seen.add(part);
    }
  }
  return arrays;
}

function leasesIn({ blocks, unplaced }: Scope): Lease[] {
  const leases = unplaced.slice();
  for (const { lease, weak } of blocks) {
    if (lease === undefined) weak.finalize();
    else leases.push(lease);
  }
  return leases;
}

/** Disposes all but the arrays in `result`, starts the calls, and gives the leases that are left. */
function end(scope: Scope, result?: unknown): Lease[] {
  scope.hasEnded = true;
  let heir = scope.parent;
  while (heir?.hasEnded) heir = heir.parent;
  const returned = arraysIn(result);
  const wanted = returned.map(leaseOf);
  // For each buffer that is returned, its array, or null for several.
  const arrayOf = new Map<Lease, DeviceArray | null>();
  for (let at = 0; at < wanted.length; at++) {
    const lease = wanted[at] as Lease;
    arrayOf.set(lease, arrayOf.has(lease) ? null : (returned[at] as DeviceArray));
  }
  const kept: Lease[] = [];
  for (const lease of leasesIn(scope)) {
    const array = arrayOf.get(lease);
    if (array === undefined) lease.return();
    else {
      lease.moveTo(heir);
      kept.push(lease);
      // The caller has only this view, and so no other way to free the memory.
      if (array !== null) asOwner(array);
    }
  }
  scope.batch.flush(heir?.batch === scope.batch ? wanted : undefined);
  return kept;
}

/** Throws for a call that could not run, as it would have outside a scope. */
function requireSuccess(runtime: Runtime, { failure }: Scope, kept: readonly Lease[]): void {
  if (failure === undefined || failure.isReported) return;
  for (const lease of kept) lease.return();
  throw runtime.faults.report(failure);
}

function begin(runtime: Runtime, isPatient: boolean): Scope {
  const parent = runtime.openScope;
  const batch = isPatient || parent === undefined ? new Batch(runtime, isPatient) : parent.batch;
  return { parent, blocks: new Set(), unplaced: [], batch, hasEnded: false, failure: undefined };
}

/** If `work` gives a promise, the scope lasts until that settles. */
export function inScope<T>(runtime: Runtime, work: () => T): T {
  const scope = begin(runtime, false);
  const succeed = <Result>(result: Result): Result => {
    requireSuccess(runtime, scope, end(scope, result));
    return result;
  };
  const fail = (error: unknown): never => {
    end(scope);
    throw error;
  };
  let result: T;
  try {
    result = runtime.scope.run(scope, work);
  } catch (error) {
    return fail(error);
  }
  return result instanceof Promise ? (result.then(succeed, fail) as T) : succeed(result);
}

/** A scope whose calls wait until their programs have been built on other threads. */
export async function prepare<T>(runtime: Runtime, work: () => T): Promise<Awaited<T>> {
  const scope = begin(runtime, true);
  const [outcome] = await Promise.allSettled([runtime.scope.run(scope, async () => work())]);
  const kept = end(scope, outcome.status === "fulfilled" ? outcome.value : undefined);
  await scope.batch.ready();
  if (outcome.status === "rejected") throw outcome.reason;
  requireSuccess(runtime.live(), scope, kept);
  return outcome.value as Awaited<T>;
}
