import { open, struct } from "bun-opencl/compute";
import { launch } from "bun-opencl/ring";

using gpu = open();
using balances = gpu.zeros("int", 100);

await using ring = await launch(gpu, {
  message: struct("Deposit", { account: "uint", amount: "int" }),
  reply: "int",
  state: { balances },
  handler: `
    balances[message.account] += message.amount;
    emit(balances[message.account]);`,
});

await ring.send({ account: 7, amount: 30 });
console.log(await ring.receive()); // 30

await ring.sendBatch([
  { account: 7, amount: -5 },
  { account: 8, amount: 1 },
]);
console.log(await ring.drain()); // Int32Array [25, 1]
