import { afterAll, describe, expect, test } from "bun:test";
import { pathToFileURL } from "node:url";
import { map, sum } from "../../src/algorithms/index.ts";
import { runtimeOf } from "../../src/compute/internal.ts";
import { load } from "../../src/io/index.ts";
import { PIECE_BYTES, piecesOf } from "../../src/io/pieces.ts";
import { openForTests } from "../support/gpu.ts";
import { bytesOf, expectRejected, makeFolder, rawNpy, rawSafetensors, safetensorsOf } from "./support.ts";

const gpu = openForTests();
const simulated = /oclgrind/i.test(gpu.info.name);
afterAll(() => gpu.dispose());
const { path, bytes, write, python } = makeFolder();

// biome-ignore format: a table
const TYPES = {
  i1: "char", i2: "short", i4: "int", i8: "long", u1: "uchar", u2: "ushort", u4: "uint", u8: "ulong",
  f2: "half", f4: "float", f8: "double", c8: "float2", c16: "double2", b1: "uchar", "M8[ns]": "long", "m8[s]": "long",
};
const NAMES = ["größe", "重み", "🙂", "a/b", "../up", " a b ", "a.npy", "", "__proto__", "constructor", "then", "7"];

// Each array has a twin, NAME.raw, with the bytes that the device must get.
const shapes = JSON.parse(
  python(`
rng, shapes = np.random.default_rng(1), {}
def noise(dtype, *shape):
    a = rng.integers(0, 2 if dtype == "b1" else 256, int(np.prod(shape)) * np.dtype(dtype).itemsize, np.uint8).view(dtype)
    if a.dtype.kind == "f": a[np.isnan(a)] = 1
    return a.reshape(shape)
def twin(name, a):
    shapes[name] = a.shape
    open(name + ".raw", "wb").write(a.astype(a.dtype.newbyteorder("<")).tobytes("C"))
    return a
def keep(name, a, **options): np.lib.format.write_array(open(name + ".npy", "wb"), twin(name, a), **options)

for dtype in ${JSON.stringify(Object.keys(TYPES))}:
    a = noise(dtype, 3, 4, 5)
    keep(dtype, a)
    keep(dtype + " swapped", np.asfortranarray(a.astype(a.dtype.newbyteorder(">"))))
for major in 1, 2, 3: keep(f"version {major}", noise("f4", 7), version=(major, 0))
keep("scalar", np.array(2.5, "f4"))
keep("swapped scalar", np.array(2.5 + 1j, ">c8"))
keep("empty", np.zeros((3, 0, 2), ">f4", order="F"))
keep("8 axes", np.asfortranarray(noise("c8", 2, 1, 2, 1, 2, 3, 1, 2)))

n = ${PIECE_BYTES} // 4
keep("long", noise("f4", 9 * n + 5))
keep("long swapped", noise(">u4", n + 3))
keep("tall", np.asfortranarray(noise("u4", n + 7, 2)))
keep("wide", np.asfortranarray(noise("u4", 301, 7, 1001)))
some = dict(long=np.load("long.npy")[: 2 * n + 5], zeros=np.zeros(3 * n, "f4"), swapped=np.load("i2 swapped.npy"), scalar=np.array(3), empty=np.zeros(0))
for name, a in some.items(): twin("member " + name, a)
np.savez("stored.npz", **some)
np.savez_compressed("deflated.npz", **some)
np.savez("names.npz", **{name: np.int32(at) for at, name in enumerate(${JSON.stringify(NAMES)})})
np.savez("none.npz")
np.savez("mixed.npz", x=np.float32([1.5, -2.5]), n=np.int16([[3], [4]]), words=np.array(["a"]))

def member(value):
    file = io.BytesIO()
    np.save(file, np.int32(value))
    return file.getvalue()
with zipfile.ZipFile("by hand.npz", "w") as archive:
    for name, data in [("a.npy", member(1)), ("notes.json", "{}"), ("__MACOSX/._a.npy", "x"), ("folder/", ""), ("a.npy", member(2))]:
        archive.writestr(name, data)
open("appended.npy", "wb").write(member(1) + member(2))
# Gives small files all the records of a large one.
zipfile.ZIP64_LIMIT = zipfile.ZIP_FILECOUNT_LIMIT = 0
np.savez("zip64.npz", **some)
print(json.dumps(shapes))`),
);

