// Writes random weights to block.safetensors, reads them back, and runs a transformer block with them.
//   bun examples/transformer/main.ts [TOKENS] [WIDTH]
import { open } from "bun-opencl/compute";
import { load } from "bun-opencl/io";
import { checkAgainstCpu } from "../shared/difference.ts";
import { sizesFromArguments } from "../shared/sizes.ts";
import { forward, HEADS } from "./block.ts";
import { plainForward, saveTensors, untrained } from "./plain.ts";

const { tokens, width } = sizesFromArguments({ tokens: 256, width: 768 });
if (width % HEADS !== 0) throw new Error(`WIDTH must be a multiple of ${HEADS}, the number of heads.`);

using gpu = open();
const { tensors, input } = untrained(tokens, width);
await saveTensors(gpu, "block.safetensors", tensors);

using weights = await load(gpu, "block.safetensors", { type: "half" });
const output = await forward(gpu, weights, input);
console.log(`${tokens} tokens of width ${width}, through the weights in block.safetensors, on ${gpu.info.name}`);
checkAgainstCpu(output, plainForward(tensors, input), 1e-3);
