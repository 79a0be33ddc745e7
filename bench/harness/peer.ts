/**
 * The other implementations. Each stays alive through a suite, and answers a line with a line:
 *
 *     (on starting)              ok DESCRIPTION
 *     prepare JOB SIZE           ok 0            drops the last job, and takes its inputs from the exchange
 *     run REPEATS WAIT_EACH      ok SECONDS      by its own clock, so that the pipe is not counted
 *     result                     ok BYTES        puts its output into the exchange
 *
 * or with `error TEXT` or `absent TEXT`. A process marks its replies with "@", as drivers print to stdout too.
 * The exchange is one file that all of them map, so every contender gets the same inputs and the same check.
 */
import { dlopen } from "bun:ffi";
import { truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { Readable } from "node:stream";
import type { Queue, TypedArray } from "bun-opencl";
import { Absent, build, PEER_SOURCES } from "./build.ts";
import { bytesOf } from "./data.ts";
import type { Contender } from "./race.ts";

export const KERNELS_PATH = join(PEER_SOURCES, "kernels.cl");

const SLOT_BYTES = 2 ** 28;
const PATIENCE_MS = 300_000;

/** Three slots of shared memory: two inputs, then the output. */
export class Exchange {
  readonly #memory: Uint8Array;

  constructor(readonly path: string) {
    writeFileSync(path, "");
    truncateSync(path, 3 * SLOT_BYTES);
    this.#memory = Bun.mmap(path);
  }

  /** One input may fill both slots. */
  offer(inputs: readonly TypedArray[]): void {
    for (const [slot, input] of inputs.entries()) this.#memory.set(bytesOf(input), slot * SLOT_BYTES);
  }

  get output(): Uint8Array {
    return this.#memory.subarray(2 * SLOT_BYTES);
  }
}

/** What a peer is told on starting. */
export interface Venue {
  exchange: Exchange;
  platformName: string;
  deviceName: string;
  deviceVendor: string;
  queue: Queue;
}

export interface Job {
  name: string;
  /** Elements, or the side of a matrix. */
  size: number;
  /** Whether the host waits after each repeat, and not only after the last. */
  waitEach?: boolean;
  /** The host side of a transfer, for a peer in this process. The others allocate their own. */
  host?: Float32Array;
}

interface Connection {
  greeting: string;
  lend?(host: Float32Array | null): void;
  ask(request: string): string | Promise<string>;
}

function parseReply(reply: string): string {
  const [status] = reply.split(" ", 1) as [string];
  const text = reply.slice(status.length + 1);
  if (status === "ok") return text;
  throw status === "absent" ? new Absent(text) : new Error(text);
}

/** The process ends when its stdin closes, which it does with this one. */
async function spawn(command: string[], { exchange, platformName, deviceName }: Venue): Promise<Connection> {
  const child = Bun.spawn([...command, exchange.path, KERNELS_PATH, platformName, deviceName], {
    stdin: "pipe",
    env: { PYOPENCL_COMPILER_OUTPUT: "0", PYTHONWARNINGS: "ignore", ...process.env },
  });
  const lines = createInterface({ input: Readable.from(child.stdout) })[Symbol.asyncIterator]();

  async function nextReply(): Promise<string> {
    using _watchdog = setTimeout(() => child.kill("SIGKILL"), PATIENCE_MS);
    for (let line = await lines.next(); !line.done; line = await lines.next()) {
      if (line.value.startsWith("@")) return line.value.slice(1);
    }
    await child.exited;
    return `error it ended with ${child.signalCode ?? `exit code ${child.exitCode}`}`;
  }

  return {
    greeting: await nextReply(),
    async ask(request) {
      child.stdin.write(`${request}\n`);
      await child.stdin.flush();
      return nextReply();
    },
  };
}

/**
 * On NVIDIA the time of a launch differs between processes by more than a binding costs.
 * So C also runs in this process and on our queue, where only the calling language differs.
 */
function attach(library: string, { exchange, queue }: Venue): Connection {
  const { symbols } = dlopen(library, {
    peer_attach: { args: ["buffer", "buffer", "u64"], returns: "cstring" },
    peer_lend: { args: ["ptr"] },
    peer_request: { args: ["buffer"], returns: "cstring" },
  });
  const text = (value: string) => Buffer.from(`${value}\0`);
  return {
    greeting: String(symbols.peer_attach(text(exchange.path), text(KERNELS_PATH), queue.handle)),
    lend: symbols.peer_lend,
    ask: (request) => String(symbols.peer_request(text(request))),
  };
}

/** The interpreter that has the peers. */
export const PYTHON = process.env.PYTHON ?? "python3";

async function spawnPython([script, ...args]: [string, ...string[]], venue: Venue): Promise<Connection> {
  if (!Bun.which(PYTHON)) throw new Absent(`${PYTHON} is not on PATH`);
  return spawn([PYTHON, join(PEER_SOURCES, script), ...args], venue);
}

/** CUDA is a peer only on the cards that it runs on. */
export const runsCuda = (vendor: string) => /nvidia/i.test(vendor);

const PEERS = {
  c: async (venue) => attach(await build("library", venue.deviceName), venue),
  cProgram: async (venue) => spawn([await build("program", venue.deviceName)], venue),
  clblast: async (venue) => spawn([await build("clblast", venue.deviceName)], venue),
  async cuda(venue) {
    if (!runsCuda(venue.deviceVendor)) throw new Absent("the device is not NVIDIA's");
    return spawn([await build("cuda", venue.deviceName)], venue);
  },
  pyopencl: (venue) => spawnPython(["pyopencl_peer.py"], venue),
  torch: (venue) => spawnPython(["array_peer.py", "torch"], venue),
  jax: (venue) => spawnPython(["array_peer.py", "jax"], venue),
  numpy: (venue) => spawnPython(["array_peer.py", "numpy"], venue),
  cupy: (venue) => spawnPython(["array_peer.py", "cupy"], venue),
} satisfies Record<string, (venue: Venue) => Promise<Connection>>;

export type PeerName = keyof typeof PEERS;

export interface Peer {
  description: string;
  /** A peer holds one job at a time. */
  prepare(job: Job): Promise<Contender>;
}

export async function startPeer(name: PeerName, venue: Venue): Promise<Peer> {
  const connection = await PEERS[name](venue);
  const ask = async (request: string) => Number(parseReply(await connection.ask(request)));
  return {
    description: parseReply(connection.greeting),
    async prepare(job) {
      connection.lend?.(job.host ?? null);
      await ask(`prepare ${job.name} ${job.size}`);
      return {
        time: (repeats) => ask(`run ${repeats} ${Number(job.waitEach ?? false)}`),
        result: async () => venue.exchange.output.subarray(0, await ask("result")),
      };
    },
  };
}
