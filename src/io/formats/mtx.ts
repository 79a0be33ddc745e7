// Matrix Market: one matrix as text, sparse or dense.

import type { Format } from "./format.ts";
import { readMatrix } from "./matrix-market/read.ts";
import { writeMatrix } from "./matrix-market/write.ts";

export const mtx: Format = { holdsSparse: true, load: readMatrix, save: writeMatrix };
