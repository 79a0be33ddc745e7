import { describe, expect, test } from "bun:test";
import { CHUNK_BYTES } from "../../src/io/formats/matrix-market/lines.ts";
import { load, save } from "../../src/io/index.ts";
import { fromCsr, SparseMatrix, toDense } from "../../src/sparse/index.ts";
import { setUp } from "../algorithms/support.ts";
import { fromRows } from "../sparse/support.ts";
import { expectRejected, makeFolder } from "./support.ts";

const { gpu, simulated, has, open } = setUp();
const { path, python, bytes } = makeFolder();
const widest = has("double") ? "double" : "float";
const rounded = has("double") ? Number : Math.fround;

const PRELUDE = "import scipy.io, scipy.sparse as sp\n";
const banner = (words) => `%%MatrixMarket matrix ${words}\n`;
const GENERAL = banner("coordinate real general");
const loadText = (text, options, device = gpu) => load(device, Buffer.from(text), { format: "mtx", ...options });
const rowsOf = (matrix) => (matrix instanceof SparseMatrix ? toDense(matrix) : matrix).toList();

test("every kind of file that SciPy writes gives what SciPy reads", async () => {
  const files = JSON.parse(
    python(`${PRELUDE}
rng = np.random.default_rng(1)
m = rng.normal(size=(6, 6)) * 10.0 ** rng.integers(-9, 9, (6, 6)) * (rng.random((6, 6)) < 0.5)
files = []
for symmetry, dense in [("general", m[:4]), ("symmetric", m + m.T), ("skew-symmetric", m - m.T)]:
    for field in ["real", "integer", "pattern"]:
        for is_sparse in [True, False]:
            if field == "pattern" and (not is_sparse or symmetry == "skew-symmetric"): continue
            a = dense.astype(int) if field == "integer" else dense
            name = f"{symmetry} {field} {is_sparse}.mtx"
            scipy.io.mmwrite(name, sp.coo_matrix(a) if is_sparse else a, "two\\nlines", field, symmetry=symmetry)
            back = scipy.io.mmread(name)
            files.append([name, is_sparse, (back.toarray() if is_sparse else back).tolist()])
print(json.dumps(files))`),
  );
  expect(files).toHaveLength(14);
  for (const [name, isSparse, rows] of files) {
    using matrix = await load(gpu, path(name));
    expect([name, matrix instanceof SparseMatrix, matrix.type]).toEqual([name, isSparse, widest]);
    const found = (await rowsOf(matrix)).map((row) => row.map((value) => value + 0));
    expect(found).toEqual(rows.map((row) => row.map((value) => rounded(value) + 0)));
  }
});

test("comments, blank lines, any spacing and case, a byte order mark and repeats are taken", async () => {
  const text =
    "\ufeff%%matrixmarket MATRIX Coordinate Real Symmetric \r\n% é\r\n\r\n  %\n 2\t2  4 \r\n\n2 1 1.5\r\n% 9 9 9\n\t1 1 +2 % why\n \n1 2 1\n2 2 -.5";
  expect(await rowsOf(await loadText(text, { type: "float" }))).toEqual([
    [2, 2.5],
    [2.5, -0.5],
  ]);
});

test.each(["0 0 0", "2 3 0"])("the sizes %s give an empty matrix", async (sizes) => {
  using a = await loadText(GENERAL + sizes);
  expect([...a.shape, a.values.length].join(" ")).toBe(sizes);
});

test("a number in any form is the nearest one to its text", async () => {
  const draw = (seed, limit) => Bun.hash.xxHash32(`${seed}`) % limit;
  const drawn = Array.from({ length: simulated ? 50 : 3000 }, (_, at) =>
    ((draw(at, 2 ** 32) / 7) * 10 ** (draw(-at, 60) - 39))[at % 2 ? "toExponential" : "toPrecision"](1 + (at % 19)),
  );
  const texts = ["-0", "5.", "007", "1E+22", "1e23", "9007199254740993", "4.9e-324", "1e999", "0e999", "NaN", ...drawn];
  const special = { "1.5D+02": 150, "-inf": -Infinity, Infinity: Infinity, "-nan": NaN };
  const all = [...texts, ...Object.keys(special)];
  using column = await loadText(`${banner("array real general")}${all.length} 1\n${all.join("\n")}\n`);
  expect([...(await column.read())]).toEqual(
    [...texts.map(Number), ...Object.values(special)].map((value) => rounded(value)),
  );
});

test.skipIf(simulated)("a file of many chunks, with a long comment, is read and written as SciPy does", async () => {
  python(`${PRELUDE}
rng = np.random.default_rng(2)
rows, columns = rng.integers(0, 40_000, (2, 90_000))
a = sp.coo_matrix((rng.integers(1, 999, 90_000) / 8, (rows, columns)), (50_000, 50_000))
scipy.io.mmwrite("large.mtx", a + a.T, "padding\\n" * 200_000, symmetry="symmetric")
scipy.io.mmwrite("large dense.mtx", rng.integers(1, 99999, (700, 400)) / 8)`);
  for (const name of ["large", "large dense"]) {
    expect(bytes(`${name}.mtx`).length).toBeGreaterThan(2 * CHUNK_BYTES);
    await save(path(`${name} copy.mtx`), await load(gpu, path(`${name}.mtx`)));
  }
  const differences = python(`${PRELUDE}
for name in ["large", "large dense"]: print(abs(scipy.io.mmread(name + ".mtx") - scipy.io.mmread(name + " copy.mtx")).max())`);
  expect(differences).toBe("0.0\n0.0\n");
});

