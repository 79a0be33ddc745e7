// Finds the brands that earned most in the spring: a filter, a join, a group-by and a top ten.
//   bun examples/analytics/main.ts [ROWS]
import { open } from "bun-opencl/compute";
import { sizesFromArguments } from "../shared/sizes.ts";
import { plainBestBrands, randomShop, SPRING } from "./plain.ts";
import { bestBrands } from "./query.ts";

const { rows } = sizesFromArguments({ rows: 50_000_000 });
const shop = randomShop(rows);

using gpu = open();
const best = await bestBrands(gpu, shop, SPRING);
console.log(`The best brands in ${rows} sales, on ${gpu.info.name}`);
console.table(best);
if (!Bun.deepEquals(best, plainBestBrands(shop, SPRING))) throw new Error("The device and the CPU disagree.");
console.log("The CPU finds exactly the same.");
