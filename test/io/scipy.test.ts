import { expect, test } from "bun:test";
import { load, save } from "../../src/io/index.ts";
import { SparseMatrix, toDense } from "../../src/sparse/index.ts";
import { setUp } from "../algorithms/support.ts";
import { fromRows } from "../sparse/support.ts";
import { expectRejected, makeFolder } from "./support.ts";

const { gpu, has, open } = setUp();
const { path, python } = makeFolder();
const FORMATS = ["csr", "csc", "coo", "dia", "bsr"];
const ROWS = [
  [1, 0, 0, 2, 0, 0],
  [0, 0, 0, 0, 0, 0],
  [0, 3, 0, 0, 0, 4],
  [5, 0, 0, 6, 0, 0],
];

python(`
import scipy.sparse as sp
a = sp.csr_matrix(np.array(${JSON.stringify(ROWS)}, np.float32))
for name in ${JSON.stringify(FORMATS)}:
    sp.save_npz(name, a.tobsr((2, 3)) if name == "bsr" else a.asformat(name), compressed=name != "csc")
    sp.save_npz(name + " empty", sp.csr_matrix((2, 3), dtype=np.float32).asformat(name))
for dtype in ["bool", "int64", "float64", "complex64"]: sp.save_npz(dtype, a.astype(dtype))
parts = dict(format=b"csr", shape=a.shape, data=a.data, indices=a.indices, indptr=a.indptr)
np.savez("other", **{**parts, "format": "csr", "indices": a.indices.astype(">i8"), "_is_array": True})
np.savez("record", **{**parts, "format": 7})
np.savez("lil", **{**parts, "format": b"lil"})
np.savez("no indptr", **{name: part for name, part in parts.items() if name != "indptr"})
np.savez("stray column", **{**parts, "shape": (4, 5)})
np.savez("falling", **{**parts, "indptr": [0, 3, 2, 4, 6]})
np.savez("short", **{**parts, "shape": (5, 6)})
np.savez("one axis", **{**parts, "shape": (6,)})
np.savez("flat blocks", **{**parts, "format": b"bsr"})`);

const loadNamed = (name, options, device = gpu) => load(device, path(`${name}.npz`), options);

test.each([...FORMATS, "other"])("SciPy's %s is loaded", async (name) => {
  using a = await loadNamed(name, { sparse: true });
  expect([a instanceof SparseMatrix, a.type, await toDense(a).toList()]).toEqual([true, "float", ROWS]);
});

test.each(FORMATS)("so is its %s without entries", async (name) => {
  using a = await loadNamed(`${name} empty`);
  expect([a.shape, a.values.length]).toEqual([[2, 3], 0]);
});

test("integers and booleans become the widest floats, unless a type is named", async () => {
  const [counts, flags] = [await loadNamed("int64"), await loadNamed("bool", { type: "float" })];
  expect([counts.type, await toDense(counts).toList()]).toEqual([has("double") ? "double" : "float", ROWS]);
  expect([flags.type, await flags.values.toList()]).toEqual(["float", [1, 1, 1, 1, 1, 1]]);
  if (has("double")) expect(await toDense(await loadNamed("float64")).toList()).toEqual(ROWS);
  else await expectRejected(loadNamed("float64"), "InvalidArgument", "Save a.astype(np.float32)");
});

test("a file is a record if it has no name of a format, or if names are given", async () => {
  expect(Object.keys(await loadNamed("record"))).toEqual(["format", "shape", "data", "indices", "indptr"]);
  expect(await (await loadNamed("csr", { names: ["data"] })).data.toList()).toEqual([1, 2, 3, 4, 5, 6]);
  await expectRejected(loadNamed("record", { sparse: true }), "InvalidArgument", "it holds no sparse matrix");
});

test.each([
  ["complex64", "it holds complex numbers"],
  ["lil", 'its format is "lil"'],
  ["no indptr", 'it has no array "indptr"'],
  ["stray column", "its matrix is wrong: columns[3] is 5"],
  ["falling", "offsets[2] is 2"],
  ["short", "offsets.length is 5; expected 6"],
  ["one axis", "does not have two axes"],
  ["flat blocks", "expected 3 axes"],
])("the file %p is refused, and leaves nothing behind", async (name, problem) => {
  using device = open({ pool: undefined });
  await expectRejected(loadNamed(name, {}, device), "InvalidArgument", `${name}.npz`, problem);
  expect(device.pool.stats().usedBytes).toBe(0);
  await device.finish();
});

test("a load keeps only the matrix, which belongs to the scope around it", async () => {
  using device = open({ pool: undefined });
  (await loadNamed("coo", {}, device)).dispose();
  await device.scope(async () => void (await loadNamed("csr", {}, device)));
  expect(device.pool.stats().usedBytes).toBe(0);
});

test("SciPy reads what save writes, which is the matrix as it was at the call", async () => {
  const a = fromRows(gpu, ROWS);
  const saving = save(path("ours.npz"), a);
  a.dispose();
  await Promise.all([saving, save(path("ours empty.npz"), fromRows(gpu, [[0, 0]]))]);
  const printed = python(`
import scipy.sparse as sp
for name in ["ours", "ours empty"]:
    a = sp.load_npz(name + ".npz")
    a.check_format()
    print(json.dumps([a.format, a.dtype.name, a.toarray().tolist()]))`);
  expect(
    printed
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line)),
  ).toEqual([
    ["csr", "float32", ROWS],
    ["csr", "float32", [[0, 0]]],
  ]);
  expect(await toDense(await loadNamed("ours")).toList()).toEqual(ROWS);
});