describe("save", () => {
  test("writes a sparse matrix as it was at the call, with every digit", async () => {
    const a = fromRows(gpu, [
      [0, 0, 0],
      [0.1, 0, -Infinity],
      [0, 0, 0],
      [0, 1e-30, 0],
      [0, 0, 0],
    ]);
    const saving = save(path("a.mtx"), a);
    a.values.fill(0);
    a.dispose();
    await saving;
    const [tenth, tiny] = [0.1, 1e-30].map(Math.fround);
    expect(bytes("a.mtx").toString()).toBe(`${GENERAL}5 3 3\n2 1 ${tenth}\n2 3 -Infinity\n4 2 ${tiny}\n`);
    expect(python(`${PRELUDE}print(scipy.io.mmread("a.mtx").data.tolist())`)).toBe(`[${tenth}, -inf, ${tiny}]\n`);
  });

  test("writes a dense matrix column by column, and a vector as one column", async () => {
    const m = gpu.array("long", [
      [1n, 2n],
      [3n, 2n ** 60n + 1n],
    ]);
    await save(path("m.mtx"), m);
    expect(bytes("m.mtx").toString()).toBe(`${banner("array integer general")}2 2\n1\n3\n2\n${2n ** 60n + 1n}\n`);
    await save(path("v.mtx"), gpu.array("half", [0.5, -0, NaN]).flip());
    expect(await (await load(gpu, path("v.mtx"))).toList()).toEqual([[NaN], [-0], [0.5]]);
  });

  test("refuses what the format cannot hold, and a matrix with a fault", async () => {
    const [a, x] = [fromRows(gpu, [[1]]), gpu.zeros("float", [1, 1, 2])];
    const refuses = (name, what, part) => expectRejected(save(path(name), what), "InvalidArgument", part);
    await refuses("no.mtx", { x }, "one matrix");
    await refuses("no.mtx", x, "one axis or two");
    await refuses("no.mtx", x.at(0).as("float2"), "a scalar type");
    await refuses("no.npy", a, "a .mtx or .npz file");
    await refuses("no.npz", { a }, "pass a sparse matrix alone");
    const [offsets, columns] = [gpu.array("int", [0, 1]), gpu.array("int", [5])];
    await refuses("no.mtx", fromCsr({ offsets, columns, values: a.values, shape: [1, 1] }), "columns[0] is 5");
    a.dispose();
    await refuses("no.mtx", a, "still alive");
    expect(await Bun.file(path("no.mtx")).exists()).toBe(false);
  });
});

test.each([
  ["it is empty", ""],
  ["it does not start with a line such as", "2 2 1\n1 1 1\n"],
  ["Unpack it with gunzip", Bun.gzipSync(GENERAL)],
  ["complex numbers", banner("coordinate complex general")],
  ['on line 1, word 5 is "", and not one of "general"', banner("coordinate real")],
  ["an array cannot be a pattern", banner("array pattern general")],
  ["it has no line of sizes", `${GENERAL}% nothing\n`],
  ["on line 2, the number of entries is missing", `${GENERAL}2 2\n`],
  ["the number of rows is -2", `${GENERAL}-2 2 0\n`],
  ["not square, so it cannot be symmetric", `${banner("coordinate real symmetric")}2 3 0\n`],
  ["a list of 900000000000 entries needs", `${GENERAL}2 2 900000000000\n1 1 1\n`],
  [
    "on line 5, the row is 0, and not a whole number from 1 to 2. Rows and columns count from 1",
    `${GENERAL}2 2 1\n\n%\n0 1 1\n`,
  ],
  ["on line 3, the column is 3", `${GENERAL}2 2 1\n1 3 1\n`],
  ["the column is 1.5", `${GENERAL}2 2 1\n1 1.5 1\n`],
  ["the value is missing", `${GENERAL}2 2 2\n1 1\n2 2 2\n`],
  ...["1,5", "1e", "0x10", "-", ".", "1.2.3"].map((text) => [
    `the value is "${text}", which is no number`,
    `${GENERAL}2 2 1\n1 1 ${text}\n`,
  ]),
  ['more than a line should have: "7"', `${banner("coordinate pattern general")}2 2 1\n1 1 7\n`],
  ["on line 4, there are more entries than the 1", `${GENERAL}2 2 1\n1 1 1\n2 2 2\n`],
  ["its sizes say 4 entries, and it has 3", `${banner("array real general")}2 2\n1\n2\n3\n`],
  ["on line 3, it is longer than", `${GENERAL}2 2 1\n${" ".repeat(2 * CHUNK_BYTES)}1 1 1\n`],
])("a bad file is refused: %s", async (problem, text) => {
  using device = open({ pool: undefined });
  await expectRejected(loadText(text, {}, device), "InvalidArgument", "Cannot load", problem);
  expect(device.pool.stats().usedBytes).toBe(0);
});

test("options that do not suit the file are refused", async () => {
  const text = `${GENERAL}1 1 1\n1 1 1\n`;
  await expectRejected(loadText(text, { type: "int" }), "InvalidArgument", '"float" or "double"');
  await expectRejected(loadText(text, { names: ["a"] }), "InvalidArgument", "holds one matrix");
  await expectRejected(loadText(text, { sparse: false }), "InvalidArgument", "it holds a sparse matrix");
  await expectRejected(loadText(text, { format: "npy" }), "InvalidArgument", 'Pass { format: "mtx" }');
  await expectRejected(loadText(text, { format: "npy", sparse: true }), "InvalidArgument", "only a .mtx or .npz");
  const stop = new AbortController();
  const loading = loadText(text, { signal: stop.signal });
  stop.abort();
  await expectRejected(loading, "Aborted");
});
