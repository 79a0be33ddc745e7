import { flag, listOf } from "../../check.ts";
import { CL, words } from "../../ffi/index.ts";
import type { Result } from "../../result.ts";
import { apiCall } from "../api-call.ts";
import { type Memory, MemoryState } from "../memory/memory.ts";
import { type Svm, usedSvm } from "../memory/svm.ts";
import { Command, commandOptions, type Enqueued, type EnqueueOptions } from "../queue/command.ts";
import { hostQueue, type Queue } from "../queue/queue.ts";

/** Options of `migrateMemory` and `migrateSvm`. */
export interface MigrateOptions<WithEvent extends boolean = boolean> extends EnqueueOptions<WithEvent> {
  /** Move to the host, not to the queue's device. */
  readonly toHost?: boolean;
  /** The contents need not come along. */
  readonly discard?: boolean;
}

function migrationBits(options: MigrateOptions): number {
  const { toHost, discard } = commandOptions(options, "toHost", "discard");
  return (
    (flag("toHost", toHost) ? CL.MIGRATE_MEM_OBJECT_HOST : 0) |
    (flag("discard", discard) ? CL.MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED : 0)
  );
}

/** Moves memory objects to the queue's device ahead of their use. */
export function migrateMemory<WithEvent extends boolean = false>(
  queue: Queue,
  objects: readonly Memory[],
  options: MigrateOptions<WithEvent> = {},
): Result<Enqueued<WithEvent>> {
  return apiCall(arguments, 3, () => {
    const target = hostQueue(queue);
    const bits = migrationBits(options);
    const addresses = [
      ...new Set(
        listOf("objects", objects, (object, name) => target.context.member(MemoryState, name, object).address, 1),
      ),
    ];
    const command = new Command(target, options);
    if (!target.context.strategy.canMigrate(target, command.gates)) return command.skip();
    return command.enqueue("migrate", "clEnqueueMigrateMemObjects", addresses.length, words(addresses), bits);
  });
}

/** Moves shared memory to the queue's device ahead of its use. OpenCL 2.1. */
export function migrateSvm<WithEvent extends boolean = false>(
  queue: Queue,
  allocations: readonly Svm[],
  options: MigrateOptions<WithEvent> = {},
): Result<Enqueued<WithEvent>> {
  return apiCall(arguments, 3, () => {
    const state = hostQueue(queue);
    state.device.requireVersion(2.1, "migrating shared memory");
    const bits = migrationBits(options);
    const moved = listOf("allocations", allocations, (svm, name) => usedSvm(state, name, svm), 1);
    const lists = [words(moved.map((svm) => svm.address)), words(moved.map((svm) => svm.byteSize))] as const;
    const command = new Command(state, options);
    if (!state.context.strategy.canMigrate(state, command.gates)) return command.skip();
    return command.enqueue("migrate", "clEnqueueSVMMigrateMem", moved.length, ...lists, bits);
  });
}
