// Starts a ring: builds its kernel, and tries the transports until one works.

import { noMore } from "../check.ts";
import type { ComputeDevice } from "../compute/index.ts";
import { runtimeOf } from "../compute/internal.ts";
import { failure } from "../errors.ts";
import { createQueue, type DeviceInfo, type Kernel, unwrap } from "../index.ts";
import type { ElementType } from "../layout/index.ts";
import { attempt } from "../result.ts";
import { calibrate, firstBudget, handshake, idleSlice } from "./budget.ts";
import { Engine } from "./engine.ts";
import { type RingTransport, TRANSPORTS } from "./link.ts";
import { layoutOf, Mailbox } from "./mailbox.ts";
import { type Plan, planOf, type RingOptions, type RingState } from "./options.ts";
import { Resources } from "./resources.ts";
import { Ring } from "./ring.ts";
import { Slices } from "./slices.ts";
import { sourceOf } from "./source.ts";
import { runToEnd } from "./task.ts";

/** What tests and benchmarks may choose, and users may not. */
export interface Internals {
  /** The only transport to try. */
  readonly transport?: RingTransport;
  /** The position of the first message, such as one just before the counters wrap. */
  readonly origin?: number;
}

/** The transports to try, in order. */
function transportsFor(plan: Plan): RingTransport[] {
  const { gpu, quirks, mode, grid } = plan;
  // On a CPU each group spins on a core, and the host needs one too.
  const isWorthIt = gpu.info.deviceType !== "cpu" || grid < gpu.info.maxComputeUnits;
  const mayPersist = !quirks.runsOnCallingThread && (mode === undefined ? isWorthIt : mode === "persistent");
  return (Object.keys(TRANSPORTS) as RingTransport[]).filter((name) =>
    name === "sameQueue" ? mode !== "persistent" : mayPersist && TRANSPORTS[name].isOffered(plan),
  );
}

/** The option for a dialect that has the atomics of shared memory. */
function atomicDialect({ openclCAllVersions }: DeviceInfo): string {
  return openclCAllVersions?.some(({ version }) => version.startsWith("3.0")) ? "-cl-std=CL3.0" : "-cl-std=CL2.0";
}

/** Gives no engine if the transport fails its handshake, or if the loader is older than the driver and lacks its calls. */
async function connect(
  plan: Plan,
  kernel: Kernel,
  transport: RingTransport,
  origin: number,
  owned: Resources,
): Promise<Engine | undefined> {
  const { gpu, sliceMs } = plan;
  const queue = owned.useQueue(unwrap(createQueue(gpu.context, gpu.device, { profiling: true })));
  const link = attempt(() => TRANSPORTS[transport].open({ gpu, queue, byteSize: layoutOf(plan).byteSize, owned }));
  if (!link.ok && link.error.kind === "Unsupported") return undefined;
  const mailbox = new Mailbox(plan, unwrap(link), origin);
  const slices = owned.use(new Slices(plan, kernel, queue, mailbox));
  if (transport === "sameQueue") {
    // A block that is too large fails here, and PoCL compiles a kernel at its first launch.
    await runToEnd(idleSlice(slices, mailbox, 0));
    return new Engine(plan, mailbox, slices, firstBudget(sliceMs));
  }
  const pollsPerMs = await calibrate(slices, mailbox);
  const works = await handshake(slices, mailbox, pollsPerMs);
  return works ? new Engine(plan, mailbox, slices, firstBudget(sliceMs, pollsPerMs)) : undefined;
}

export async function launchWith<Message extends ElementType, Reply extends ElementType, State extends RingState>(
  gpu: ComputeDevice,
  options: RingOptions<Message, Reply, State>,
  { transport: only, origin = 0 }: Internals,
): Promise<Ring<Message, Reply>> {
  const plan = planOf(gpu, options as RingOptions);
  const transports = transportsFor(plan).filter((name) => name === (only ?? name));
  const dialect = transports.includes("svm") ? atomicDialect(gpu.info) : "";
  using onFailure = new DisposableStack();
  const program = onFailure.use(await gpu.compileAsync(sourceOf(plan), { options: dialect }));
  for (const transport of transports) {
    await using unlessConnected = new AsyncDisposableStack();
    const resources = unlessConnected.use(new Resources());
    const engine = await connect(plan, program.kernels.ring_serve.kernel, transport, origin, resources);
    if (engine === undefined) continue;
    const runtime = runtimeOf(gpu).live();
    resources.use(onFailure.move());
    unlessConnected.move();
    return new Ring(plan, engine, transport, resources, runtime);
  }
  throw failure(
    "Unsupported",
    `${gpu.info.name} cannot keep a grid of ${plan.grid} running while it exchanges messages with the host. ` +
      "Leave mode out, or use a smaller grid.",
  );
}

/**
 * Builds a handler into a kernel, and gives it a queue of messages and a queue of replies. The ring starts active.
 *
 * @example await using ring = await launch(gpu, { message: "int", reply: "int", handler: (n, { emit }) => emit(n + 1) });
 */
export async function launch<
  const Message extends ElementType,
  const Reply extends ElementType = never,
  State extends RingState = RingState,
>(
  gpu: ComputeDevice,
  options: RingOptions<Message, Reply, State>,
  ...extra: []
): Promise<Ring<Message, NoInfer<Reply>>> {
  noMore("launch", extra, "Put every option in the second");
  return launchWith(gpu, options, {});
}
