// Loads a file in a fresh process, and prints how much host memory that took at most, and the longest stall.
import { open } from "bun-opencl/compute";
import { load } from "bun-opencl/io";
import { longestStall } from "../harness/stall.ts";

using gpu = open();
const before = process.memoryUsage.rss();
// The system's own record of the peak would include that of the parent process.
let most = before;
using _sampler = setInterval(() => (most = Math.max(most, process.memoryUsage.rss())), 5);
const start = performance.now();
const stallMs = await longestStall(() => load(gpu, process.argv[2] as string));
const seconds = (performance.now() - start) / 1000;
// A CPU device's arrays are host memory too.
const arrays = gpu.info.deviceType === "cpu" ? gpu.pool.stats().peakUsedBytes : 0;
const peak = Math.max(most, process.memoryUsage.rss()) - arrays;
console.log(JSON.stringify({ peakMiB: peak / 2 ** 20, addedMiB: (peak - before) / 2 ** 20, stallMs, seconds }));
