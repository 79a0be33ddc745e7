import { type Address, cl } from "../../ffi/index.ts";
import { markerOn, releaseAfterWork } from "../queue/deferred-release.ts";

/**
 * Releases an out-of-order queue once its commands have ended. Releasing a busy one leaves a thread of Intel's CPU
 * runtime stuck, and then its other queues start nothing. Waiting does no harm elsewhere, so every driver gets this.
 */
export function releaseWhenIdle(queue: Address): void {
  // It is still busy for a moment after the last command has ended.
  const finishAndRelease = (): void => {
    cl.clFinish(queue);
    cl.clReleaseCommandQueue(queue);
  };
  releaseAfterWork(finishAndRelease)(queue, markerOn({ address: queue }), undefined);
}
