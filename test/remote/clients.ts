// What the cluster's tests run, each in a process of its own. That it then ends by itself is part of the test.
import { openGroup } from "../../src/compute/index.ts";
import { deviceInfo, getDevices, getPlatforms, unwrap } from "../../src/index.ts";
import { runSquares, SQUARES, squaresOf, tally } from "../fixtures/squares.ts";

const LENGTH = 1000;

const SPIN = `
  kernel void spin(uint steps, global uint* out) {
    uint x = 3;
    for (uint i = 0; i < steps; i++) x = x * x + i;
    *out = x;
  }`;

const summary = ({ kind, message }) => `${kind}: ${message.replace(/ \(.*?\)(?= [a-z])/g, "")}`;

export async function healthy({ cache }) {
  using group = openGroup({ cache: { directory: cache } });
  const first = await runSquares(group, LENGTH);
  using program = await group.compile(SQUARES);
  // Several megabytes, so that they travel in pieces.
  const table = new Uint32Array(2 ** 21).map((_, index) => 7 * index);
  using tables = await group.each((gpu) => gpu.array(table));
  const parts = await group.run({ length: table.length }, ({ gpu, start, count }) =>
    tables
      .on(gpu)
      .slice(start, start + count)
      .read(),
  );
  return {
    first,
    second: tally(group, await group.run({ length: LENGTH }, squaresOf(program))),
    remote: group.gpus.map(isRemote).sort(),
    cached: [...program].every(({ cached }) => cached),
    tableIntact: Buffer.concat(parts.map((part) => Buffer.from(part.buffer))).equals(Buffer.from(table.buffer)),
  };
}

const isRemote = ({ info }) => info.version.includes("pocl-remote");

/** The servers' devices come first, in the order of the servers. */
function openCluster() {
  const devices = unwrap(getDevices(unwrap(getPlatforms())[0]));
  const isLocal = (device) => !isRemote({ info: unwrap(deviceInfo(device)) });
  return openGroup({ devices: devices.toSorted((a, b) => isLocal(a) - isLocal(b)), cache: false });
}

/** Sends `harm` to the second server, while its device runs a long kernel or else before the job. */
export async function harmed({ pids, harm, whileIdle, failOver, abort, timeoutMs }) {
  using group = openCluster();
  using program = await group.compile(SQUARES + SPIN);
  using sinks = await group.each((gpu) => gpu.zeros("uint", 1));
  const squares = squaresOf(program);
  // The servers finish compiling at the first launch, which must not count against timeoutMs.
  await group.run({ length: LENGTH }, squares);

  const controller = new AbortController();
  const reports = [];
  const onDeviceError = failOver ? (error) => reports.push(summary(error)) : undefined;
  const harmDone = Promise.withResolvers();
  const doHarm = () => {
    process.kill(pids[1], harm);
    setTimeout(harmDone.resolve, 200);
    if (abort) setTimeout(() => controller.abort(), 400);
  };
  if (whileIdle) {
    doHarm();
    await harmDone.promise;
  }
  const job = group.run({ length: LENGTH, signal: controller.signal, timeoutMs, onDeviceError }, async (chunk) => {
    if (chunk.gpu !== group.gpus[1]) await harmDone.promise;
    else {
      program.on(chunk.gpu).kernels.spin({ steps: 2 ** 32 - 1, out: sinks.on(chunk.gpu) }, { global: 1 });
      setTimeout(doHarm, 200);
      await sinks.on(chunk.gpu).read();
    }
    return await squares(chunk);
  });
  const outcome = await job.then((parts) => tally(group, parts), summary);
  const nextJob = outcome.worked && tally(group, await group.run({ length: LENGTH }, squares));
  return { outcome, reports: reports.sort(), nextJob };
}

/** Disposes of everything after a server has died, with no job in between that would have noticed, and opens anew. */
export async function disposedAfterDeath({ pids }) {
  const group = openCluster();
  const program = await group.compile(SQUARES);
  await group.run({ length: LENGTH }, squaresOf(program));
  process.kill(pids[1], "SIGKILL");
  // The other server takes a few seconds to drop the client.
  await Bun.sleep(4000);
  program.dispose();
  group.dispose();
  try {
    return String(openGroup());
  } catch (error) {
    return summary(error);
  }
}
