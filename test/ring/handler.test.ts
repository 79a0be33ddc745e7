import { describe, expect, test } from "bun:test";
import { deviceFunction, struct } from "../../src/compute/index.ts";
import { quirksOf } from "../../src/core/internal.ts";
import { launch } from "../../src/ring/index.ts";
import { failOnFindings } from "../algorithms/oclgrind.ts";
import { deviceForFile, expectRefusal, launchOver, TRANSPORTS } from "./support.ts";

failOnFindings();
const gpu = deviceForFile();
const Deposit = struct("Deposit", { account: "uint", amount: "int" });

test("a function sees its message, the state and what it uses, and emits any number of replies", async () => {
  using all = gpu.array("int", [-1, 0, 0, 0]);
  const fee = 2;
  const afterFee = deviceFunction(
    (amount) => amount - fee,
    () => ({ fee }),
  );
  await using ring = await launch(gpu, {
    message: Deposit,
    reply: Deposit,
    maxReplies: 2,
    state: { balances: all.slice(1) },
    uses: () => ({ afterFee }),
    handler: ({ account, amount }, { balances, emit }) => {
      if (amount === 0) return;
      balances[account] += afterFee(amount);
      emit({ account, amount: balances[account] });
      if (balances[account] < 0) emit({ account: balances.length, amount: 0 });
    },
  });
  const deposits = (...pairs) => pairs.map(([account, amount]) => ({ account, amount }));
  await ring.sendBatch(deposits([0, 12], [1, 0], [0, -9], [2, 5]));
  expect(await ring.drain()).toEqual(deposits([0, 10], [0, -1], [3, 0], [2, 3]));
  expect(await all.read()).toEqual(Int32Array.of(-1, -1, 0, 3));
});

test("handlers that run at once share state through Atomics, under a name that C reserves", async () => {
  using counts = gpu.zeros("uint", 3);
  await using ring = await launch(gpu, {
    message: "uint2",
    state: { global: counts },
    block: 8,
    checked: false,
    handler: ([bin, weight], { global }) => {
      Atomics.add(global, bin, weight);
    },
  });
  await ring.sendBatch(Array.from({ length: 60 }, (_, index) => [index % 3, 2]));
  await ring.drain();
  expect(await counts.read()).toEqual(Uint32Array.of(40, 40, 40));
});

test.if(gpu.info.extensions.includes("cl_khr_fp16"))("vectors of halves are numbers to a function", async () => {
  await using ring = await launch(gpu, {
    message: "half2",
    reply: "half2",
    handler: ([x, y], { emit }) => emit([y, x / 2]),
  });
  await ring.send([1, 3]);
  expect(await ring.receive()).toEqual([3, 0.5]);
});

describe.each(TRANSPORTS)("over %s", (transport) => {
  test("a stray index touches nothing and fails the next wait, and the ring goes on", async () => {
    using all = gpu.zeros("int", 4);
    const ring = await launchOver(transport, gpu, {
      message: "int",
      reply: "int",
      state: { seen: all.slice(1, 3) },
      handler: (index, { seen, emit }) => {
        seen[index] = 1;
        emit(index);
      },
    });
    await ring.send(2);
    await expectRefusal(ring.receive(), /index 2 is out of range for seen in the ring's handler, whose length is 2/);
    expect(await ring.receive()).toBe(2);
    await ring.sendBatch([-1, 0]);
    await expectRefusal(ring.drain(), /index -1 /);
    expect(await ring.drain()).toEqual(Int32Array.of(-1, 0));
    await ring.send(7);
    await expectRefusal(ring.terminate(), /index 7 /);
    expect([ring.status().state, await all.read()]).toEqual(["terminated", Int32Array.of(0, 1, 0, 0)]);
  });
});

test.if(quirksOf(gpu.device).keepsGroupOnStack)(
  "a block whose arrays would overflow PoCL's stack is refused",
  async () => {
    const options = {
      message: "int",
      reply: "float",
      handler: (n, { emit }) => {
        const own = new Float32Array(1024);
        own[n & 1023] = n;
        emit(own[5]);
      },
    };
    await expectRefusal(launch(gpu, { ...options, block: 2048 }), /at most 512 work-items/);
    await using ring = await launch(gpu, { ...options, block: 512 });
    await ring.sendBatch([5, 6]);
    expect(await ring.drain()).toEqual(Float32Array.of(5, 0));
  },
);

test("what is outside the language is refused before it is built", async () => {
  const outer = Math.random();
  await expectRefusal(launch(gpu, { message: "int", reply: "float", handler: (_, { emit }) => emit(outer) }), /uses/);
  await expectRefusal(launch(gpu, { message: "int", handler: (message, { emit }) => emit(message) }), /emit/);
});
