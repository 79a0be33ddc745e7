// Writes random weights to block.safetensors, reads them back, and runs a transformer block with them.
//   bun examples/transformer/main.ts [TOKENS] [WIDTH]
import { open } from "bun-opencl/compute";
import { checkAgainstCpu } from "../shared/difference.ts";
import { sizesFromArguments } from "../shared/sizes.ts";
import { forward, HEADS } from "./block.ts";
import { plainForward, untrained } from "./plain.ts";
import { decodeTensors, encodeTensors } from "./safetensors.ts";

const { tokens, width } = sizesFromArguments({ tokens: 256, width: 768 });
if (width % HEADS !== 0) throw new Error(`WIDTH must be a multiple of ${HEADS}, the number of heads.`);

const { tensors, input } = untrained(tokens, width);
await Bun.write("block.safetensors", encodeTensors(tensors));
const weights = decodeTensors(await Bun.file("block.safetensors").arrayBuffer());

using gpu = open();
const output = await forward(gpu, weights, input);
console.log(`${tokens} tokens of width ${width}, through the weights in block.safetensors, on ${gpu.info.name}`);
checkAgainstCpu(output, plainForward(tensors, input), 1e-3);
