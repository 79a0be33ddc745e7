import { cl, must, seeded } from "../kit.ts";

// What the model believes. Each object is an entry: its handle, whether it was released, and what it should hold.
// A memory object is used on one in-order queue only, so that its contents follow from the order of the calls.

const POOL_SIZES = { context: 2, queue: 4, user: 3, mapping: 2, program: 2, subDevice: 2 };
const JUNK = [undefined, null, 7, "junk", {}, [], Number.NaN];
const JUNK_NUMBERS = [-1, 0.5, Number.NaN, Infinity, 2 ** 53, "1"];

export class World {
  calls = 0;
  refusals = 0;
  checkedReads = 0;
  /** Whether the call being put together should succeed. */
  valid = true;
  /** Commands behind unset user events, oldest first. */
  waiting = [];
  promises = new Set();
  pools = new Map();

  constructor(seed) {
    this.below = seeded(seed);
  }

  chance(percent) {
    return this.below(1000) < 10 * percent;
  }

  any(items) {
    return items[this.below(items.length)];
  }

  bytes(length) {
    return Uint8Array.from({ length }, () => this.below(256));
  }

  pool(kind) {
    return this.pools.get(kind) ?? this.pools.set(kind, []).get(kind);
  }

  /** Some entry of a kind: mostly one that can still be used. */
  pick(kind, fits = () => true) {
    const fitting = this.pool(kind).filter(fits);
    return this.any(this.chance(95) ? fitting.filter((entry) => !entry.released && !entry.queue?.released) : fitting);
  }

  /** Notes a new object. The oldest of its kind makes room: it is released, or left to its finalizer. */
  add(kind, handle, facts = {}) {
    if (handle === undefined) return undefined;
    const entry = { kind, handle, released: false, ...facts };
    const pool = this.pool(kind);
    pool.push(entry);
    if (pool.length <= (POOL_SIZES[kind] ?? 8)) return entry;
    const [evicted] = pool.splice(
      Math.max(
        0,
        pool.findIndex(({ released }) => released),
      ),
      1,
    );
    // When a finalizer fails a user event cannot be predicted, and a mapping has none.
    if (evicted.kind === "user" || evicted.kind === "mapping" || this.chance(50)) this.release(evicted);
    return entry;
  }

  release(entry) {
    this.calls++;
    entry.handle[Symbol.dispose]();
    this.released(entry);
  }

  released(entry) {
    entry.released = true;
    if (entry.kind === "user") this.settle(entry.gates[0], "failed");
    for (const mapping of this.pool("mapping")) mapping.released ||= mapping.memory === entry;
  }

  /** An entry as an argument; now and then, something else in its place. */
  arg(entry) {
    if (entry.released) this.valid = false;
    if (!this.chance(1)) return entry.handle;
    this.valid = false;
    return this.chance(50) ? this.any(JUNK.filter((junk) => junk !== null)) : this.wrongHandle;
  }

  /** A number as an argument; now and then, one that is refused. */
  int(value) {
    if (!this.chance(1)) return value;
    this.valid = false;
    return this.any(JUNK_NUMBERS);
  }

  require(condition) {
    this.valid &&= Boolean(condition);
  }

  /** Calls the API, and holds the Result against the prediction. */
  call(name, ...args) {
    const { valid } = this;
    this.valid = true;
    this.calls++;
    return this.verify(name, cl[name](...args), valid);
  }

  verify(name, result, expected) {
    if (!result.ok) this.refusals++;
    if (result.ok === expected) return result;
    throw new Error(`Call ${this.calls}, ${name}: ${result.ok ? "should have failed" : result.error.message}`);
  }

  same(name, actual, expected) {
    this.checkedReads++;
    const bytes = new Uint8Array(actual.buffer, actual.byteOffset, actual.byteLength);
    if (Buffer.compare(bytes, expected) !== 0) throw new Error(`Call ${this.calls}, ${name}: wrong contents`);
  }

  /** The unset user events ahead of a queue's next command. */
  gatesOf(queue) {
    queue.gates = queue.gates.filter((gate) => gate.state === "closed");
    return queue.gates;
  }

  /** A wait list for a command on `queue`, and all the unset user events that it would stand behind. */
  waitList(queue) {
    const events = this.chance(25)
      ? [this.pick("event"), this.pick("user"), this.pick("event")].slice(this.below(3))
      : [];
    const chosen = events.filter((event) => event && (event.context === queue.context || this.chance(5)));
    const gates = chosen.flatMap((event) => event.gates);
    this.require(chosen.every(({ context }) => context === queue.context));
    this.require(gates.every(({ state }) => state !== "failed"));
    return {
      waitFor: chosen.map((event) => this.arg(event)),
      gates: [...new Set([...this.gatesOf(queue), ...gates])].filter((gate) => gate.state === "closed"),
    };
  }

  /** `effect` happens once all the gates are open, and never if one fails. */
  schedule(queue, gates, effect) {
    queue.gates = gates;
    for (const gate of gates) gate.queues = new Set(gate.queues).add(queue);
    if (gates.length === 0) effect();
    else this.waiting.push({ gates, effect });
  }

  /** Calls an enqueueing function, whose last argument is `options`. */
  enqueue(name, queue, args, options, effect) {
    const { waitFor, gates } = this.waitList(queue);
    const result = this.call(name, ...args, { ...options, waitFor, event: this.chance(30) });
    if (!result.ok) return result;
    this.schedule(queue, gates, effect);
    this.add("event", result.value, { context: queue.context, gates });
    return result;
  }

  /** Calls a function that blocks, and is refused if it would do so for ever. */
  block(name, queue, args, options = {}) {
    const { waitFor, gates } = this.waitList(queue);
    this.require(gates.length === 0);
    return this.call(name, ...args, { ...options, waitFor });
  }

  /** Calls a function whose promise is ok unless one of `gates` fails. Tells whether the arguments were valid. */
  promise(name, args, gates, onSuccess = () => {}) {
    const { valid } = this;
    this.valid = true;
    this.calls++;
    const checked = cl[name](...args).then((result) => {
      if (this.verify(name, result, valid && gates.every(({ state }) => state === "open")).ok) onSuccess();
      this.promises.delete(pending);
    });
    const pending = { checked, gates };
    this.promises.add(pending);
    return valid;
  }

  /** Awaits the promises that can settle by now. */
  async catchUp() {
    const ready = [...this.promises].filter(({ gates }) => gates.every(({ state }) => state !== "closed"));
    await Promise.all(ready.map(({ checked }) => checked));
  }

  settle(gate, state) {
    if (gate.state !== "closed") return;
    gate.state = state;
    const alive = this.waiting.filter(({ gates }) => gates.every((each) => each.state !== "failed"));
    const isReady = ({ gates }) => gates.every((each) => each.state === "open");
    for (const { effect } of alive.filter(isReady)) effect();
    const doomed = alive.length < this.waiting.length;
    this.waiting = alive.filter((command) => !isReady(command));
    if (state === "failed") this.afterFailure?.(gate, doomed);
  }

  releaseQueuesBehind(gate) {
    for (const queue of gate.queues ?? []) this.release(queue);
  }

  /** Sets every user event, and waits for every queue. */
  drain() {
    for (const { handle, gates, released } of this.pool("user")) {
      if (released || gates[0].state !== "closed") continue;
      must.setUserEventStatus(handle, 0);
      this.settle(gates[0], "open");
    }
    for (const queue of this.pool("queue")) cl.finish(queue.handle);
  }
}
