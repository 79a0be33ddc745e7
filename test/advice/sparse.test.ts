import { cast } from "../../src/algorithms/index.ts";
import { fromCoordinates, toDense } from "../../src/sparse/index.ts";
import { deviceForFile, followAdvice, quoted } from "./support.ts";

const gpu = deviceForFile();
const good = { rows: gpu.array("int", [0, 0]), columns: gpu.array("int", [1, 0]), values: gpu.array("float", [2, 3]) };
const build = async (changes) => toDense(await fromCoordinates({ ...good, shape: [1, 2], ...changes }));

/** The array `name` is wrong, and the message has the code that mends it. */
const mended = (name, wrong, code) => [
  code,
  () => build({ [name]: wrong }),
  (message) => build({ [name]: quoted(new RegExp(RegExp.escape(code)), { cast, [name]: wrong })(message) }),
  [[3, 2]],
];

followAdvice([
  mended("values", gpu.array("int", [2, 3]), 'cast(values, "float")'),
  mended("columns", gpu.array("float", [1, 0]), 'cast(columns, "int")'),
  mended("rows", gpu.zeros("int", 1).broadcastTo([2, 1]), "rows.copy().reshape(-1)"),
]);
