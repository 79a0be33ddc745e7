import { filter, map, random, sort, sum } from "bun-opencl/algorithms";
import { open } from "bun-opencl/compute";

using gpu = open();
using x = random(gpu, "float", 1000, { seed: 1 });
using y = random(gpu, "float", 1000, { seed: 2 });

using radius = map({ x, y }, "hypot(x, y)");
using inside = await filter(radius, "x < 1");
using sorted = sort(inside);
console.log("π is about", (4 * inside.length) / x.length);
console.log("mean", (await sum(inside)) / inside.length, "least", await sorted.slice(0, 3).read());
