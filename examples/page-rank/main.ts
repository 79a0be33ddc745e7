// Ranks the pages of a graph in a Matrix Market file. Without a file, it first writes a random graph to web.mtx.
//   bun examples/page-rank/main.ts [GRAPH.mtx]
import { topK } from "bun-opencl/algorithms";
import { open } from "bun-opencl/compute";
import { load, save } from "bun-opencl/io";
import { fromCoordinates } from "bun-opencl/sparse";
import { checkAgainstCpu } from "../shared/difference.ts";
import { plainPageRank, randomWeb } from "./plain.ts";
import { pageRank } from "./rank.ts";

using gpu = open();
const [given] = process.argv.slice(2);
const path = given ?? "web.mtx";
if (given === undefined) {
  const { pages, from, to, weights } = randomWeb(200_000);
  await gpu.scope(async () => {
    const entries = { rows: gpu.array(from), columns: gpu.array(to), values: gpu.array(weights) };
    await save(path, await fromCoordinates({ ...entries, shape: [pages, pages] }));
  });
}

using links = await load(gpu, path, { type: "float", sparse: true });
const [pages] = links.shape;
using rank = pageRank(links);
using best = topK(rank, Math.min(10, pages));
const [shares, indices] = [await best.values.read(), await best.indices.read()];
console.log(`${pages} pages and ${links.values.length} links, on ${gpu.info.name}`);
// The file counts pages from 1.
console.table(Array.from(indices, (page, place) => ({ page: page + 1, rank: shares[place]!.toPrecision(3) })));

const [offsets, to, weights] = [await links.offsets.read(), await links.columns.read(), await links.values.read()];
const from = new Uint32Array(to.length);
for (let page = 0; page < pages; page++) from.fill(page, offsets[page], offsets[page + 1]);
checkAgainstCpu(await rank.read(), plainPageRank({ pages, from, to, weights }), 1e-4 * shares[0]!);
