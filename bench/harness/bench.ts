import { platformInfo, type TypedArray, unwrap } from "bun-opencl";
import { type ComputeDevice, open } from "bun-opencl/compute";
import { Absent } from "./build.ts";
import { bytesOf } from "./data.ts";
import { type Exchange, type Job, type Peer, type PeerName, startPeer } from "./peer.ts";
import { type Contender, compare, interleave, type Local, type Schedule, timed, timing } from "./race.ts";
import type { Entry, FigureEntry, RivalTiming, Target } from "./report.ts";

/** A suite's default export: measurements by name. One that throws is recorded, and the next one runs. */
export type Suite = Record<string, (bench: Bench) => unknown>;

/** Throws when an output is wrong. */
export type Check = (output: Uint8Array) => void;

/** A peer's job, or other work in this process, such as a plain JavaScript loop. */
export type Rival = ({ peer: PeerName; job?: string } | Local) & {
  /** What we promise on a GPU, and on any other device. */
  gpu?: Target;
  cpu?: Target;
  /** For a rival whose work is not quite the race's. */
  work?: number;
  check?: Check;
};

export interface Race extends Schedule {
  title: string;
  /** The work of one repeat, and the unit of work a second: 0.268 and "GB/s" for a 256 MiB transfer. */
  work?: number;
  unit?: string;
  /** What the peers among the rivals are asked to do, and their one or two inputs. */
  job?: Job;
  inputs?: readonly TypedArray[];
  ours: Local;
  rivals: Record<string, Rival>;
  check: Check;
}

interface Runner extends Contender {
  name: string;
  rival?: Rival;
}

/** What a measurement works with: the device, the peers, and the report. */
export class Bench {
  readonly gpu: ComputeDevice = open();
  readonly device = this.gpu.device;
  readonly context = this.gpu.context;
  /** The C peer shares this queue. */
  readonly queue = this.gpu.queue;
  readonly onGpu = this.gpu.info.deviceType === "gpu";
  readonly #peers = new Map<PeerName, Promise<Peer | undefined>>();
  readonly #start: (name: PeerName) => Promise<Peer>;

  constructor(
    private readonly exchange: Exchange,
    private readonly record: (entry: Entry) => void,
  ) {
    const { name: deviceName, vendor: deviceVendor, platform } = this.gpu.info;
    const platformName = unwrap(platformInfo(platform)).name;
    this.#start = (name) => startPeer(name, { exchange, platformName, deviceName, deviceVendor, queue: this.queue });
  }

  /** The first value on a GPU, the second elsewhere. */
  pick<const A, const B = undefined>(gpu: A, cpu?: B): A | B {
    return this.onGpu ? gpu : (cpu as B);
  }

  /** Records a number, and whether it keeps its bound. */
  figure(title: string, value: number, unit: string, bounds: Pick<FigureEntry, "atMost" | "atLeast"> = {}): void {
    const { atMost, atLeast } = bounds;
    const met =
      (atMost ?? atLeast) === undefined ? undefined : value <= (atMost ?? value) && value >= (atLeast ?? value);
    this.record({ kind: "figure", title, value, unit, ...bounds, met });
  }

  /** Records the geometric mean of our speeds over a peer's, if there are any. */
  meanSpeed(cases: string, speeds: readonly number[], peer: string, atLeast?: number): void {
    if (speeds.length === 0) return;
    const mean = Math.exp(speeds.reduce((total, speed) => total + Math.log(speed), 0) / speeds.length);
    this.figure(`geometric mean of ${speeds.length} ${cases}`, mean, `× ${peer}`, { atLeast });
  }

  note(title: string, text: string): void {
    this.record({ kind: "note", title, text });
  }

  fail(title: string, error: unknown): void {
    if (error instanceof Absent) this.note(`${title} is left out`, error.message);
    else this.record({ kind: "failure", title, text: error instanceof Error ? error.message : String(error) });
  }

  /** Times us and the rivals in turn, checks every output, and records the times of those that were right. */
  async race(race: Race): Promise<RivalTiming[]> {
    const drop = (name: string, error: unknown) => this.fail(`${race.title}, ${name}`, error);
    const ours: Runner = { name: "bun-opencl", ...timed(race.ours) };

    // All prepare at once, since a first run compiles kernels.
    this.exchange.offer(race.inputs ?? []);
    const entering = Object.entries(race.rivals).map(([name, rival]) =>
      this.#enter(name, rival, race).catch((error) => void drop(name, error)),
    );
    const rivals = (await Promise.all(entering)).filter((runner) => runner !== undefined);

    const samples = await interleave([ours, ...rivals], race, ({ name }, error) => drop(name, error));
    for (const runner of samples.keys()) {
      try {
        const output = bytesOf(await runner.result());
        (runner.rival?.check ?? race.check)(output);
        // The next peer must not pass on what this one left in the exchange.
        if (output.buffer === this.exchange.output.buffer) output.fill(0xff);
      } catch (error) {
        samples.delete(runner);
        drop(runner.name, error);
      }
    }
    if (!samples.has(ours)) return [];

    const rounds = (runner: Runner) => ({
      name: runner.name,
      seconds: samples.get(runner) ?? [],
      work: runner.rival?.work ?? race.work,
    });
    const compared = rivals
      .filter((runner) => samples.has(runner))
      .map((runner) => compare(rounds(ours), rounds(runner), this.pick(runner.rival?.gpu, runner.rival?.cpu)));
    this.record({ kind: "race", title: race.title, unit: race.unit, ours: timing(rounds(ours)), rivals: compared });
    return compared;
  }

  async #enter(name: string, rival: Rival, { job }: Race): Promise<Runner | undefined> {
    if (!("peer" in rival)) return { name, rival, ...timed(rival) };
    if (!job) throw new Error("a race against a peer needs a job");
    const contender = await (await this.#peer(rival.peer))?.prepare({ ...job, name: rival.job ?? job.name });
    await contender?.time(1);
    return contender && { name, rival, ...contender };
  }

  /** A peer that does not start is reported once. */
  #peer(name: PeerName): Promise<Peer | undefined> {
    const peer =
      this.#peers.get(name) ??
      this.#start(name).then(
        (started) => {
          this.note(`peer ${name}`, started.description);
          return started;
        },
        (error) => void this.fail(`peer ${name}`, error),
      );
    this.#peers.set(name, peer);
    return peer;
  }
}
