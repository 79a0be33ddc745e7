// Finds the centers of clouds of points.
//   bun examples/k-means/main.ts [POINTS]
import { open } from "bun-opencl/compute";
import { checkAgainstCpu } from "../shared/difference.ts";
import { sizesFromArguments } from "../shared/sizes.ts";
import { kMeans } from "./k-means.ts";
import { clouds, plainKMeans } from "./plain.ts";

const { points } = sizesFromArguments({ points: 1_000_000 });
const job = clouds(points);
if (points < job.k) throw new Error(`POINTS must be at least ${job.k}, one for each center.`);

using gpu = open();
const centers = await kMeans(gpu, job);
console.log(`${job.k} centers of ${points} points in ${job.dimensions} dimensions, on ${gpu.info.name}`);
checkAgainstCpu(centers, plainKMeans(job), 1e-3);
