import { argsort, sortByKey } from "bun-opencl/algorithms";
import { open } from "bun-opencl/compute";

using gpu = open();
using scores = gpu.array(new Float32Array([0.25, 0.75, 0.5]));
using ids = gpu.array(new Int32Array([10, 11, 12]));

using best = argsort(scores, { descending: true });
console.log(await best.read()); // 1, 2, 0
sortByKey(scores, ids, { out: { keys: scores, values: ids } });
console.log(await ids.read()); // 10, 12, 11
