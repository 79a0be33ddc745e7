// A vector search service whose embeddings stay on the device.
//   bun examples/search/main.ts [--count 1000000 | --file embeddings.f32] [--port 3000]
import { parseArgs } from "node:util";
import { open } from "bun-opencl/compute";
import { plainSearch, sameHits } from "./plain.ts";
import { serve } from "./service.ts";
import { createIndex, DIMENSIONS, randomEmbeddings } from "./vector-index.ts";

const { file, count, port } = parseArgs({
  options: {
    file: { type: "string" },
    count: { type: "string", default: "1000000" },
    port: { type: "string", default: "3000" },
  },
}).values;

// No `using` here: it would dispose of these at the end of this file, while the server runs on.
const gpu = open();
const embeddings = file
  ? gpu.array(new Float32Array(await Bun.file(file).arrayBuffer()))
  : randomEmbeddings(gpu, Number(count));
if (embeddings.length === 0 || embeddings.length % DIMENSIONS !== 0) {
  throw new Error(`Expected one or more rows of ${DIMENSIONS} floats; got ${embeddings.length} floats.`);
}
const index = await createIndex(embeddings);

const probe = Float32Array.from({ length: DIMENSIONS }, (_, i) => Math.sin(i));
const k = Math.min(10, index.count);
if (!sameHits(await index.search(probe, k), plainSearch(await embeddings.read(), probe, k))) {
  throw new Error("The device and the CPU disagree.");
}

const server = serve(index, Number(port));
console.log(`Searching ${index.count} embeddings on ${gpu.info.name} at ${server.url}`);