async function expectTwin(array, name) {
  expect([array.shape, array.isContiguous]).toEqual([shapes[name], true]);
  expect(bytesOf(await array.read()).equals(bytes(`${name}.raw`)), name).toBe(true);
}

async function expectLoads(name) {
  using array = await load(gpu, path(`${name}.npy`));
  await expectTwin(array, name);
  return array.type;
}

const listsOf = async (record) =>
  Promise.all(Object.entries(record).map(async ([name, array]) => [name, await array.toList()]));

describe(".npy", () => {
  test.each(Object.entries(TYPES))("%s arrives as %s, also big-endian in Fortran order", async (dtype, type) => {
    expect([await expectLoads(dtype), await expectLoads(`${dtype} swapped`)]).toEqual([type, type]);
  });

  test.each(["version 1", "version 2", "version 3", "scalar", "swapped scalar", "empty", "8 axes", "long"])(
    "%s",
    async (name) => {
      await expectLoads(name);
    },
  );

  // A simulator would take minutes over these.
  test.skipIf(simulated).each(["long swapped", "tall", "wide"])("%s is converted in pieces", async (name) => {
    await expectLoads(name);
  });

  test.each([
    "{'descr': '<i2', 'fortran_order': False, 'shape': (1L, 2L), }\n",
    '{"shape":(1,2,),"fortran_order":False,"descr":"i2"}',
    "{u'descr': u'=i2', u'fortran_order': True, u'shape': ( 1, 2 )}",
  ])("another writer's header: %s", async (header) => {
    using array = await load(gpu, rawNpy(header, Int16Array.of(5, -6)), { format: "npy" });
    expect(await array.toList()).toEqual([[5, -6]]);
  });

  test("of arrays that were saved one after another, the first counts, as in NumPy", async () => {
    using array = await load(gpu, path("appended.npy"));
    expect(await array.item()).toBe(1);
  });
});

describe(".npz", () => {
  test.each(["stored", "deflated", "zip64"])("%s", async (kind) => {
    using arrays = await load(gpu, path(`${kind}.npz`));
    expect(Object.keys(arrays)).toEqual(["long", "zeros", "swapped", "scalar", "empty"]);
    for (const [name, array] of Object.entries(arrays)) await expectTwin(array, `member ${name}`);
  });

  test("any name is a key of the record's own", async () => {
    using arrays = await load(gpu, path("names.npz"));
    expect((await listsOf(arrays)).sort((a, b) => a[1] - b[1])).toEqual(NAMES.map((name, at) => [name, at]));
    expect(Object.getPrototypeOf(arrays)).toBe(Object.prototype);
  });

  test("other files are skipped, and the later of two with one name counts", async () => {
    using arrays = await load(gpu, path("by hand.npz"));
    expect(await listsOf(arrays)).toEqual([["a", 2]]);
    expect(Object.keys(await load(gpu, path("none.npz")))).toEqual([]);
  });

  test("names chooses arrays, so that the others may hold anything, and type converts them", async () => {
    await expectRejected(load(gpu, path("mixed.npz")), "InvalidArgument", '"words" in', "strings", "option names");
    using arrays = await load(gpu, path("mixed.npz"), { names: ["n", "x"], type: "half" });
    expect([arrays.n.type, arrays.x.type]).toEqual(["half", "half"]);
    expect(await listsOf(arrays)).toEqual([
      ["n", [[3], [4]]],
      ["x", [1.5, -2.5]],
    ]);
  });
});

