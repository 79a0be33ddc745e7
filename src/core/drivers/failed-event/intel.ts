import { type Address, CL, call, cl, create } from "../../../ffi/index.ts";
import { Native } from "../../object/native.ts";
import { isUnsetUserEvent } from "../../queue/gate.ts";
import { barrier, type Enqueue, eventFrom, marker } from "../../queue/raw-enqueue.ts";
import type { GatedCommand } from "../../queue/strategy.ts";
import { latchFor } from "./latch.ts";

// Intel's CPU runtime segfaults when two failed events reach one command, even one of the hidden markers in its
// out-of-order queues. But in an in-order queue it does not pass a failed status on to the next command. So a marker
// that follows a command in a temporary in-order queue ends when that command does, and never fails. Commands wait
// for such markers, and only their latch can fail them.

export function enqueueOnIntel(command: GatedCommand): Address {
  const { queue, gates, dependencies, run } = command;
  const { context, device } = queue;
  if (command.waitsForAll) return eventFrom(run, queue.address, []);
  using owned = new DisposableStack();
  const temporary = (enqueue: Enqueue, target: Address, ...waitList: Address[]): Address => {
    const event = owned.adopt(eventFrom(enqueue, target, waitList), cl.clReleaseEvent);
    cl.clFlush(target);
    return event;
  };
  const sideQueue = (): Address => {
    const bits = queue.profiling ? CL.QUEUE_PROFILING_ENABLE : 0;
    const address = create("clCreateCommandQueue", context.address, device.address, bits);
    const native = owned.use(new Native(address, cl.clReleaseCommandQueue, [context.native]));
    for (const gate of gates) gate.keep(native);
    return address;
  };
  const waitList = dependencies.map((dependency) => {
    if (!dependency.gates.some(isUnsetUserEvent)) return dependency.address;
    const side = sideQueue();
    temporary(marker, side, dependency.address);
    return temporary(marker, side);
  });
  waitList.push(latchFor(command));
  if (!queue.outOfOrder) return eventFrom(run, queue.address, waitList);
  // Out of order, the command runs in a temporary queue, and two placeholders mark its start and end in its own. They
  // are fills of one byte, because Intel's barriers neither hold back a marker that has a wait list nor wait for it.
  const byte = owned.adopt(create("clCreateBuffer", context.address, 0, 1, null), cl.clReleaseMemObject);
  const placeholder: Enqueue = (target, ...events) =>
    call("clEnqueueFillBuffer", target, byte, new Uint8Array(1), 1, 0, 1, ...events);
  const side = sideQueue();
  const event = eventFrom(run, side, [...waitList, temporary(placeholder, queue.address)]);
  temporary(command.isBarrier ? barrier : placeholder, queue.address, temporary(marker, side));
  return event;
}
