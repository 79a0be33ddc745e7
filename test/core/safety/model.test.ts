import { expect, test } from "bun:test";
import { queuesRecover } from "../../support/device.ts";
import { isolated } from "./isolate.ts";
import { eventually, has, info, must } from "./kit.ts";
import { openContext, STEPS } from "./model/steps.ts";
import { World } from "./model/world.ts";

const CALLS = Number(process.env.SAFETY_CALLS ?? 10_000);
const SEED = Number(process.env.SAFETY_SEED ?? 1);
const PARTS = 10;

function pickStep(world) {
  let at = (world.below(2 ** 20) / 2 ** 20) * STEPS.reduce((sum, [weight]) => sum + weight, 0);
  return STEPS.find(([weight]) => {
    at -= weight;
    return at < 0;
  })[1];
}

/** Gives the counts, and the memory in use after each tenth of the calls. The rest is left to the finalizers. */
async function runProgram() {
  const world = new World(SEED);
  world.wrongHandle = info.platform;
  if (!queuesRecover) world.afterFailure = (gate) => world.releaseQueuesBehind(gate);
  else if (!has.promptRecovery) world.afterFailure = (_, doomed) => doomed && world.drain();
  openContext(world);
  const residentMiB = [];
  for (let part = 1; part <= PARTS; part++) {
    while (world.calls < (CALLS * part) / PARTS) {
      pickStep(world)(world);
      if (world.chance(5)) await world.catchUp();
    }
    Bun.gc(true);
    residentMiB.push(Math.round(process.memoryUsage.rss() / 2 ** 20));
  }
  world.drain();
  await world.catchUp();
  for (const mapping of world.pool("mapping")) world.release(mapping);
  const { calls, refusals, checkedReads, promises } = world;
  world.pools.clear();
  return { calls, refusals, checkedReads, unsettled: promises.size, residentMiB };
}

isolated("random programs do what the model predicts", import.meta.path, () => {
  test(
    `${CALLS} calls from seed ${SEED}, without a leak`,
    async () => {
      const baseline = must.liveHandleCount();
      const figures = await runProgram();
      console.log(JSON.stringify(figures));
      expect(figures.unsettled).toBe(0);
      expect(figures.refusals).toBeWithin(CALLS / 20, CALLS / 2);
      expect(figures.checkedReads).toBeGreaterThan(CALLS / 50);
      await eventually(() => must.liveHandleCount() === baseline);
      expect(must.liveHandleCount()).toBe(baseline);
    },
    120_000 + 10 * CALLS,
  );
});
