import type { Address } from "../../../ffi/index.ts";
import { CL, call, cl, create } from "../../../ffi/index.ts";
import { Native } from "../../object/native.ts";
import { isFallible } from "../../queue/gate.ts";
import { barrier, type Enqueue, eventFrom, marker } from "../../queue/raw-enqueue.ts";
import { type Fallible, latchFor } from "./dispatch.ts";

// Intel's CPU runtime segfaults when a second failure reaches a command, its out-of-order queues' own hidden markers
// included. It passes no failure along an in-order queue, so a marker there is a shield: it ends with the command
// before it, and never fails.

export function enqueueOnIntel(command: Fallible): Address {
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
    if (!dependency.gates.some(isFallible)) return dependency.address;
    const side = sideQueue();
    temporary(marker, side, dependency.address);
    return temporary(marker, side);
  });
  waitList.push(latchFor(command));
  if (!queue.outOfOrder) return eventFrom(run, queue.address, waitList);
  // The command runs on the side, between two stand-ins in its own queue. They fill a byte, because Intel's barriers
  // neither hold back a marker that has a wait list nor wait for it.
  const byte = owned.adopt(create("clCreateBuffer", context.address, 0, 1, null), cl.clReleaseMemObject);
  const standIn: Enqueue = (target, ...events) =>
    call("clEnqueueFillBuffer", target, byte, new Uint8Array(1), 1, 0, 1, ...events);
  const side = sideQueue();
  const event = eventFrom(run, side, [...waitList, temporary(standIn, queue.address)]);
  temporary(command.isBarrier ? barrier : standIn, queue.address, temporary(marker, side));
  return event;
}
