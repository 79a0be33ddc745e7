import { open } from "bun-opencl/compute";
import { launch } from "bun-opencl/ring";

using gpu = open();
await using ring = await launch(gpu, {
  message: "uint",
  reply: "uint",
  block: 16,
  capacity: 64,
  handler: "if (message % 100 == 0) emit(message);",
});

const numbers = Uint32Array.from({ length: 1000 }, (_, index) => index);
const sending = ring.sendBatch(numbers).then(() => ring.terminate());
for await (const reply of ring) console.log(reply); // 0, 100, ... 900
await sending;
