// `gpu.scope`: disposes the arrays that a function made, except those that it returns.

import type { Runtime } from "../runtime.ts";
import { asOwner, DeviceArray, leaseOf } from "./array.ts";
import type { Block } from "./block.ts";

export interface Scope {
  readonly parent: Scope | undefined;
  /** The blocks of the arrays that were made inside, and that are still alive. */
  readonly blocks: Set<Block>;
  hasEnded: boolean;
}

/** The arrays in a value, however deep in lists, objects, maps and sets. */
function arraysIn(result: unknown): DeviceArray[] {
  if (result instanceof DeviceArray) return [result];
  const arrays: DeviceArray[] = [];
  const seen = new Set([result]);
  for (const value of seen) {
    if (value instanceof DeviceArray) arrays.push(value);
    else if (typeof value === "object" && value !== null && !ArrayBuffer.isView(value)) {
      const parts = value instanceof Map || value instanceof Set ? value.values() : Object.values(value);
      for (const part of parts) if (typeof part === "object") seen.add(part);
    }
  }
  return arrays;
}

function end(scope: Scope, result?: unknown): void {
  scope.hasEnded = true;
  const returned = arraysIn(result);
  // Most scopes return one array, and grouping it would take as long as the rest of a small call.
  const kept = returned.length > 1 ? Map.groupBy(returned, leaseOf) : undefined;
  for (const block of scope.blocks) {
    const { lease } = block;
    if (lease === undefined) {
      block.weak.finalize();
      continue;
    }
    const arrays = kept ? (kept.get(lease) ?? []) : returned.filter((array) => leaseOf(array) === lease);
    if (arrays.length === 0) lease.return();
    else block.moveTo(scope.parent);
    // The caller has only this view, and so no other way to free the memory.
    if (arrays.length === 1) asOwner(arrays[0] as DeviceArray);
  }
}

/** If `work` gives a promise, the scope lasts until that settles. */
export function inScope<T>(runtime: Runtime, work: () => T): T {
  const scope: Scope = { parent: runtime.scope.current, blocks: new Set(), hasEnded: false };
  const succeed = <Result>(result: Result): Result => {
    end(scope, result);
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
