// An image service, which resizes the pictures that it is sent, blurs them and finds their edges.
//   bun examples/edges/main.ts [--port 3000]
import { parseArgs } from "node:util";
import { open } from "bun-opencl/compute";
import { largestDifference } from "../shared/difference.ts";
import { findEdges } from "./filters.ts";
import { plainEdges } from "./plain.ts";
import { serve } from "./service.ts";

const { port } = parseArgs({ options: { port: { type: "string", default: "3000" } } }).values;

// No `using` here: it would dispose of the device at the end of this file, while the server runs on.
const gpu = open();

// This also compiles the kernels, which then serve pictures of every size.
const probe = { width: 40, height: 30, data: Uint8Array.from({ length: 4 * 40 * 30 }, (_, i) => (i * i) % 251) };
const settings = { width: 24, height: 18, sigma: 1.5 };
const edges = await findEdges(gpu, probe, settings);
if (!(largestDifference(edges.data, plainEdges(probe, settings).data) <= 1)) {
  throw new Error("The device and the CPU disagree.");
}

const server = serve(gpu, Number(port));
console.log(`Finding edges on ${gpu.info.name} at ${server.url}`);
