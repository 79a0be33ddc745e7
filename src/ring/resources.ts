import { finish, finishAsync, type Queue } from "../index.ts";

/** What a ring has made on its device. Nothing is released while a kernel or a transfer may still use it. */
export class Resources implements Disposable, AsyncDisposable {
  readonly #stack = new DisposableStack();
  readonly #queues: Queue[] = [];

  use<T extends Disposable>(resource: T): T {
    return this.#stack.use(resource);
  }

  useQueue(queue: Queue): Queue {
    this.#queues.push(queue);
    return this.use(queue);
  }

  /** Blocks for up to a slice. */
  [Symbol.dispose](): void {
    for (const queue of this.#queues) finish(queue);
    this.#stack.dispose();
  }

  async [Symbol.asyncDispose](): Promise<void> {
    for (const queue of this.#queues) await finishAsync(queue);
    this.#stack.dispose();
  }
}
