// The calls of a scope, and of those inside it, that have not run yet. They pin their arrays' memory meanwhile.
//
// When a result is needed before the scope ends, its temporaries are still alive, and might be used later. They are
// fused all the same, and their calls stay here, *dormant*. Most are dropped when their arrays are disposed.

import type { Visibility } from "../../plan/index.ts";
import { leaseOf } from "../memory/array.ts";
import type { Lease } from "../memory/lease.ts";
import type { Runtime } from "../runtime.ts";
import type { Call } from "./call.ts";
import { leasesOf, Window } from "./window.ts";

/** More calls run before the scope ends, so that it takes bounded memory, and the device has work. */
const MOST_CALLS = 128;
/** Past this many tasks, `prepare` builds on the main thread after all. */
const MOST_TASKS = 4096;

/** What is ready to be enqueued, once its programs are built. */
interface Task {
  readonly calls: readonly Pick<Call, "leases">[];
  missing(): string[];
  run(): void;
}

export class Batch {
  /** It is a `prepare`'s: its tasks wait for builds on other threads. */
  readonly isPatient: boolean;
  readonly #runtime: Runtime;
  /** In order, which puts the dormant ones first. */
  #calls: Call[] = [];
  readonly #tasks: Task[] = [];
  /** The sources that have been given to other threads. */
  #prefetched: Set<string> | undefined;
  #waiting: Promise<void> | undefined;

  constructor(runtime: Runtime, isPatient: boolean) {
    this.#runtime = runtime;
    this.isPatient = isPatient;
  }

  get isEmpty(): boolean {
    return this.#calls.length + this.#tasks.length === 0;
  }

  touches(lease: Lease): boolean {
    const has = ({ leases }: Pick<Call, "leases">) => leases.includes(lease);
    return this.#calls.some(has) || this.#tasks.some(({ calls }) => calls.some(has));
  }

