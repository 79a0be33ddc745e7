// Loads a table, finds its principal components, and fits a regression on them. It first writes the table, as table.npz.
//   bun examples/regression/main.ts [ROWS]
import { open } from "bun-opencl/compute";
import { save } from "bun-opencl/io";
import { checkAgainstCpu } from "../shared/difference.ts";
import { sizesFromArguments } from "../shared/sizes.ts";
import { regress } from "./components.ts";
import { COLUMNS, measurements, plainSlopes } from "./plain.ts";

const { rows } = sizesFromArguments({ rows: 1_000_000 });
if (rows < COLUMNS) throw new Error(`ROWS must be at least ${COLUMNS}, one for each column.`);
const table = measurements(rows);

using gpu = open();
using features = gpu.array(table.features, { shape: [rows, COLUMNS] });
using target = gpu.array(table.target);
await save("table.npz", { features, target });

const { count, explained, slopes } = await regress(gpu, "table.npz", 0.99);
console.log(
  `${count} components of ${COLUMNS} columns explain ${(100 * explained).toFixed(1)}% of the variance, on ${gpu.info.name}`,
);
console.log("The slopes are", Array.from(slopes, (slope) => slope.toFixed(3)).join(" "));
checkAgainstCpu(slopes, plainSlopes(table, count), 1e-3);