describe(".safetensors", () => {
  const loadTensors = (tensors, options) => load(gpu, safetensorsOf(tensors), { format: "safetensors", ...options });

  test("each dtype keeps its bytes, at any alignment", async () => {
    // biome-ignore format: a table
    const dtypes = {
      BOOL: ["uchar", 1], I8: ["char", 1], U8: ["uchar", 1], I16: ["short", 2], U16: ["ushort", 2], F16: ["half", 2],
      I32: ["int", 4], U32: ["uint", 4], F32: ["float", 4], I64: ["long", 8], U64: ["ulong", 8], F64: ["double", 8], C64: ["float2", 8],
    };
    const data = (size) => Uint8Array.from({ length: 3 * size }, (_, at) => at + size);
    using arrays = await loadTensors(
      Object.fromEntries(Object.entries(dtypes).map(([dtype, [, size]]) => [dtype, [dtype, [3, 1], data(size)]])),
    );
    for (const [dtype, [type, size]] of Object.entries(dtypes)) {
      const array = arrays[dtype];
      expect([array.type, array.shape, [...bytesOf(await array.read())]]).toEqual([type, [3, 1], [...data(size)]]);
    }
  });

  test("bfloat16 arrives as float, or as the type that is asked for", async () => {
    const floats = Float32Array.of(1, -2.5, 2 ** -10, -0, Infinity, 2 ** 100);
    const w = ["BF16", [2, 3], Uint16Array.from(new Uint32Array(floats.buffer), (bits) => bits >>> 16)];
    using arrays = await loadTensors({ w });
    expect([arrays.w.shape, await arrays.w.read()]).toEqual([[2, 3], floats]);
    using halves = await loadTensors({ w }, { type: "half" });
    expect(await halves.w.read()).toEqual(new Float16Array(floats));
  });

  test.each([
    ["F8_E4M3", [0x80, 1, 0x38, 0xb9, 0x78, 0x7e, 0xff], [-0, 2 ** -9, 1, -1.125, 256, 448, NaN]],
    ["F8_E5M2", [0x80, 1, 0x3c, 0x7b, 0xfc, 0x7d], [-0, 2 ** -16, 1, 57344, -Infinity, NaN]],
    ["F8_E4M3FNUZ", [0x80, 1, 0x40, 0xff], [NaN, 2 ** -10, 1, -240]],
    ["F8_E5M2FNUZ", [0x80, 1, 0x40, 0xff], [NaN, 2 ** -17, 1, -57344]],
    ["F8_E8M0", [1, 127, 254, 255], [2 ** -126, 1, 2 ** 127, NaN]],
  ])("%s arrives as float", async (dtype, bits, values) => {
    using arrays = await loadTensors({ w: [dtype, [bits.length], Uint8Array.from(bits)] });
    expect([arrays.w.type, await arrays.w.toList()]).toEqual(["float", values]);
  });

  test("metadata is no array, and the header may list scalars, empty arrays and any name in any order", async () => {
    const header = `{"__proto__": {"dtype": "I8", "shape": [], "data_offsets": [1, 2]}, "__metadata__": {"format": "pt"},
      "空": {"dtype": "F32", "shape": [2, 0], "data_offsets": [0, 0]}, "a": {"dtype": "I8", "shape": [1], "data_offsets": [0, 1]}}  `;
    using arrays = await load(gpu, write("any.safetensors", rawSafetensors(header, Int8Array.of(7, 8))));
    expect(await listsOf(arrays)).toEqual([
      ["__proto__", 8],
      ["空", [[], []]],
      ["a", [7]],
    ]);
  });
});