  add(call: Call): void {
    const makes: Lease[] = [];
    for (const array of call.writes) {
      if (array === undefined) continue;
      const lease = leaseOf(array);
      lease.writer = this;
      if (lease.pins > 0 || lease.state !== undefined) continue;
      makes.push(lease);
      this.#runtime.scheduler.promisedBytes += lease.byteSize;
    }
    call.makes = makes;
    for (const lease of call.leases) lease.pins++;
    if (this.#calls.push(call) === 1) this.#runtime.scheduler.note(this);
    else if (this.#calls.length >= MOST_CALLS) this.flush();
  }

  /** Starts the calls. With `wanted`, only those buffers must be stored, and other results may stay dormant. */
  flush(wanted?: readonly Lease[]): void {
    if (this.#calls.length > 0) this.#close(wanted);
    if (this.isPatient && this.#tasks.length < MOST_TASKS) void this.ready();
    else this.drain();
  }

  /** Runs every task, and builds on this thread what they need. */
  drain(): void {
    for (let task = this.#tasks.shift(); task; task = this.#tasks.shift()) task.run();
    this.#runtime.scheduler.note(this);
  }

  /** Has `start` called behind the tasks so far. The buffer stays as they leave it until then. */
  after<T>(leases: Lease[], start: () => Promise<T>): Promise<T> {
    if (this.#tasks.length === 0) return start();
    for (const lease of leases) lease.pins++;
    return new Promise((resolve) => {
      const run = (): void => {
        resolve(Promise.try(start));
        for (const lease of leases) lease.unpin();
      };
      this.#tasks.push({ calls: [{ leases }], missing: () => [], run });
    });
  }

  /** Runs the tasks as their programs arrive from other threads, where they are built side by side. */
  ready(): Promise<void> {
    const builds = this.#advance();
    if (builds.length > 0) this.#waiting = Promise.all([this.#waiting, ...builds]).then(() => this.#readyAgain());
    return this.#waiting ?? Promise.resolve();
  }

  async #readyAgain(): Promise<void> {
    for (let builds = this.#advance(); builds.length > 0; builds = this.#advance()) await Promise.all(builds);
  }

  /** Runs the tasks that can, and gives the builds that the others wait for. */
  #advance(): Promise<void>[] {
    const { programs } = this.#runtime;
    // A build that is over without a result is left to the task, which will say why.
    const buildsOf = (task: Task) =>
      task.missing().flatMap((source) => {
        this.#prefetched ??= new Set();
        const build = this.#prefetched.has(source) ? programs.buildOf(source) : programs.prefetch(source);
        this.#prefetched.add(source);
        return build ?? [];
      });
    while (this.#tasks[0] && buildsOf(this.#tasks[0]).length === 0) this.#tasks.shift()?.run();
    this.#runtime.scheduler.note(this);
    return this.#tasks.flatMap(buildsOf);
  }

  /** Makes a task of the calls, but for the dormant ones that can stay so. */
  #close(wanted: readonly Lease[] | undefined): void {
    const kept = wanted && new Set(wanted);
    let calls = this.#calls;
    if (calls[0]?.isDormant) [calls, this.#calls] = this.#wake(kept !== undefined, kept ?? new Set());
    else this.#calls = [];
    if (calls.length === 0) return;
    const window = new Window(this.#runtime, calls, kept ? lazyVisibility(calls, kept) : finalVisibility);
    this.#tasks.push(window);
    if (kept) this.#keepDormant(window, calls);
  }

  /** Keeps the calls whose results a window does not store, and that may still be needed. */
  #keepDormant(window: Window, calls: readonly Call[]): void {
    const [staying, needed] = [[] as Call[], new Set<Lease>()];
    for (let position = calls.length - 1; position >= 0; position--) {
      const call = calls[position] as Call;
      if (window.stores(position) || !call.makes.some((lease) => !lease.returned || needed.has(lease))) continue;
      for (const lease of call.leases) {
        needed.add(lease);
        lease.pins++;
      }
      call.isDormant = true;
      staying.unshift(call);
    }
    this.#calls.push(...staying);
  }

  /** Drops the dormant calls that nobody can need, and parts the rest. `kept` gets the buffers that sleepers read. */
  #wake(maySleep: boolean, kept: Set<Lease>): [awake: Call[], asleep: Call[]] {
    const [awake, asleep] = [[] as Call[], [] as Call[]];
    const [touched, written] = [new Set(kept), new Set<Lease>()];
    for (const call of this.#calls.toReversed()) {
      const isIdle = call.isDormant && !call.makes.some((lease) => touched.has(lease));
      if (isIdle && call.makes.every((lease) => lease.returned && !kept.has(lease))) {
        for (const lease of call.leases) lease.unpin();
      } else if (isIdle && maySleep && !call.leases.some((lease) => written.has(lease))) {
        asleep.unshift(call);
        for (const lease of call.leases) kept.add(lease);
      } else {
        awake.unshift(call);
        for (const lease of call.leases) touched.add(lease);
        for (const lease of leasesOf(call.writes)) written.add(lease);
      }
    }
    return [awake, asleep];
  }
}

/** Who may read a new buffer, when all the calls run. */
function finalVisibility({ returned }: Lease): Visibility {
  return returned ? "unseen" : "seen";
}

/** Who may read each new buffer, when some calls run while their scope goes on. */
function lazyVisibility(
  calls: readonly Call[],
  kept: ReadonlySet<Lease>,
): (lease: Lease, position: number) => Visibility {
  // A call can be put off only while its inputs keep their contents.
  const lastOverwrite = calls.findLastIndex(({ writes, makes }) => leasesOf(writes).length > makes.length);
  return (lease, position) => {
    // A result is stored the second time that it is needed, or a loop's kernels would grow with each turn.
    if (kept.has(lease) || calls[position]?.isDormant) return "seen";
    const lastUse = calls.findLastIndex(({ leases }) => leases.includes(lease));
    if (position <= lastOverwrite) return lease.returned && lastUse <= lastOverwrite ? "unseen" : "seen";
    return lease.returned ? "unseen" : lastUse > position ? "maybe" : "seen";
  };
}
