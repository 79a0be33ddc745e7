// Importing this sends every transfer of the process through staging blocks on threads, on any device and at any size.

import { LEAST_BYTES } from "../../src/core/transfer/threads.ts";
import { copyThreads, prepareCopyThreads } from "../../src/ffi/index.ts";

process.env.BUN_OPENCL_TRANSFER_THREADS = "3";
Object.assign(LEAST_BYTES, { blocking: 1, awaited: 1 });
prepareCopyThreads();
while (copyThreads() === "unready") Bun.sleepSync(1);
if (copyThreads() !== "ready") throw new Error("The threads did not start.");