test.each(
  [
    ["a URL", () => pathToFileURL(path("f4.npy"))],
    ["a URL as text", () => pathToFileURL(path("f4.npy")).href],
    ["Bun.file", () => Bun.file(path("f4.npy"))],
    ["a File", () => new File([bytes("f4.npy")], "F4.NPY")],
    ["a Blob", () => new Blob([bytes("f4.npy")]), "npy"],
    [
      "a slice of Bun.file",
      () =>
        Bun.file(write("inner", Buffer.concat([Buffer.of(1), bytes("f4.npy")]))).slice(1, 1 + bytes("f4.npy").length),
      "npy",
    ],
    ["unaligned bytes", () => Buffer.concat([Buffer.of(1), bytes("f4.npy")]).subarray(1), "npy"],
    ["an ArrayBuffer", () => new Uint8Array(bytes("f4.npy")).buffer, "npy"],
    ["a path without an extension", () => write("bare", bytes("f4.npy")), "npy"],
  ].map(([title, source, format]) => ({ title, source, format })),
)("the source may be $title", async ({ source, format }) => {
  using array = await load(gpu, source(), { format });
  await expectTwin(array, "f4");
});

test("a file that is embedded in an executable loads by its path", () => {
  const from = (entry) => JSON.stringify(Bun.resolveSync(`../../src/${entry}/index.ts`, import.meta.dir));
  const main = `import { open } from ${from("compute")}; import { load } from ${from("io")};
    import path from "./scalar.npy" with { type: "file" };
    console.log(await (await load(open(), path)).item());`;
  Bun.spawnSync([process.execPath, "build", "--compile", write("main.ts", main), "--outfile", path("app.exe")]);
  expect(Bun.spawnSync([path("app.exe")]).stdout.toString()).toBe("2.5\n");
});

test.skipIf(simulated)("a conversion takes little more of the device than its result", async () => {
  using own = openForTests();
  const length = 4 * PIECE_BYTES;
  const file = safetensorsOf({ w: ["BF16", [length], new Uint16Array(length).fill(0x3f80)] });
  using arrays = await load(own, file, { format: "safetensors" });
  expect(own.pool.stats().peakUsedBytes).toBeLessThanOrEqual(arrays.w.byteSize + 3 * PIECE_BYTES);
  expect(await sum(arrays.w)).toBe(length);
});

test("no program is built on the main thread", async () => {
  using own = openForTests();
  const { programs } = runtimeOf(own);
  const prefetched = [];
  const { prefetch } = programs;
  programs.prefetch = (source) => prefetched.push(source) && prefetch.call(programs, source);
  using array = await load(own, path("i4 swapped.npy"));
  await expectTwin(array, "i4 swapped");
  expect(prefetched).not.toBeEmpty();
});

test("loads belong to the scope that they are in, and may run side by side, in any order of commands", async () => {
  using own = openForTests({ outOfOrder: true });
  const outside = load(own, path("long.npy"));
  const { x, doubled } = await own.scope(async () => {
    const [{ x, n }, swapped] = await Promise.all([
      load(own, path("mixed.npz"), { names: ["x", "n"] }),
      load(own, path("i2 swapped.npy")),
    ]);
    await expectTwin(swapped, "i2 swapped");
    return { x, doubled: map({ n }, "2 * n") };
  });
  expect([await x.toList(), await doubled.toList()]).toEqual([
    [1.5, -2.5],
    [[6], [8]],
  ]);
  await expectTwin(await outside, "long");
  for (const array of [x, doubled, await outside]) array.dispose();
  expect(own.pool.stats().usedBytes).toBe(0);
});

test("pieces cover any shape once, in order, and within their limit", async () => {
  for (const shape of [[], [0, 9], [13], [5, 3], [2, 11], [3, 1, 4, 2], [2, 3, 9]]) {
    const all = Int32Array.from({ length: shape.reduce((a, b) => a * b, 1) }, (_, at) => at);
    using array = gpu.array(all, { shape });
    for (const most of [1, 4, 7, 100]) {
      const pieces = [...piecesOf(shape, most)];
      expect(pieces.every(({ length, of }) => length <= most && of(array).length === length)).toBe(true);
      expect(pieces.flatMap(({ of }) => [...of(array).readSync()])).toEqual([...all]);
    }
  }
});
