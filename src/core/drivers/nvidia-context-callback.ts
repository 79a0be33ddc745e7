import type { Native } from "../object/native.ts";
import { watch } from "../object/poll.ts";

/**
 * With a destructor callback, NVIDIA can hang in the release of a context that has waited for a user event. So it is
 * given none, and `callback` is called once this package has released the context.
 */
export function callAfterOwnRelease(context: Native, callback: () => void): void {
  watch(() => {
    if (context.destroyed) queueMicrotask(callback);
    return context.destroyed;
  });
}
