import { type Event, eventInfo, eventProfile, releaseEvent } from "../index.ts";

/** One command's time on the device. */
export interface ProfiledCommand {
  /**
   * A kernel's name; the calls in it, as in `map+sum`; or `read`, `write`, `copy`, `fill` and the like. A long
   * asynchronous transfer is one command for each chunk.
   */
  readonly name: string;
  /** From the start of the first command. */
  readonly startMs: number;
  readonly durationMs: number;
}

/** All commands of one name. */
export interface ProfileRow {
  readonly name: string;
  readonly calls: number;
  readonly totalMs: number;
  readonly meanMs: number;
  readonly minMs: number;
  readonly maxMs: number;
}

/** Where a device's time went. */
export class Profile {
  readonly #deviceName: string;
  /** In the order of enqueueing. Only the latest 100,000 are kept. */
  readonly commands: readonly ProfiledCommand[];
  /** Every command counts here. The costliest comes first. */
  readonly summary: readonly ProfileRow[];

  constructor(deviceName: string, commands: readonly ProfiledCommand[], summary: readonly ProfileRow[]) {
    this.commands = commands;
    this.summary = summary;
    this.#deviceName = deviceName;
  }

  /** The summary as text. */
  table(): string {
    const total = this.summary.reduce((sum, row) => sum + row.totalMs, 0);
    const rows = [
      ["command", "calls", "total ms", "mean ms", "min ms", "max ms", "share"],
      ...this.summary.map(({ name, calls, totalMs, meanMs, minMs, maxMs }) => [
        name,
        String(calls),
        ...[totalMs, meanMs, minMs, maxMs].map((time) => time.toFixed(3)),
        `${((100 * totalMs) / (total || 1)).toFixed(1)}%`,
      ]),
    ];
    const width = (column: number): number => Math.max(...rows.map((row) => row[column]?.length ?? 0));
    return rows
      .map((row) =>
        row.map((cell, column) => (column === 0 ? cell.padEnd(width(0)) : cell.padStart(width(column)))).join("  "),
      )
      .join("\n");
  }

  /** Writes the commands in the Trace Event format, which Perfetto and chrome://tracing open. */
  async writeTrace(path: string): Promise<void> {
    // Perfetto drops slices that overlap on one track, as an out-of-order queue's do.
    const trackEnds: number[] = [];
    const slices = this.commands
      .toSorted((a, b) => a.startMs - b.startMs)
      .map(({ name, startMs, durationMs }) => {
        const free = trackEnds.findIndex((end) => end <= startMs);
        const track = free < 0 ? trackEnds.length : free;
        trackEnds[track] = startMs + durationMs;
        return { name, ph: "X", pid: 1, tid: track + 1, ts: 1000 * startMs, dur: 1000 * durationMs };
      });
    const title = { name: "process_name", ph: "M", pid: 1, args: { name: this.#deviceName } };
    await Bun.write(path, JSON.stringify({ traceEvents: [title, ...slices] }));
  }
}

const KEPT_COMMANDS = 100_000;
/** Events are turned into times, and released, whenever this many more have come. */
const COLLECT_EVERY = 1024;

/** Collects the times of a queue's commands. */
export class Profiler {
  #pending: [name: string, event: Event][] = [];
  #commands: { name: string; start: bigint; durationMs: number }[] = [];
  readonly #rows = new Map<string, ProfileRow>();

  #name: string | undefined;

  observe(name: string, event: Event): void {
    if (this.#pending.push([this.#name ?? name, event]) % COLLECT_EVERY === 0) this.#collectTimes();
  }

  /** The commands that `enqueue` makes go under this name. */
  naming(name: string, enqueue: () => void): void {
    this.#name = name;
    try {
      enqueue();
    } finally {
      this.#name = undefined;
    }
  }

  snapshot(deviceName: string): Profile {
    this.#collectTimes();
    const kept = this.#commands.slice(-KEPT_COMMANDS);
    // Subtract as bigints, because the clock itself may be past 2^53.
    const starts = kept.map(({ start }) => Number(start - (kept[0]?.start ?? 0n)) / 1e6);
    const origin = starts.reduce((first, start) => Math.min(first, start), 0);
    const commands = kept.map(({ name, durationMs }, index) => ({
      name,
      startMs: (starts[index] as number) - origin,
      durationMs,
    }));
    return new Profile(
      deviceName,
      commands,
      [...this.#rows.values()].sort((a, b) => b.totalMs - a.totalMs),
    );
  }

  /** Forgets the commands that have been timed so far. */
  reset(): void {
    this.#commands = [];
    this.#rows.clear();
  }

  clear(): void {
    for (const [, event] of this.#pending.splice(0)) releaseEvent(event);
  }

  #collectTimes(): void {
    let ended = 0;
    for (const [name, event] of this.#pending) {
      const info = eventInfo(event);
      if (info.ok && info.value.status !== "complete" && info.value.status !== "failed") break;
      const times = eventProfile(event);
      const isWork = info.ok && info.value.commandType !== "marker" && info.value.commandType !== "barrier";
      if (isWork && times.ok) this.#record(name, times.value.start, Number(times.value.end - times.value.start) / 1e6);
      releaseEvent(event);
      ended++;
    }
    this.#pending.splice(0, ended);
    if (this.#commands.length > 2 * KEPT_COMMANDS) this.#commands = this.#commands.slice(-KEPT_COMMANDS);
  }

  #record(name: string, start: bigint, durationMs: number): void {
    this.#commands.push({ name, start, durationMs });
    const row = this.#rows.get(name) ?? { calls: 0, totalMs: 0, minMs: Infinity, maxMs: 0 };
    const [calls, totalMs] = [row.calls + 1, row.totalMs + durationMs];
    const [minMs, maxMs] = [Math.min(row.minMs, durationMs), Math.max(row.maxMs, durationMs)];
    this.#rows.set(name, { name, calls, totalMs, meanMs: totalMs / calls, minMs, maxMs });
  }
}
